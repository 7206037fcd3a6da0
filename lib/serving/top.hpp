// Top-N, for a checked lorank_query or for one of the model's own rows.
#pragma once

#include <cstdint>

#include "core/status.hpp"
#include "serving/finder.hpp"

namespace lorank {

// A checked call of lorank_model_top.
struct Request {
  const lorank_model& model;
  const Search& search;  // What the queries share. Each has its own `seen`.
  const lorank_query& query;
  const lorank_list& list;

  // Reads query number `index` into the probe, and starts or resumes its list.
  Finder finder(uint32_t index, Probe probe, Candidates& candidates) const;
};

// These check the scratch.
[[nodiscard]] Status top_rows(const Request& request, const lorank_workspace& workspace,
                              lorank_error* error);

// One list, for row `query_row` of `query_side`.
[[nodiscard]] Status top_rows(const lorank_model& model, const Search& search, uint32_t query_side,
                              uint32_t query_row, const lorank_list& list,
                              const lorank_workspace& workspace, lorank_error* error);

}  // namespace lorank
