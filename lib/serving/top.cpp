#include "serving/top.hpp"

#include <algorithm>

#include "core/arena.hpp"
#include "serving/model.hpp"

namespace lorank {

Status top_rows(const lorank_model& model, const Search& shared, const lorank_query& query,
                const lorank_list& list, const lorank_workspace& workspace, lorank_error* error) {
  Arena arena(workspace.scratch);
  const auto candidates = arena.take<Candidates>(1);
  const auto floats = arena.take<float>(LORANK_PADDED(model.rank));
  const auto units = arena.take<int16_t>(LORANK_PADDED(model.rank));
  LORANK_TRY(arena.check(workspace.scratch_size, error));
  for (uint32_t index = 0; index < query.count; ++index) {
    const Probe probe{floats.in(workspace.scratch), units.in(workspace.scratch), 0};
    Search search = shared;
    if (query.users != nullptr) {
      const uint32_t user = query.users[index];
      copy_row(model, LORANK_USERS, user, probe.floats);
      const lorank_matrix& seen = model.seen;
      if (search.side == LORANK_ITEMS && query.keep_seen == 0 && seen.offsets != nullptr &&
          user < seen.row_count && seen.offsets[user] <= seen.offsets[user + 1] &&
          seen.offsets[user + 1] <= seen.entry_count) {
        search.seen = row_of(seen, user);
      }
    } else if (query.items != nullptr) {
      copy_row(model, LORANK_ITEMS, query.items[index], probe.floats);
    } else {
      std::copy_n(query.vectors + size_t{index} * model.rank, model.rank, probe.floats);
    }
    if (query.seen != nullptr) search.seen = row_of(*query.seen, index);
    Best best(list, index);
    if (query.first_row > 0) best.resume(list.counts[index]);
    Finder finder(model, search, probe, best, *candidates.in(workspace.scratch));
    finder.run();
    list.counts[index] = finder.finish();
  }
  return LORANK_OK;
}

Status top_rows(const lorank_model& model, const Search& search, uint32_t query_side,
                uint32_t query_row, const lorank_list& list, const lorank_workspace& workspace,
                lorank_error* error) {
  lorank_query query{};
  query.count = 1;
  query.keep_seen = 1;
  (query_side == LORANK_ITEMS ? query.items : query.users) = &query_row;
  return top_rows(model, search, query, list, workspace, error);
}

}  // namespace lorank
