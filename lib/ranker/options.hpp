// The ranker's defaults, and how they follow the data. docs/bpr.md has the evidence.
#pragma once

#include "core/status.hpp"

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
                                                          /*user_capacity=*/0,
                                                          /*item_capacity=*/0,
                                                          /*block_count=*/0,
                                                          LORANK_ISA_BEST};

// Also chooses the instruction set. The capacities must be set.
[[nodiscard]] Status check_options(lorank_ranker_options& options,
                                   const lorank_matrix& interactions, lorank_error* error);

// Replaces each "auto" that the three counts of the data decide. Fewer entries never give more
// blocks.
lorank_ranker_options settled(lorank_ranker_options options, const lorank_matrix& counts);

// The default lambda_f, for a graph that has been checked.
float default_graph_weight(const lorank_matrix& graph);

}  // namespace lorank
