// Words for int8 rows on xsimd. highway_int8.inc says what each means.
//
// xsimd has no widening multiply, and its converting loads go lane by lane. So units are widened by
// the compiler's own vector conversion, one doubling at a time, and multiplied as int32.

using Units = xsimd::batch<int32_t>;
using Totals = Units;

template <class Element>
struct Lanes {
  using Vector [[gnu::vector_size(max_lanes * sizeof(Element))]] = Element;
};

LORANK_INLINE size_t unit_lanes() { return max_lanes; }
LORANK_INLINE Totals no_totals() { return Totals::broadcast(0); }
LORANK_INLINE Totals load_totals(const int32_t* from) { return Totals::load_unaligned(from); }

// Bytes are copied straight to a register. GCC would copy them to an array in halves, and the load
// of the whole would wait for both.
LORANK_INLINE Totals as_totals(const void* bytes) {
  Totals::register_type totals;
  std::memcpy(&totals, bytes, sizeof totals);
  return totals;
}

template <class Unit>
LORANK_INLINE Units load_units(const Unit* from, size_t /*left*/) {
  typename Lanes<Unit>::Vector stored;
  std::memcpy(&stored, from, sizeof stored);
  const auto wide = __builtin_convertvector(__builtin_convertvector(stored, Lanes<int16_t>::Vector),
                                            Lanes<int32_t>::Vector);
  return as_totals(&wide);
}

LORANK_INLINE Totals add_products(Units a, Units b, Totals totals) { return totals + a * b; }
LORANK_INLINE Floats to_floats(Totals totals) { return xsimd::to_float(totals); }
LORANK_INLINE Floats load_as_floats(const int8_t* from, size_t left) {
  if (max_lanes <= row_granule || left >= max_lanes) return to_floats(load_units(from, left));
  int8_t part[max_lanes] = {};
  std::copy_n(from, max_lanes / 2, part);
  return to_floats(load_units(part, max_lanes));
}

LORANK_INLINE void store_as_int8(Floats x, int8_t* to, size_t left) {
  float rounded[max_lanes];
  store(x + splat(0x1.8p23F), rounded);
  Lanes<int32_t>::Vector bits;
  std::memcpy(&bits, rounded, sizeof bits);
  const auto bytes = __builtin_convertvector(__builtin_convertvector(bits, Lanes<int16_t>::Vector),
                                             Lanes<int8_t>::Vector);
  std::memcpy(to, &bytes, max_lanes <= row_granule || left >= max_lanes ? max_lanes : row_granule);
}

#include "simd/quad_instructions.inc"

using Quads = Totals;

LORANK_INLINE Quads load_quads(const int8_t* from) { return as_totals(from); }
LORANK_INLINE Quads splat_quad(const int8_t* from) {
  int32_t quad = 0;
  std::memcpy(&quad, from, sizeof quad);
  return Quads::broadcast(quad);
}

template <bool vnni, class Vector>
LORANK_INLINE Totals add_quad_products(Vector small, Vector any, Totals totals) {
  if constexpr (has_quad_instructions) {
    using Register = typename Vector::register_type;
    return quad_instructions<vnni>(Register(small), Register(any), Register(totals));
  } else {
    for (int shift = 0; shift < 32; shift += 8) {
      totals += (small << shift >> 24) * (any << shift >> 24);
    }
    return totals;
  }
}

using Words = xsimd::batch<uint16_t>;

LORANK_INLINE size_t word_lanes() { return Words::size; }
LORANK_INLINE Words load_words(const int16_t* from) {
  return Words::load_unaligned(reinterpret_cast<const uint16_t*>(from));
}
LORANK_INLINE Words add_words(Words a, Words b) { return a + b; }
LORANK_INLINE Words mul_words(Words a, Words b) { return a * b; }

template <int bits>
LORANK_INLINE Words shift_words(Words words) {
  return words >> bits;
}

LORANK_INLINE Words splat_words(uint32_t pair) {
  return Words::broadcast(static_cast<uint16_t>(pair));
}

LORANK_INLINE uint64_t words_at_least(Words words, int16_t threshold) {
  using Signed = xsimd::batch<int16_t>;
  uint16_t values[Words::size];
  words.store_unaligned(values);
  const auto* as_signed = reinterpret_cast<const int16_t*>(values);
  if (xsimd::all(Signed::load_unaligned(as_signed) < Signed::broadcast(threshold))) return 0;
  uint32_t bits = 0;
  for (size_t i = 0; i < Words::size; ++i) bits |= uint32_t{as_signed[i] >= threshold} << i;
  return bits;
}
