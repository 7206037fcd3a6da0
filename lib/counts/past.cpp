#include "counts/past.hpp"

#include <algorithm>
#include <functional>

#include "core/order.hpp"

namespace lorank {

bool has_order(const lorank_histories& histories) {
  uint32_t ordered_count = 0;
  for (uint32_t user = 0; user < histories.row_count; ++user) {
    const Range events = events_of(histories, user);
    if (events.size() > 0 && basket_end(histories, events, events.begin) < events.end) {
      ordered_count += events.size();
    }
  }
  return ordered_count > histories.event_count / 4;
}

void Clock::lay_out(uint32_t event_count, Arena& scratch) {
  constexpr uint32_t few = 64;
  constexpr uint32_t most = 4096;
  count_ = std::min(event_count, std::clamp(event_count / 16, few, most));
  times_ = scratch.take<double>(count_);
}

void Clock::set(Steps& steps, const lorank_histories& histories, void* scratch) const {
  double* const times = times_.in(scratch);
  steps.for_each(count_, 1, [&](uint32_t place) {
    times[place] = time_of(histories, even_part(histories.event_count, place, count_).end - 1);
  });
  heap_sort(steps, times, count_, 1, std::greater<>());
}

double Clock::time_before(float share, const void* scratch) const {
  const auto place = static_cast<uint32_t>(share * static_cast<float>(count_));
  return times_.in(scratch)[std::min(std::max<uint32_t>(place, 1), count_ - 1)];
}

float Clock::share_after(double time, const void* scratch) const {
  const double* const times = times_.in(scratch);
  const uint32_t later = lower_bound(count_, [&](uint32_t place) { return times[place] > time; });
  return static_cast<float>(later) / static_cast<float>(count_);
}

}  // namespace lorank
