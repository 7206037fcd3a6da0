#include "core/matrix.hpp"

#include <limits>

#include "core/transpose.hpp"
#include "support/support.hpp"

using namespace lorank;
using support::Matrix;

namespace {

void check_refused(const Matrix& matrix, const char* cause) {
  INFO(cause);
  const lorank_matrix view = matrix.view();
  lorank_error error;
  CHECK(check_matrix(&view, &error) == LORANK_BAD_MATRIX);
  CHECK(error.index == 1);
  CHECK(support::says(error, "row 1"));
  CHECK(support::says(error, cause));
}

}  // namespace

TEST_CASE("a bad matrix is refused with its cause and row") {
  const Matrix good = {{1, 0, 0}, {1, 2, 3}, {0, 0, 1}};
  const auto with_value = [&](float value) {
    Matrix matrix = good;
    matrix.values[2] = value;
    return matrix;
  };
  const auto with_columns = [&](std::vector<uint32_t> columns) {
    Matrix matrix = good;
    matrix.columns = std::move(columns);
    return matrix;
  };
  check_refused(with_value(std::numeric_limits<float>::quiet_NaN()), "NaN");
  check_refused(with_value(std::numeric_limits<float>::infinity()), "infinite");
  check_refused(with_value(-1), "negative");
  check_refused(with_columns({0, 0, 1, 3, 2}), "out of range");
  check_refused(with_columns({0, 2, 0, 1, 2}), "out of order");
  check_refused(with_columns({0, 1, 1, 2, 2}), "repeated");
  Matrix falling = good;
  falling.offsets[2] = 0;
  check_refused(falling, "offsets fall");
}

TEST_CASE("counts past the limits are refused before any array is read") {
  const lorank_matrix huge = {LORANK_MAX_ROWS + 1, 1, 0, nullptr, nullptr, nullptr};
  CHECK(check_matrix(&huge, nullptr) == LORANK_TOO_LARGE);
  CHECK(check_matrix(nullptr, nullptr) == LORANK_BAD_ARGUMENT);
}

TEST_CASE("balanced parts cover the rows once and share the work") {
  const Matrix matrix = support::planted(200, 50, 3, 0.9F, 0.02F);
  uint32_t next = 10;
  for (uint32_t part = 0; part < 7; ++part) {
    const Range rows = balanced_part(matrix.offsets.data(), {10, 200}, part, 7);
    CHECK(rows.begin == next);
    CHECK(support::near(matrix.offsets[rows.end] - matrix.offsets[rows.begin],
                        (matrix.offsets[200] - matrix.offsets[10]) / 7.0, 0.1));
    next = rows.end;
  }
  CHECK(next == 200);
}

TEST_CASE("even parts reach the end when there are more than 65,536 of them") {
  constexpr uint32_t part_count = 100000;
  constexpr uint32_t count = 2049 * part_count - 1;
  const lorank::Range last = lorank::even_part(count, part_count - 1, part_count);
  CHECK(last.end == count);
  CHECK(last.size() == 2049);
}

TEST_CASE("the transpose leaves stored zeros out") {
  Matrix matrix = {{1, 0, 2}, {3, 4, 5}};
  matrix.values[3] = 0;
  std::vector<uint32_t> offsets(4);
  std::vector<uint32_t> columns(4);
  std::vector<float> values(4);
  CHECK(transpose({matrix.view(), offsets.data(), columns.data(), values.data()}).entry_count == 4);
  CHECK(offsets == std::vector<uint32_t>{0, 2, 2, 4});
  CHECK(columns == std::vector<uint32_t>{0, 1, 0, 1});
  CHECK(values == std::vector<float>{1, 3, 2, 5});
}
