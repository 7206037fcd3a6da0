// The best few of the items that a search has scored, and the matrix that they make.
#pragma once

#include <cstdint>

#include "core/arena.hpp"
#include "kernels/neighbours.hpp"

namespace lorank {

// Items and their scores, in two arrays that a search narrows down in place.
struct Shortlist {
  uint32_t* items;
  float* scores;  // With room for score_overrun more.
  uint32_t count;
};

struct Neighbour {
  uint32_t item;
  float score;
};

enum class Order { best_first, by_item };

// Keeps the `limit` highest positive scores. `spare` has room for that many.
//
// Of equal scores, those win that come last on a ring of the items, in scrambled order, which
// starts at `anchor`. So items that are all alike point at one another evenly, not at the same few.
void keep_best(const NeighbourKernels& kernels, Shortlist& candidates, uint32_t limit,
               uint32_t anchor, Order order, Neighbour* spare);

// A sparse result whose rows have a bounded length. They are written in any order, at a fixed
// stride, and then gathered into compressed rows in place.
class ShortRows {
 public:
  ShortRows() = default;
  ShortRows(Arena& arena, uint32_t row_count, uint32_t column_count, uint32_t row_limit);

  void clear(void* buffer) const;
  void put(void* buffer, uint32_t row, const Shortlist& entries) const;
  // Call it for every row in turn, once all have been put. Returns the work done.
  uint32_t gather(void* buffer, uint32_t row) const;
  lorank_matrix view(const void* buffer) const;

 private:
  uint32_t row_count_;
  uint32_t column_count_;
  uint32_t row_limit_;
  Slot<uint32_t> offsets_;  // Until a row is gathered, the offset after it is its length.
  Slot<uint32_t> columns_;
  Slot<float> values_;
};

}  // namespace lorank
