// Mutual information, and the information that a factorisation leaves over (docs/information.md).
#pragma once

#include <cstdint>

#include "model/model.hpp"

namespace lorank {

// Each takes checked arguments, and checks only the scratch.

// `mixtures` has `rank` floats for each row, or is null for the model's own documents.
[[nodiscard]] Status score_model(const Model& model, const lorank_matrix& counts,
                                 const float* mixtures, lorank_fit& fit,
                                 const lorank_workspace& workspace, lorank_error* error);

// With rank 0, the factors are the two margins.
[[nodiscard]] Status score_factors(const lorank_matrix& counts, uint32_t rank,
                                   const float* row_factors, const float* column_factors,
                                   lorank_fit& fit, const lorank_workspace& workspace,
                                   lorank_error* error);

// Scratch that is enough, on one thread, to score a trainer's model or the two margins.
size_t scoring_size(const lorank_matrix& counts, uint32_t rank);

// Sets both informations and the share that is explained.
void set_information(lorank_fit& fit, double mutual, double excess);

}  // namespace lorank
