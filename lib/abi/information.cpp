#include "plsa/information.hpp"

#include "abi/arguments.hpp"
#include "model/model.hpp"
#include "plsa/curve.hpp"
#include "plsa/documents.hpp"

using namespace lorank;

namespace {

Status check_table(const float* factors, uint32_t row_count, uint32_t rank, lorank_error* error) {
  for (uint32_t row = 0; row < row_count; ++row, factors += rank) {
    LORANK_TRY(check_amounts(factors, rank, row, error));
  }
  return LORANK_OK;
}

}  // namespace

int32_t lorank_model_score(const lorank_model* model, const lorank_matrix* counts,
                           const float* mixtures, lorank_fit* fit,
                           const lorank_workspace* workspace, lorank_error* error) {
  lorank_workspace work;
  LORANK_TRY(require_all(error, fit));
  LORANK_TRY(check_documents(model, counts, error));
  if (mixtures == nullptr) {
    LORANK_TRY(check_shape(*counts, model->users.count, counts->column_count, error));
  } else {
    LORANK_TRY(check_table(mixtures, counts->row_count, model->rank, error));
  }
  LORANK_TRY(read_workspace(workspace, work, error));
  return score_model(*model, *counts, mixtures, *fit, work, error);
}

int32_t lorank_matrix_score(const lorank_matrix* counts, uint32_t rank, const float* row_factors,
                            const float* column_factors, lorank_fit* fit,
                            const lorank_workspace* workspace, lorank_error* error) {
  lorank_workspace work;
  LORANK_TRY(require_all(error, fit));
  LORANK_TRY(check_matrix(counts, error));
  LORANK_TRY(require(rank <= LORANK_MAX_RANK, "the rank is over 1024", error));
  if (rank > 0) {
    LORANK_TRY(require_all(error, row_factors, column_factors));
    LORANK_TRY(check_table(row_factors, counts->row_count, rank, error));
    LORANK_TRY(check_table(column_factors, counts->column_count, rank, error));
  }
  LORANK_TRY(read_workspace(workspace, work, error));
  return score_factors(*counts, rank, row_factors, column_factors, *fit, work, error);
}

int32_t lorank_curve_measure(const lorank_plsa_options* options, const lorank_curve_input* input,
                             uint32_t /*worker_count*/, lorank_sizes* sizes, lorank_error* error) {
  LORANK_TRY(check_sized(options, error));
  LORANK_TRY(require_all(error, input, sizes));
  return measure_curve(*options, *input, *sizes, error);
}

int32_t lorank_curve_init(lorank_curve* curve, uint64_t state_size,
                          const lorank_plsa_options* options, const lorank_curve_input* input,
                          const lorank_workspace* workspace, lorank_error* error) {
  lorank_workspace work;
  LORANK_TRY(check_sized(options, error));
  LORANK_TRY(require_all(error, input));
  LORANK_TRY(read_workspace(workspace, work, error));
  return init_curve(curve, state_size, *options, *input, work, error);
}

int32_t lorank_curve_step(lorank_curve* curve, const lorank_curve_input* input, uint64_t budget,
                          const lorank_workspace* workspace, lorank_progress* progress,
                          lorank_error* error) {
  Curve* state = nullptr;
  lorank_workspace work;
  LORANK_TRY(open_handle(curve, state, error));
  LORANK_TRY(require_all(error, input));
  LORANK_TRY(read_workspace(workspace, work, error));
  LORANK_TRY(step_curve(*state, input->counts, budget, work, error));
  if (progress != nullptr) *progress = state->progress;
  return LORANK_OK;
}

int32_t lorank_curve_view(const lorank_curve* curve, lorank_curve_result* result,
                          lorank_error* error) {
  const Curve* state = nullptr;
  LORANK_TRY(open_handle(curve, state, error));
  LORANK_TRY(require_all(error, result));
  *result = result_of(*state);
  return LORANK_OK;
}
