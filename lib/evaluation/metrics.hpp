// The ranking metrics of docs/evaluation.md.
//
// No ranking is ever sorted or stored. The scores of the wanted items are thresholds, and all that
// the metrics need is how many other items reach each threshold.
#pragma once

#include <cstdint>

#include "lorank.h"

namespace lorank {

// One question's ranking.
struct Standing {
  uint32_t wanted_count;
  uint32_t ranked_count;  // Of the wanted items. The model does not offer the others.
  uint32_t other_count;   // Candidates that are not wanted.
  const uint32_t* above;  // For each ranked item from the best down, the others that are above it.
};

lorank_metrics metrics_of(const Standing& standing, uint32_t cutoff);

// sum += factor x term.
void add_to(lorank_metrics& sum, const lorank_metrics& term, double factor = 1);

}  // namespace lorank
