// The part of plain.inc that is 128 bits wide, on the vector types of GCC and Clang.

constexpr size_t max_lanes = 4;

using Floats [[gnu::vector_size(16)]] = float;
using Bits [[gnu::vector_size(16)]] = uint32_t;
using Totals [[gnu::vector_size(16)]] = int;  // As the intrinsics have it, where int32_t is long.
using Units [[gnu::vector_size(16)]] = int16_t;
using Words [[gnu::vector_size(16)]] = uint16_t;

// Memory is aligned only as its elements are.
template <class Vector, class Element>
LORANK_INLINE Vector load_as(const Element* from) {
  using InMemory [[gnu::may_alias, gnu::aligned(sizeof(Element))]] = Vector;
  return *reinterpret_cast<const InMemory*>(from);
}
LORANK_INLINE void store_as(Floats value, float* to) {
  using InMemory [[gnu::may_alias, gnu::aligned(sizeof(float))]] = Floats;
  *reinterpret_cast<InMemory*>(to) = value;
}

#if defined(__ARM_FEATURE_MVE)
#include "simd/helium.inc"
#else
#include "simd/operators.inc"
#include "simd/vector_instructions.inc"
#endif

LORANK_INLINE Floats abs(Floats x) { return bit_cast<Floats>(bit_cast<Bits>(x) & 0x7FFFFFFF); }

// x = 2^n m, with m within a factor of sqrt 2 of 1. Then log m = 2 atanh s, where
// s = (m - 1) / (m + 1) is below 0.172, and the series may stop at s^9.
LORANK_INLINE Floats log(Floats x) {
  constexpr int32_t root_of_half = 0x3F3504F3;
  const Totals n = bit_cast<Totals>(bit_cast<Bits>(x) - root_of_half) >> 23;
  const auto m = bit_cast<Floats>(bit_cast<Bits>(x) - (bit_cast<Bits>(n) << 23));
  const Floats s = div(m - 1, m + 1);
  const Floats square = s * s;
  const Floats series = ((square * (2.F / 9) + 2.F / 7) * square + 2.F / 5) * square + 2.F / 3;
  return (series * square + 2) * s + to_floats(n) * 0.693147181F;
}

LORANK_INLINE float largest(Floats x) {
  x = max(x, Floats{x[2], x[3], x[0], x[1]});
  return std::max(x[0], x[1]);
}

LORANK_INLINE void store_sums(Floats a, Floats b, Floats c, Floats d, float* to) {
  store_as(sums_of(a, b, c, d), to);
}

LORANK_INLINE void divide_four(const float* a, const float* b, float least, float* to) {
  store_as(div(load_as<Floats>(a), max(load_as<Floats>(b), least - Floats{})), to);
}
