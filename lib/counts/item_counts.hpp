// How many users have each item, and how many had it of late.
//
// For the trend, a user counts once, by their last event of the item. That fades by half with each
// twelfth of all the events that came later, or with each half-life if the caller gave one. For the
// latest trend it fades five times as fast.
#pragma once

#include <cstdint>

#include "counts/past.hpp"

namespace lorank {

struct ItemCount {
  struct Recent {
    float sum;
    float largest;

    // Without its most recent user, so that no trend comes from one user alone.
    float of_others() const { return sum - largest; }
  };

  uint32_t user_count;
  uint32_t last_user;  // Plus 1: the last whose events were counted for the trend.
  Recent trend;
  Recent latest_trend;
};

class ItemCounts {
 public:
  void lay_out(uint32_t item_count, const lorank_histories& histories, Arena& scratch);
  // Sets the clock and the present in one go.
  void start(const lorank_histories& histories, void* scratch);

  // The time that ages are measured from. It starts as that of all the events, which no single
  // date decides.
  void set_present(double time, const void* scratch);
  double last_time(const void* scratch) const;
  const Clock& clock() const { return clock_; }

  // The units run in order, and may run again for another past. Returns the work done.
  uint32_t unit_count(const Past& past) const { return item_count_ + past.matrix.row_count; }
  uint32_t run(uint32_t unit, const Past& past, void* scratch) const;

  const ItemCount* counts(const void* scratch) const { return counts_.in(scratch); }

 private:
  float halvings_since(double time, const Past& past, const void* scratch) const;

  uint32_t item_count_;
  Slot<ItemCount> counts_;
  Clock clock_;
  double present_;
  float share_after_present_;
};

}  // namespace lorank
