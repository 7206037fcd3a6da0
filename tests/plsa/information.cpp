#include "plsa/fits.hpp"

using namespace fits;
using support::near;

namespace {

lorank_fit score_factors(const Matrix& matrix, uint32_t rank, const Floats& rows,
                         const Floats& columns) {
  const lorank_matrix counts = matrix.view();
  lorank_fit fit{};
  with_scratch([&](auto* work, auto* error) {
    return lorank_matrix_score(&counts, rank, rows.data(), columns.data(), &fit, work, error);
  });
  return fit;
}

struct Curve {
  Curve(const Matrix& matrix, const served::Ids& ranks, uint64_t seed = 0,
        uint64_t budget = LORANK_ONE_PASS) {
    const lorank_matrix counts = matrix.view();
    const lorank_curve_input input{&counts, ranks.empty() ? nullptr : ranks.data(),
                                   static_cast<uint32_t>(ranks.size())};
    lorank_plsa_options options = defaults(0);
    options.seed = seed;
    step_count = support::finish(lorank_curve_step, options, input, budget, result, scratch);
  }

  Buffer scratch;
  lorank_curve_result result{};
  uint32_t step_count = 0;
};

}  // namespace

TEST_CASE("the informations of the worked example are the known ones") {
  const Example example;
  const lorank_model start = topic_model(2, example.topics, example.mixtures);
  Fit fit(textbook(2), example.counts.view(), &start);
  const lorank_fit before = score(fit.begin().model(), fit.counts);
  CHECK(near(before.mutual_information, 0.435220, 1e-6));
  CHECK(near(before.excess_information, 0.445747, 1e-6));
  const lorank_fit after = score(fit.step().model(), fit.counts);
  CHECK(near(after.excess_information, 0.286998, 1e-6));
  CHECK(near(after.explained, 1 - 0.286998 / 0.435220));
  CHECK(near(after.perplexity, std::exp(19.886634 / 17)));

  const lorank_fit margins = score_factors(example.counts, 0, {}, {});
  CHECK((near(margins.excess_information, 0.435220, 1e-6) && near(margins.explained, 0, 1e-12)));
  Fit one(textbook(1, 1), example.counts.view());
  CHECK(near(score(one.finish().model(), one.counts).excess_information, 0.435220, 1e-6));
}

TEST_CASE("any factors, at any scale, are scored as by the definition") {
  const Matrix counts = support::planted(9, 21, 2, 0.7F, 0.2F);
  double tokens = 0;
  for (const double count : counts.values) tokens += count;
  for (const uint32_t rank : support::ranks) {
    for (const float scale : {1e-25F, 1.0F, 1e14F}) {
      Floats rows = support::random_rows(9, rank, rank, 1);
      Floats columns = support::random_rows(21, rank, rank, 2);
      for (float& value : rows) value = scale * std::abs(value);
      for (float& value : columns) value = scale * std::abs(value);
      std::vector<double> product(9 * 21);
      double total = 0;
      for (size_t cell = 0; cell < product.size(); ++cell) {
        for (size_t k = 0; k < rank; ++k) {
          product[cell] += double{rows[cell / 21 * rank + k]} * columns[cell % 21 * rank + k];
        }
        total += product[cell];
      }
      double expected = 0;
      for (uint32_t row = 0; row < 9; ++row) {
        for (uint32_t entry = counts.offsets[row]; entry < counts.offsets[row + 1]; ++entry) {
          const double p = counts.values[entry] / tokens;
          expected += p * std::log(p * total / product[row * 21 + counts.columns[entry]]);
        }
      }
      CHECK(near(score_factors(counts, rank, rows, columns).excess_information, expected));
    }
  }
}

TEST_CASE("a zero under a count is infinite, and no information is all explained") {
  Matrix counts = {{1, 2}, {2, 4}};
  CHECK(score_factors(counts, 0, {}, {}).explained == 1);
  CHECK(std::isinf(score_factors(counts, 1, {1, 1}, {1, 0}).excess_information));
  CHECK(std::isinf(score_factors(counts, 1, {0, 1}, {1, 1}).excess_information));
  counts.values[1] = counts.values[3] = 0;
  CHECK(near(score_factors(counts, 1, {1, 2}, {1, 0}).excess_information, 0));

  const lorank_matrix view = counts.view();
  const float factors[] = {1, NAN};
  lorank_fit fit;
  lorank_error error;
  CHECK(lorank_matrix_score(&view, 1, factors, factors, &fit, nullptr, &error) != LORANK_OK);
  CHECK((error.index == 1 && support::says(error, "NaN")));
  CHECK(lorank_matrix_score(&view, 1, nullptr, factors, &fit, nullptr, &error) != LORANK_OK);
  CHECK(lorank_matrix_score(&view, 1025, factors, factors, &fit, nullptr, &error) != LORANK_OK);
}

TEST_CASE("the curve suggests the planted rank") {
  const Matrix counts = support::planted(96, 96, 8, 0.8F, 0.02F);
  const Curve curve(counts, {});
  const lorank_curve_result& result = curve.result;
  CHECK(result.suggested_rank == 8);
  CHECK((result.point_count == 6 && curve.step_count == 6));  // Two ranks past the best.
  CHECK(result.mutual_information == score_factors(counts, 0, {}, {}).mutual_information);
  CHECK(near(result.points[0].held_out.explained, 0, 0.005));
  for (uint32_t point = 1; point < result.point_count; ++point) {
    // Past the true rank, leaving tokens out keeps the fit from chasing noise.
    const double gain =
        result.points[point].training.explained - result.points[point - 1].training.explained;
    CHECK((result.points[point].rank <= 8 ? gain > 0.1 : std::abs(gain) < 0.1));
    CHECK(result.points[point].held_out.explained < result.points[point].training.explained);
  }
}

TEST_CASE("a curve of given ranks does not depend on the budget") {
  const Matrix counts = support::planted(24, 30, 3, 0.8F, 0.02F);
  const Curve whole(counts, {9, 3, 1}, 5, LORANK_UNTIL_FINISHED);
  const Curve pieces(counts, {9, 3, 1}, 5, 100);
  CHECK((whole.step_count == 1 && pieces.step_count > 20 && whole.result.suggested_rank == 3));
  for (uint32_t point = 0; point < 3; ++point) {
    CHECK(whole.result.points[point].held_out.perplexity ==
          pieces.result.points[point].held_out.perplexity);
  }
}

TEST_CASE("the curve takes tiny data, and refuses bad ranks") {
  CHECK(Curve({{0, 0}, {0, 0}}, {}).result.suggested_rank == 1);
  CHECK(Curve({{5, 1}}, {}).result.point_count == 1);
  const lorank_matrix counts{2, 2, 0, nullptr, nullptr, nullptr};
  const lorank_plsa_options options = defaults(1);
  const uint32_t ranks[33] = {1, 0};
  for (const uint32_t rank_count : {0, 2, 33}) {
    const lorank_curve_input input{&counts, ranks, rank_count};
    lorank_progress progress = {};
    lorank_curve_result result;
    CHECK(lorank_curve_step(&options, &input, 1, &progress, &result, nullptr, nullptr) ==
          LORANK_BAD_ARGUMENT);
  }
}
