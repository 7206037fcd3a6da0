#include "log/ages.hpp"

#include <algorithm>
#include <cmath>

#include "model/checksum.hpp"

namespace lorank {
namespace {

// However old an event is, it stays an entry.
constexpr float least_decayed_value = 1e-30F;

// Bits that are in the order of the times.
uint64_t ordered_bits(double time) {
  const auto bits = load<uint64_t>(&time);
  return bits >> 63 == 0 ? bits | uint64_t{1} << 63 : ~bits;
}

// The time that has `rank` others before it. It is found a few bits at a time, which needs no copy.
double time_of_rank(const Log& log, uint32_t rank) {
  constexpr uint32_t digit_bits = 6;
  uint64_t found = 0;
  uint64_t known = 0;
  double time = 0;
  for (int shift = 64 / digit_bits * digit_bits; shift >= 0; shift -= digit_bits) {
    uint32_t counts[1 << digit_bits] = {};
    for (uint32_t index = 0; index < log.count; ++index) {
      const uint64_t bits = ordered_bits(log.time(index));
      counts[bits >> shift & ((1 << digit_bits) - 1)] += (bits & known) == found ? 1 : 0;
    }
    uint64_t digit = 0;
    while (rank >= counts[digit]) rank -= counts[digit++];
    found |= digit << shift;
    known = ~uint64_t{0} << shift;
  }
  for (uint32_t index = 0; ordered_bits(time) != found; ++index) time = log.time(index);
  return time;
}

}  // namespace

// Events of the same time stay together, as nothing but their arrival could tell them apart. A few
// wild dates can move the present on by only a few half-lives.
Ages::Ages(const Log& log, const lorank_view_options& options)
    : holds_out_(options.hold_out_last > 0), half_life_(options.half_life) {
  constexpr uint32_t events_per_wild_date = 1000;
  constexpr double most_half_lives_ahead = 4;
  if (log.count == 0 || !(holds_out_ || half_life_ > 0)) return;
  const auto time_before_last = [&](uint32_t count) {
    return time_of_rank(log, log.count - 1 - std::min(count, log.count - 1));
  };
  if (holds_out_) {
    present_ = time_before_last(
        static_cast<uint32_t>(std::round(static_cast<double>(options.hold_out_last) * log.count)));
  } else {
    present_ =
        std::min(time_before_last(0), time_before_last(1 + log.count / events_per_wild_date) +
                                          most_half_lives_ahead * half_life_);
  }
}

float Ages::decay(float value, double time) const {
  constexpr double ln_2 = 0.6931471805599453;
  constexpr double most_halvings = 120;  // Floats have no more.
  const double halvings = std::clamp((present_ - time) / half_life_, 0.0, most_halvings);
  return std::max(value * std::exp(static_cast<float>(-ln_2 * halvings)), least_decayed_value);
}

}  // namespace lorank
