#include "kernels/logistic.inc"
#include "kernels/rows.inc"
#include "simd/int8.inc"
// This builds on those.
#include "kernels/adagrad.inc"

LORANK_INLINE Floats load_row(const float* from, size_t left) { return load(from, left); }
LORANK_INLINE Floats load_row(const int8_t* from, size_t left) {
  return load_as_floats(from, left);
}

template <class Element>
LORANK_INLINE Floats products(const float* vector, const Element* row, size_t width) {
  Floats total = zero();
  for (size_t k = 0; k < width; k += lanes()) {
    total = mul_add(load(vector + k, width - k), load_row(row + k, width - k), total);
  }
  return total;
}

LORANK_INLINE Floats products(const float* vector, size_t width, const lorank_table& table,
                              uint32_t row) {
  const size_t start = size_t{row} * table.stride;
  if (table.scales == nullptr)
    return products(vector, static_cast<const float*>(table.rows) + start, width);
  return mul(splat(table.scales[row]),
             products(vector, static_cast<const int8_t*>(table.rows) + start, width));
}

void score(const float* vector, size_t width, const lorank_table& table, const uint32_t* rows,
           uint32_t count, float* scores) {
  for (uint32_t i = 0; i < count; i += row_group) {
    store_sums(products(vector, width, table, rows[i]), products(vector, width, table, rows[i + 1]),
               products(vector, width, table, rows[i + 2]),
               products(vector, width, table, rows[i + 3]), scores + i);
  }
}

void descend(float* row, float& sum, const float* direction, size_t width, Step step) {
  float slopes[max_lanes];
  store(logistic_slope(splat(dot(row, direction, width))), slopes);
  step_row(row, sum, slopes[0], direction, dot(direction, direction, width), width, step);
}

constexpr FoldKernels table = {dot, score, combine, descend};
