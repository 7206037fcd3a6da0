// Words for int8 rows on Highway. The other *_int8.inc have the same ones.
//
// A row of int8 meets a vector of int16 in spans that are a multiple of 16 long, walked as in
// highway.inc but unit_lanes() at a time. Totals are int32, in lanes() parts.
//
// Where both sides are int8 they meet as quads: four bytes in each of lanes() lanes. load_quads
// reads 4 lanes() bytes, and splat_quad puts the same four in every lane. add_quad_products adds
// each lane's four products to its total, exactly. The bytes of `small` must be from 0 to 127,
// which every CPU's instructions read alike. Its `vnni` form runs only if cpu_has_vnni().

using UnitTag = hn::Repartition<int16_t, FloatTag>;
using TotalTag = hn::RebindToSigned<FloatTag>;
using Units = hn::Vec<UnitTag>;
using Totals = hn::Vec<TotalTag>;

LORANK_INLINE size_t unit_lanes() { return hn::Lanes(UnitTag()); }
LORANK_INLINE Totals no_totals() { return hn::Zero(TotalTag()); }
LORANK_INLINE Totals load_totals(const int32_t* from) { return hn::LoadU(TotalTag(), from); }

LORANK_INLINE Units load_units(const int16_t* from, size_t left) {
  return load_span(UnitTag(), from, left);
}
LORANK_INLINE Units load_units(const int8_t* from, size_t left) {
  return hn::PromoteTo(UnitTag(), load_span(hn::Rebind<int8_t, UnitTag>(), from, left));
}

// Adds each product of a, from int16, and b, from int8, to one of the totals.
LORANK_INLINE Totals add_products(Units a, Units b, Totals totals) {
  Totals others = no_totals();  // x86 leaves these at zero, and the compiler drops them.
  totals = hn::ReorderWidenMulAccumulate(TotalTag(), a, b, totals, others);
  return hn::Add(totals, others);
}

LORANK_INLINE Floats to_floats(Totals totals) { return hn::ConvertTo(FloatTag(), totals); }

// lanes() values, as load() gives.
LORANK_INLINE Floats load_as_floats(const int8_t* from, size_t left) {
  return to_floats(
      hn::PromoteTo(TotalTag(), load_span(hn::Rebind<int8_t, TotalTag>(), from, left)));
}

#include "simd/quad_instructions.inc"

using ByteTag = hn::Repartition<int8_t, FloatTag>;
using Quads = Totals;

LORANK_INLINE Quads load_quads(const int8_t* from) {
  return hn::BitCast(TotalTag(), hn::LoadU(ByteTag(), from));
}
LORANK_INLINE Quads splat_quad(const int8_t* from) {
  int32_t quad = 0;
  std::memcpy(&quad, from, sizeof quad);
  return hn::Set(TotalTag(), quad);
}

template <bool vnni, class Vector>
LORANK_INLINE Vector add_quad_products(Vector small, Vector any, Vector totals) {
#if HWY_TARGET == HWY_SVE
  return svdot_s32(totals, hn::BitCast(ByteTag(), small), hn::BitCast(ByteTag(), any));
#else
  if constexpr (has_quad_instructions) {
    return Totals{quad_instructions<vnni>(small.raw, any.raw, totals.raw)};
  } else {
    const Units a = hn::BitCast(UnitTag(), small);
    const Units b = hn::BitCast(UnitTag(), any);
    Totals others = no_totals();
    Totals sums =
        hn::ReorderWidenMulAccumulate(TotalTag(), hn::And(a, hn::Set(UnitTag(), 0xFF)),
                                      hn::ShiftRight<8>(hn::ShiftLeft<8>(b)), no_totals(), others);
    sums = hn::ReorderWidenMulAccumulate(TotalTag(), hn::ShiftRight<8>(a), hn::ShiftRight<8>(b),
                                         sums, others);
    return hn::Add(totals, hn::RearrangeToOddPlusEven(sums, others));
  }
#endif
}

// Rounds lanes() values from -127 to 127. Adding 1.5 * 2^23 leaves the integer in the low bits.
LORANK_INLINE void store_as_int8(Floats x, int8_t* to, size_t left) {
  const hn::Rebind<uint8_t, FloatTag> bytes;
  const auto bits = hn::BitCast(hn::RebindToUnsigned<FloatTag>(), add(x, splat(0x1.8p23F)));
  store_span(bytes, hn::TruncateTo(bytes, bits), reinterpret_cast<uint8_t*>(to), left);
}

// Words are int16 whose arithmetic wraps. There are at most 32 in a vector.

using WordTag = hn::CappedTag<int16_t, 2 * max_lanes>;
using Words = hn::Vec<WordTag>;

LORANK_INLINE size_t word_lanes() { return hn::Lanes(WordTag()); }
LORANK_INLINE Words load_words(const int16_t* from) { return hn::LoadU(WordTag(), from); }
LORANK_INLINE Words add_words(Words a, Words b) { return hn::Add(a, b); }
LORANK_INLINE Words mul_words(Words a, Words b) { return hn::Mul(a, b); }

// To the right, with zeros coming in.
template <int bits>
LORANK_INLINE Words shift_words(Words words) {
  return hn::BitCast(WordTag(),
                     hn::ShiftRight<bits>(hn::BitCast(hn::RebindToUnsigned<WordTag>(), words)));
}

// From the same word in both halves of `pair`.
LORANK_INLINE Words splat_words(uint32_t pair) {
  return hn::BitCast(WordTag(), hn::Set(hn::Repartition<uint32_t, WordTag>(), pair));
}

// Bit i is set where lane i is at least `threshold`.
LORANK_INLINE uint64_t words_at_least(Words words, int16_t threshold) {
  uint8_t bytes[8] = {};
  hn::StoreMaskBits(WordTag(), hn::Not(hn::Lt(words, hn::Set(WordTag(), threshold))), bytes);
  uint32_t bits = 0;
  std::memcpy(&bits, bytes, sizeof bits);
  return bits;
}
