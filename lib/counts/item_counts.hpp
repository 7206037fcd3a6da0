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
  // Sets the clock and the present.
  void start(Steps& steps, const lorank_histories& histories, void* scratch);
  const Clock& clock() const { return clock_; }

  // The time that ages are measured from. It starts as the end of all the events, which no single
  // date decides.
  void set_present(double time, const void* scratch);
  void reset_present(const lorank_histories& histories, const void* scratch);

  // It may run again for another past.
  void run(Steps& steps, const Past& past, void* scratch) const;

  const ItemCount* counts(const void* scratch) const { return counts_.in(scratch); }

 private:
  uint32_t count_user(uint32_t user, const Past& past, void* scratch) const;
  float halvings_since(double time, const Past& past, const void* scratch) const;

  uint32_t item_count_;
  Slot<ItemCount> counts_;
  Clock clock_;
  double present_;
  float share_after_present_;
};

}  // namespace lorank
