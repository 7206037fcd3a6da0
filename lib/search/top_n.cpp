#include "search/top_n.hpp"

#include "core/arguments.hpp"
#include "search/query.hpp"

namespace lorank {

TopK Request::list_for(uint32_t index, const Question& question) const {
  TopK best(list, index);
  if (merges) {
    if (list.counts[index] > 0 && best.row(0) == question.self) best.score(0) = self_cosine;
    best.resume(list.counts[index]);
  } else if (const uint32_t item = question.self;
             item != LORANK_NONE && search.metric == LORANK_SIMILAR &&
             search.side == LORANK_ITEMS && !is_listed(model, item) && !is_retired(model, item) &&
             search.allows(item) && !contains(search.deny, item)) {
    best.offer(item, self_cosine);  // It has no vector, so no search will meet it.
  }
  return best;
}

Status top_one_by_one(const Request& request, const lorank_workspace& workspace,
                      lorank_error* error) {
  Arena arena(workspace.scratch);
  const FinderSlots slots(arena, request.model.rank, 1, workspace.scratch_size);
  LORANK_TRY(arena.check(workspace.scratch_size, error));
  LORANK_TRY(check_apart(arena.region(), request.model, error));
  FinderScratch scratch = slots.shared(workspace.scratch);
  for (uint32_t index = 0; index < request.count; ++index) {
    Question question;
    request.ask(index, question);
    Finder finder(request.model, request.search, question, slots.probe(workspace.scratch, 0),
                  request.list_for(index, question), scratch);
    finder.run();
    request.list.counts[index] = finder.finish();
  }
  return LORANK_OK;
}

}  // namespace lorank

using namespace lorank;

int32_t lorank_model_top(const lorank_model* given_model, const lorank_query* given_query,
                         const lorank_list* list, const lorank_workspace* given_workspace,
                         lorank_error* error) {
  Model model;
  Query query{};
  lorank_workspace workspace;
  LORANK_TRY(read_model(given_model, model, error));
  LORANK_TRY(query.read(given_query, model, error));
  LORANK_TRY(check_list(list, error));
  LORANK_TRY(read_workspace(given_workspace, workspace, error));
  const bool merges = query.first_row > 0;
  for (uint32_t index = 0; merges && index < query.count; ++index) {
    LORANK_TRY(require(list->counts[index] <= list->capacity,
                       "a list to merge into is over its capacity", error));
  }
  const auto ask = [&](uint32_t index, Question& question) { query.ask(model, index, question); };
  return top({model, query.search, query.count, ask, *list, merges}, workspace, error);
}
