// Rows in int8, which is exact enough to tell which candidate is the hardest.
//
// Each row has its own unit. A user takes -127 to 127 units. An item takes -63 to 63 and is stored
// with 64 added, as one side of add_quad_products must be from 0 to 127.

constexpr float user_reach = 127;
constexpr float item_reach = 63;
constexpr float item_offset = 64;

// The unit with which the row's largest value is `reach`.
LORANK_INLINE float unit_for(const float* row, size_t width, float reach) {
  constexpr float least_peak = 1e-30F;  // Keeps the scale of a row of zeros finite.
  Floats peaks = splat(least_peak);
  for (size_t k = 0; k < width; k += lanes()) peaks = max(abs(load(row + k, width - k)), peaks);
  return largest(peaks) * (1 / reach);
}

LORANK_INLINE void quantise(const float* row, size_t width, float unit, float reach, float offset,
                            int8_t* to) {
  const Floats scale = splat(1 / unit);
  for (size_t k = 0; k < width; k += lanes()) {
    const Floats units = mul_add(load(row + k, width - k), scale, splat(offset));
    store_as_int8(max(min(units, splat(offset + reach)), splat(offset - reach)), to + k, width - k);
  }
}

// An item keeps its unit through an epoch. A value that outgrows it meanwhile is clipped.
LORANK_INLINE void update_shadow(const Factors& factors, uint32_t item) {
  quantise(factors.items[item], factors.items.stride, factors.item_states[item].shadow_unit,
           item_reach, item_offset, factors.shadow[item]);
}

void write_shadow(const Factors& factors, const uint32_t* items, uint32_t count) {
  for (const uint32_t* item = items; item != items + count; ++item) {
    factors.item_states[*item].shadow_unit =
        unit_for(factors.items[*item], factors.items.stride, item_reach);
    update_shadow(factors, *item);
  }
}
