#include "search/fold_in.hpp"

#include "abi/arguments.hpp"
#include "core/schedule.hpp"
#include "model/model.hpp"

using namespace lorank;

namespace {

using Make = FunctionRef<const float*(Folder& folder, SparseRow row)>;

// Writes make(folder, row) for each row of a matrix whose columns are rows of `column_side`.
Status make_vectors(const lorank_model* model, uint32_t column_side, const lorank_matrix* matrix,
                    float* vectors, const lorank_workspace* given, lorank_error* error, Make make) {
  constexpr uint32_t rows_per_task = 16;
  lorank_workspace workspace;
  LORANK_TRY(check_ranking_model(model, error));
  LORANK_TRY(read_workspace(given, workspace, error));
  LORANK_TRY(check_counts(matrix, error));
  // The matrix may stop before the overlay's rows.
  const uint32_t columns = std::clamp(matrix->column_count, table_of(*model, column_side).count,
                                      row_count(*model, column_side));
  LORANK_TRY(check_shape(*matrix, matrix->row_count, columns, error));
  LORANK_TRY(require(vectors != nullptr || matrix->row_count == 0, "the output is NULL", error));

  const uint32_t task_count = divide_up(matrix->row_count, rows_per_task);
  const size_t part_size = Folder::scratch_rows * padded(model->rank);
  Arena arena(workspace.scratch);
  const auto parts =
      arena.take<float>(task_count > 1 ? worker_count(workspace.executor) : 1, part_size);
  LORANK_TRY(arena.check(workspace.scratch_size, error));
  LORANK_TRY(check_matrix(matrix, error));

  for_each_task(workspace.executor, task_count, [&](uint32_t task, uint32_t worker) {
    Folder folder(*model, parts.in(workspace.scratch) + worker * part_size);
    const uint32_t end = std::min((task + 1) * rows_per_task, matrix->row_count);
    for (uint32_t row = task * rows_per_task; row < end; ++row) {
      std::copy_n(make(folder, row_of(*matrix, row)), model->rank,
                  vectors + size_t{row} * model->rank);
    }
  });
  return LORANK_OK;
}

}  // namespace

int32_t lorank_model_fold(const lorank_model* model, uint32_t side,
                          const lorank_matrix* interactions, float* vectors,
                          const lorank_workspace* workspace, lorank_error* error) {
  LORANK_TRY(check_side(side, error));
  const bool users = side == LORANK_USERS;
  return make_vectors(
      model, users ? LORANK_ITEMS : LORANK_USERS, interactions, vectors, workspace, error,
      [&](Folder& folder, SparseRow row) { return users ? folder.user(row) : folder.item(row); });
}

int32_t lorank_model_blend(const lorank_model* model, uint32_t side,
                           const lorank_matrix* neighbours, float* vectors,
                           const lorank_workspace* workspace, lorank_error* error) {
  LORANK_TRY(check_side(side, error));
  return make_vectors(model, side, neighbours, vectors, workspace, error,
                      [&](Folder& folder, SparseRow row) { return folder.blend(side, row); });
}
