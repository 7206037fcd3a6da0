// The events that may be counted: all of some data, or all that a trainer has not held out.
#pragma once

#include <cstdint>

#include "core/steps.hpp"
#include "search/history.hpp"

namespace lorank {

struct Past {
  lorank_matrix matrix;        // An entry that is held out is a stored zero.
  lorank_histories histories;  // With null offsets if there are none.
  const uint32_t* ends;        // Where each user's events that are not held out end, or null.
  bool is_ordered;             // Otherwise a user's events are their row, as one basket.

  Range own_events(uint32_t user) const {
    return {histories.offsets[user], ends == nullptr ? histories.offsets[user + 1] : ends[user]};
  }
  Events events_by(uint32_t user) const {
    return is_ordered ? Events::of(histories, own_events(user)) : Events::of(row_of(matrix, user));
  }
};

// A matrix's histories, which may be null, as zeros where there are none.
inline lorank_histories or_none(const lorank_histories* histories) {
  return is_present(histories) ? *histories : lorank_histories{};
}

// Whether order matters: a fair share of the events are of users who have several baskets.
bool has_order(const lorank_histories& histories);

// Some of the events' times, in order. They stand for all when a share of the events is wanted, so
// neither the unit of the times nor a wild one matters.
class Clock {
 public:
  void lay_out(uint32_t event_count, Arena& scratch);
  void set(Steps& steps, const lorank_histories& histories, void* scratch) const;

  // The time that this share of the events come after.
  double time_before(float share, const void* scratch) const;
  float share_after(double time, const void* scratch) const;

 private:
  Slot<double> times_;
  uint32_t count_;
};

}  // namespace lorank
