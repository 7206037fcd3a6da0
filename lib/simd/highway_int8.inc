// Words for int8 rows on Highway. xsimd_int8.inc has the same ones.
//
// A row of int8 meets a vector of int16 in spans that are a multiple of 16 long, walked as in
// highway.inc but unit_lanes() at a time. Totals are int32, in lanes() parts.

#if HWY_TARGET == HWY_SCALAR

using Units = int32_t;
using Totals = int32_t;

LORANK_INLINE size_t unit_lanes() { return 1; }
LORANK_INLINE Totals no_totals() { return 0; }
template <class Unit>
LORANK_INLINE Units load_units(const Unit* from, size_t /*left*/) {
  return *from;
}
LORANK_INLINE Totals add_products(Units a, Units b, Totals totals) { return totals + a * b; }
LORANK_INLINE Floats to_floats(Totals totals) { return splat(static_cast<float>(totals)); }
LORANK_INLINE Floats load_as_floats(const int8_t* from, size_t /*left*/) { return splat(*from); }

#else

using UnitTag = hn::Repartition<int16_t, FloatTag>;
using TotalTag = hn::RebindToSigned<FloatTag>;
using Units = hn::Vec<UnitTag>;
using Totals = hn::Vec<TotalTag>;

LORANK_INLINE size_t unit_lanes() { return hn::Lanes(UnitTag()); }
LORANK_INLINE Totals no_totals() { return hn::Zero(TotalTag()); }

template <class Tag>
LORANK_INLINE hn::Vec<Tag> load_span(Tag tag, const hn::TFromD<Tag>* from,
                                     [[maybe_unused]] size_t left) {
#if HWY_HAVE_SCALABLE || HWY_TARGET == HWY_AVX3
  return hn::MaskedLoad(hn::FirstN(tag, std::min(left, hn::Lanes(tag))), tag, from);
#else
  return hn::LoadU(tag, from);
#endif
}

LORANK_INLINE Units load_units(const int16_t* from, size_t left) {
  return load_span(UnitTag(), from, left);
}
LORANK_INLINE Units load_units(const int8_t* from, size_t left) {
  return hn::PromoteTo(UnitTag(), load_span(hn::Rebind<int8_t, UnitTag>(), from, left));
}

// Adds each product of a and b to one of the totals.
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

#endif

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
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(WordTag(), static_cast<int16_t>(pair));
#else
  return hn::BitCast(WordTag(), hn::Set(hn::Repartition<uint32_t, WordTag>(), pair));
#endif
}

// Bit i is set where lane i is at least `bar`.
LORANK_INLINE uint64_t words_at_least(Words words, int16_t bar) {
  uint8_t bytes[8] = {};
  hn::StoreMaskBits(WordTag(), hn::Not(hn::Lt(words, hn::Set(WordTag(), bar))), bytes);
  uint32_t bits = 0;
  std::memcpy(&bits, bytes, sizeof bits);
  return bits;
}
