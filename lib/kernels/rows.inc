// Loops over padded rows that every family builds on. Sums are float32, in lanes() parts.
//
// Rows go four at a time: their dot products then share one transposing sum, and each load of the
// vector that they meet serves four multiply-adds.

constexpr uint32_t row_group = 4;

LORANK_INLINE float dot(const float* a, const float* b, size_t width) {
  Floats total = zero();
  for (size_t k = 0; k < width; k += lanes()) {
    total = mul_add(load(a + k, width - k), load(b + k, width - k), total);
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

// The same for `count` rows. Both arrays run on to a whole number of groups.
LORANK_INLINE void dot_rows(const float* vector, const float* const* rows, size_t count,
                            size_t width, float* products) {
  for (size_t i = 0; i < count; i += row_group) {
    dot_group(vector, rows[i], rows[i + 1], rows[i + 2], rows[i + 3], width, products + i);
  }
}

// total += sum of weights[i] * rows[i]. Both arrays run on to a whole number of groups.
LORANK_INLINE void add_rows(const float* const* rows, const float* weights, size_t count,
                            size_t width, float* total) {
  for (size_t i = 0; i < count; i += row_group) {
    const float* row0 = rows[i];
    const float* row1 = rows[i + 1];
    const float* row2 = rows[i + 2];
    const float* row3 = rows[i + 3];
    const Floats weight0 = splat(weights[i]);
    const Floats weight1 = splat(weights[i + 1]);
    const Floats weight2 = splat(weights[i + 2]);
    const Floats weight3 = splat(weights[i + 3]);
    for (size_t k = 0; k < width; k += lanes()) {
      const size_t left = width - k;
      Floats part = mul_add(weight0, load(row0 + k, left), load(total + k, left));
      part = mul_add(weight1, load(row1 + k, left), part);
      part = mul_add(weight2, load(row2 + k, left), part);
      store(mul_add(weight3, load(row3 + k, left), part), total + k, left);
    }
  }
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
