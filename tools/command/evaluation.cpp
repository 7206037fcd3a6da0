#include "evaluation.hpp"

#include <algorithm>

namespace command {
namespace {

std::vector<Cell> cells_of(std::string ranking, const lorank_metrics& metrics) {
  return {std::move(ranking), metrics.ndcg, metrics.recall, metrics.precision,
          metrics.map,        metrics.mrr,  metrics.auc};
}

lorank_evaluation evaluate(Session& session, const lorank_model& model, const lorank_matrix& train,
                           const lorank_matrix& test, uint32_t cutoff) {
  // Each step reads all of the data, so their number must not grow with it.
  const uint64_t users_a_step = std::max<uint64_t>(4096, test.row_count / 10 + 1);
  lorank_evaluation result{};
  result.size = sizeof result;
  result.cutoff = cutoff;
  Stage bar = session.stage("evaluating");
  while (result.finished == 0) {
    session.serve(lorank_evaluation_step, &result, &model, &train, &test, users_a_step);
    bar.show(result.next_row, test.row_count);
  }
  return result;
}

}  // namespace

void Evaluation::declare(Options& options) {
  options.number("--cutoff", cutoff_, "The length of the lists that are scored [20]", 1);
}

void Evaluation::report(Session& session, const lorank_model& model, const Dataset& train,
                        const Dataset& test, Report& report) const {
  Names users = train.rows;
  Names items = train.columns;
  const std::vector<uint32_t> rows = users.add_all(test.rows);
  const std::vector<uint32_t> columns = items.add_all(test.columns);
  const Matrix wanted = Matrix(test.matrix.view()).moved(rows, users.size(), columns, items.size());
  const Matrix had = train.matrix.moved(in_order(train.rows.size()), users.size(),
                                        in_order(model.items.count), model.items.count);

  const lorank_matrix view = wanted.view();
  const uint64_t unknown_entries =
      std::count_if(view.columns, view.columns + view.entry_count,
                    [&](uint32_t item) { return item >= model.items.count; });
  if (unknown_entries == view.entry_count) {
    throw Failure(Exit::bad_input, test.name, ": it has no entry for an item of the model");
  }
  uint64_t new_users = 0;
  for (uint32_t user = model.users.count; user < view.row_count; ++user) {
    if (view.offsets[user + 1] > view.offsets[user]) ++new_users;
  }

  const lorank_evaluation result = evaluate(session, model, had.view(), view, cutoff_);
  if (result.user_count == 0) {
    throw Failure(Exit::bad_input, test.name, ": all of its entries are in the training data");
  }
  const std::string at = concat('@', result.cutoff);
  report.listings.push_back(
      {"metrics",
       {{"ranking", "ranking"},
        {"ndcg", "NDCG" + at},
        {"recall", "recall" + at},
        {"precision", "precision" + at},
        {"map", "MAP" + at},
        {"mrr", "MRR"},
        {"auc", "AUC"}},
       {cells_of("model", result.model), cells_of("popularity", result.popularity)}});
  report.add("cutoff", "", uint64_t{result.cutoff});
  report.add("test_users", "test users", uint64_t{result.user_count});
  report.add("new_users", new_users == 0 ? "" : "of them new to the model", new_users);
  report.add("test_entries", "test entries", uint64_t{view.entry_count});
  report.add("unknown_entries", unknown_entries == 0 ? "" : "of unknown items, counted as misses",
             unknown_entries);
}

}  // namespace command
