// The part of plain.inc that is one lane wide, for any C++ compiler.

constexpr uint32_t target_isa = LORANK_ISA_SCALAR;
constexpr size_t max_lanes = 1;

using Floats = float;
using Bits = uint32_t;
using Totals = int32_t;

template <class Lane>
LORANK_INLINE Lane load_as(const Lane* from) {
  return *from;
}
LORANK_INLINE void store_as(Floats value, float* to) { *to = value; }
LORANK_INLINE Floats to_floats(Totals totals) { return static_cast<float>(totals); }

#include "simd/operators.inc"

LORANK_INLINE Floats min(Floats a, Floats b) { return a < b ? a : b; }
LORANK_INLINE Floats max(Floats a, Floats b) { return a > b ? a : b; }
LORANK_INLINE Floats abs(Floats x) { return std::fabs(x); }
LORANK_INLINE Floats sqrt(Floats x) { return std::sqrt(x); }
LORANK_INLINE Floats log(Floats x) { return std::log(x); }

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
