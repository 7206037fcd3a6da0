#include "abi/arguments.hpp"
#include "core/matrix.hpp"
#include "evaluation/split.hpp"

using namespace lorank;

int32_t lorank_matrix_split(const lorank_matrix* matrix, uint32_t unit, float fraction,
                            uint64_t seed, float* kept, float* held, lorank_error* error) {
  LORANK_TRY(check_matrix(matrix, error));
  if (matrix->entry_count > 0) LORANK_TRY(require_all(error, kept, held));
  LORANK_TRY(require(unit <= LORANK_SPLIT_TOKENS, "the unit is neither entries nor tokens", error));
  LORANK_TRY(require(fraction >= 0 && fraction <= 1, "fraction must be from 0 to 1", error));
  split_matrix(*matrix, unit, fraction, seed, kept, held);
  return LORANK_OK;
}
