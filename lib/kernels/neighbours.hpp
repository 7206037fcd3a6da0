// The vector loops of the nearest-neighbour search.
#pragma once

#include <cstdint>

#include "core/rows.hpp"

namespace lorank {

struct NeighbourKernels {
  static constexpr uint32_t widest_for_avx2 = 8;  // See row_kernels.

  // scores[i] = query . rows[i]. The stride is the padded width. May write a few more scores.
  void (*score_rows)(const float* query, Rows<float> rows, uint32_t count, float* scores);

  // The first place in [from, count) whose score is at least `threshold`, or else one that is not
  // below `count`. May read a few more scores.
  uint32_t (*find_at_least)(const float* scores, uint32_t from, uint32_t count, float threshold);
};

// How far past the last score either kernel may go.
constexpr uint32_t score_overrun = 16;

}  // namespace lorank
