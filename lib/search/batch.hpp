// Top-N for many queries, on threads. Where there is no sketch to use, a matrix product sifts out
// the few rows that might enter each list. The query's own Finder scores those again, so the lists
// are just what single queries give.
#pragma once

#include "search/top_n.hpp"

namespace lorank {

// Fewer queries are quicker one by one.
constexpr uint32_t smallest_batch = 6;

[[nodiscard]] Status top_in_batches(const Request& request, const lorank_workspace& workspace,
                                    lorank_error* error);

}  // namespace lorank
