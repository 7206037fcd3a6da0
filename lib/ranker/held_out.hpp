// The events that a ranker keeps from itself while it chooses the weights of its mix.
//
// They are those that a model would be asked to foresee. Where the users share a clock, they are
// the last twentieth by time. Where each history has only its own order, they are its last baskets.
// With no order, they are random entries.
#pragma once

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

  // Holds nothing out where there is too little to learn from. Sets the present of `counts`.
  void choose(const Past& all, ItemCounts& counts, uint64_t seed, void* scratch);
  void release() { case_count_ = 0; }

  // In random order.
  uint32_t case_count() const { return case_count_; }
  Case at(uint32_t number, const void* scratch) const { return cases_.in(scratch)[number]; }

  // What is not held out.
  Past kept(const Past& all, const void* scratch) const;

 private:
  void choose_entries(const Past& all, Random& random, void* scratch);
  void choose_last_baskets(const Past& all, Random& random, void* scratch);
  void choose_by_time(const Past& all, double cut, Random& random, void* scratch);
  void offer(Case one, Random& random, void* scratch);
  void hide_entries(const Past& all, void* scratch) const;

  uint32_t room_;
  uint32_t case_count_;
  Slot<Case> cases_;
  Slot<float> values_;
  Slot<uint32_t> ends_;
};

}  // namespace lorank
