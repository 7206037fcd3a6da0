#include "search/top_n.hpp"

#include <new>

#include "core/arguments.hpp"
#include "search/query.hpp"

namespace lorank {

Finder& FinderSlots::start(const Request& request, uint32_t index, size_t place,
                           void* scratch) const {
  Question& question = questions_.in(scratch)[place];
  request.ask(index, question);
  TopK best(request.list, index);
  if (request.merges) {
    const uint32_t count = request.list.counts[index];
    if (count > 0 && best.row(0) == question.self) best.score(0) = self_cosine;
    best.resume(count);
  }
  return *new (finders(scratch) + place)
      Finder(request.model, request.search, question, probe(scratch, place), best, shared(scratch));
}

Status top_one_by_one(const Request& request, const lorank_workspace& workspace,
                      lorank_error* error) {
  Arena arena(workspace.scratch);
  // The least scratch would add up a long history's links in dozens of passes, so a caller who
  // measures is told of more.
  const bool measures = workspace.scratch == nullptr && request.model.mix != nullptr;
  const FinderSlots slots(
      arena, request.model.rank, 1,
      measures ? LORANK_SERVING_SCRATCH(request.model.rank) : workspace.scratch_size);
  LORANK_TRY(arena.check(workspace.scratch_size, error));
  LORANK_TRY(check_apart(arena.region(), request.model, error));
  for (uint32_t index = 0; index < request.count; ++index) {
    Finder& finder = slots.start(request, index, 0, workspace.scratch);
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
  Query query{};
  lorank_workspace workspace;
  LORANK_TRY(check_model(given_model, error));
  const Model& model = *given_model;
  LORANK_TRY(query.read(given_query, model, error));
  LORANK_TRY(check_list(list, error));
  LORANK_TRY(read_workspace(given_workspace, workspace, error));
  const bool merges = given_query->first_row > 0;
  for (uint32_t index = 0; merges && index < query.count; ++index) {
    LORANK_TRY(require(list->counts[index] <= list->capacity,
                       "a list to merge into is over its capacity", error));
  }
  const auto ask = [&](uint32_t index, Question& question) { query.ask(model, index, question); };
  return top({model, query.search, query.count, ask, *list, merges}, workspace, error);
}
