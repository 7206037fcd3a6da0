#include "evaluation/evaluate.hpp"
#include "evaluation/plain_metrics.hpp"

using namespace served;
using support::Matrix;

namespace {

Items items_of(const Matrix& matrix, uint32_t row) {
  Items items;
  for (uint32_t entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
    if (matrix.values[entry] != 0) items.insert(matrix.columns[entry]);
  }
  return items;
}

template <class Score>
Figures reference(const Matrix& train, const Matrix& test, uint32_t cutoff, Score score) {
  PlainMetrics metrics(cutoff);
  for (uint32_t user = 0; user < train.row_count(); ++user) {
    const Items had = items_of(train, user);
    Items wanted = items_of(test, user);
    for (const uint32_t item : had) wanted.erase(item);
    if (wanted.empty()) continue;
    metrics.ask(train.column_count, had, wanted, [&](uint32_t item) { return score(user, item); });
  }
  return metrics.means();
}

// Small whole numbers: every score is exact in float32, and many are tied.
Floats whole_rows(uint32_t count, uint32_t rank, uint64_t seed) {
  Floats rows = support::random_rows(count, rank, rank, seed);
  for (float& value : rows) value = std::round(3 * value);
  return rows;
}

const Floats one = {1};

}  // namespace

TEST_CASE("the one relevant item of five is second") {
  const Model model(import(1, {5, 4, 3, 2, 1}, one));
  const lorank_evaluation result = evaluate(model, {{0, 0, 0, 0, 0}}, {{0, 1, 0, 0, 0}}, 5);
  CHECK(result.user_count == 1);
  check_figures(result.model, {0.2, 1, 0.5, 0.6309, 0.5, 0.75}, 5e-5);
}

TEST_CASE("ties count against the model and the baseline") {
  const Model model(import(1, {2, 2, 2, 2}, one));
  const lorank_evaluation result = evaluate(model, {{0, 0, 0, 0}}, {{1, 0, 0, 0}}, 0);
  CHECK(result.cutoff == 20);
  CHECK(result.model.mrr == 0.25);
  CHECK(result.popularity.mrr == 0.25);
}

TEST_CASE("training items are no candidates") {
  const Model model(import(1, {3, 2, 1}, one));
  CHECK(evaluate(model, {{1, 0, 0}}, {{0, 1, 0}}, 2).model.mrr == 1);
  CHECK(evaluate(model, {{1, 0, 0}}, {{1, 0, 0}}, 2).user_count == 0);
  CHECK(evaluate(model, {{1, 1, 0}}, {{0, 0, 1}}, 2).model.auc == 1);
}

TEST_CASE("test items that the model lacks are misses") {
  const Model model(import(1, {3, 2, 1}, {1, 1}));
  const lorank_evaluation result =
      evaluate(model, {{0, 0, 0}, {1, 0, 0}}, {{1, 0, 0, 1}, {0, 0, 0, 1}}, 2);
  CHECK(result.user_count == 2);
  const Figures expected = {0.25, 0.25, 0.25, 0.5 / (1 + 1 / std::log2(3)), 0.5, 0.25};
  check_figures(result.model, expected);
  check_figures(result.popularity, expected);
}

TEST_CASE("metrics match a sorted reference") {
  constexpr uint32_t item_count = 530;
  Matrix train = support::planted(14, item_count, 2, 0.2F, 0.05F, 1);
  Matrix test = support::planted(12, item_count, 2, 0.03F, 0.01F, 2);
  test.end_row();
  Floats nearly_all(item_count, 1);
  std::fill_n(nearly_all.begin(), 20, 0);
  test.add_row(nearly_all);
  train.values[3] = test.values[3] = 0;
  Floats popularity(item_count);
  for (size_t i = 0; i < train.columns.size(); ++i)
    popularity[train.columns[i]] += train.values[i] != 0;
  const Figures baseline =
      reference(train, test, 10, [&](uint32_t, uint32_t item) { return popularity[item]; });

  for (const uint32_t rank : support::ranks) {
    const Floats items = whole_rows(item_count, rank, 3);
    Floats users = whole_rows(14, rank, 4);
    std::fill_n(users.begin(), rank, 0);
    lorank_model source = import(rank, items, users);
    source.popularity = popularity.data();
    const Figures expected = reference(train, test, 10, [&](uint32_t user, uint32_t item) {
      const float* vector = &users[user * rank];
      return dot(vector, vector, rank) == 0 ? popularity[item]
                                            : dot(vector, &items[item * rank], rank);
    });
    for (const uint32_t isa : support::isas()) {
      const lorank_evaluation result = evaluate(Model(source, false, isa), train, test, 10);
      check_figures(result.model, expected);
      check_figures(result.popularity, baseline);
    }
  }
}

