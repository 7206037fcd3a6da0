// The events that a ranker keeps from itself while it chooses the weights of its mix.
//
// They are those that a model would be asked to foresee. Where the users share a clock, they are
// the last twentieth by time. Where each history has only its own order, they are its last baskets.
// With no order, they are random entries.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/random.hpp"
#include "counts/item_counts.hpp"

namespace lorank {

class HeldOut {
 public:
  // One user's held-out entries or, with order, the basket that begins at one of their events.
  struct Case {
    uint32_t user;
    uint32_t event;
  };

  static uint32_t most_cases(const lorank_matrix& matrix, const lorank_histories& histories);

  void lay_out(const lorank_matrix& matrix, const lorank_histories& histories, Arena& scratch);

  // It holds nothing out unless this is called. With a `since`, it takes only events after that
  // time, and only where the users share a clock.
  void start(uint64_t seed, bool has_clock, double since = -HUGE_VAL);

  // After the clock is set. It holds nothing out where there is too little to learn from. Sets the
  // present of `counts`.
  void choose(Steps& steps, const Past& all, ItemCounts& counts, void* scratch);
  void release() { case_count_ = 0; }

  // In random order.
  uint32_t case_count() const { return case_count_; }
  Case at(uint32_t number, const void* scratch) const { return cases_.in(scratch)[number]; }

  // What is not held out.
  Past kept(const Past& all, const void* scratch) const;

 private:
  void count(const Past& all, uint32_t user, void* scratch);
  void offer(Case one, void* scratch);
  void offer_late_baskets(const Past& all, uint32_t user, void* scratch);
  void offer_last_baskets(const Past& all, uint32_t user, void* scratch);
  void hide_baskets(const Past& all, uint32_t user, void* scratch) const;
  void hide_entries(const Past& all, uint32_t user, void* scratch);

  bool is_wanted_;
  bool has_clock_;
  bool is_by_time_;
  double cut_;
  Random random_{0};
  uint32_t user_count_;  // Who can spare a basket, and all the baskets or else entries.
  uint32_t basket_count_;
  uint32_t least_count_;
  uint32_t room_;
  uint32_t case_count_;
  Slot<Case> cases_;
  Slot<float> values_;
  Slot<uint32_t> ends_;
};

}  // namespace lorank
