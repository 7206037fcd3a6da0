#include "log/ages.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <functional>

#include "log/merge_sort.hpp"

namespace lorank {

// Events of the same time stay together, as nothing but their arrival could tell them apart. A few
// wild dates can move the present on by only a few half-lives.
void Ages::find(Steps& steps, const Record* records, uint32_t count, Moment* moments) {
  constexpr uint32_t events_per_wild_date = 1000;
  constexpr double most_half_lives_ahead = 4;
  steps.for_each(count, 1, [&](uint32_t index) {
    moments[index] = records[index].moment;
    earliest_ = std::min(earliest_, moments[index]);
  });
  if (count == 0 || !(held_share_ > 0 || decay())) return;
  steps.nest(
      1, [&](uint32_t) { merge_sort(steps, moments, moments + count, count, 1, std::less<>()); });
  if (!steps.once()) return;
  const auto held_count = std::round(static_cast<double>(held_share_) * count);
  const uint32_t later_count =
      held_share_ > 0 ? static_cast<uint32_t>(held_count) : 1 + count / events_per_wild_date;
  const Moment cut = moments[count - 1 - std::min(later_count, count - 1)];
  const Moment furthest = moment_of(time_of(cut) + most_half_lives_ahead * half_life_);
  present_ = held_share_ > 0 ? cut : std::min(moments[count - 1], furthest);
}

double Ages::time_before_all() const {
  if (earliest_ == UINT64_MAX) return 0;
  return time_of(earliest_) - 1 - std::abs(time_of(earliest_)) * DBL_EPSILON;
}

uint32_t Ages::kept_count(const Record* records, uint32_t count) const {
  if (count == 0 || !(holds_each_ || held_share_ > 0)) return count;
  const Moment last_kept =
      holds_each_ ? std::max(records[0].moment, records[count - 1].moment - 1) : present_;
  return lower_bound(count, [&](uint32_t place) { return records[place].moment <= last_kept; });
}

float Ages::decayed(float value, double time) const {
  constexpr double ln_2 = 0.6931471805599453;
  constexpr double most_halvings = 120;  // Floats have no more.
  constexpr float least_value = 1e-30F;  // However old an event is, it stays an entry.
  if (value == 0) return 0;
  const double halvings = std::clamp((time_of(present_) - time) / half_life_, 0.0, most_halvings);
  return std::max(value * std::exp(static_cast<float>(-ln_2 * halvings)), least_value);
}

}  // namespace lorank
