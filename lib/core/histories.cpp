#include "core/histories.hpp"

#include <cmath>

namespace lorank {

uint32_t basket_begin(const lorank_histories& histories, Range events, uint32_t event) {
  while (event > events.begin && joins_basket(histories.events[event])) --event;
  return event;
}

uint32_t basket_end(const lorank_histories& histories, Range events, uint32_t event) {
  while (++event < events.end && joins_basket(histories.events[event])) {
  }
  return event;
}

// Counts of steps all start from the same number.
bool shares_a_clock(const lorank_histories& histories) {
  if (histories.times == nullptr || histories.event_count == 0) return false;
  if (histories.half_life > 0) return true;
  uint32_t user_count = 0;
  uint32_t same_count = 0;
  double last_start = 0;
  for (uint32_t user = 0; user < histories.row_count; ++user) {
    if (events_of(histories, user).size() == 0) continue;
    const double start = time_of(histories, histories.offsets[user]);
    same_count += user_count++ == 0 || start == last_start ? 1 : 0;
    last_start = start;
  }
  return 2 * same_count <= user_count;
}

Status check_events(const lorank_histories& histories, uint32_t row_count, uint32_t item_count,
                    lorank_error* error) {
  if (histories.row_count != row_count) {
    return fail(error, LORANK_SHAPE_MISMATCH, "there are {} histories where {} are expected",
                histories.row_count, row_count);
  }
  LORANK_TRY(require(histories.offsets != nullptr && histories.event_count <= LORANK_MAX_ENTRIES &&
                         (histories.events != nullptr || histories.event_count == 0),
                     "histories lack an array, or have too many events", error));
  for (uint32_t row = 0; row < row_count; ++row) {
    const Range events = events_of(histories, row);
    bool is_sound = events.begin <= events.end && events.end <= histories.event_count;
    for (uint32_t event = events.begin; is_sound && event < events.end; ++event) {
      is_sound =
          (histories.events[event] & ~uint32_t{LORANK_SAME_BASKET}) < item_count &&
          (histories.values == nullptr || std::abs(histories.values[event]) <= LORANK_MAX_VALUE);
    }
    if (is_sound) continue;
    return fail_at(error, LORANK_BAD_MATRIX, "history {}: an offset, item or value is out of range",
                   row);
  }
  return LORANK_OK;
}

Status check_histories(const lorank_histories& histories, uint32_t row_count, uint32_t item_count,
                       lorank_error* error) {
  LORANK_TRY(check_events(histories, row_count, item_count, error));
  if (histories.offsets[0] != 0 || histories.offsets[row_count] != histories.event_count) {
    return fail(error, LORANK_BAD_MATRIX, "offsets must run from 0 to the event count");
  }
  for (uint32_t event = 0; histories.times != nullptr && event < histories.event_count; ++event) {
    if (is_sound_time(time_of(histories, event))) continue;
    return fail_at(error, LORANK_BAD_MATRIX, "event {}: its time is not finite", event);
  }
  return require(histories.half_life >= 0 && is_sound_time(histories.half_life),
                 "the half-life is negative or not finite", error);
}

bool overlaps(Region region, const lorank_histories& histories) {
  return overlaps(region, as_matrix(histories)) ||
         overlaps(region, region_of(histories.times, histories.event_count));
}

}  // namespace lorank
