// Words for int8 rows on the compiler's vector types. highway_int8.inc says what each means.

LORANK_INLINE size_t unit_lanes() { return 8; }
LORANK_INLINE Totals no_totals() { return Totals{}; }
LORANK_INLINE Totals load_totals(const int32_t* from) { return load_as<Totals>(from); }

LORANK_INLINE Units load_units(const int16_t* from, size_t /*left*/) {
  return load_as<Units>(from);
}
LORANK_INLINE Units load_units(const int8_t* from, size_t /*left*/) { return widen(from); }

LORANK_INLINE Totals add_products(Units a, Units b, Totals totals) {
  return totals + pair_products(a, b);
}

LORANK_INLINE Floats load_as_floats(const int8_t* from, size_t /*left*/) {
  return to_floats(widen_four(from));
}
LORANK_INLINE void store_as_int8(Floats x, int8_t* to, size_t /*left*/) {
  store_low_bytes(bit_cast<Totals>(x + 0x1.8p23F), to);
}

#include "simd/quad_instructions.inc"

using Quads = Totals;

LORANK_INLINE Quads load_quads(const int8_t* from) { return load_as<Quads>(from); }
LORANK_INLINE Quads splat_quad(const int8_t* from) { return load_as<int32_t>(from) + Quads{}; }

template <bool vnni, class Vector>
LORANK_INLINE Totals add_quad_products(Vector small, Vector any, Totals totals) {
  if constexpr (has_quad_instructions) {
    return quad_instructions<vnni>(small, any, totals);
  } else {
    const auto a = bit_cast<Units>(small);
    const auto b = bit_cast<Units>(any);
    const Units even_of_b = bit_cast<Units>(bit_cast<Words>(any) << 8) >> 8;
    return totals + pair_products(a & 0xFF, even_of_b) + pair_products(a >> 8, b >> 8);
  }
}

LORANK_INLINE size_t word_lanes() { return 8; }
LORANK_INLINE Words load_words(const int16_t* from) { return load_as<Words>(from); }
LORANK_INLINE Words add_words(Words a, Words b) { return a + b; }
LORANK_INLINE Words mul_words(Words a, Words b) { return a * b; }
template <int bits>
LORANK_INLINE Words shift_words(Words words) {
  return words >> bits;
}
LORANK_INLINE Words splat_words(uint32_t pair) { return bit_cast<Words>(pair + Bits{}); }
LORANK_INLINE uint64_t words_at_least(Words words, int16_t threshold) {
  return lanes_at_least(bit_cast<Units>(words), threshold + Units{});
}
