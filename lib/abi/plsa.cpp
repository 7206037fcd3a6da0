#include "plsa/plsa.hpp"

#include "abi/arguments.hpp"
#include "core/top_k.hpp"
#include "model/model.hpp"
#include "plsa/documents.hpp"

using namespace lorank;

namespace {

// What a step and a stream both need.
[[gnu::noinline]] Status resume(lorank_plsa* handle, Plsa*& plsa, const lorank_workspace* given,
                                lorank_workspace& workspace, lorank_error* error) {
  LORANK_TRY(open_handle(handle, plsa, error));
  LORANK_TRY(read_workspace(given, workspace, error));
  return check_scratch(workspace, plsa->scratch_size, error);
}

}  // namespace

int32_t lorank_plsa_defaults(lorank_plsa_options* options, uint32_t size, lorank_error* error) {
  static constexpr lorank_plsa_options defaults = [] {
    lorank_plsa_options chosen{};
    chosen.topic_count = 10;
    chosen.pass_limit = 200;
    chosen.tolerance = 1e-4F;
    chosen.document_prior = 0.1F;
    chosen.term_prior = 0.05F;
    chosen.accelerate = 1;
    return chosen;
  }();
  return write_defaults(defaults, options, size, error);
}

int32_t lorank_plsa_measure(const lorank_plsa_options* options, const lorank_matrix* counts,
                            uint32_t /*worker_count*/, lorank_sizes* sizes, lorank_error* error) {
  LORANK_TRY(check_sized(options, error));
  LORANK_TRY(require_all(error, sizes));
  return measure_plsa(*options, counts, *sizes, error);
}

int32_t lorank_plsa_init(lorank_plsa* plsa, uint64_t state_size, const lorank_plsa_options* options,
                         const lorank_matrix* counts, const lorank_model* start,
                         const lorank_workspace* workspace, lorank_error* error) {
  lorank_workspace work;
  LORANK_TRY(check_sized(options, error));
  LORANK_TRY(read_workspace(workspace, work, error));
  LORANK_TRY(require(work.shards == nullptr || work.shards->sum != nullptr,
                     "shards need a function", error));
  return init_plsa(plsa, state_size, *options, counts, start, work, error);
}

int32_t lorank_plsa_step(lorank_plsa* plsa, const lorank_matrix* counts, uint64_t budget,
                         const lorank_workspace* workspace, lorank_progress* progress,
                         lorank_error* error) {
  Plsa* state = nullptr;
  lorank_workspace work;
  LORANK_TRY(resume(plsa, state, workspace, work, error));
  LORANK_TRY(require(!state->streaming, "a stream takes no steps", error));
  LORANK_TRY(
      require(work.shards == nullptr ? state->process_count == 1 : work.shards->sum != nullptr,
              "a step needs the shards that init had", error));
  LORANK_TRY(state->tag.check(counts, error));
  Budget left(budget);
  Trainer(*state, *counts, work).step(left);
  if (progress != nullptr) *progress = state->progress;
  return LORANK_OK;
}

int32_t lorank_plsa_stream(lorank_plsa* plsa, const lorank_matrix* batch,
                           const lorank_workspace* workspace, lorank_progress* progress,
                           lorank_error* error) {
  Plsa* state = nullptr;
  lorank_workspace work;
  LORANK_TRY(resume(plsa, state, workspace, work, error));
  LORANK_TRY(require(!state->stepped && state->process_count == 1,
                     "a stream follows init, with no step or shards", error));
  LORANK_TRY(check_matrix(batch, error));
  LORANK_TRY(check_shape(*batch, batch->row_count, state->term_count, error));
  work.shards = nullptr;
  Trainer(*state, *batch, work).stream();
  if (progress != nullptr) *progress = state->progress;
  return LORANK_OK;
}

int32_t lorank_plsa_view(lorank_plsa* plsa, lorank_model* model, lorank_error* error) {
  Plsa* state = nullptr;
  LORANK_TRY(open_handle(plsa, state, error));
  LORANK_TRY(check_sized(model, error));
  *model = model_of(*state);
  finish_view(*model, state->norms.in(state));
  return LORANK_OK;
}

int32_t lorank_model_infer(const lorank_model* model, const lorank_matrix* counts, float* mixtures,
                           const lorank_workspace* workspace, lorank_error* error) {
  lorank_workspace work;
  LORANK_TRY(check_documents(model, counts, error));
  if (counts->row_count > 0) LORANK_TRY(require_all(error, mixtures));
  LORANK_TRY(read_workspace(workspace, work, error));
  return infer_mixtures(*model, *counts, mixtures, work, error);
}

int32_t lorank_model_terms(const lorank_model* model, const lorank_list* list,
                           lorank_error* error) {
  LORANK_TRY(check_servable(model, error));
  LORANK_TRY(check_is_topic_model(*model, error));
  LORANK_TRY(check_list(list, error));
  list_terms(*model, *list);
  return LORANK_OK;
}