TEST_CASE("threads and budgets do not alter a bit, and int8 is scored as it is stored") {
  const Matrix train = support::planted(450, 60, 3, 0.3F, 0.05F, 1);
  const Matrix test = support::planted(450, 60, 3, 0.1F, 0.01F, 2);
  const Model model(import(7, uneven_rows(60, 7, 1), uneven_rows(450, 7, 2)), true);
  const lorank_evaluation whole = evaluate(Model(model, false), train, test, 5);
  for (const uint32_t workers : {1, 2, 5}) {
    const lorank_executor executor = support::executor(workers);
    for (const uint64_t budget : {0, 37, 400}) {
      const lorank_evaluation result = evaluate(model, train, test, 5, budget, &executor);
      CHECK(result.user_count == whole.user_count);
      CHECK(figures(result.model) == figures(whole.model));
      CHECK(figures(result.popularity) == figures(whole.popularity));
    }
  }
}

TEST_CASE("a refused evaluation gives the cause and changes nothing") {
  Model model(import(1, {3, 2, 1}, {1, 1}));
  const support::Buffer scratch(3 << 16);
  const lorank_workspace workspace = scratch.workspace();
  auto options = sized<lorank_evaluation_options>();
  const auto refused = [&](const Matrix& train, const Matrix& test, int32_t status,
                           const char* words) {
    const lorank_matrix views[] = {train.view(), test.view()};
    const lorank_evaluation_input input = {&model, views, views + 1, nullptr, nullptr};
    lorank_error error;
    lorank_progress progress = {};
    lorank_evaluation result;
    CHECK(lorank_evaluation_step(&options, &input, 1, &progress, &result, &workspace, &error) ==
          status);
    CHECK_MESSAGE(support::says(error, words), std::string(error.reason));
    CHECK(scratch == support::Buffer(scratch.size()));
  };
  const Matrix sound = {{1, 0, 0}, {0, 1, 0}};
  refused({{1, 0}, {0, 1}}, sound, LORANK_SHAPE_MISMATCH, "2 x 2 where 2 x 3");
  refused(sound, {{1, 0}, {0, 1}, {1, 1}}, LORANK_SHAPE_MISMATCH, "3 x 2 where 2 x 3");
  refused(sound, {{1, 0, 0}, {0, -1, 0}}, LORANK_BAD_MATRIX, "row 1");
  const Matrix everything = {{1, 1, 0}, {0, 1, 1}};
  model.seen = everything.view();
  refused(sound, {{1, 1, 1}, {0, 1, 1}}, LORANK_WRONG_MODEL, "learnt from 2 of the 3 test entries");
  options.each_basket = 1;
  refused(sound, sound, LORANK_BAD_ARGUMENT, "in order");
}

TEST_CASE("a model may hold repeats, half of the new test entries, and what was only seen") {
  Model model(import(1, {4, 3, 2, 1}, one));
  const Matrix seen = {{1, 1, 1, 0}};
  model.seen = seen.view();
  CHECK(evaluate(model, {{1, 1, 0, 0}}, {{1, 1, 0, 1}}, 2).repeat_count == 2);
  CHECK(evaluate(model, {{1, 1, 0, 0}}, {{0, 0, 1, 1}}, 2).question_count == 1);
  const Floats values = {1, 1, 0};
  model.histories = {1, 3, seen.offsets.data(), seen.columns.data(), values.data(), nullptr, 0};
  CHECK(evaluate(model, {{1, 1, 0, 0}}, {{0, 0, 1, 0}}, 2).question_count == 1);
}

TEST_CASE("users whom the model lacks are folded in") {
  const Matrix train = support::planted(30, 60, 3, 0.3F, 0.05F, 1);
  const Matrix test = support::planted(30, 60, 3, 0.1F, 0.01F, 2);
  const Floats items = uneven_rows(60, 7, 1);
  const Model items_only(import(7, items, {}));
  Floats users(30 * 7);
  const support::Buffer scratch(LORANK_SERVING_SCRATCH(7));
  const lorank_workspace workspace = scratch.workspace();
  const lorank_matrix view = train.view();
  REQUIRE(lorank_model_fold(&items_only, LORANK_USERS, &view, users.data(), &workspace, nullptr) ==
          LORANK_OK);
  CHECK(figures(evaluate(items_only, train, test, 5).model) ==
        figures(evaluate(Model(import(7, items, users)), train, test, 5).model));
}

TEST_CASE("a retired item is no candidate, and as a test item is a miss") {
  Model model(import(1, {4, 3, 2, 1}, one));
  REQUIRE(model.attach(0, 0, 2) == LORANK_OK);
  for (const uint32_t item : {0, 3}) REQUIRE(lorank_overlay_retire(&model, item, nullptr) == 0);
  const lorank_evaluation result = evaluate(model, {{0, 0, 0, 0}}, {{0, 1, 0, 1}}, 4);
  CHECK(result.model.mrr == 1);
  CHECK(result.model.recall == 0.5);
  CHECK(result.popularity.mrr == 0.5);
}
