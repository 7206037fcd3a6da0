#include "log/ages.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace lorank {

// The moment that has `rank_` others before it. It is found a digit at a time, which needs no copy.
// Sorting the moments instead would nearly double the time of a large view.
void Ages::find_rank(Steps& steps, const Record* records, uint32_t count, uint32_t* counts) {
  constexpr uint32_t digit_count = 1 << digit_bits;
  steps.nest(64 / digit_bits, [&](uint32_t round) {
    const uint32_t shift = 64 - digit_bits * (round + 1);
    const uint64_t found = ranked_ >> shift;
    if (steps.once(digit_count / 8)) std::fill_n(counts, digit_count, 0);
    steps.for_each(count, 1, [&](uint32_t index) {
      const uint64_t digit = (records[index].moment >> shift) - found;
      counts[digit % digit_count] += digit < digit_count ? 1 : 0;
    });
    if (!steps.once(digit_count / 8)) return;
    uint64_t digit = 0;
    while (rank_ >= counts[digit]) rank_ -= counts[digit++];
    ranked_ |= digit << shift;
  });
}

// Events of the same time stay together, as nothing but their arrival could tell them apart. A few
// wild dates can move the present on by only a few half-lives.
void Ages::find(Steps& steps, const Record* records, uint32_t count, void* scratch) {
  constexpr uint32_t events_per_wild_date = 1000;
  constexpr double most_half_lives_ahead = 4;
  steps.for_each(count, 1, [&](uint32_t index) {
    earliest_ = std::min(earliest_, records[index].moment);
    latest_ = std::max(latest_, records[index].moment);
  });
  if (count == 0 || !(held_share_ > 0 || decay())) return;
  if (steps.once()) {
    const auto held_count = std::round(static_cast<double>(held_share_) * count);
    const uint32_t later_count =
        held_share_ > 0 ? static_cast<uint32_t>(held_count) : 1 + count / events_per_wild_date;
    rank_ = count - 1 - std::min(later_count, count - 1);
  }
  find_rank(steps, records, count, static_cast<uint32_t*>(scratch));
  if (!steps.once()) return;
  const Moment furthest = moment_of(time_of(ranked_) + most_half_lives_ahead * half_life_);
  present_ = held_share_ > 0 ? ranked_ : std::min(latest_, furthest);
}

double Ages::time_before_all() const {
  if (earliest_ > latest_) return 0;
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
