#pragma once

#include "log/pruning.hpp"

namespace lorank {

// lorank_log_view. A caller that has no stop words passes a null `mark_list`.
[[nodiscard]] Status view_log(const lorank_log* log, const lorank_view_options* given,
                              lorank_dataset* dataset, void* memory, uint64_t memory_size,
                              MarkStopWords mark_list, lorank_error* error);

}  // namespace lorank
