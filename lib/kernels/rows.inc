// Loops over padded rows that every family builds on. Sums are float32, in lanes() parts.
//
// Rows go four at a time: their dot products then share one transposing sum, and each load of the
// vector that they meet serves four multiply-adds.

constexpr uint32_t row_group = 4;

LORANK_INLINE float dot(const float* a, const float* b, size_t width) {
  Floats total = zero();
  // A granule a trip, or the loop would cost a narrow vector as much as its arithmetic.
  constexpr size_t parts = has_fpu ? divide_up(row_granule, max_lanes) : 1;
  for (size_t k = 0; k < width; k += parts * lanes()) {
    LORANK_ALWAYS_UNROLL(8)
    for (size_t part = 0; part < parts; ++part) {
      const size_t at = k + part * lanes();
      total = mul_add(load(a + at, width - k), load(b + at, width - k), total);
    }
  }
  return sum(total);
}

// products[i] = vector . rows[i], for one group.
LORANK_INLINE void dot_group(const float* vector, const float* row0, const float* row1,
                             const float* row2, const float* row3, size_t width, float* products) {
  const Floats first = load(vector, width);
  Floats sum0 = mul(first, load(row0, width));
  Floats sum1 = mul(first, load(row1, width));
  Floats sum2 = mul(first, load(row2, width));
  Floats sum3 = mul(first, load(row3, width));
  for (size_t k = lanes(); k < width; k += lanes()) {
    const size_t left = width - k;
    const Floats part = load(vector + k, left);
    sum0 = mul_add(part, load(row0 + k, left), sum0);
    sum1 = mul_add(part, load(row1 + k, left), sum1);
    sum2 = mul_add(part, load(row2 + k, left), sum2);
    sum3 = mul_add(part, load(row3 + k, left), sum3);
  }
  store_sums(sum0, sum1, sum2, sum3, products);
}

// y = a x + b y.
LORANK_INLINE void combine(float a, const float* x, float b, float* y, size_t width) {
  for (size_t k = 0; k < width; k += lanes()) {
    const size_t left = width - k;
    store(mul_add(splat(a), load(x + k, left), mul(splat(b), load(y + k, left))), y + k, left);
  }
}

// One value of a row, against two vectors of a panel.
LORANK_INLINE void add_scaled(float value, Floats left, Floats right, Floats& left_sum,
                              Floats& right_sum) {
  left_sum = mul_add(splat(value), left, left_sum);
  right_sum = mul_add(splat(value), right, right_sum);
}
