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

  // For one worker, and that many cases at a time.
  static size_t scratch_size(uint32_t rank, uint32_t case_count);

  // Case numbers wrap around. Returns the work done.
  size_t run(Range numbers, const void* job_scratch, void* scratch, Evidence& evidence) const;
};

}  // namespace lorank
