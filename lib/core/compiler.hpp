// What the library asks of the compiler and the target.
#pragma once

#include <cfloat>
#include <cstddef>
#include <cstdint>
#include <cstring>

// Every check for NaN must be kept, and sums must keep their order, or threads would change
// results.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || __FINITE_MATH_ONLY__ || \
    defined(_M_FP_FAST)
#error "lorank gives wrong results under -ffast-math: compile it with -fno-fast-math"
#endif

// Clang has no macro for -funsafe-math-optimizations, but it can be told to ignore the flag. On
// some targets it knows only the second way.
#if defined(__clang__)
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wignored-pragmas"
#pragma float_control(precise, on)
#pragma clang fp reassociate(off)
#pragma clang diagnostic pop
#endif

// Images and saved state are little-endian and are used in place. So are all of MSVC's targets.
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "lorank needs a little-endian target"
#endif

#if defined(__GNUC__) || defined(__clang__)
#define LORANK_HAS_BUILTINS
#define LORANK_ALWAYS_INLINE [[gnu::always_inline]] inline
#define LORANK_NEVER_INLINE [[gnu::noinline]]
#define LORANK_COLD [[gnu::cold]]
#else
#include <intrin.h>
#define LORANK_ALWAYS_INLINE __forceinline
#define LORANK_NEVER_INLINE __declspec(noinline)
#define LORANK_COLD
#endif

// Where the compiler's own vector types become the CPU's vectors, for floats too.
#if defined(LORANK_HAS_BUILTINS) &&                                        \
    (defined(__SSE2__) || (defined(__aarch64__) && defined(__ARM_NEON)) || \
     defined(__wasm_simd128__) || (__ARM_FEATURE_MVE & 2) != 0)
#define LORANK_HAS_VECTOR_TYPES
#endif

#if defined(__ARM_FEATURE_SIMD32) && defined(LORANK_HAS_BUILTINS)
#define LORANK_HAS_DSP
#endif

// A 32-bit chip with no full operating system, and no vectors beyond Helium, gains nothing by a
// sketch or by batches, and is spared their code. It still opens images that have a sketch.
#if SIZE_MAX <= UINT32_MAX && !defined(__unix__) && !defined(__APPLE__) && !defined(_WIN32) && \
    !defined(__wasm__) && !defined(__ARM_NEON) && !defined(__riscv_vector)
#define LORANK_MICROCONTROLLER
#endif

namespace lorank {

template <class To, class From>
LORANK_ALWAYS_INLINE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

// x87 keeps more bits in a register than a float has, so a value could differ from its own copy.
LORANK_ALWAYS_INLINE float as_stored(float value) {
#if FLT_EVAL_METHOD == 2
  const volatile float stored = value;
  return stored;
#else
  return value;
#endif
}

constexpr size_t cache_line = 64;

#if defined(LORANK_MICROCONTROLLER)
constexpr bool is_microcontroller = true;
#else
constexpr bool is_microcontroller = false;
#endif

#if defined(__SOFTFP__) || defined(__XTENSA_SOFT_FLOAT__) || \
    (defined(__riscv) && !defined(__riscv_flen))
inline constexpr bool has_fpu = false;
#else
inline constexpr bool has_fpu = true;
#endif

// A small build does not prefetch, and has no room for copies of a loop.
#if defined(__OPTIMIZE_SIZE__) || defined(LORANK_MICROCONTROLLER)
constexpr bool for_speed = false;
#else
#define LORANK_FOR_SPEED
constexpr bool for_speed = true;
#endif

#if defined(LORANK_HAS_BUILTINS)

// Always inlined, or GCC sees no effect in the call and drops it.
LORANK_ALWAYS_INLINE void prefetch_line(const void* memory) { __builtin_prefetch(memory); }

// Stops a rare branch from becoming conditional instructions, which Arm pays for every time.
LORANK_ALWAYS_INLINE void keep_as_branch() { asm volatile(""); }

// The place of the lowest bit that is set. `long` has 32 bits on 64-bit Windows, so the type's own
// width picks the built-in.
template <class Bits>
LORANK_ALWAYS_INLINE uint32_t lowest_bit(Bits bits) {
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

#else  // The same, as MSVC spells them.

inline void prefetch_line(const void* memory) {
#if defined(_M_X64) || defined(_M_IX86)
  _mm_prefetch(static_cast<const char*>(memory), _MM_HINT_T0);
#else
  __prefetch(memory);
#endif
}

inline void keep_as_branch() {}

// In two halves, as 32-bit targets have no _BitScanForward64.
inline uint32_t lowest_bit(uint64_t bits) {
  unsigned long place = 0;
  if (_BitScanForward(&place, static_cast<uint32_t>(bits))) return place;
  _BitScanForward(&place, static_cast<uint32_t>(bits >> 32));
  return place + 32;
}

inline bool multiply_by(size_t& size, size_t factor) {
  const bool fits = factor == 0 || size <= SIZE_MAX / factor;
  size *= factor;
  return fits;
}
inline bool increase_by(size_t& size, size_t amount) { return (size += amount) >= amount; }

#endif

LORANK_ALWAYS_INLINE void prefetch(const void* memory, size_t bytes) {
  for (size_t offset = 0; for_speed && offset < bytes; offset += cache_line) {
    prefetch_line(static_cast<const char*>(memory) + offset);
  }
}

}  // namespace lorank
