#include "search/top_n.hpp"

#include <algorithm>

#include "core/arena.hpp"
#include "model/model.hpp"
#include "model/sketch.hpp"
#include "search/batch.hpp"

namespace lorank {
namespace {

// Empty where the model has none for the user, or where its offsets are damaged.
SparseRow seen_by(const lorank_model& model, uint32_t user) {
  const lorank_matrix& seen = model.seen;
  if (seen.offsets == nullptr || seen.columns == nullptr || user >= seen.row_count) return {};
  const Range entries{seen.offsets[user], seen.offsets[user + 1]};
  if (entries.begin > entries.end || entries.end > seen.entry_count) return {};
  return entries_of(seen, entries);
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
    std::copy_n(vectors + size_t{index} * model.rank, model.rank, probe.floats);
  }
  if (query.seen != nullptr) seen = row_of(*query.seen, index);
  Best best(list, index);
  if (query.first_row > 0) best.resume(list.counts[index]);
  return {model, search, seen, probe, best, candidates};
}

Status top_rows(const Request& request, const lorank_workspace& workspace, lorank_error* error) {
  if (!is_microcontroller && request.query.count >= smallest_batch) {
    return top_in_batches(request, workspace, error);
  }
  Arena arena(workspace.scratch);
  const auto candidates = arena.take<Candidates>(1);
  const ProbeSlots probes(arena, request.model.rank, 1);
  LORANK_TRY(arena.check(workspace.scratch_size, error));
  for (uint32_t index = 0; index < request.query.count; ++index) {
    Finder finder =
        request.finder(index, probes.in(workspace.scratch, 0), *candidates.in(workspace.scratch));
    finder.run();
    request.list.counts[index] = finder.finish();
  }
  return LORANK_OK;
}

}  // namespace lorank
