#include "kernels/logistic.inc"
#include "kernels/rows.inc"
#include "simd/int8.inc"
// These build on those above.
#include "kernels/adagrad.inc"
#include "kernels/shadow.inc"
// And these on all of them.
#include "kernels/bpr.inc"
#include "kernels/climf.inc"
#include "kernels/negatives.inc"

void pull(Rows<float> items, uint32_t item, SparseRow forth, SparseRow back, float h,
          float* result) {
  std::copy_n(items[item], items.stride, result);
  float total = 1;
  for (const SparseRow& list : {forth, back}) {
    for (uint32_t first = 0; first < list.size; first += row_group) {
      const float* rows[row_group];
      float weights[row_group];
      for (uint32_t i = 0; i < row_group; ++i) {
        const uint32_t other = first + i < list.size ? list.columns[first + i] : item;
        rows[i] = items[other];
        weights[i] = other == item ? 0 : h * list.value(first + i) / 2;
        total += weights[i];
      }
      add_rows(rows, weights, row_group, items.stride, result);
    }
  }
  combine(0, result, 1 / total, result, items.stride);
}

constexpr PairwiseKernels table = {write_shadow, choose_negatives, descend,
                                   climf_slopes, climf_ascend,     pull};
