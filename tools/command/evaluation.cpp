#include "evaluation.hpp"

#include <algorithm>

#include "model.hpp"

namespace command {
namespace {

std::vector<Cell> cells_of(std::string ranking, const lorank_metrics& metrics) {
  return {std::move(ranking), metrics.ndcg, metrics.recall, metrics.precision,
          metrics.map,        metrics.mrr,  metrics.auc};
}

lorank_evaluation evaluate(Session& session, const lorank_model& model, const lorank_matrix& train,
                           const lorank_matrix& test, uint32_t cutoff) {
  const uint64_t users_a_step = std::max<uint64_t>(4096, test.row_count / 100 + 1);
  auto result = sized<lorank_evaluation>();
  result.cutoff = cutoff;
  Stage bar = session.stage("evaluating");
  while (result.finished == 0) {
    session.serve(lorank_evaluation_step, &result, &model, &train, &test, users_a_step);
    bar.show(result.next_row, test.row_count);
  }
  return result;
}

// It is a model of rank 1, in which every user is 1.
lorank_metrics evaluate_scores(Session& session, const float* scores, const lorank_matrix& train,
                               const lorank_matrix& test, uint32_t cutoff) {
  const std::vector<float> ones(train.row_count, 1);
  auto model = sized<lorank_model>();
  model.kind = LORANK_BPR;
  model.rank = model.items.stride = model.users.stride = 1;
  model.items.count = train.column_count;
  model.items.rows = scores;
  model.users.count = train.row_count;
  model.users.rows = ones.data();
  const Buffer image = image_of(model);
  call(lorank_model_open, &model, image.as(), image.size(), session.isa());
  return evaluate(session, model, train, test, cutoff).model;
}

}  // namespace

void Evaluation::declare(Options& options) {
  options.number("--cutoff", cutoff_, "The length of the lists that are scored [20]", 1);
}

void Evaluation::report(Session& session, const lorank_model& model, const Trial& trial,
                        Report& report) const {
  const lorank_matrix& view = trial.test;
  const Matrix had(trial.train, view.row_count, model.items.count);
  const uint64_t unknown_entries = count_entries_from(view, model.items.count);
  if (unknown_entries == view.entry_count) {
    throw Failure(Exit::bad_input, trial.test_name, ": it has no entry for an item of the model");
  }
  uint64_t new_users = 0;
  for (uint32_t user = model.users.count; user < view.row_count; ++user) {
    if (view.offsets[user + 1] > view.offsets[user]) ++new_users;
  }

  const lorank_evaluation result = evaluate(session, model, had.view(), view, cutoff_);
  if (result.user_count == 0) {
    throw Failure(Exit::bad_input, trial.test_name,
                  ": all of its entries are in the training data");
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
  if (trial.recent != nullptr) {
    const lorank_metrics recent = evaluate_scores(session, trial.recent, had.view(), view, cutoff_);
    report.listings.back().rows.push_back(cells_of("recent popularity", recent));
  }
  report.add("cutoff", "", uint64_t{result.cutoff});
  report.add("test_users", "test users", uint64_t{result.user_count});
  report.add("new_users", new_users == 0 ? "" : "of them new to the model", new_users);
  report.add("test_entries", "test entries", uint64_t{view.entry_count});
  report.add("unknown_entries", unknown_entries == 0 ? "" : "of unknown items, counted as misses",
             unknown_entries);
}

}  // namespace command
