// The vocabulary with no library. highway.inc says what each word means.
//
// Floats is one float, or four in a vector type of the compiler's own. Both have C++'s operators,
// so the words here and in operators.inc are written once.
#if defined(LORANK_IN_SCALAR)
#include "simd/scalar.inc"
#else
#include "simd/vectors.inc"
#endif

LORANK_INLINE size_t lanes() { return max_lanes; }
LORANK_INLINE Floats zero() { return Floats{}; }
LORANK_INLINE Floats splat(float value) { return value - zero(); }

LORANK_INLINE Floats load(const float* from, size_t /*left*/ = 0) { return load_as<Floats>(from); }
LORANK_INLINE void store(Floats value, float* to, size_t /*left*/ = 0) { store_as(value, to); }

LORANK_INLINE Floats add(Floats a, Floats b) { return a + b; }
LORANK_INLINE Floats sub(Floats a, Floats b) { return a - b; }
LORANK_INLINE Floats mul(Floats a, Floats b) { return a * b; }

LORANK_INLINE Floats if_bit(uint32_t bits, const uint32_t* masks, Floats yes, Floats no) {
  return (bits & load_as<Bits>(masks)) != 0 ? yes : no;
}

LORANK_INLINE Floats shift_to_exponent(Floats x) {
  return bit_cast<Floats>(bit_cast<Bits>(x) << 23);
}
LORANK_INLINE Floats exponent_of(Floats x) {
  return to_floats(bit_cast<Totals>(bit_cast<Bits>(x) >> 23) - 127);
}

#include "simd/exp.inc"
