// What vectors.inc needs and C++'s operators cannot say, on SSE2, WebAssembly and NEON.
//
// bits_of_mask gives a bit for each lane of a comparison. widen loads eight int8 as int16, and
// widen_four loads four as int32. pair_products multiplies int16, and adds the products in
// neighbouring pairs. store_low_bytes writes one byte for each lane.

#if defined(__SSE2__)

constexpr uint32_t target_isa = LORANK_ISA_SSE2;

LORANK_INLINE Floats to_floats(Totals totals) { return _mm_cvtepi32_ps(bit_cast<__m128i>(totals)); }
LORANK_INLINE Floats min(Floats a, Floats b) { return _mm_min_ps(a, b); }
LORANK_INLINE Floats max(Floats a, Floats b) { return _mm_max_ps(a, b); }
LORANK_INLINE Floats sqrt(Floats x) { return _mm_sqrt_ps(x); }

LORANK_INLINE uint32_t bits_of_mask(Totals mask) { return _mm_movemask_ps(bit_cast<__m128>(mask)); }
LORANK_INLINE uint32_t bits_of_mask(Units mask) {
  return _mm_movemask_epi8(_mm_packs_epi16(bit_cast<__m128i>(mask), __m128i{}));
}

LORANK_INLINE Units widen(const int8_t* from) {
  const __m128i bytes = {load_as<int64_t>(from), 0};
  return bit_cast<Units>(_mm_unpacklo_epi8(bytes, bytes)) >> 8;
}
LORANK_INLINE Totals widen_four(const int8_t* from) {
  const __m128i bytes = _mm_cvtsi32_si128(load_as<int32_t>(from));
  const __m128i pairs = _mm_unpacklo_epi8(bytes, bytes);
  return bit_cast<Totals>(_mm_unpacklo_epi16(pairs, pairs)) >> 24;
}
LORANK_INLINE Totals pair_products(Units a, Units b) {
  return bit_cast<Totals>(_mm_madd_epi16(bit_cast<__m128i>(a), bit_cast<__m128i>(b)));
}
LORANK_INLINE void store_low_bytes(Totals lanes, int8_t* to) {
  const __m128i halves = _mm_packs_epi32(bit_cast<__m128i>(lanes & 0xFF), __m128i{});
  const int32_t bytes = _mm_cvtsi128_si32(_mm_packus_epi16(halves, halves));
  std::memcpy(to, &bytes, sizeof bytes);
}

#elif defined(__wasm_simd128__)

constexpr uint32_t target_isa = LORANK_ISA_WASM;

LORANK_INLINE Floats to_floats(Totals totals) {
  return bit_cast<Floats>(wasm_f32x4_convert_i32x4(totals));
}
LORANK_INLINE Floats min(Floats a, Floats b) { return a < b ? a : b; }
LORANK_INLINE Floats max(Floats a, Floats b) { return a > b ? a : b; }
LORANK_INLINE Floats sqrt(Floats x) {
  return bit_cast<Floats>(wasm_f32x4_sqrt(bit_cast<v128_t>(x)));
}

LORANK_INLINE uint32_t bits_of_mask(Totals mask) { return wasm_i32x4_bitmask(mask); }
LORANK_INLINE uint32_t bits_of_mask(Units mask) {
  return wasm_i16x8_bitmask(bit_cast<v128_t>(mask));
}

LORANK_INLINE Units widen(const int8_t* from) { return bit_cast<Units>(wasm_i16x8_load8x8(from)); }
LORANK_INLINE Totals widen_four(const int8_t* from) {
  return Totals{from[0], from[1], from[2], from[3]};
}
LORANK_INLINE Totals pair_products(Units a, Units b) {
  return wasm_i32x4_dot_i16x8(bit_cast<v128_t>(a), bit_cast<v128_t>(b));
}
LORANK_INLINE void store_low_bytes(Totals lanes, int8_t* to) {
  const v128_t bytes =
      wasm_i8x16_shuffle(lanes, lanes, 0, 4, 8, 12, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
  wasm_v128_store32_lane(to, bytes, 0);
}

#else

constexpr uint32_t target_isa = LORANK_ISA_NEON;

LORANK_INLINE Floats to_floats(Totals totals) { return vcvtq_f32_s32(totals); }
LORANK_INLINE Floats min(Floats a, Floats b) { return vminnmq_f32(a, b); }
LORANK_INLINE Floats max(Floats a, Floats b) { return vmaxnmq_f32(a, b); }
LORANK_INLINE Floats sqrt(Floats x) { return vsqrtq_f32(x); }

LORANK_INLINE uint32_t bits_of_mask(Totals mask) { return vaddvq_s32((mask & Totals{1, 2, 4, 8})); }
LORANK_INLINE uint32_t bits_of_mask(Units mask) {
  return vaddvq_s16((mask & Units{1, 2, 4, 8, 16, 32, 64, 128}));
}

LORANK_INLINE Units widen(const int8_t* from) { return vmovl_s8(vld1_s8(from)); }
LORANK_INLINE Totals widen_four(const int8_t* from) {
  return Totals{from[0], from[1], from[2], from[3]};
}
LORANK_INLINE Totals pair_products(Units a, Units b) {
  return vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b));
}
LORANK_INLINE void store_low_bytes(Totals lanes, int8_t* to) {
  const int8x8_t bytes = vmovn_s16(vcombine_s16(vmovn_s32(lanes), int16x4_t{}));
  std::memcpy(to, &bytes, 4);
}

#endif

LORANK_INLINE uint32_t lanes_at_least(Floats a, Floats b) {
  return bits_of_mask(bit_cast<Totals>(a >= b));
}
LORANK_INLINE uint32_t lanes_at_least(Units a, Units b) {
  return bits_of_mask(bit_cast<Units>(a >= b));
}

LORANK_INLINE float sum(Floats x) { return (x[0] + x[2]) + (x[1] + x[3]); }
LORANK_INLINE Floats sums_of(Floats a, Floats b, Floats c, Floats d) {
  const auto interleaved = [](Floats x, Floats y) {
    return Floats{x[0], y[0], x[1], y[1]} + Floats{x[2], y[2], x[3], y[3]};
  };
  return interleaved(interleaved(a, c), interleaved(b, d));
}
