// An event as a view holds it. Both of its parts compare as integers, which is quick on any chip.
#pragma once

#include <cstdint>

#include "core/compiler.hpp"

namespace lorank {

// Entries sort by column and then by value, so repeats add up in one order however they arrived.
// A value of 0 is a pair that is only seen.
struct Entry {
  uint64_t bits;

  static Entry of(uint32_t column, float value) {
    return {uint64_t{column} << 32 | bit_cast<uint32_t>(value)};
  }
  uint32_t column() const { return static_cast<uint32_t>(bits >> 32); }
  float value() const { return bit_cast<float>(static_cast<uint32_t>(bits)); }
  bool operator<(Entry other) const { return bits < other.bits; }
};

// Bits that are in the order of the times. Minus zero is the same time as zero.
using Moment = uint64_t;
constexpr Moment moment_zero = uint64_t{1} << 63;

inline Moment moment_of(double time) {
  const auto bits = bit_cast<uint64_t>(time);
  return bits < moment_zero ? moment_zero + bits : 0 - bits;
}
inline double time_of(Moment moment) {
  return bit_cast<double>(moment < moment_zero ? 0 - moment : moment - moment_zero);
}

struct Record {
  Moment moment;
  Entry entry;
};

// An array of Record where events have times, and otherwise of Entry, in half the memory.
struct Records {
  Record* whole() const { return static_cast<Record*>(memory); }
  Entry* entries() const { return static_cast<Entry*>(memory); }

  Record operator[](uint32_t place) const {
    return are_timed ? whole()[place] : Record{moment_zero, entries()[place]};
  }
  LORANK_ALWAYS_INLINE void prefetch_at(size_t place) const {
    prefetch(entries() + (are_timed ? 2 * place : place), 1);
  }
  void set(uint32_t place, Record record) const {
    if (are_timed) {
      whole()[place] = record;
    } else {
      entries()[place] = record.entry;
    }
  }

  void* memory;
  bool are_timed;
};

}  // namespace lorank
