// Words for int8 rows one lane wide. highway_int8.inc says what each means.

#if defined(LORANK_HAS_DSP)

// Arm's DSP extension, as in the Cortex-M4, M7 and M33, works on two int16 in one register. These
// are the first and third of four values, and the second and fourth.
struct Pairs {
  uint32_t even, odd;
};

LORANK_ALWAYS_INLINE Pairs pairs_of(const int8_t* four) {
  uint32_t even, odd;
  std::memcpy(&odd, four, sizeof odd);
  asm("sxtb16 %0, %1\n sxtb16 %1, %1, ror #8" : "=&r"(even), "+r"(odd));
  return {even, odd};
}

LORANK_ALWAYS_INLINE Pairs pairs_of(const int16_t* four) {
  uint32_t low, even, odd;
  std::memcpy(&low, four, sizeof low);
  std::memcpy(&odd, four + 2, sizeof odd);
  asm("pkhbt %0, %2, %1, lsl #16\n pkhtb %1, %1, %2, asr #16" : "=&r"(even), "+r"(odd) : "r"(low));
  return {even, odd};
}

LORANK_ALWAYS_INLINE Totals add_pair_products(Pairs a, const int8_t* four, Totals totals) {
  const Pairs b = pairs_of(four);
  asm("smlad %0, %1, %2, %3" : "=r"(totals) : "r"(a.even), "r"(b.even), "r"(totals));
  asm("smlad %0, %1, %2, %3" : "=r"(totals) : "r"(a.odd), "r"(b.odd), "r"(totals));
  return totals;
}

#endif

LORANK_INLINE Totals no_totals() { return 0; }
LORANK_INLINE Totals load_totals(const int32_t* from) { return *from; }

// Units stay in memory, a whole granule of them.
struct Units {
  const void* values;
};

LORANK_INLINE size_t unit_lanes() { return 16; }
LORANK_INLINE Units load_units(const void* from, size_t /*left*/) { return {from}; }

template <class Wide>
LORANK_ALWAYS_INLINE Totals add_four_products(const Wide* wide, const int8_t* narrow,
                                              Totals totals) {
#if defined(LORANK_HAS_DSP)
  return add_pair_products(pairs_of(wide), narrow, totals);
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

LORANK_INLINE Floats load_as_floats(const int8_t* from, size_t /*left*/) { return splat(*from); }

using Quads = const int8_t*;

LORANK_INLINE Quads load_quads(const int8_t* from) { return from; }
LORANK_INLINE Quads splat_quad(const int8_t* from) { return from; }
template <bool vnni>
LORANK_ALWAYS_INLINE Totals add_quad_products(Quads small, Quads any, Totals totals) {
  return add_four_products(any, small, totals);
}

LORANK_INLINE void store_as_int8(Floats x, int8_t* to, size_t /*left*/) {
  *to = static_cast<int8_t>(bit_cast<Bits>(x + 0x1.8p23F));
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
