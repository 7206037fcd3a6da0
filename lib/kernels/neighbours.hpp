// The vector loops of the nearest-neighbour search.
#pragma once

#include <cstdint>

#include "core/rows.hpp"

namespace lorank {

struct NeighbourKernels {
  // scores[i] = query . table[listed[i]]. Writes on to padded(count).
  void (*score_listed)(const float* query, Rows<float> table, const uint32_t* listed,
                       uint32_t count, float* scores);

  // The first place in [from, count) whose score is at least `threshold`, or else one that is not
  // below `count`. Reads up to `score_overrun` scores past the last.
  uint32_t (*find_at_least)(const float* scores, uint32_t from, uint32_t count, float threshold);
};

constexpr uint32_t score_overrun = 16;

}  // namespace lorank
