// Words for int8 rows in plain C++. highway_int8.inc says what each means.

using Units = int32_t;
using Totals = int32_t;

LORANK_INLINE size_t unit_lanes() { return 1; }
LORANK_INLINE Totals no_totals() { return 0; }
LORANK_INLINE Totals load_totals(const int32_t* from) { return *from; }
template <class Unit>
LORANK_INLINE Units load_units(const Unit* from, size_t /*left*/) {
  return *from;
}
LORANK_INLINE Totals add_products(Units a, Units b, Totals totals) { return totals + a * b; }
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
LORANK_INLINE uint64_t words_at_least(Words words, int16_t bar) {
  return static_cast<int16_t>(words) >= bar ? 1 : 0;
}
