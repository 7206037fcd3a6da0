// Many dot products at once, as a tile of a matrix product: for batch top-N and for evaluation.
//
// One side is packed into a panel, whose element [k * panel_width + i] is value k of vector i. The
// other side's values are broadcast from their rows. Each product is one chain of multiply-adds, so
// it does not depend on its neighbours.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/rows.hpp"
#include "kernels/top.hpp"

namespace lorank {

// Six rows by two vectors fill 12 of AVX2's 16 registers, enough to keep both multipliers busy.
constexpr uint32_t tile_rows = 6;
constexpr uint32_t max_panel_width = 32;

// A panel of queries, each with a bound: a row is a hit if product + slope * norm >= floor.
struct Sieve {
  static constexpr uint32_t capacity = round_up(Candidates::capacity, tile_rows);

  float slopes[max_panel_width];
  float floors[max_panel_width];
  float products[capacity][max_panel_width];  // For each candidate.
  uint32_t hits[capacity];                    // For each candidate, a bit for each query.
};

struct TileKernels {
  uint32_t (*panel_width)();

  // products[r][i] = rows[r] . vector i, for `count` rows, which is a multiple of tile_rows.
  void (*multiply)(const float* panel, size_t depth, Rows<const float> rows, size_t count,
                   Rows<float> products);

  // Fills the sieve's products and hits. `buffer` has room for tile_rows padded rows. Null where
  // there are no vectors to gain by.
  void (*sift)(const float* panel, size_t rank, const lorank_table& table,
               const Candidates& candidates, float* buffer, Sieve& sieve);

  // Adds to counts[i] the number of scores that are not below bars[i]. `size` is a multiple of
  // panel_width.
  void (*count_not_below)(const float* scores, size_t size, const float* bars, size_t bar_count,
                          uint32_t* counts);
};

}  // namespace lorank
