// Training's step, for one new row among rows that stay as they are.
#pragma once

#include <cstddef>

#include "kernels/step.hpp"

namespace lorank {

struct FoldKernels {
  // scores[i] = vector . rows[i], for four rows.
  void (*score)(const float* vector, const float* const* rows, size_t width, float* scores);

  // y = a x + b y.
  void (*combine)(float a, const float* x, float b, float* y, size_t width);

  // A step down -log s(row . direction + offset). `sum` is the row's AdaGrad sum.
  void (*descend)(float* row, float& sum, const float* direction, float offset, size_t width,
                  Step step);
};

}  // namespace lorank
