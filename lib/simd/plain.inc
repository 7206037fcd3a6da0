// The vocabulary in plain C++, one lane wide. highway.inc says what each word means.

constexpr uint32_t target_isa = LORANK_ISA_SCALAR;
constexpr size_t max_lanes = 1;

using Floats = float;

LORANK_INLINE size_t lanes() { return 1; }
LORANK_INLINE Floats splat(float value) { return value; }
LORANK_INLINE Floats zero() { return 0; }

LORANK_INLINE Floats load(const float* from, size_t /*left*/ = 1) { return *from; }
LORANK_INLINE void store(Floats value, float* to, size_t /*left*/ = 1) { *to = value; }

LORANK_INLINE Floats add(Floats a, Floats b) { return a + b; }
LORANK_INLINE Floats sub(Floats a, Floats b) { return a - b; }
LORANK_INLINE Floats mul(Floats a, Floats b) { return a * b; }
LORANK_INLINE Floats div(Floats a, Floats b) { return a / b; }
LORANK_INLINE Floats mul_add(Floats a, Floats b, Floats c) { return a * b + c; }
LORANK_INLINE Floats min(Floats a, Floats b) { return a < b ? a : b; }
LORANK_INLINE Floats max(Floats a, Floats b) { return a > b ? a : b; }
LORANK_INLINE Floats abs(Floats x) { return std::fabs(x); }
LORANK_INLINE Floats sqrt(Floats x) { return std::sqrt(x); }
LORANK_INLINE Floats log(Floats x) { return std::log(x); }

LORANK_INLINE Floats if_less(Floats a, Floats b, Floats yes, Floats no) { return a < b ? yes : no; }
LORANK_INLINE Floats if_bit(uint32_t bits, const uint32_t* masks, Floats yes, Floats no) {
  return (bits & *masks) != 0 ? yes : no;
}

LORANK_INLINE uint32_t bits_of(Floats x) {
  uint32_t bits = 0;
  std::memcpy(&bits, &x, sizeof bits);
  return bits;
}

LORANK_INLINE Floats shift_to_exponent(Floats x) {
  const uint32_t bits = bits_of(x) << 23;
  std::memcpy(&x, &bits, sizeof x);
  return x;
}

#include "simd/exp.inc"

LORANK_INLINE uint32_t lanes_at_least(Floats a, Floats b) { return a >= b ? 1 : 0; }
LORANK_INLINE float sum(Floats x) { return x; }
LORANK_INLINE float largest(Floats x) { return x; }

LORANK_INLINE void store_sums(Floats a, Floats b, Floats c, Floats d, float* to) {
  to[0] = a;
  to[1] = b;
  to[2] = c;
  to[3] = d;
}

#include "simd/four.inc"
