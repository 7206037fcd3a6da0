// Dense tables of factors.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/arena.hpp"

namespace lorank {

// Rows are padded with zeros to a multiple of this many floats, on every instruction set.
constexpr uint32_t row_granule = 8;

constexpr uint32_t padded(uint32_t count) { return round_up(count, row_granule); }

template <class Element>
struct Rows {
  Element* data;
  size_t stride;

  Element* operator[](size_t row) const { return data + row * stride; }
};

// A build for a microcontroller has no cache to prefetch into, and no room for copies of a loop.
#if defined(__OPTIMIZE_SIZE__)
constexpr bool for_speed = false;
#else
constexpr bool for_speed = true;
#endif

// Always inlined, or GCC sees no effect in the call and drops it.
[[gnu::always_inline]] inline void prefetch(const void* memory, size_t bytes) {
  for (size_t offset = 0; for_speed && offset < bytes; offset += cache_line) {
    __builtin_prefetch(static_cast<const char*>(memory) + offset);
  }
}

}  // namespace lorank
