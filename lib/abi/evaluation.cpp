#include "abi/arguments.hpp"
#include "core/matrix.hpp"
#include "evaluation/metrics.hpp"
#include "evaluation/split.hpp"
#include "model/model.hpp"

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

int32_t lorank_evaluation_step(lorank_evaluation* evaluation, const lorank_model* model,
                               const lorank_matrix* train, const lorank_matrix* test,
                               uint64_t budget, const lorank_workspace* given_workspace,
                               lorank_error* error) {
  LORANK_TRY(check_sized(evaluation, error));
  LORANK_TRY(check_servable(model, error));
  lorank_workspace workspace;
  LORANK_TRY(read_workspace(given_workspace, workspace, error));
  LORANK_TRY(check_matrix(train, error));
  LORANK_TRY(check_matrix(test, error));
  const uint32_t item_count = row_count(*model, LORANK_ITEMS);
  // A topic model has no users to fold in.
  const uint32_t most_rows =
      model->kind == LORANK_PLSA ? row_count(*model, LORANK_USERS) : LORANK_NONE;
  LORANK_TRY(check_shape(*train, std::min(train->row_count, most_rows), item_count, error));
  LORANK_TRY(check_shape(*test, train->row_count, std::max(test->column_count, item_count), error));
  LORANK_TRY(require(evaluation->next_row <= test->row_count, "next_row is past the data", error));
  return evaluate(*evaluation, *model, *train, *test, budget, workspace, error);
}
