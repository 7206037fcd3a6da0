// Training's step, for one new row among rows that stay as they are.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/step.hpp"
#include "lorank.h"

namespace lorank {

struct FoldKernels {
  static constexpr uint32_t widest_for_avx2 = 40;  // See row_kernels.

  float (*dot)(const float* a, const float* b, size_t width);

  // scores[i] = vector . row rows[i] of a table in float32 or int8. `count` is a multiple of 4.
  void (*score)(const float* vector, size_t width, const lorank_table& table, const uint32_t* rows,
                uint32_t count, float* scores);

  // y = a x + b y.
  void (*combine)(float a, const float* x, float b, float* y, size_t width);

  // A step down -log s(row . direction). `sum` is the row's AdaGrad sum.
  void (*descend)(float* row, float& sum, const float* direction, size_t width, Step step);
};

}  // namespace lorank
