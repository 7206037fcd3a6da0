#include <numeric>

#include "support/support.hpp"

namespace {

struct Parts {
  std::vector<float> kept;
  std::vector<float> held;

  Parts(const support::Matrix& matrix, uint32_t unit, float fraction, uint64_t seed = 1)
      : kept(matrix.values.size()), held(kept.size()) {
    const lorank_matrix view = matrix.view();
    REQUIRE(lorank_matrix_split(&view, unit, fraction, seed, kept.data(), held.data(), nullptr) ==
            LORANK_OK);
  }
};

support::Matrix column_of(float value, uint32_t row_count) {
  support::Matrix matrix;
  for (uint32_t row = 0; row < row_count; ++row) matrix.add_row({value});
  return matrix;
}

}  // namespace

TEST_CASE("each entry goes whole to one side, as the seed says") {
  const support::Matrix matrix = support::planted(100, 100, 1, 0.5F, 0);
  const Parts parts(matrix, LORANK_SPLIT_ENTRIES, 0.2F);
  double held_count = 0;
  for (size_t entry = 0; entry < parts.kept.size(); ++entry) {
    REQUIRE(parts.kept[entry] + parts.held[entry] == matrix.values[entry]);
    REQUIRE(parts.kept[entry] * parts.held[entry] == 0);
    held_count += parts.held[entry] > 0 ? 1 : 0;
  }
  CHECK(support::near(held_count / parts.kept.size(), 0.2, 0.02));
  CHECK(Parts(matrix, LORANK_SPLIT_ENTRIES, 0.2F).held == parts.held);
  CHECK(Parts(matrix, LORANK_SPLIT_ENTRIES, 0.2F, 2).held != parts.held);
  CHECK(Parts(matrix, LORANK_SPLIT_ENTRIES, 0).kept == matrix.values);
  CHECK(Parts(matrix, LORANK_SPLIT_TOKENS, 1).held == matrix.values);
}

TEST_CASE("tokens are split binomially, whatever the count") {
  constexpr uint32_t draws = 1000;
  for (const float count : {1.0F, 20.0F, 5000.0F, 1e9F}) {
    const Parts parts(column_of(count, draws), LORANK_SPLIT_TOKENS, 0.25F);
    const double mean = 0.25 * count;
    const double variance = 0.75 * mean;
    double sum = 0;
    double squares = 0;
    for (uint32_t draw = 0; draw < draws; ++draw) {
      REQUIRE(parts.kept[draw] + parts.held[draw] == count);
      REQUIRE(parts.held[draw] == std::floor(parts.held[draw]));
      sum += parts.held[draw] - mean;
      squares += std::pow(parts.held[draw] - mean, 2);
    }
    CHECK(std::abs(sum) < 4 * std::sqrt(variance * draws));
    CHECK(support::near(squares / draws / variance, 1, 0.1));
  }
  const Parts halves(column_of(0.5F, draws), LORANK_SPLIT_TOKENS, 0.25F);
  CHECK(support::near(std::accumulate(halves.held.begin(), halves.held.end(), 0.0), 125, 0.2));
}

TEST_CASE("a stored zero does not alter the split") {
  support::Matrix clean = {{0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}};
  support::Matrix stored = {{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}};
  stored.values[0] = 0;
  std::vector<float> expected = Parts(clean, LORANK_SPLIT_ENTRIES, 0.5F).held;
  expected.insert(expected.begin(), 0);
  CHECK(Parts(stored, LORANK_SPLIT_ENTRIES, 0.5F).held == expected);
}

TEST_CASE("a bad split is refused") {
  support::Matrix matrix = {{1}};
  const lorank_matrix view = matrix.view();
  float kept = 7;
  float held = 7;
  CHECK(lorank_matrix_split(&view, 2, 0.5F, 1, &kept, &held, nullptr) == LORANK_BAD_ARGUMENT);
  CHECK(lorank_matrix_split(&view, 0, NAN, 1, &kept, &held, nullptr) == LORANK_BAD_ARGUMENT);
  CHECK(lorank_matrix_split(&view, 0, 0.5F, 1, &kept, nullptr, nullptr) == LORANK_BAD_ARGUMENT);
  matrix.values[0] = -1;
  CHECK(lorank_matrix_split(&view, 0, 0.5F, 1, &kept, &held, nullptr) == LORANK_BAD_MATRIX);
  CHECK(kept + held == 14);
}
