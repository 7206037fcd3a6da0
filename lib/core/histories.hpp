// Views of a caller's histories, and the checks that make them safe.
#pragma once

#include <cstdint>

#include "core/matrix.hpp"

namespace lorank {

inline uint32_t item_of(uint32_t event) { return event % LORANK_SAME_BASKET; }
inline bool joins_basket(uint32_t event) { return (event & LORANK_SAME_BASKET) != 0; }

inline bool is_present(const lorank_histories* histories) {
  return histories != nullptr && histories->offsets != nullptr;
}

inline Range events_of(const lorank_histories& histories, uint32_t row) {
  return {histories.offsets[row], histories.offsets[row + 1]};
}

inline bool is_liked(const lorank_histories& histories, uint32_t event) {
  return histories.values == nullptr || histories.values[event] > 0;
}

// Where the basket begins that an event is in, and where it ends, within some events of one row.
uint32_t basket_begin(const lorank_histories& histories, Range events, uint32_t event);
uint32_t basket_end(const lorank_histories& histories, Range events, uint32_t event);

// An image aligns its times to only 4 bytes.
inline double time_of(const lorank_histories& histories, uint32_t event) {
  double time = 0;
  const char* const bytes = reinterpret_cast<const char*>(histories.times);
  std::memcpy(&time, bytes + size_t{event} * sizeof time, sizeof time);
  return time;
}

// Not NaN or infinite, nor so large that the span between two of them is.
inline bool is_sound_time(double time) { return time >= -1e300 && time <= 1e300; }

// Whether the times are those of one calendar, and not each history's own count of steps.
bool shares_a_clock(const lorank_histories& histories);

// The same arrays as a matrix, to count, sample and hold against other memory.
inline lorank_matrix as_matrix(const lorank_histories& histories) {
  return {histories.row_count, 0, histories.event_count, histories.offsets, histories.events,
          histories.values};
}

// Reads everything but the times.
[[nodiscard]] Status check_events(const lorank_histories& histories, uint32_t row_count,
                                  uint32_t item_count, lorank_error* error);

// Reads everything.
[[nodiscard]] Status check_histories(const lorank_histories& histories, uint32_t row_count,
                                     uint32_t item_count, lorank_error* error);

bool overlaps(Region region, const lorank_histories& histories);

}  // namespace lorank
