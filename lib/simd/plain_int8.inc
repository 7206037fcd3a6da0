// Words for int8 rows in plain C++. highway_int8.inc says what each means.

using Totals = int32_t;

LORANK_INLINE Totals no_totals() { return 0; }
LORANK_INLINE Totals load_totals(const int32_t* from) { return *from; }

// Units stay in memory, a whole granule of them.
struct Units {
  const void* values;
};

LORANK_INLINE size_t unit_lanes() { return 16; }
LORANK_INLINE Units load_units(const void* from, size_t /*left*/) { return {from}; }

// Four products. Cortex-M4 and M7 have an instruction for two.
LORANK_ALWAYS_INLINE Totals add_four_products(const int16_t* wide, const int8_t* narrow,
                                              Totals totals) {
#if defined(__ARM_FEATURE_SIMD32) && defined(LORANK_HAS_BUILTINS)
  uint32_t low, high, bytes, pair, other;
  std::memcpy(&low, wide, sizeof low);
  std::memcpy(&high, wide + 2, sizeof high);
  std::memcpy(&bytes, narrow, sizeof bytes);
  asm("pkhbt %1, %3, %4, lsl #16\n sxtb16 %2, %5\n smlad %0, %1, %2, %0\n"
      "pkhtb %1, %4, %3, asr #16\n sxtb16 %2, %5, ror #8\n smlad %0, %1, %2, %0"
      : "+r"(totals), "=&r"(pair), "=&r"(other)
      : "r"(low), "r"(high), "r"(bytes));
  return totals;
#else
  return totals + wide[0] * narrow[0] + wide[1] * narrow[1] + wide[2] * narrow[2] +
         wide[3] * narrow[3];
#endif
}

// `a` is of int16, and `b` of int8.
LORANK_ALWAYS_INLINE Totals add_products(Units a, Units b, Totals totals) {
  const auto* const wide = static_cast<const int16_t*>(a.values);
  const auto* const narrow = static_cast<const int8_t*>(b.values);
  totals = add_four_products(wide + 4, narrow + 4, add_four_products(wide, narrow, totals));
  return add_four_products(wide + 12, narrow + 12, add_four_products(wide + 8, narrow + 8, totals));
}

LORANK_INLINE Floats to_floats(Totals totals) { return splat(static_cast<float>(totals)); }
LORANK_INLINE Floats load_as_floats(const int8_t* from, size_t /*left*/) { return splat(*from); }

using Quads = const int8_t*;

LORANK_INLINE Quads load_quads(const int8_t* from) { return from; }
LORANK_INLINE Quads splat_quad(const int8_t* from) { return from; }
template <bool vnni>
LORANK_INLINE Totals add_quad_products(Quads small, Quads any, Totals totals) {
  return totals + small[0] * any[0] + small[1] * any[1] + small[2] * any[2] + small[3] * any[3];
}

LORANK_INLINE void store_as_int8(Floats x, int8_t* to, size_t /*left*/) {
  *to = static_cast<int8_t>(bits_of(x + 0x1.8p23F));
}

using Words = uint16_t;

LORANK_INLINE size_t word_lanes() { return 1; }
LORANK_INLINE Words load_words(const int16_t* from) { return static_cast<Words>(*from); }
LORANK_INLINE Words add_words(Words a, Words b) { return static_cast<Words>(a + b); }
LORANK_INLINE Words mul_words(Words a, Words b) { return static_cast<Words>(uint32_t{a} * b); }
template <int bits>
LORANK_INLINE Words shift_words(Words words) {
  return static_cast<Words>(words >> bits);
}
LORANK_INLINE Words splat_words(uint32_t pair) { return static_cast<Words>(pair); }
LORANK_INLINE uint64_t words_at_least(Words words, int16_t threshold) {
  return static_cast<int16_t>(words) >= threshold ? 1 : 0;
}
