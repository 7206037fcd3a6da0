// A seeded random split of a matrix's values.
#pragma once

#include <cstdint>

#include "lorank.h"

namespace lorank {

// As lorank_matrix_split, for checked arguments.
void split_matrix(const lorank_matrix& matrix, uint32_t unit, float fraction, uint64_t seed,
                  float* kept, float* held);

}  // namespace lorank
