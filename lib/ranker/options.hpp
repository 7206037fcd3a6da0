// A ranker's options: their checks, and what replaces each "auto". defaults.hpp has the numbers.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/matrix.hpp"
#include "ranker/defaults.hpp"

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

// Also chooses the instruction set, and whether there is a mix.
[[nodiscard]] Status check_options(lorank_ranker_options& options, lorank_error* error);

// Replaces each "auto". `graph` is null, or has been checked.
void settle(lorank_ranker_options& options, DataSize data, const lorank_matrix* graph);

// The most blocks that settle() can give for up to this many entries.
uint32_t most_blocks(const lorank_ranker_options& options, uint32_t entry_count);

// Whether it can leave the neighbour weight above 0, for data of up to this shape.
bool may_have_neighbours(const lorank_ranker_options& options, const lorank_matrix& counts);

bool has_spectral_start(const lorank_ranker_options& options, uint32_t user_count,
                        uint32_t item_count);

// For a loop whose rows are independent, so that its blocks cannot change the result.
inline uint32_t row_block_count(uint32_t row_count) {
  return std::clamp<uint32_t>(row_count / 1024, 1, LORANK_MAX_BLOCKS);
}

// A minibatch takes users until it has this many triples. Larger ones were no quicker.
inline uint32_t minibatch_goal(uint32_t entry_count) {
  return entry_count < small_entry_count ? 64 : 1024;
}

// The pieces in which a user with that many entries is learnt. There is at most one more than the
// entries over `least_piece`.
uint16_t piece_count(const lorank_ranker_options& options, DataSize data, uint32_t entry_count);

inline float weight_of(float value, float scale) {
  return std::min(scale * std::sqrt(value), most_entry_weight);
}

// The scale that gives the weights of these entries a mean of 1.
float find_weight_scale(SparseRow entries);

}  // namespace lorank
