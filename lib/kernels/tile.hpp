// Many dot products at once, as a tile of a matrix product: for batch top-N and for evaluation.
//
// One side is packed into a panel, with a vector in each lane. The other side's values are
// broadcast from their rows. Evaluation's panel is floats, whose element [k * panel_width + i] is
// value k of vector i. Top-N's is int8, as in quantise.inc.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/rows.hpp"
#include "kernels/top.hpp"

namespace lorank {

// Six rows by two vectors fill 12 of AVX2's 16 registers, enough to keep both multipliers busy.
constexpr uint32_t tile_rows = 6;
constexpr uint32_t max_panel_width = 32;

constexpr uint32_t min_panel_width = 8;  // Where there are vectors.

// What goes with a panel of queries in int8. For each, a row is a hit if
// product + bias + slope * norm might reach the floor.
struct Sieve {
  float slopes[max_panel_width];
  float floors[max_panel_width];
  float scales[max_panel_width];    // From a query's values to its units.
  int32_t starts[max_panel_width];  // Of its totals.
  // No shorter row can enter each query's list, or any of them. The kernels do not read these.
  float least_norms[max_panel_width];
  float least_norm;
};

// Some rows of a table in int8, for many panels to meet.
struct RowTile {
  static constexpr uint32_t capacity = Candidates::capacity;

  struct Hit {
    uint32_t place;  // In the tile.
    uint32_t lanes;  // A bit for each query.
  };

  Candidates chosen;
  Rows<int8_t> values;
  float units[capacity];
  float norms[capacity];
  float biases[capacity];
  Hit hits[capacity + 1];
};

struct TileKernels {
  static constexpr uint32_t widest_for_avx2 = 8;  // For fill_tile. See row_kernels.

  uint32_t (*panel_width)();

  // products[r][i] = rows[r] . vector i, for `count` rows, which is a multiple of tile_rows.
  void (*multiply)(const float* panel, size_t depth, Rows<const float> rows, size_t count,
                   Rows<float> products);

  // Puts a query into a lane of a panel, and sets its scale and start. `spare` has `width` bytes.
  void (*add_query)(const float* query, size_t width, size_t lane, int8_t* panel, Sieve& sieve,
                    int8_t* spare);

  // Fills a tile in from its chosen rows, of which there are some. `biases` may be null, and
  // `spare` has room for one row.
  void (*fill_tile)(const RowTable& table, const float* biases, float* spare, RowTile& tile);

  // Lists the tile's hits, and returns their number. Null where there are no vectors to gain by.
  uint32_t (*sift)(const int8_t* panel, const Sieve& sieve, RowTile& tile);

  // Adds to counts[i] the number of scores that are not below thresholds[i]. `size` is a multiple
  // of panel_width.
  void (*count_not_below)(const float* scores, size_t size, const float* thresholds,
                          size_t threshold_count, uint32_t* counts);
};

}  // namespace lorank
