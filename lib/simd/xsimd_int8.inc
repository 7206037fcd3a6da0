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

template <class Unit>
LORANK_INLINE Units load_units(const Unit* from, size_t /*left*/) {
  typename Lanes<Unit>::Vector stored;
  std::memcpy(&stored, from, sizeof stored);
  const auto wide = __builtin_convertvector(__builtin_convertvector(stored, Lanes<int16_t>::Vector),
                                            Lanes<int32_t>::Vector);
  int32_t units[max_lanes];
  std::memcpy(units, &wide, sizeof units);
  return Units::load_unaligned(units);
}

LORANK_INLINE Totals add_products(Units a, Units b, Totals totals) { return totals + a * b; }
LORANK_INLINE Floats to_floats(Totals totals) { return xsimd::to_float(totals); }
LORANK_INLINE Floats load_as_floats(const int8_t* from, size_t left) {
  return to_floats(load_units(from, left));
}
