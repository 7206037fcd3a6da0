#include "search/tally.hpp"

#include <cstring>

namespace lorank {
namespace {

constexpr uint32_t least_capacity = 16;

// The largest table suits a long history and the first-level cache.
constexpr uint32_t least_shift = is_microcontroller ? 24 : 19;

constexpr uint32_t slot_count_for(uint32_t shift) { return (UINT32_MAX >> shift) + 1; }

}  // namespace

Tally::Slots::Slots(Arena& arena, uint64_t room, size_t front_size, size_t least_size) {
  const size_t taken = arena.size() + 2 * Arena::most_padding + 2 * sizeof(Entry);
  const auto usable = static_cast<size_t>(std::min<uint64_t>(room, SIZE_MAX));
  // A large table halves until the entries that fit beside it would fill a quarter of it.
  size_t array_size = 0;
  for (shift_ = least_shift;; ++shift_) {
    const size_t slot_count = slot_count_for(shift_);
    array_size = std::max(least_size, front_size + slot_count * sizeof(Number));
    const size_t fitting = (usable - std::min(usable, taken + array_size)) / sizeof(Entry);
    capacity_ = static_cast<uint32_t>(std::min(std::max<size_t>(fitting, least_capacity),
                                               slot_count / 4 * (is_microcontroller ? 3 : 2)));
    if (is_microcontroller || 4 * capacity_ > slot_count) break;
  }
  front_ = arena.take<char>(array_size);
  index_ = {front_.offset + front_size};
  entries_ = arena.take<Entry>(capacity_ + 2);
}

// Each item may need the room of two entries.
Tally Tally::narrowed_to(uint32_t item_count) const {
  Tally narrow = *this;
  if (item_count < capacity_ / 2) narrow.capacity_ = 2 * item_count + 2;
  while (slot_count_for(narrow.shift_) >= 4 * narrow.capacity_) ++narrow.shift_;
  return narrow;
}

void Tally::clear() {
  std::memset(index_, 0, slot_count_for(shift_) * sizeof *index_);
  std::memset(entries_, 0, (capacity_ + 2) * sizeof *entries_);
  count_ = wide_count_ = 0;
}

// It aims a little short of the capacity.
uint32_t Tally::width_after(uint32_t width, uint32_t count) const {
  const uint32_t sixteenths = 14 * capacity_ / (count + 1);
  const uint64_t wanted = uint64_t{width} * std::max<uint32_t>(sixteenths, 1) / 16;
  return static_cast<uint32_t>(std::clamp<uint64_t>(wanted, 1, UINT32_MAX));
}

}  // namespace lorank
