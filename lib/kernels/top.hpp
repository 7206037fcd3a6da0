// The loops of top-N for one query.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/matrix.hpp"

namespace lorank {

// Norms are read this many at a time, one for each bit of a word.
constexpr uint32_t norm_block = 8 * sizeof(size_t);

// Rows that are waiting for their scores. Kernels may fill both arrays past `count`.
struct Candidates {
  static constexpr uint32_t capacity = 2 * norm_block;

  uint32_t rows[capacity];
  float scores[capacity];
  uint32_t count;
};

// A query vector, in the forms that meet float32 and int8 rows. Both are padded with zeros.
struct Probe {
  // 14 bits, so that 1024 products with int8 fit in an int32.
  static constexpr float most_units = 8191;

  float* floats;
  int16_t* units;
  float unit;  // floats[k] = unit * units[k].
};

struct TopKernels {
  // Takes rows from the front of `rows`, and keeps those whose norm is at least `least`, until half
  // of the capacity is used.
  void (*select)(const float* norms, float least, Range& rows, Candidates& candidates);

  // Each candidate's dot product with the probe. It does not depend on the other candidates.
  void (*score)(const Probe& probe, const lorank_table& table, Candidates& candidates);
};

}  // namespace lorank
