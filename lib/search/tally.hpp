// Sums for each of a few items out of many, in memory of any size.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "core/arena.hpp"
#include "core/schedule.hpp"

namespace lorank {

class Tally {
 public:
  struct Entry {
    uint32_t item;
    float sum;
  };

  // Entries are found through a hash table of their numbers, which is at most half full, or on a
  // microcontroller three quarters.
  using Number = std::conditional_t<is_microcontroller, uint8_t, uint16_t>;

  class Slots {
   public:
    // The largest capacity that leaves the arena within `room` bytes, or else the least. The hash
    // table follows `front_size` bytes that are the caller's, in an array of at least `least_size`.
    // Between one fill and the next, the caller may use all of that array.
    Slots(Arena& arena, uint64_t room, size_t front_size = 0, size_t least_size = 0);

    void* front(void* scratch) const { return front_.in(scratch); }
    Tally in(void* scratch) const {
      return {entries_.in(scratch), index_.in(scratch), capacity_, shift_};
    }

   private:
    uint32_t capacity_;
    uint32_t shift_;
    Slot<char> front_;
    Slot<Number> index_;
    Slot<Entry> entries_;
  };

  // Goes through `items` in runs that fit. For each, fill(run) adds to the run's items, at most
  // `estimate` times in all, and then drain(entries, count) has their sums.
  template <class Fill, class Drain>
  LORANK_ALWAYS_INLINE void run(Range items, size_t estimate, Fill fill, Drain drain) const {
    const auto most = static_cast<uint32_t>(std::min<size_t>(estimate, items.size()));
    Tally own = narrowed_to(most);
    for (uint32_t width = own.width_after(items.size(), most); most > 0 && items.size() > 0;) {
      const Range part = {items.begin, items.begin + std::min(width, items.size())};
      own.clear();
      fill(own, part);
      if (!own.is_full()) {
        drain(entries_ + 1, own.count_);
        items.begin = part.end;
      }
      width = own.width_after(part.size(), own.count_);
    }
  }

  // For `fill`. Which items are new cannot be predicted, so where that matters no branch is taken
  // on it.
  LORANK_ALWAYS_INLINE Entry& operator[](uint32_t item) {
    uint32_t slot = item * 0x9E3779B1U >> shift_;
    uint32_t number = index_[slot];
    // One product, which compilers do not turn into two branches.
    while (is_microcontroller ? number != 0
                              : uint64_t{entries_[number].item ^ item} * number != 0) {
      if (is_microcontroller && entries_[number].item == item) return entries_[number];
      slot = (slot + 1) & UINT32_MAX >> shift_;
      number = index_[slot];
    }
    const auto is_new = static_cast<uint32_t>(number == 0);
    count_ += is_new;
    number += count_ & (0 - is_new);
    if (is_full()) return entries_[0];
    index_[slot] = static_cast<Number>(number);
    entries_[number].item = item;
    return entries_[number];
  }

  // In a first stage of `fill`, the earliest entries can have two more sums each, in room that
  // later ones will take.
  float* more_sums(const Entry& entry) {
    const auto number = static_cast<uint32_t>(&entry - entries_);
    wide_count_ = std::max(wide_count_, number);
    return more_sums_of(number);
  }

  // Ends that stage. Each entry's sum becomes combine(its sum, the other two), which may be 0.
  template <class Combine>
  LORANK_ALWAYS_INLINE void fold_more_sums(Combine combine) {
    if (count_ + wide_count_ > capacity_) count_ += wide_count_;  // They met the entries.
    for (uint32_t number = is_full() ? 0 : count_; number > 0; --number) {
      float* const sums = more_sums_of(number <= wide_count_ ? number : 0);
      entries_[number].sum = combine(entries_[number].sum, sums[0], sums[1]);
      sums[0] = sums[1] = 0;
    }
  }

  // The run will be tried again.
  bool is_full() const { return count_ > capacity_; }

 private:
  Tally(Entry* entries, Number* index, uint32_t capacity, uint32_t shift)
      : entries_(entries), index_(index), capacity_(capacity), shift_(shift) {}

  float* more_sums_of(uint32_t number) const {
    return reinterpret_cast<float*>(entries_ + capacity_ + 1 - number);
  }

  // The memory is cleared for each run, so a few items get only a part of it.
  Tally narrowed_to(uint32_t item_count) const;
  void clear();
  // How wide a run may be, where `width` items had `count` entries.
  uint32_t width_after(uint32_t width, uint32_t count) const;

  Entry* entries_;  // From 1. The first and the last are no item's.
  Number* index_;   // An entry's number, or 0.
  uint32_t capacity_;
  uint32_t shift_;  // From a hash to a slot.
  uint32_t count_ = 0;
  uint32_t wide_count_ = 0;  // Entries with more sums.
};

}  // namespace lorank
