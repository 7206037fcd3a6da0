// The loops of top-N for one query.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/matrix.hpp"
#include "core/rows.hpp"

namespace lorank {

// Norms are read this many at a time, one for each bit of a word.
constexpr uint32_t norm_block = 8 * sizeof(size_t);

inline Rows<const char> bytes_of(const lorank_table& table) {
  return {static_cast<const char*>(table.rows),
          table.stride * (table.scales == nullptr ? sizeof(float) : 1)};
}

// Rows that are waiting for their scores. Kernels may fill both arrays past `count`.
struct Candidates {
  static constexpr uint32_t capacity = 128;

  uint32_t rows[capacity];
  float scores[capacity];
  uint32_t count;
};

// A query vector in the forms that meet float32 rows, int8 rows and a sketch, padded with zeros.
struct Probe {
  // 14 bits, so that 1024 products with int8 fit in an int32.
  static constexpr float most_units = 8191;

  float* floats;
  int16_t* units;
  uint32_t* weights;  // Each, and the offset too, is 16 bits twice over, which is quicker to splat.
  float unit;         // floats[k] = unit * units[k].
  uint32_t offset;
};

// The index that model/sketch.hpp explains. In a damaged image it may hold any numbers.
struct Sketch {
  static constexpr uint32_t panel_size = 64;
  static constexpr float full_score = 13200;   // Of an item along the query, at its panel's norm.
  static constexpr float least_norm = 1e-30F;  // Keeps a panel's step clear of underflow.

  Rows<const int16_t> panels;  // A margin for each item, and then word_count words for each.
  const uint32_t* rows;        // For each item of each panel.
  const float* norms;          // The largest in each panel.
  Rows<const char> items;      // The rows themselves, to prefetch.
  uint32_t word_count;
  uint32_t panel_count;
  uint32_t item_count;
};

struct TopKernels {
  static constexpr uint32_t widest_for_avx2 = 24;  // See row_kernels.

  // Takes rows from the front of `rows`, and keeps those whose norm is at least `least`, until
  // there are enough to score.
  void (*select)(const float* norms, float least, Range& rows, Candidates& candidates);

  // The same from a sketch's panels, keeping the items that might score `least` against the probe
  // at length 1. Null where there are no vectors, as reading the rows is then quicker.
  void (*select_by_sketch)(const Sketch& sketch, const Probe& probe, uint32_t metric, float least,
                           Range& panels, Candidates& candidates);

  // Each candidate's dot product with the probe, which does not depend on the other candidates.
  // Keeps only those that reach `threshold`.
  void (*score)(const Probe& probe, const lorank_table& table, float threshold,
                Candidates& candidates);
};

}  // namespace lorank
