// Rows in int8, in the two forms that meet in add_quad_products.
//
// Each row has its own unit. A user or query takes -127 to 127 units, and lies in one lane of a
// panel. An item takes -63 to 63 and is stored with 64 added, as that side must be from 0 to 127.

constexpr size_t quad_size = 4;
constexpr float query_reach = 127;
constexpr float item_reach = 63;
constexpr float item_offset = 64;

// The unit with which the row's largest value is `reach`.
LORANK_INLINE float unit_for(const float* row, size_t width, float reach) {
  constexpr float least_peak = 1e-30F;  // Keeps the scale of a row of zeros finite.
  Floats peaks = splat(least_peak);
  for (size_t k = 0; k < width; k += lanes()) peaks = max(abs(load(row + k, width - k)), peaks);
  return largest(peaks) * (1 / reach);
}

// Values that are out of reach are clipped.
LORANK_INLINE void quantise(const float* row, size_t width, float unit, float reach, float offset,
                            int8_t* to) {
  const Floats scale = splat(1 / unit);
  for (size_t k = 0; k < width; k += lanes()) {
    const Floats units = mul_add(load(row + k, width - k), scale, splat(offset));
    store_as_int8(max(min(units, splat(offset + reach)), splat(offset - reach)), to + k, width - k);
  }
}

// What a query's totals must start from, to take item_offset away again.
LORANK_INLINE int32_t start_of_totals(const int8_t* query, size_t width) {
  Floats total = zero();
  for (size_t k = 0; k < width; k += lanes())
    total = add(total, load_as_floats(query + k, width - k));
  return static_cast<int32_t>(-item_offset * sum(total));
}

// A panel holds, for each four values of a row, those of each of its lanes.
LORANK_INLINE void set_lane(int8_t* panel, size_t lane_count, size_t lane, const int8_t* query,
                            size_t width) {
  for (size_t k = 0; k < width; k += quad_size) {
    std::memcpy(panel + k * lane_count + lane * quad_size, query + k, quad_size);
  }
}

// One build for AVX-512 serves CPUs with and without VNNI.
constexpr bool may_have_vnni = target_isa == LORANK_ISA_AVX512;
