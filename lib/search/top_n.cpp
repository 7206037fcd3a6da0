#include "search/top_n.hpp"

#include <algorithm>

#include "core/arguments.hpp"

namespace lorank {
namespace {

// Empty where the model has none for the user, or where its offsets are damaged.
SparseRow seen_by(const Model& model, uint32_t user) {
  const lorank_matrix& seen = model.seen;
  if (seen.offsets == nullptr || seen.columns == nullptr || user >= seen.row_count) return {};
  const Range entries{seen.offsets[user], seen.offsets[user + 1]};
  if (entries.begin > entries.end || entries.end > seen.entry_count) return {};
  return entries_of(seen, entries);
}

Status check_filter(const Model& model, uint32_t side, SparseRow rows, lorank_error* error) {
  LORANK_TRY(require_all(error, rows.columns));
  for (uint32_t entry = 1; entry < rows.size; ++entry) {
    if (rows.columns[entry - 1] < rows.columns[entry]) continue;
    return fail_at(error, LORANK_BAD_ARGUMENT, "allow or deny does not rise at place {}", entry);
  }
  return check_in_range(model, side, rows.columns[rows.size - 1], error);
}

Status read_search(const Model& model, const lorank_query& query, Search& search,
                   lorank_error* error) {
  LORANK_TRY(check_side(query.side, error));
  LORANK_TRY(require(query.metric <= LORANK_SIMILAR, "the metric is unknown", error));
  const uint32_t count = row_count(model, query.side);
  const uint32_t first = std::min(query.first_row, count);
  const bool to_end = query.row_count == 0 || query.row_count > count - first;
  search = {query.side,
            query.metric,
            {query.deny, nullptr, query.deny_count},
            {query.allow, nullptr, query.allow_count},
            {first, to_end ? count : first + query.row_count},
            nullptr,
            false};
  if (query.allow_count > 0) LORANK_TRY(check_filter(model, query.side, search.allow, error));
  if (query.deny_count > 0) LORANK_TRY(check_filter(model, query.side, search.deny, error));
  if (query.seen == nullptr) return LORANK_OK;
  LORANK_TRY(check_matrix(query.seen, error));
  // It may stop before the overlay's rows.
  const uint32_t own_count = table_of(model, query.side).count;
  return check_shape(*query.seen, query.count,
                     std::clamp(query.seen->column_count, own_count, count), error);
}

Status check_query(const Model& model, const lorank_query& query, uint32_t index,
                   lorank_error* error) {
  if (query.users != nullptr) return check_in_range(model, LORANK_USERS, query.users[index], error);
  if (query.items != nullptr) return check_in_range(model, LORANK_ITEMS, query.items[index], error);
  if (query.profile != nullptr) return LORANK_OK;  // Its vector was checked when it was made.
  return check_vector(query.vectors + size_t{index} * model.rank, model.rank, index, error);
}

Status top_rows(const Request& request, const lorank_workspace& workspace, lorank_error* error) {
  if (!is_microcontroller && request.query.count >= smallest_batch) {
    return top_in_batches(request, workspace, error);
  }
  Arena arena(workspace.scratch);
  const auto candidates = arena.take<Candidates>(1);
  const ProbeSlots probes(arena, request.model.rank, 1);
  LORANK_TRY(arena.check(workspace.scratch_size, error));
  LORANK_TRY(check_apart(arena.region(), request.model, error));
  for (uint32_t index = 0; index < request.query.count; ++index) {
    Finder finder =
        request.finder(index, probes.in(workspace.scratch, 0), *candidates.in(workspace.scratch));
    finder.run();
    request.list.counts[index] = finder.finish();
  }
  return LORANK_OK;
}

Status read_profile(const lorank_profile* handle, const Model& model, const Profile*& profile,
                    lorank_error* error) {
  LORANK_TRY(open_handle(handle, profile, error));
  return check_profile(*profile, model, error);
}

}  // namespace

Finder Request::finder(uint32_t index, Probe probe, Candidates& candidates) const {
  SparseRow seen{};
  if (query.users != nullptr) {
    copy_row(model, LORANK_USERS, query.users[index], probe.floats);
    if (search.side == LORANK_ITEMS && query.keep_seen == 0)
      seen = seen_by(model, query.users[index]);
  } else if (query.items != nullptr) {
    copy_row(model, LORANK_ITEMS, query.items[index], probe.floats);
  } else {
    copy_floats(vectors + size_t{index} * model.rank, model.rank, probe.floats);
  }
  if (query.seen != nullptr) seen = row_of(*query.seen, index);
  TopK best(list, index);
  const uint32_t* own_side = search.side == LORANK_ITEMS ? query.items : query.users;
  const uint32_t self = search.by_cosine() && own_side != nullptr ? own_side[index] : LORANK_NONE;
  if (query.first_row > 0) {
    if (list.counts[index] > 0 && best.row(0) == self) best.score(0) = self_cosine;
    best.resume(list.counts[index]);
  }
  return {model, search, {seen, self}, probe, best, candidates};
}

}  // namespace lorank

using namespace lorank;

int32_t lorank_model_top(const lorank_model* given_model, const lorank_query* given_query,
                         const lorank_list* list, const lorank_workspace* given_workspace,
                         lorank_error* error) {
  Model model;
  lorank_query query{};
  lorank_workspace workspace;
  LORANK_TRY(read_model(given_model, model, error));
  LORANK_TRY(read_sized(given_query, query, error));
  LORANK_TRY(check_list(list, error));
  LORANK_TRY(read_workspace(given_workspace, workspace, error));
  const float* vectors = query.vectors;
  const int source_count = (query.users != nullptr) + (query.items != nullptr) +
                           (query.vectors != nullptr) + (query.profile != nullptr);
  LORANK_TRY(require(source_count == 1 || (source_count == 0 && query.count == 0),
                     "set one of users, items, vectors and profile", error));
  Search search;
  LORANK_TRY(read_search(model, query, search, error));
  if (query.profile != nullptr) {
    const Profile* profile = nullptr;
    LORANK_TRY(read_profile(query.profile, model, profile, error));
    LORANK_TRY(require(query.count == 1 && query.side == LORANK_ITEMS,
                       "a profile is one query, for items", error));
    vectors = Profile::vector().in(profile);
    if (query.keep_seen == 0) search.profile = profile;
  }
  for (uint32_t index = 0; index < query.count; ++index) {
    LORANK_TRY(check_query(model, query, index, error));
    LORANK_TRY(require(query.first_row == 0 || list->counts[index] <= list->capacity,
                       "a list to merge into is over its capacity", error));
  }
  return top_rows({model, search, query, vectors, *list}, workspace, error);
}

int32_t lorank_profile_explain(const lorank_profile* handle, const lorank_model* given_model,
                               uint32_t item, const lorank_list* list,
                               const lorank_workspace* given_workspace, lorank_error* error) {
  Model model;
  const Profile* profile = nullptr;
  lorank_workspace workspace;
  LORANK_TRY(read_ranking_model(given_model, model, error));
  LORANK_TRY(read_profile(handle, model, profile, error));
  LORANK_TRY(check_in_range(model, LORANK_ITEMS, item, error));
  LORANK_TRY(check_list(list, error));
  LORANK_TRY(read_workspace(given_workspace, workspace, error));
  lorank_query query{};
  query.count = 1;
  query.items = &item;
  const Range all = {0, row_count(model, LORANK_ITEMS)};
  const Search liked = {LORANK_ITEMS, LORANK_COSINE, {}, profile->history(), all, profile, true};
  return top_rows({model, liked, query, nullptr, *list}, workspace, error);
}
