// Fold-in belongs to serving, but is judged on trained models.
#include "core/rows.hpp"
#include "model/prior.hpp"
#include "ranker/trainer.hpp"

using served::Floats;
using support::Matrix;

namespace {

using Maker = int32_t (*)(const lorank_model*, uint32_t, const lorank_matrix*, float*,
                          const lorank_workspace*, lorank_error*);

Floats make(Maker maker, const lorank_model& model, uint32_t side, const Matrix& rows,
            const lorank_executor* executor = nullptr) {
  const lorank_matrix matrix = rows.view();
  Floats vectors(size_t{matrix.row_count} * model.rank);
  const support::Buffer scratch(LORANK_SERVING_SCRATCH(model.rank) * (executor == nullptr ? 1 : 3));
  const lorank_workspace workspace = scratch.workspace(executor);
  REQUIRE(maker(&model, side, &matrix, vectors.data(), &workspace, nullptr) == LORANK_OK);
  return vectors;
}

Matrix one_row(uint32_t column_count, std::initializer_list<uint32_t> columns) {
  Matrix matrix;
  matrix.column_count = column_count;
  for (const uint32_t column : columns) matrix.add(column);
  matrix.end_row();
  return matrix;
}

}  // namespace

TEST_CASE("new users and items land in their planted groups, in float32 and int8") {
  const Matrix data = support::planted(90, 60, 3, 0.4F, 0.01F);
  trainer::Trainer trainer(trainer::options(7, 40), data);
  trainer.options.mix = LORANK_NO_MIX;
  const lorank_model trained = trainer.fit();
  const Matrix newcomers = support::planted(40, 60, 3, 0.3F, 0.01F, 2);
  for (const bool int8 : {false, true}) {
    const served::Model model(trained, int8);
    const Floats users = make(lorank_model_fold, model, LORANK_USERS, newcomers);
    const Floats items = served::read(model, LORANK_ITEMS, 60);
    CHECK(trainer::group_precision(served::Model(served::import(7, items, users)), 3) > 0.95);
    const lorank_executor executor = support::executor(3);
    CHECK(make(lorank_model_fold, model, LORANK_USERS, newcomers, &executor) == users);

    const Floats old_users = served::read(model, LORANK_USERS, 90);
    for (const Floats& item :
         {make(lorank_model_fold, model, LORANK_ITEMS, one_row(90, {1, 4, 7, 10})),
          make(lorank_model_blend, model, LORANK_ITEMS, one_row(60, {1, 4, 7}))}) {
      const auto score = [&](size_t user) {
        return served::dot(item.data(), &old_users[7 * user], 7);
      };
      CHECK(score(13) > score(12) + 1);
      CHECK(score(13) > score(14) + 1);
    }
  }
}

TEST_CASE("a history of any length gives the closed form of the prior") {
  const Matrix data = support::planted(200, 60, 3, 0.3F, 0.03F);
  trainer::Trainer trainer(trainer::options(7, 20), data);
  const lorank_model trained = trainer.fit();
  REQUIRE(lorank::own_of(trained).prior != nullptr);
  served::Model model(trained);
  const lorank::Prior<const float> prior(lorank::own_of(model).prior, 7);
  const Floats items = served::read(model, LORANK_ITEMS, 60);
  const auto is_closed_form = [&](const Matrix& history) {
    const auto count = static_cast<double>(history.columns.size());
    const auto gain = [&](size_t part) {
      return prior.slopes[part] * count / (count + prior.half_counts[part]);
    };
    Floats offset(7);
    for (const uint32_t item : history.columns) {
      const double length = std::sqrt(served::dot(&items[7 * item], &items[7 * item], 7));
      for (size_t k = 0; k < 7; ++k)
        offset[k] += (items[7 * item + k] / length - prior.mean_item[k]) / count;
    }
    const Floats user = make(lorank_model_fold, model, LORANK_USERS, history);
    bool same = true;
    for (size_t k = 0; k < 7; ++k) {
      double expected = prior.mean_user[k] + gain(4) * offset[k];
      for (size_t part = 0; part < 4; ++part) {
        const float* direction = prior.directions[part];
        expected +=
            (gain(part) - gain(4)) * served::dot(offset.data(), direction, 7) * direction[k];
      }
      same = same && support::near(user[k], expected);
    }
    return same;
  };
  CHECK(is_closed_form(one_row(60, {4})));
  CHECK(is_closed_form(one_row(60, {1, 4, 8})));
  CHECK(is_closed_form(one_row(60, {1, 4, 7, 10, 13, 16, 19, 23})));
}

