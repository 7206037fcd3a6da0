#include "search/top_n.hpp"

#include "abi/arguments.hpp"
#include "model/model.hpp"
#include "search/profile.hpp"

using namespace lorank;

namespace {

Status check_filter(const lorank_model& model, uint32_t side, SparseRow rows, lorank_error* error) {
  if (rows.size == 0) return LORANK_OK;
  LORANK_TRY(require_all(error, rows.columns));
  for (uint32_t entry = 1; entry < rows.size; ++entry) {
    if (rows.columns[entry - 1] < rows.columns[entry]) continue;
    return fail_at(error, LORANK_BAD_ARGUMENT, "allow or deny does not rise at place {}", entry);
  }
  return check_in_range(model, side, rows.columns[rows.size - 1], error);
}

Status read_search(const lorank_model& model, const lorank_query& query, Search& search,
                   lorank_error* error) {
  LORANK_TRY(check_side(query.side, error));
  LORANK_TRY(require(query.metric <= LORANK_COSINE, "the metric is unknown", error));
  const uint32_t count = row_count(model, query.side);
  const uint32_t first = std::min(query.first_row, count);
  const bool to_end = query.row_count == 0 || query.row_count > count - first;
  search = {query.side,
            query.metric,
            {query.deny, nullptr, query.deny_count},
            {query.allow, nullptr, query.allow_count},
            {first, to_end ? count : first + query.row_count},
            {}};
  LORANK_TRY(check_filter(model, query.side, search.allow, error));
  LORANK_TRY(check_filter(model, query.side, search.deny, error));
  if (query.seen == nullptr) return LORANK_OK;
  LORANK_TRY(check_matrix(query.seen, error));
  // It may stop before the overlay's rows.
  const uint32_t own_count = table_of(model, query.side).count;
  return check_shape(*query.seen, query.count,
                     std::clamp(query.seen->column_count, own_count, count), error);
}

Status check_query(const lorank_model& model, const lorank_query& query, const float* vectors,
                   uint32_t index, lorank_error* error) {
  if (query.users != nullptr) return check_in_range(model, LORANK_USERS, query.users[index], error);
  if (query.items != nullptr) return check_in_range(model, LORANK_ITEMS, query.items[index], error);
  return check_vector(vectors + size_t{index} * model.rank, model.rank, index, error);
}

}  // namespace

int32_t lorank_model_top(const lorank_model* model, const lorank_query* given,
                         const lorank_list* list, const lorank_workspace* given_workspace,
                         lorank_error* error) {
  LORANK_TRY(check_servable(model, error));
  LORANK_TRY(check_sized(given, error));
  LORANK_TRY(check_list(list, error));
  lorank_workspace workspace;
  LORANK_TRY(read_workspace(given_workspace, workspace, error));
  const lorank_query& query = *given;
  const float* vectors = query.vectors;
  const int source_count = (query.users != nullptr) + (query.items != nullptr) +
                           (query.vectors != nullptr) + (query.profile != nullptr);
  LORANK_TRY(require(source_count == 1 || (source_count == 0 && query.count == 0),
                     "set one of users, items, vectors and profile", error));
  Search search;
  LORANK_TRY(read_search(*model, query, search, error));
  if (query.profile != nullptr) {
    const Profile* profile = nullptr;
    LORANK_TRY(open_handle(query.profile, profile, error));
    LORANK_TRY(check_profile(profile, *model, error));
    LORANK_TRY(require(query.count == 1 && query.side == LORANK_ITEMS,
                       "a profile is one query, for items", error));
    vectors = profile->vector();
    search.history = profile->history();
  }
  for (uint32_t index = 0; index < query.count; ++index) {
    LORANK_TRY(check_query(*model, query, vectors, index, error));
    LORANK_TRY(require(query.first_row == 0 || list->counts[index] <= list->capacity,
                       "a list to merge into is over its capacity", error));
  }
  return top_rows({*model, search, query, vectors, *list}, workspace, error);
}
