// The ranker's defaults, and how they follow the data. docs/bpr.md has the evidence.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/matrix.hpp"

namespace lorank {

constexpr lorank_ranker_options default_ranker_options = {sizeof(lorank_ranker_options),
                                                          LORANK_BPR,
                                                          /*seed=*/0,
                                                          /*rank=*/64,
                                                          /*epoch_count=*/0,
                                                          /*candidates=*/0,
                                                          /*step_size=*/LORANK_AUTO,
                                                          /*weight_decay=*/LORANK_AUTO,
                                                          /*graph_weight=*/LORANK_AUTO,
                                                          /*climf_weight=*/0.1F,
                                                          /*weighted=*/0,
                                                          /*block_count=*/0,
                                                          LORANK_ISA_BEST,
                                                          /*neighbour_weight=*/LORANK_AUTO,
                                                          /*mix=*/0};

// More gained on one large set, and lost on another.
constexpr uint32_t most_default_candidates = 96;

// Also chooses the instruction set, and whether there is a mix.
[[nodiscard]] Status check_options(lorank_ranker_options& options, lorank_error* error);

// The users, items and entries that take part in training.
struct DataSize {
  uint32_t users;
  uint32_t items;
  uint32_t entries;
};

// Replaces each "auto", but for a neighbour weight that is not 0. `graph` is null, or has been
// checked.
void settle(lorank_ranker_options& options, DataSize data, const lorank_matrix* graph);

// The most blocks that settle() can give for up to this many entries.
uint32_t most_blocks(const lorank_ranker_options& options, uint32_t entry_count);

// The same for the entries from which it has neighbours found. 0: it never does.
uint32_t most_entries_for_neighbours(const lorank_ranker_options& options,
                                     const lorank_matrix& counts);

// For the graph that was found, whose weights add up to `total_weight`.
float default_neighbour_weight(double total_weight, DataSize data);

// Counts such as plays span many powers of ten, and the few largest would drown the rest. So an
// interaction weighs the root of its value, scaled to a mean of 1, and never more than this.
constexpr float most_weight = 4;

inline float weight_of(float value, float scale) {
  return std::min(scale * std::sqrt(value), most_weight);
}

// The scale that gives the weights of these entries a mean of 1.
float find_weight_scale(SparseRow entries);

}  // namespace lorank
