// The vocabulary on xsimd. highway.inc says what each word means.

#if XSIMD_WITH_AVX512BW
constexpr uint32_t target_isa = LORANK_ISA_AVX512;
#elif XSIMD_WITH_AVX2
constexpr uint32_t target_isa = LORANK_ISA_AVX2;
#elif XSIMD_WITH_SSE4_2
constexpr uint32_t target_isa = LORANK_ISA_SSE4;
#elif XSIMD_WITH_SSE2
constexpr uint32_t target_isa = LORANK_ISA_SSE2;
#elif XSIMD_WITH_SVE
constexpr uint32_t target_isa = LORANK_ISA_SVE;
#elif XSIMD_WITH_NEON
constexpr uint32_t target_isa = LORANK_ISA_NEON;
#elif XSIMD_WITH_RVV
constexpr uint32_t target_isa = LORANK_ISA_RVV;
#elif XSIMD_WITH_WASM
constexpr uint32_t target_isa = LORANK_ISA_WASM;
#else
#error "xsimd has no vector instructions for these compiler flags: name a CPU, or use Highway"
#endif

using Floats = xsimd::batch<float>;

constexpr size_t max_lanes = Floats::size;
static_assert(max_lanes <= 16, "vectors wider than 512 bits need the Highway back end");

LORANK_INLINE size_t lanes() { return max_lanes; }
LORANK_INLINE Floats splat(float value) { return Floats::broadcast(value); }
LORANK_INLINE Floats zero() { return splat(0); }

LORANK_INLINE Floats load(const float* from) { return Floats::load_unaligned(from); }
LORANK_INLINE void store(Floats value, float* to) { value.store_unaligned(to); }

// xsimd has no word for the half vector that can end a span. AVX-512 has instructions for it, and
// elsewhere it goes through memory.
LORANK_INLINE Floats load(const float* from, size_t left) {
  if (max_lanes <= row_granule || left >= max_lanes) return load(from);
#if XSIMD_WITH_AVX512BW
  return _mm512_zextps256_ps512(_mm256_loadu_ps(from));
#else
  float part[max_lanes] = {};
  std::copy_n(from, max_lanes / 2, part);
  return load(part);
#endif
}
LORANK_INLINE void store(Floats value, float* to, size_t left) {
  if (max_lanes <= row_granule || left >= max_lanes) return store(value, to);
#if XSIMD_WITH_AVX512BW
  _mm256_storeu_ps(to, _mm512_castps512_ps256(value));
#else
  float part[max_lanes];
  store(value, part);
  std::copy_n(part, max_lanes / 2, to);
#endif
}

LORANK_INLINE Floats add(Floats a, Floats b) { return a + b; }
LORANK_INLINE Floats sub(Floats a, Floats b) { return a - b; }
LORANK_INLINE Floats mul(Floats a, Floats b) { return a * b; }
LORANK_INLINE Floats mul_add(Floats a, Floats b, Floats c) { return xsimd::fma(a, b, c); }

LORANK_INLINE Floats div(Floats a, Floats b) {
#if XSIMD_WITH_NEON
  // Here xsimd may multiply by an estimated reciprocal. One Newton step restores the last bits.
  const Floats quotient = a / b;
  return quotient + (a - quotient * b) / b;
#else
  return a / b;
#endif
}

using xsimd::abs;
using xsimd::exp;
using xsimd::log;
using xsimd::max;
using xsimd::min;
using xsimd::sqrt;

LORANK_INLINE Floats if_less(Floats a, Floats b, Floats yes, Floats no) {
  return xsimd::select(a < b, yes, no);
}

LORANK_INLINE Floats if_bit(uint32_t bits, const uint32_t* masks, Floats yes, Floats no) {
  using Integers = xsimd::batch<int32_t>;
  const Integers common = Integers::broadcast(static_cast<int32_t>(bits)) &
                          Integers::load_unaligned(reinterpret_cast<const int32_t*>(masks));
  return xsimd::select(xsimd::to_float(common) == zero(), no, yes);
}

LORANK_INLINE float sum(Floats x) {
#if XSIMD_VERSION_MAJOR >= 9
  return xsimd::reduce_add(x);
#else
  return xsimd::hadd(x);
#endif
}

LORANK_INLINE float largest(Floats x) {
  float values[max_lanes];
  store(x, values);
  return *std::max_element(values, values + max_lanes);
}

LORANK_INLINE uint32_t lanes_at_least(Floats a, Floats b) {
  static constexpr float bits[] = {0x1,   0x2,   0x4,   0x8,   0x10,   0x20,   0x40,   0x80,
                                   0x100, 0x200, 0x400, 0x800, 0x1000, 0x2000, 0x4000, 0x8000};
  const auto holds = a >= b;
  return xsimd::any(holds) ? static_cast<uint32_t>(sum(xsimd::select(holds, load(bits), zero())))
                           : 0;
}

LORANK_INLINE void store_sums(Floats a, Floats b, Floats c, Floats d, float* to) {
#if XSIMD_WITH_AVX512BW
  // haddp gives wrong sums here in xsimd 8. This transposes while adding, as highway.inc does.
  const auto interleaved = [](Floats x, Floats y) {
    return add(_mm512_unpacklo_ps(x, y), _mm512_unpackhi_ps(x, y));
  };
  const __m512 blocks = interleaved(interleaved(a, c), interleaved(b, d));
  const __m256 half =
      _mm256_add_ps(_mm512_castps512_ps256(blocks), _mm512_extractf32x8_ps(blocks, 1));
  _mm_storeu_ps(to, _mm_add_ps(_mm256_castps256_ps128(half), _mm256_extractf128_ps(half, 1)));
#else
  const Floats rows[16] = {a, b, c, d, a, b, c, d, a, b, c, d, a, b, c, d};
  float sums[max_lanes];
  store(xsimd::haddp(rows), sums);
  std::copy_n(sums, 4, to);
#endif
}

#include "simd/four.inc"
