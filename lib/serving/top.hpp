// Top-N, for a checked lorank_query or for one of the model's own rows.
#pragma once

#include <cstdint>

#include "core/status.hpp"
#include "serving/finder.hpp"

namespace lorank {

// One list, for row `query_row` of `query_side`. Checks the scratch.
[[nodiscard]] Status top_rows(const lorank_model& model, const Search& search, uint32_t query_side,
                              uint32_t query_row, const lorank_list& list,
                              const lorank_workspace& workspace, lorank_error* error);

// One list for each query. `search` is what they share; the query's own `seen` replaces its one.
// Checks the scratch.
[[nodiscard]] Status top_rows(const lorank_model& model, const Search& search,
                              const lorank_query& query, const lorank_list& list,
                              const lorank_workspace& workspace, lorank_error* error);

}  // namespace lorank
