#include "kernels/logistic.inc"
#include "kernels/rows.inc"
// This builds on those.
#include "kernels/adagrad.inc"

void score(const float* vector, const float* const* rows, size_t width, float* scores) {
  dot_rows(vector, rows, row_group, width, scores);
}

void descend(float* row, float& sum, const float* direction, float offset, size_t width,
             Step step) {
  const float slope = largest(logistic_slope(splat(dot(row, direction, width) + offset)));
  step_row(row, sum, slope, direction, dot(direction, direction, width), width, step);
}

constexpr FoldKernels table = {score, combine, descend};
