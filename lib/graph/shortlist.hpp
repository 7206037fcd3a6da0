// The best few of the items that a search has scored.
#pragma once

#include <cstdint>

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

}  // namespace lorank
