// The vector loops of co-clustering: two matrix products, and fuzzy memberships. Sums are float32.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/matrix.hpp"
#include "core/rows.hpp"

namespace lorank {

// Element (i, j) is at data[i * row_step + j * column_step], so a transpose is a swap of the steps.
struct Strided {
  const float* data;
  size_t row_step;
  size_t column_step;
};

// result = product x (a new product) + current x (the row in `current`) + previous x result.
struct Recurrence {
  float product;
  float current;
  float previous;
};

struct SpectralKernels {
  static constexpr uint32_t widest_for_avx2 = 24;  // See row_kernels.

  // Rows `rows` of matrix x table, through the recurrence. All three tables have one stride, which
  // is their width. The matrix has values.
  void (*multiply_sparse)(const lorank_matrix& matrix, Range rows, Rows<float> table,
                          Recurrence recurrence, Rows<float> current, Rows<float> result);

  // result = left x right, with `row_count` rows and `depth` terms in each sum. The row count, and
  // the result's stride, which is its width, are padded.
  void (*multiply_dense)(Strided left, Rows<float> right, uint32_t row_count, uint32_t depth,
                         Rows<float> result);

  // Replaces each of `strip_rows` rows of squared distances d by u^m, where the memberships u sum
  // to 1 and are in proportion to d^(-1 / (m - 1)), for the fuzzifier m.
  void (*weigh_memberships)(Rows<float> distances, float fuzzifier);
};

// Dense work goes this many rows at a time, which stay in the first cache.
constexpr uint32_t strip_rows = 64;

}  // namespace lorank
