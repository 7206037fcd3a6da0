// The loops of serving one query: its vector, and its top-N.
#pragma once

#include <cfloat>
#include <cstddef>
#include <cstdint>

#include "core/matrix.hpp"
#include "core/rows.hpp"
#include "kernels/integer_bound.hpp"

namespace lorank {

// Norms are read this many at a time, one for each bit of a word.
constexpr uint32_t norm_block = 8 * sizeof(size_t);

// The vectors of a model's side, or of an overlay's.
struct RowTable {
  const void* rows;  // float, or int8_t where there are scales.
  const float* scales;
  const float* norms;  // Below 0 for a row that is in no list.
  uint32_t stride;

  const float* floats(size_t row) const { return static_cast<const float*>(rows) + row * stride; }
  const int8_t* units(size_t row) const { return static_cast<const int8_t*>(rows) + row * stride; }
};

inline Rows<const char> bytes_of(const RowTable& table) {
  return {static_cast<const char*>(table.rows),
          table.stride * (table.scales == nullptr ? sizeof(float) : 1)};
}

// Rows that are waiting for their scores. Kernels may fill both arrays past `count`.
struct Candidates {
  static constexpr uint32_t capacity = is_microcontroller ? 56 : 128;

  uint32_t rows[capacity];
  union {
    float scores[capacity];
    int32_t totals[capacity];  // While a scan chooses the rows.
  };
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

  // Of one panel's items.
  struct Biases {
    static constexpr float most_steps = 31;

    float most;
    float most_from_here;  // In this panel and the later ones.
    float step;
    int16_t steps_below[panel_size];  // From `most` down to each item's own, rounded down.
  };

  Rows<const int16_t> panels;  // A margin for each item, and then word_count words for each.
  const uint32_t* rows;        // For each item of each panel.
  const float* norms;          // The largest in each panel.
  const Biases* biases;        // For each panel, or null.
  Rows<const char> items;      // The rows themselves, to prefetch.
  uint32_t word_count;
  uint32_t panel_count;
  uint32_t item_count;
};

// A row may enter a list only if its dot product with the probe, plus its bias, can reach `score`.
struct Reach {
  float score;
  float length;         // Of the probe, and a little more to allow for rounding.
  const float* biases;  // For each row, or null.

  // What a row with that bias must score against the probe at length 1. FLT_MIN allows for
  // underflow.
  float given(float bias) const { return (score - bias - FLT_MIN) / (length + FLT_MIN) - FLT_MIN; }
};

struct TopKernels {
  static constexpr uint32_t widest_for_avx2 = 24;  // See row_kernels.

  float (*dot)(const float* a, const float* b, size_t width);

  // y = a x + b y.
  void (*combine)(float a, const float* x, float b, float* y, size_t width);

  // Takes rows from the front of `rows`, and keeps those that are listed and long enough, until
  // there are enough to score. Null on a microcontroller.
  void (*select)(const float* norms, Reach reach, Range& rows, Candidates& candidates);

  // The same from a sketch's panels. Null where there are no vectors, as reading the rows is then
  // quicker.
  void (*select_by_sketch)(const Sketch& sketch, const Probe& probe, uint32_t metric, Reach reach,
                           Range& panels, Candidates& candidates);

  // A microcontroller's `select`. Of an int8 table it keeps few rows that cannot enter.
  // `asks_norms` starts false, and is kept from call to call.
  void (*scan)(const Probe& probe, const RowTable& table, const Reach& reach, Range& rows,
               bool& asks_norms, Candidates& candidates);

  // Each candidate's dot product with the probe, which does not depend on the other candidates,
  // plus its bias unless those are null. Keeps only those that reach `threshold`.
  void (*score)(const Probe& probe, const RowTable& table, const float* biases, float threshold,
                Candidates& candidates);
};

}  // namespace lorank
