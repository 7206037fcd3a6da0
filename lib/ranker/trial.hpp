// Puts held-out cases to the model so far, as serving would, and notes what they say of its
// weights.
#pragma once

#include <cstdint>

#include "ranker/held_out.hpp"
#include "ranker/weight_fit.hpp"

namespace lorank {

// The three parts that make an item's bias.
struct ItemParts {
  float values[part::count - part::popularity];
};

struct Trial {
  const Model& model;
  const Past& all;
  const Past& kept;
  const HeldOut& held_out;
  const ItemParts* item_parts;
  uint32_t question;
  uint32_t usable_parts;  // A bit for each that may get a weight.

  // For up to that many cases at a time, and workers.
  static size_t scratch_size(uint32_t rank, uint32_t case_count, uint32_t workers);

  // Some cases take this many units, which run in order. Their numbers wrap around. Returns the
  // work done.
  uint32_t unit_count() const;
  size_t run(uint32_t unit, Range numbers, const void* job_scratch, void* scratch,
             const lorank_executor* executor, Evidence& evidence) const;
};

}  // namespace lorank
