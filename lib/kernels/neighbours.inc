#include "kernels/rows.inc"

void score_rows(const float* query, Rows<float> rows, uint32_t count, float* scores) {
  for (uint32_t first = 0; first < count; first += row_group) {
    const auto row = [&](uint32_t step) { return rows[std::min(first + step, count - 1)]; };
    dot_group(query, row(0), row(1), row(2), row(3), rows.stride, scores + first);
  }
}

uint32_t find_at_least(const float* scores, uint32_t from, uint32_t count, float threshold) {
  static_assert(max_lanes <= score_overrun);
  for (; from < count; from += static_cast<uint32_t>(lanes())) {
    const uint32_t found = lanes_at_least(load(scores + from), splat(threshold));
    if (found != 0) return from + lowest_bit(found);
  }
  return count;
}

constexpr NeighbourKernels table = {score_rows, find_at_least};
