// The best few of the items that a search has scored, and the matrix that they make.
#pragma once

#include <cfloat>
#include <cstdint>

#include "core/arena.hpp"
#include "core/steps.hpp"
#include "core/top_k.hpp"

namespace lorank {

struct Neighbour {
  uint32_t item;
  float score;
};

struct Neighbours {
  Neighbour* first;
  uint32_t count;

  Neighbour* begin() const { return first; }
  Neighbour* end() const { return first + count; }
};

// Keeps the `limit` highest positive scores.
//
// Of equal scores, those win that come last on a ring of the items, in scrambled order, which
// starts at `anchor`. So items that are all alike point at one another evenly, not at the same few.
class Shortlist {
 public:
  // `room` has twice `limit` places. The result lies in the second half.
  Shortlist(Neighbour* room, uint32_t limit, uint32_t anchor);

  // No lower score can enter.
  float floor() const { return floor_; }
  void offer(uint32_t item, float score) {
    if (score >= floor_) admit(item, score);
  }

  // Either ends it.
  Neighbours best_first();
  Neighbours by_item();

 private:
  void admit(uint32_t item, float score);

  TopK best_;
  Neighbour* result_;
  uint32_t anchor_;
  float floor_ = FLT_MIN;
};

// A sparse result whose rows have a bounded length. They are written in any order, at a fixed
// stride, and then gathered into compressed rows in place.
class ShortRows {
 public:
  ShortRows() = default;
  ShortRows(Arena& arena, uint32_t row_count, uint32_t column_count, uint32_t row_limit);

  void clear(void* buffer) const;
  void put(void* buffer, uint32_t row, Neighbours entries) const;
  // Once all have been put.
  void gather(Steps& steps, void* buffer) const;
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
