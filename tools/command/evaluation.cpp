#include "evaluation.hpp"

namespace command {
namespace {

std::vector<Cell> cells_of(std::string ranking, const lorank_metrics& metrics) {
  return {std::move(ranking), metrics.ndcg, metrics.recall, metrics.precision,
          metrics.map,        metrics.mrr,  metrics.auc};
}

// Gives a matrix or histories empty rows at the end, and returns the offsets that it then borrows.
template <typename Sparse>
std::vector<uint32_t> lengthen(Sparse& sparse, uint32_t row_count) {
  if (sparse.offsets == nullptr) return {};
  std::vector<uint32_t> offsets(sparse.offsets, sparse.offsets + sparse.row_count + 1);
  offsets.resize(size_t{row_count} + 1, offsets.back());
  sparse.offsets = offsets.data();
  sparse.row_count = row_count;
  return offsets;
}

}  // namespace

void Evaluation::declare(Options& options) {
  options.number("--cutoff", options_.cutoff, "The length of the lists that are scored [20]", 1);
  options.flag("--keep-seen", options_.keep_seen, "Score what comes next, so that repeats count");
  options.flag("--each-basket", options_.each_basket, "Predict each test basket from all before");
}

void Evaluation::report(const Session& session, const lorank_model& model, Part train,
                        const Part& test, const std::string& test_name, Report& report) const {
  const lorank_matrix& wanted = test.matrix;
  const uint64_t unknown_entries = count_entries_from(wanted, model.items.count);
  if (unknown_entries == wanted.entry_count) {
    throw Failure(Exit::bad_input, test_name, ": it has no entry for an item of the model");
  }
  uint64_t new_users = 0;
  for (uint32_t user = model.users.count; user < wanted.row_count; ++user) {
    if (wanted.offsets[user + 1] > wanted.offsets[user]) ++new_users;
  }

  const std::vector<uint32_t> entry_offsets = lengthen(train.matrix, wanted.row_count);
  const std::vector<uint32_t> event_offsets = lengthen(train.histories, wanted.row_count);
  const lorank_evaluation_input input{&model, &train.matrix, &wanted, &train.histories,
                                      &test.histories};
  const Finished job = session.run("evaluating", lorank_evaluator_measure, lorank_evaluator_init,
                                   lorank_evaluator_step, options_, input);
  lorank_evaluation result{};
  call(lorank_evaluator_view, job.state.as<lorank_evaluator>(), &result);
  if (result.user_count == 0) {
    throw Failure(Exit::bad_input, test_name,
                  ": all of its entries are in the training data; --keep-seen scores repeats");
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
       {cells_of("model", result.model), cells_of("popularity", result.popularity),
        cells_of("recent popularity", result.recent_popularity),
        cells_of("most recent", result.most_recent), cells_of("most used", result.most_used),
        cells_of("follow counts", result.follow_counts)}});
  const char* const repeats =
      options_.keep_seen != 0 ? "repeats, scored" : "repeats, not scored without --keep-seen";
  report.add("cutoff", "", uint64_t{result.cutoff});
  report.add("test_users", "test users", uint64_t{result.user_count});
  report.add("new_users", new_users == 0 ? "" : "of them new to the model", new_users);
  report.add("questions", needs_order() ? "test baskets" : "", uint64_t{result.question_count});
  report.add("test_entries", "test entries", uint64_t{wanted.entry_count});
  report.add("unknown_entries", unknown_entries == 0 ? "" : "of unknown items, counted as misses",
             unknown_entries);
  report.add("repeats", result.repeat_count == 0 ? "" : repeats, uint64_t{result.repeat_count});
}

}  // namespace command
