// Sums for each of a few items out of many, in memory of any size.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/arena.hpp"
#include "core/schedule.hpp"

namespace lorank {

class Tally {
 public:
  struct Entry {
    uint32_t item;
    float sum;
    float latest_habit;
    float habit;
  };

  // Powers of 2. The most suits a long history and the first-level cache.
  static constexpr uint32_t least_capacity = 32;
  static constexpr uint32_t most_capacity = 2048;

  // Entries are found through a hash table that is at most a quarter full, or on a microcontroller
  // half.
  class Slots {
   public:
    // The largest capacity that leaves the arena within `room` bytes, or else the least.
    Slots(Arena& arena, uint64_t room);
    Tally in(void* scratch) const { return {entries_.in(scratch), index_.in(scratch), capacity_}; }

   private:
    uint32_t capacity_ = least_capacity;
    Slot<Entry> entries_;
    Slot<uint16_t> index_;
  };

  // Goes through `items` in runs that fit. For each, fill(run) adds to the run's items, at most
  // `estimate` times in all, and then drain(entries, count) has their sums.
  void run(Range items, size_t estimate, FunctionRef<void(Range)> fill,
           FunctionRef<void(Entry*, uint32_t)> drain);

  // For `fill`. Which items are new cannot be predicted, so no branch is taken on it.
  LORANK_ALWAYS_INLINE Entry& operator[](uint32_t item) {
    uint32_t slot = item * 0x9E3779B1U >> shift_;
    uint32_t number = index_[slot];
    // One product, which compilers do not turn into two branches.
    while (uint64_t{entries_[number].item ^ item} * number != 0) {
      slot = (slot + 1) & mask_;
      number = index_[slot];
    }
    const auto is_new = static_cast<uint32_t>(number == 0);
    count_ += is_new;
    number += count_ & (0 - is_new);
    if (count_ > capacity_) return entries_[0];  // The run will be tried again.
    index_[slot] = static_cast<uint16_t>(number);
    entries_[number].item = item;
    return entries_[number];
  }

 private:
  static constexpr uint32_t slots_per_entry = is_microcontroller ? 2 : 4;

  Tally(Entry* entries, uint16_t* index, uint32_t capacity)
      : entries_(entries), index_(index), capacity_(capacity) {}

  Entry* entries_;   // From 1. The first is no item's.
  uint16_t* index_;  // An entry's number, or 0.
  uint32_t capacity_;
  uint32_t count_ = 0;
  uint32_t shift_ = 0;
  uint32_t mask_ = 0;
};

}  // namespace lorank