TEST_CASE("a prior recovers how items follow from their users") {
  // Each user's items are their vector plus noise of the same variance, and a ninth value so large
  // that every item is all but 100 long.
  constexpr uint32_t count = 2000;
  const Floats users = support::random_rows(count, 8, 9, 1);
  Floats items = support::random_rows(4 * count, 8, 9, 2);
  Matrix data;
  data.column_count = 4 * count;
  for (uint32_t item = 0; item < 4 * count; ++item) {
    for (size_t k = 0; k < 8; ++k) items[9 * item + k] += users[item / 4 * 9 + k];
    items[9 * item + 8] = 100;
    data.add(item);
    if (item % 4 == 3) data.end_row();
  }
  const served::Model model(served::import(9, items, users));
  const support::Buffer state(1 << 17);
  lorank::Arena arena(state.as());
  lorank::PriorSample sample;
  sample.lay_out(arena, count, 9);
  sample.draw(state.as(), data.view(), Floats(4 * count, 2).data());
  lorank::Steps whole;
  sample.fit(whole, state.as(), model);
  const lorank::Prior<const float> prior(sample.fitted(state.as(), 9), 9);
  for (size_t k = 0; k < 9; ++k) {
    CHECK(std::abs(prior.mean_user[k]) < 0.05);
    CHECK(std::abs(prior.mean_item[k] - (k == 8 ? 1 : 0)) < 0.001);
  }
  for (size_t part = 0; part <= 4; ++part) {
    CHECK(support::near(prior.slopes[part], 100, 0.03));
    CHECK(support::near(prior.half_counts[part], 1.3, 0.1));
  }
  CHECK(support::near(served::dot(prior.directions[2], prior.directions[2], 8), 1));
  CHECK(support::near(served::dot(prior.directions[1], prior.directions[3], 8), 0));
}

TEST_CASE("a model of a few users has no prior, which would be too nearly one of them") {
  const Matrix data = support::planted(31, 30, 3, 0.5F, 0.05F);
  CHECK(lorank::own_of(trainer::Trainer(trainer::options(4, 2), data).fit()).prior == nullptr);
}

TEST_CASE("items folded in from their users take about the share of the lists that they had") {
  const Matrix data = support::planted(300, 200, 5, 0.3F, 0.01F);
  trainer::Trainer trainer(trainer::options(8, 30), data);
  const served::Model model(trainer.fit());
  const Floats users = served::read(model, LORANK_USERS, 300);
  Floats items = served::read(model, LORANK_ITEMS, 200);
  const auto share_of_first_fifty = [&] {
    const served::Model mixed(served::import(8, items, users));
    const served::Ids rows = served::top(mixed, served::for_users(served::up_to(300)), 30).rows;
    return static_cast<double>(
        std::count_if(rows.begin(), rows.end(), [](auto row) { return row < 50; }));
  };
  const double trained = share_of_first_fifty();
  Matrix owners;
  owners.column_count = 300;
  for (uint32_t item = 0; item < 50; ++item) {
    for (uint32_t user = 0; user < 300; ++user) {
      if (lorank::contains(lorank::row_of(data.view(), user), item)) owners.add(user);
    }
    owners.end_row();
  }
  const Floats folded = make(lorank_model_fold, model, LORANK_ITEMS, owners);
  std::copy(folded.begin(), folded.end(), items.begin());
  CHECK(std::abs(std::log(share_of_first_fifty() / trained)) < std::log(1.5));
}

TEST_CASE("a blend lies along its neighbours' weighted mean, and an empty row is zeros") {
  const served::Model model(served::import(2, {5, 0, 0, 5, -5, 0}, {}));
  const Floats blends =
      make(lorank_model_blend, model, LORANK_ITEMS, {{3, 4, 0}, {0, 0, 0}, {1, 0, 1}});
  CHECK(support::near(blends[0] / blends[1], 0.75));
  CHECK(Floats(blends.begin() + 2, blends.end()) == Floats(4));
  CHECK(make(lorank_model_fold, model, LORANK_USERS, {{0, 0, 0}}) == Floats(2));
  CHECK(make(lorank_model_fold, model, LORANK_USERS, {{1, 1, 1}})[1] > 0);  // There is no negative.
}

TEST_CASE("fold-in refuses a wrong shape, a bad row, short scratch and a topic model") {
  const Floats rows = {1, 0, 0, 1, 1, 1};
  lorank_model source = served::import(2, rows, {});
  const served::Model model(source);
  const support::Buffer scratch(LORANK_SERVING_SCRATCH(2));
  Floats vector = {7, 7};
  lorank_error error;
  const auto fold = [&](const lorank_model& target, const Matrix& matrix, uint64_t scratch_size) {
    const lorank_matrix view = matrix.view();
    const lorank_workspace workspace = {scratch.as(), scratch_size, nullptr, nullptr};
    return lorank_model_fold(&target, LORANK_USERS, &view, vector.data(), &workspace, &error);
  };
  CHECK(fold(model, {{1, 0, 0, 1}}, scratch.size()) == LORANK_SHAPE_MISMATCH);
  CHECK(support::says(error, "1 x 4 where 1 x 3"));
  CHECK(fold(model, {{1, NAN, 0}}, scratch.size()) == LORANK_BAD_MATRIX);
  CHECK(fold(model, {{1, 0, 0}}, 8) == LORANK_SHORT_BUFFER);
  source.kind = LORANK_PLSA;
  CHECK(fold(served::Model(source), {{1, 0, 0}}, scratch.size()) == LORANK_WRONG_MODEL);
  CHECK(vector == Floats{7, 7});
}
