#include "search/tally.hpp"

#include <cstring>

namespace lorank {

Tally::Slots::Slots(Arena& arena, uint64_t room) {
  constexpr size_t bytes_each = sizeof(Entry) + slots_per_entry * sizeof(uint16_t);
  const size_t taken = arena.size() + 5 * cache_line;  // With any red zones.
  while (capacity_ < most_capacity && taken + size_t{2} * capacity_ * bytes_each <= room) {
    capacity_ *= 2;
  }
  entries_ = arena.take<Entry>(capacity_ + 1);
  index_ = arena.take<uint16_t>(capacity_, slots_per_entry);
}

void Tally::run(Range items, size_t estimate, FunctionRef<void(Range)> fill,
                FunctionRef<void(Entry*, uint32_t)> drain) {
  estimate = std::min<size_t>(estimate, items.size());
  if (estimate == 0) return;
  // The table is cleared for each run, so it is no larger than it need be.
  for (shift_ = 30, mask_ = 3; mask_ < slots_per_entry * std::min<size_t>(estimate, capacity_) - 1;
       --shift_) {
    mask_ = 2 * mask_ + 1;
  }
  const uint32_t whole_capacity = capacity_;
  capacity_ = (mask_ + 1) / slots_per_entry;
  // Items come again and again, so twice as many terms as entries usually fit.
  uint32_t width = divide_up(items.size(), divide_up(estimate, size_t{2} * capacity_));
  while (items.begin < items.end) {
    const Range part = {items.begin, items.begin + std::min(width, items.size())};
    std::memset(index_, 0, (mask_ + 1) * sizeof *index_);
    count_ = 0;
    std::memset(entries_, 0, (std::min<size_t>(estimate, capacity_) + 1) * sizeof *entries_);
    fill(part);
    if (count_ > capacity_) {
      width = part.size() / 2;
      continue;
    }
    if (count_ < capacity_ / 2) width += part.size() / 2 + 1;
    drain(entries_ + 1, count_);
    items.begin = part.end;
  }
  capacity_ = whole_capacity;
}

}  // namespace lorank
