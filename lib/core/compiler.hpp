// What the library asks of the compiler and the target.
#pragma once

#include <cstddef>
#include <cstdint>

// The vector exponential rounds by adding a large constant, and every check for NaN must be kept.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || __FINITE_MATH_ONLY__
#error "lorank gives wrong results under -ffast-math: compile it with -fno-fast-math"
#endif

namespace lorank {

// Images and saved state are little-endian and are used in place.
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "lorank needs a little-endian target");

constexpr size_t cache_line = 64;

// A build for a microcontroller has no cache to prefetch into, and no room for copies of a loop.
#if defined(__OPTIMIZE_SIZE__)
constexpr bool for_speed = false;
#else
constexpr bool for_speed = true;
#endif

// A microcontroller has neither the vectors nor the threads to gain by a sketch or by batches, and
// is spared their code. It still opens images that have a sketch.
#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
constexpr bool is_microcontroller = true;
#else
constexpr bool is_microcontroller = false;
#endif

// Always inlined, or GCC sees no effect in the call and drops it.
[[gnu::always_inline]] inline void prefetch(const void* memory, size_t bytes) {
  for (size_t offset = 0; for_speed && offset < bytes; offset += cache_line) {
    __builtin_prefetch(static_cast<const char*>(memory) + offset);
  }
}

// The place of the lowest bit that is set. `long` has 32 bits on 64-bit Windows, so the type's own
// width picks the built-in.
template <class Bits>
[[gnu::always_inline]] inline uint32_t lowest_bit(Bits bits) {
  if constexpr (sizeof bits <= sizeof(unsigned)) {
    return static_cast<uint32_t>(__builtin_ctz(bits));
  } else {
    return static_cast<uint32_t>(__builtin_ctzll(bits));
  }
}

// Each returns whether the result fits.
inline bool multiply_by(size_t& size, size_t factor) {
  return !__builtin_mul_overflow(size, factor, &size);
}
inline bool increase_by(size_t& size, size_t amount) {
  return !__builtin_add_overflow(size, amount, &size);
}

}  // namespace lorank
