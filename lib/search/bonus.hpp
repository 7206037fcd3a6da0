// The parts of the score that only a few items have, and that are never negative. For item i, with
// sums over the user's liked events h, and G and C a link's strength and closeness:
//
//     latest_links   sum of 0.5^age G(h, i) / sum of 0.5^age
//     links          sum of 0.9^age G(h, i) / sqrt(sum of 0.9^age)
//     close_links    the same, for C
//     latest_habit   sqrt(sum of 0.8^age), over the user's events of i itself
//     habit          log(1 + sum of 0.98^age), likewise
//     again          those events that have age 0
//
// Only the last may weigh less than 0, and the bonus then stops at 0.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/logarithm.hpp"
#include "search/history.hpp"
#include "search/tally.hpp"

namespace lorank {

class Bonus {
 public:
  // All three must outlive it. The model has a mix.
  Bonus(const Model& model, const Weights& weights, const History& history);

  // What an event's links weigh in the first part, and in the next two.
  float latest_share(const Walk& walk) const { return walk.latest_weight * latest_scale_; }
  float share(const Walk& walk) const { return walk.weight * scale_; }

  static float latest_habit(float sum) { return std::sqrt(sum); }
  static float habit(float sum) { return log_one_plus(sum); }

  // Calls take(entries, count), where each entry's `sum` is the bonus, until each of these items
  // that has one has been given once. The sums do not depend on the tally's capacity.
  void add_up(Range items, const Tally& tally,
              FunctionRef<void(Tally::Entry*, uint32_t)> take) const;

  // Whether add_up would give this item.
  bool covers(uint32_t item) const;

  // Calls add(h, amount) with what each event adds to an item's bonus. To one that has stopped at
  // 0, none adds anything.
  void share_out(uint32_t item, FunctionRef<void(uint32_t item, float amount)> add) const;

 private:
  template <class Add>
  void for_each_link(Range items, Add add) const;
  template <class Add>
  void for_each_habit(Range items, Add add) const;
  void add_links(Tally& tally, Range items) const;
  void add_habits(Tally& tally, Range items) const;
  float habit_bonus(float latest_sum, float sum) const;

  const Model& model_;
  const Weights& weights_;
  const History& history_;
  uint32_t link_age_;  // Events from this age on give no link, or no habit.
  uint32_t habit_age_;
  float latest_scale_ = 0;
  float scale_ = 0;
  size_t term_count_ = 0;
};

}  // namespace lorank
