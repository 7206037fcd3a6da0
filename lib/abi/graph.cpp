#include <cmath>
#include <new>

#include "abi/arguments.hpp"
#include "graph/builder.hpp"
#include "simd/isa.hpp"

using namespace lorank;

namespace {

// Reads only the counts of each matrix.
Status check_request(const lorank_graph_options* options, const lorank_graph_input* input,
                     lorank_error* error) {
  LORANK_TRY(check_sized(options, error));
  LORANK_TRY(require_all(error, input));
  LORANK_TRY(require(options->neighbour_count - 1 < LORANK_MAX_NEIGHBOURS,
                     "neighbour_count must be 1 to 4096", error));
  const lorank_matrix* features = input->features;
  const lorank_matrix* source = features != nullptr ? features : input->interactions;
  LORANK_TRY(require(source != nullptr, "a graph needs features or interactions", error));
  LORANK_TRY(check_counts(source, error));
  uint32_t row_count = features != nullptr ? source->row_count : source->column_count;
  if (input->newcomers != nullptr) {
    LORANK_TRY(require(features != nullptr && input->clusters == nullptr,
                       "newcomers need features, and no clusters", error));
    LORANK_TRY(check_counts(input->newcomers, error));
    row_count = input->newcomers->row_count;
    LORANK_TRY(check_shape(*input->newcomers, row_count, features->column_count, error));
  }
  if (input->clusters != nullptr) {
    const uint32_t cluster_count = input->clusters->columns.column_count;
    LORANK_TRY(require(cluster_count <= LORANK_MAX_CLUSTERS, "the limit is 256 clusters", error));
    LORANK_TRY(check_shape(input->clusters->columns, row_count, cluster_count, error));
    if (features == nullptr) {
      LORANK_TRY(check_shape(input->clusters->rows, source->row_count, cluster_count, error));
    }
  }
  if (row_count <= LORANK_MAX_ENTRIES / options->neighbour_count) return LORANK_OK;
  return fail(error, LORANK_TOO_LARGE, "the limit is {} edges", LORANK_MAX_ENTRIES);
}

bool is_full(const lorank_matrix& matrix) {
  return uint64_t{matrix.row_count} * matrix.column_count == matrix.entry_count;
}

Status check_rows(const lorank_matrix* matrix, bool dense, lorank_error* error) {
  if (!dense) return check_matrix(matrix, error);
  LORANK_TRY(require(is_dense(*matrix) && is_full(*matrix) &&
                         (matrix->values != nullptr || matrix->entry_count == 0) &&
                         matrix->column_count > 0,
                     "dense features and newcomers need rows x columns entries", error));
  for (uint32_t entry = 0; entry < matrix->entry_count; ++entry) {
    if (std::abs(matrix->values[entry]) <= LORANK_MAX_VALUE) continue;
    return fail_at(error, LORANK_BAD_MATRIX, "row {}, column {} is NaN, infinite or over 1e15",
                   entry / matrix->column_count, entry % matrix->column_count);
  }
  return LORANK_OK;
}

Status check_input(const lorank_graph_input& input, bool dense, lorank_error* error) {
  const bool by_users = input.features == nullptr;
  LORANK_TRY(check_rows(by_users ? input.interactions : input.features, dense, error));
  if (input.newcomers != nullptr) return check_rows(input.newcomers, dense, error);
  if (input.clusters == nullptr) return LORANK_OK;
  const lorank_matrix& memberships = input.clusters->columns;
  LORANK_TRY(check_matrix(&memberships, error));
  const SparseRow all = entries_of(memberships, {0, memberships.entry_count});
  for (uint32_t entry = 0; entry < all.size; ++entry) {
    LORANK_TRY(require(all.value(entry) <= 1, "a membership is above 1", error));
  }
  return by_users ? check_matrix(&input.clusters->rows, error) : LORANK_OK;
}

}  // namespace

int32_t lorank_graph_defaults(lorank_graph_options* options, uint32_t size, lorank_error* error) {
  return write_defaults(graph_defaults, options, size, error);
}

int32_t lorank_graph_measure(const lorank_graph_options* options, const lorank_graph_input* input,
                             uint32_t worker_count, lorank_sizes* sizes, lorank_error* error) {
  LORANK_TRY(check_request(options, input, error));
  LORANK_TRY(require_all(error, sizes));
  // The counts cannot tell dense features from sparse ones with no gap, so allow for both.
  uint64_t least_scratch = 0;
  for (const bool dense : {false, input->features != nullptr && is_full(*input->features)}) {
    Arenas arenas(sizeof(GraphBuilder));
    const GraphLayout layout(*options, *input, dense, std::max<uint32_t>(worker_count, 1U),
                             arenas.state, arenas.scratch);
    LORANK_TRY(arenas.measure(*sizes, error));
    least_scratch = sizes->scratch = std::max(least_scratch, sizes->scratch);
  }
  return LORANK_OK;
}

int32_t lorank_graph_init(lorank_graph* graph, uint64_t state_size,
                          const lorank_graph_options* options, const lorank_graph_input* input,
                          const lorank_workspace* workspace, lorank_error* error) {
  LORANK_TRY(check_request(options, input, error));
  lorank_graph_options chosen = *options;
  LORANK_TRY(choose_isa(chosen.isa, error));
  lorank_workspace work;
  LORANK_TRY(read_workspace(workspace, work, error));
  const bool dense = input->features != nullptr && is_dense(*input->features);
  LORANK_TRY(check_input(*input, dense, error));
  Arenas arenas(graph, sizeof(GraphBuilder), work);
  const GraphLayout layout(chosen, *input, dense, worker_count(work.executor), arenas.state,
                           arenas.scratch);
  LORANK_TRY(arenas.check(state_size, work, error));
  new (graph) GraphBuilder(layout, chosen, *input, work.scratch);
  return LORANK_OK;
}

int32_t lorank_graph_step(lorank_graph* graph, const lorank_graph_input* input, uint64_t budget,
                          const lorank_workspace* workspace, lorank_progress* progress,
                          lorank_error* error) {
  GraphBuilder* builder = nullptr;
  LORANK_TRY(open_handle(graph, builder, error));
  LORANK_TRY(require_all(error, input));
  lorank_workspace work;
  LORANK_TRY(read_workspace(workspace, work, error));
  LORANK_TRY(builder->step(*input, Budget(budget), work, error));
  if (progress != nullptr) *progress = builder->progress();
  return LORANK_OK;
}

int32_t lorank_graph_view(const lorank_graph* graph, lorank_matrix* weights, lorank_error* error) {
  const GraphBuilder* builder = nullptr;
  LORANK_TRY(open_handle(graph, builder, error));
  LORANK_TRY(require_all(error, weights));
  LORANK_TRY(require(builder->finished(), "the job has not finished", error));
  *weights = builder->graph();
  return LORANK_OK;
}
