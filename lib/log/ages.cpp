#include "log/ages.hpp"

#include <algorithm>
#include <cmath>

namespace lorank {
namespace {

// However old an event is, it stays an entry.
constexpr float least_decayed_value = 1e-30F;

// What an event of the present adds to a tally.
constexpr float whole_tally = 0x1p31F;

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

Ages::Ages(const Log& log, const lorank_view_options& options, uint32_t column_capacity,
           void* memory, Arena& arena)
    : log_(log),
      memory_(memory),
      held_share_(options.hold_out_last),
      holds_out_(options.hold_out_last > 0),
      decays_(options.half_life > 0),
      half_life_(options.half_life),
      tallies_(arena.take<Tally>(matter(options) ? column_capacity : 0)),
      recent_(arena.take<float>(matter(options) ? column_capacity : 0)) {}

// Events of the same time stay together, as nothing but their arrival could tell them apart.
void Ages::find_present() {
  if (log_.count == 0 || !(holds_out_ || decays_)) return;
  double latest = log_.time(0);
  for (uint32_t index = 1; index < log_.count; ++index) latest = std::max(latest, log_.time(index));
  present_ = latest;
  if (!holds_out_) return;
  const auto held_count =
      static_cast<uint32_t>(std::round(static_cast<double>(held_share_) * log_.count));
  present_ = time_of_rank(log_, log_.count - 1 - std::min(held_count, log_.count - 1));
  // With no half-life given, the baseline looks back about as far as it has to look ahead.
  if (!decays_) half_life_ = latest > present_ ? (latest - present_) / 2 : 1;
}

float Ages::decay(uint32_t index) const {
  constexpr double ln_2 = 0.6931471805599453;
  constexpr double most_halvings = 120;  // Floats have no more.
  const double halvings = std::min((present_ - log_.time(index)) / half_life_, most_halvings);
  return std::exp(static_cast<float>(-ln_2 * halvings));
}

float Ages::decayed(float value, uint32_t index) const {
  return std::max(value * decay(index), least_decayed_value);
}

// A column's recent popularity is its rows times the mean decay of its events, so that one user's
// repeats count as one user.
void Ages::write(const Axis& rows, const Axis& columns, const uint32_t* row_counts,
                 lorank_dataset& dataset) const {
  Tally* const tallies = tallies_.in(memory_);
  std::fill_n(tallies, columns.count(), Tally{});
  for (uint32_t index = 0; index < log_.count; ++index) {
    const Event& event = log_.event(index);
    if (event.column == LORANK_NONE || event.value == 0 || is_held_out(index)) continue;
    const uint32_t column = columns.numbers_of_slots()[event.column];
    if (column == LORANK_NONE || rows.numbers_of_slots()[event.row] == LORANK_NONE) continue;
    tallies[column].decays += static_cast<uint32_t>(whole_tally * decay(index));
    ++tallies[column].event_count;
  }

  float* const recent = recent_.in(memory_);
  for (uint32_t column = 0; column < columns.count(); ++column) {
    const Tally tally = tallies[column];
    const float mean = static_cast<float>(tally.decays) / whole_tally /
                       static_cast<float>(std::max(tally.event_count, uint32_t{1}));
    recent[column] = mean * static_cast<float>(row_counts[column]);
  }
  dataset.recent = recent;
  dataset.decays = decays_ ? 1 : 0;
}

}  // namespace lorank
