// "Because you liked X": what each item of a history adds to another item's score.
#include <cmath>

#include "core/arguments.hpp"
#include "search/bonus.hpp"
#include "search/query.hpp"
#include "search/top_n.hpp"

using namespace lorank;

int32_t lorank_model_explain(const lorank_model* given_model, const lorank_query* given_query,
                             uint32_t item, const lorank_list* list,
                             const lorank_workspace* given_workspace, lorank_error* error) {
  Query query{};
  lorank_workspace workspace;
  LORANK_TRY(check_ranking_model(given_model, error));
  const Model& model = *given_model;
  LORANK_TRY(query.read(given_query, model, error));
  LORANK_TRY(check_in_range(model, LORANK_ITEMS, item, error));
  LORANK_TRY(check_list(list, error));
  LORANK_TRY(read_workspace(given_workspace, workspace, error));
  Question question = {};
  if (query.count == 1) query.ask(model, 0, question);
  LORANK_TRY(require(question.is_of_user, "only one user's score of an item is explained", error));
  Arena arena(workspace.scratch);
  const FinderSlots slots(arena, model.rank, 1, workspace.scratch_size);
  LORANK_TRY(arena.check(workspace.scratch_size, error));
  LORANK_TRY(check_apart(arena.region(), model, error));

  const FinderScratch scratch = slots.shared(workspace.scratch);
  const Taste taste(model, scratch.rows);
  const History& history = question.subject.history;
  float* const target = slots.probe(workspace.scratch, 0).floats;
  const Weights* const weights = taste.read_subject(question.subject, target).weights;
  copy_row(model, LORANK_ITEMS, item, target);
  const auto fill = [&](Tally& tally, Range items) {
    const auto add = [&](uint32_t from, float amount) {
      if (items.holds(from)) tally[from].sum += amount;
    };
    taste.share_out(history, weights, target, add);
    if (weights != nullptr) Bonus(model, *weights, history).share_out(item, add);
  };
  TopK best(*list, 0);
  scratch.tally.run({0, row_count(model, LORANK_ITEMS)},
                    size_t{history.trained.size} + history.fresh.size, fill,
                    [&](const Tally::Entry* entries, uint32_t count) {
                      for (const Tally::Entry* entry = entries; entry != entries + count; ++entry) {
                        if (is_retired(model, entry->item) || std::isnan(entry->sum)) continue;
                        best.offer(entry->item, entry->sum);
                      }
                    });
  list->counts[0] = best.finish();
  return LORANK_OK;
}
