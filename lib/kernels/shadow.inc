// Rows in int8, which is exact enough to tell which candidate is the hardest.
//
// Each row has its own unit. A user takes -127 to 127 units. An item takes -63 to 63 and is stored
// with 64 added, as one side of add_quad_products must be from 0 to 127.

constexpr float user_reach = 127;
constexpr float item_reach = 63;
constexpr float item_offset = 64;

// Returns the row's unit.
LORANK_INLINE float quantise(const float* row, size_t width, float reach, float offset,
                             int8_t* to) {
  constexpr float least_peak = 1e-30F;  // Keeps the scale of a row of zeros finite.
  Floats peaks = splat(least_peak);
  for (size_t k = 0; k < width; k += lanes()) peaks = max(abs(load(row + k, width - k)), peaks);
  const float peak = largest(peaks);
  const Floats scale = splat(reach / peak);
  for (size_t k = 0; k < width; k += lanes()) {
    store_as_int8(mul_add(load(row + k, width - k), scale, splat(offset)), to + k, width - k);
  }
  return peak * (1 / reach);
}

LORANK_INLINE void shade_item(const Factors& factors, uint32_t item, size_t width) {
  factors.item_states[item].shadow_unit =
      quantise(factors.items[item], width, item_reach, item_offset, factors.shadow[item]);
}

void write_shadow(const Factors& factors, const uint32_t* items, uint32_t count) {
  for (uint32_t i = 0; i < count; ++i) shade_item(factors, items[i], factors.items.stride);
}
