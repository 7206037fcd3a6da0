#include "ranker/ranker.hpp"

#include "abi/arguments.hpp"
#include "ranker/options.hpp"

using namespace lorank;

namespace {

// `running` is the ranker whose capacity holds, if there is one.
Status read_job(const lorank_ranker_options* given, const lorank_ranker_input* input,
                const Ranker* running, lorank_ranker_options& options, lorank_error* error) {
  LORANK_TRY(check_sized(given, error));
  LORANK_TRY(require_all(error, input));
  LORANK_TRY(check_counts(input->interactions, error));
  if (input->graph != nullptr) {
    const uint32_t item_count = input->interactions->column_count;
    LORANK_TRY(check_counts(input->graph, error));
    LORANK_TRY(check_shape(*input->graph, item_count, item_count, error));
  }
  options = *given;
  if (running != nullptr) {
    options.user_capacity = running->options.user_capacity;
    options.item_capacity = running->options.item_capacity;
  } else {
    if (options.user_capacity == 0) options.user_capacity = input->interactions->row_count;
    if (options.item_capacity == 0) options.item_capacity = input->interactions->column_count;
  }
  return check_options(options, *input->interactions, error);
}

Status check_finite(const Ranker& ranker, lorank_error* error) {
  if (!ranker.diverged) return LORANK_OK;
  return fail(error, LORANK_DIVERGED, "training diverged by epoch {}: lower the step size",
              ranker.progress.pass_count);
}

}  // namespace

int32_t lorank_ranker_defaults(lorank_ranker_options* options, uint32_t size, lorank_error* error) {
  return write_defaults(default_ranker_options, options, size, error);
}

int32_t lorank_ranker_measure(const lorank_ranker_options* options,
                              const lorank_ranker_input* input, uint32_t /*worker_count*/,
                              lorank_sizes* sizes, lorank_error* error) {
  lorank_ranker_options checked;
  LORANK_TRY(require_all(error, sizes));
  LORANK_TRY(read_job(options, input, nullptr, checked, error));
  return measure_ranker(checked, *input, *sizes, error);
}

int32_t lorank_ranker_init(lorank_ranker* ranker, uint64_t state_size,
                           const lorank_ranker_options* options, const lorank_ranker_input* input,
                           const lorank_model* start, const lorank_workspace* workspace,
                           lorank_error* error) {
  lorank_ranker_options checked;
  lorank_workspace space;
  LORANK_TRY(read_job(options, input, nullptr, checked, error));
  LORANK_TRY(read_workspace(workspace, space, error));
  return init_ranker(ranker, state_size, checked, *input, start, space, error);
}

int32_t lorank_ranker_restart(lorank_ranker* ranker, const lorank_ranker_options* options,
                              const lorank_ranker_input* input, const lorank_workspace* workspace,
                              lorank_error* error) {
  Ranker* state = nullptr;
  lorank_ranker_options checked;
  lorank_workspace space;
  LORANK_TRY(open_handle(ranker, state, error));
  LORANK_TRY(check_finite(*state, error));
  LORANK_TRY(read_job(options, input, state, checked, error));
  LORANK_TRY(read_workspace(workspace, space, error));
  return restart_ranker(*state, checked, *input, space, error);
}

int32_t lorank_ranker_step(lorank_ranker* ranker, const lorank_ranker_input* input, uint64_t budget,
                           const lorank_workspace* workspace, lorank_progress* progress,
                           lorank_error* error) {
  Ranker* state = nullptr;
  lorank_workspace space;
  LORANK_TRY(open_handle(ranker, state, error));
  LORANK_TRY(require_all(error, input));
  LORANK_TRY(read_workspace(workspace, space, error));
  LORANK_TRY(state->interactions.check(input->interactions, error));
  if (state->has_graph) LORANK_TRY(state->graph.check(input->graph, error));
  if (state->progress.finished == 0) {
    LORANK_TRY(check_scratch(space, state->scratch_size, error));
    step_ranker(*state, *input, Budget(budget), space);
  }
  if (progress != nullptr) *progress = state->progress;
  return check_finite(*state, error);
}

int32_t lorank_ranker_view(lorank_ranker* ranker, lorank_model* model, lorank_error* error) {
  Ranker* state = nullptr;
  LORANK_TRY(open_handle(ranker, state, error));
  LORANK_TRY(check_sized(model, error));
  view_ranker(*state, *model);
  return check_finite(*state, error);
}
