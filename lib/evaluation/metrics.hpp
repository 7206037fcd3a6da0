// The ranking metrics of docs/evaluation.md, for a model and for the popularity baseline.
#pragma once

#include <cstdint>

#include "core/status.hpp"

namespace lorank {

// As lorank_evaluation_step, for checked arguments. Checks the scratch.
[[nodiscard]] Status evaluate(lorank_evaluation& evaluation, const lorank_model& model,
                              const lorank_matrix& train, const lorank_matrix& test,
                              uint64_t budget, const lorank_workspace& workspace,
                              lorank_error* error);

}  // namespace lorank
