#include "evaluation.hpp"

namespace command {
namespace {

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

// The entries of a matrix, whose rows and columns `ids` names, under other numbers.
View renumbered(const lorank_matrix& matrix, const View& ids, const lorank_view_options& lists) {
  EventLog log;
  for (uint32_t row = 0; row < matrix.row_count; ++row) {
    for (uint32_t entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry)
      log.add(string_at(ids.row_ids, row), string_at(ids.column_ids, matrix.columns[entry]), 1);
  }
  return log.view(lists);
}

}  // namespace

// The evaluator's first step makes the check.
void check_start(Session& session, const Model& start, const lorank_matrix& train,
                 const lorank_matrix& test, const View& ids, const std::string& test_name) {
  const lorank_id_list users{start.users.ids, start.users.count, LORANK_FIRST};
  const lorank_id_list items{start.items.ids, start.items.count, LORANK_FIRST};
  const View wanted = renumbered(test, ids, led_by(users, items));
  const View had =
      renumbered(train, ids, led_by(wanted.rows(LORANK_ONLY), wanted.columns(LORANK_ONLY)));
  const Evaluation options;
  const lorank_evaluation_input input{&start, &had.matrix, &wanted.matrix, nullptr, nullptr};
  lorank_progress progress{};
  lorank_evaluation result{};
  try {
    session.serve(lorank_evaluation_step, &options, &input, 1U, &progress, &result);
  } catch (const Failure& failure) {
    if (failure.code() != Exit::bad_input) throw;
    throw Failure(Exit::usage, start.path, " would flatter the result on ", test_name, ", as ",
                  failure.what(), "; score it on later events, or without --warm-start");
  }
}

void Evaluation::declare(Options& options) {
  options.number("--cutoff", cutoff, "The length of the lists that are scored [20]", 1);
  options.flag("--keep-seen", keep_seen, "Score what comes next, so that repeats count");
  options.flag("--each-basket", each_basket, "Predict each test basket from all before");
}

void Evaluation::report(Session& session, const lorank_model& model, Part train, const Part& test,
                        const std::string& test_name) const {
  const lorank_matrix& wanted = test.matrix;
  const uint64_t unknown_entries = count_entries_from(wanted, model.items.count);
  require(unknown_entries < wanted.entry_count, Exit::bad_input, test_name,
          ": it has no entry for an item of the model");
  uint64_t new_users = 0;
  for (uint32_t user = model.users.count; user < wanted.row_count; ++user) {
    if (wanted.offsets[user + 1] > wanted.offsets[user]) ++new_users;
  }

  const std::vector<uint32_t> entry_offsets = lengthen(train.matrix, wanted.row_count);
  const std::vector<uint32_t> event_offsets = lengthen(train.histories, wanted.row_count);
  const lorank_evaluation_input input{&model, &train.matrix, &wanted, &train.histories,
                                      &test.histories};
  const auto result =
      session.finish<lorank_evaluation>("evaluating", lorank_evaluation_step, *this, input);
  require(result.user_count > 0, Exit::bad_input, test_name,
          ": all of its entries are in the training data; --keep-seen scores repeats");

  Report& report = session.report;
  const std::string at = concat('@', result.cutoff);
  report.begin_listing("metrics", {"ranking",
                                   {"ndcg", "NDCG" + at},
                                   {"recall", "recall" + at},
                                   {"precision", "precision" + at},
                                   {"map", "MAP" + at},
                                   {"mrr", "MRR"},
                                   {"auc", "AUC"}});
  const auto add = [&](const char* ranking, const lorank_metrics& one) {
    report.add_row({ranking, one.ndcg, one.recall, one.precision, one.map, one.mrr, one.auc});
  };
  add("model", result.model);
  add("popularity", result.popularity);
  add("recent popularity", result.recent_popularity);
  add("most recent", result.most_recent);
  add("most used", result.most_used);
  add("follow counts", result.follow_counts);
  const char* const fate = keep_seen != 0 ? "scored" : "not scored without --keep-seen";
  report.add({"cutoff", ""}, result.cutoff);
  report.add({"test_users", "test users"}, result.user_count);
  report.add_if_any({"new_users", "of them new to the model"}, new_users);
  report.add({"questions", each_basket != 0 ? "test baskets" : ""}, result.question_count);
  report.add({"test_entries", "test entries"}, wanted.entry_count);
  report.add_if_any({"unknown_entries", "of unknown items, counted as misses"}, unknown_entries);
  report.add_if_any({"repeats", concat("repeats, ", fate)}, result.repeat_count);
}

}  // namespace command
