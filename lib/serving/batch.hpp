// Top-N for many queries. A matrix product sifts out the few rows that might enter each list, and
// the query's own Finder scores those again, so the lists are just what single queries give.
#pragma once

#include "serving/top.hpp"

namespace lorank {

// A microcontroller has neither the vectors nor the threads to gain by it, and is spared the code.
#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
constexpr bool batches_pay = false;
#else
constexpr bool batches_pay = true;
#endif

// Fewer queries are quicker one by one.
constexpr uint32_t smallest_batch = 6;

[[nodiscard]] Status top_in_batches(const Request& request, const lorank_workspace& workspace,
                                    lorank_error* error);

}  // namespace lorank
