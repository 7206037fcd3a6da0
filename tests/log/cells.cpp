#include "logs.hpp"

using namespace logs;

namespace {

// The weight of the features that two cells have in common.
float shared(const std::string& first, const std::string& second) {
  Log log(room(100, 2, 100, 2000, LORANK_CATALOGUE));
  REQUIRE(log.add_text("a", first) == LORANK_OK);
  REQUIRE(log.add_text("b", second) == LORANK_OK);
  const View view(log);
  const lorank_matrix& matrix = view.matrix;
  REQUIRE(matrix.row_count == 2);
  float sum = 0;
  for (uint32_t a = 0; a < matrix.offsets[1]; ++a) {
    for (uint32_t b = matrix.offsets[1]; b < matrix.offsets[2]; ++b) {
      sum += matrix.columns[a] == matrix.columns[b] ? matrix.values[a] * matrix.values[b] : 0;
    }
  }
  return sum;
}

}  // namespace

TEST_CASE("a catalogue's descriptions are words") {
  CHECK(shared("description\tThe RED mug, 2024", "title\tthe red tent 2024") == 1);
  CHECK(shared("plot\tA crew, adrift in space", "plot\tSpace pirates") == 1);
  CHECK(shared("description\t", "description\t") == 0);
  CHECK(shared("", "no tab") == 0);
}

TEST_CASE("tags belong to their column, however the list is written") {
  CHECK(shared("tags\t7|B|c", "tags\t['b', '7']") == 2);
  CHECK(shared("size\tS; M", "size\tm") == 1);
  CHECK(shared("size\tM", "sex\tM") == 0);
  CHECK(shared("category_id\t1000", "category_id\t1001") == 0);
}

TEST_CASE("near numbers have more in common, and a flag counts when it is set") {
  CHECK(shared("year\t1995", "year\t1995.0") == doctest::Approx(1).epsilon(0.01));
  CHECK(shared("year\t1995", "year\t1999") > shared("year\t1995", "year\t1940"));
  CHECK(shared("price\t9.5", "price\t11") > shared("price\t9.5", "price\t25"));
  CHECK(shared("price\t9.5", "price\t1e300") == 0);
  CHECK(shared("price\t9.5", "width\t9.5") == 0);
  CHECK(shared("vegan\tTrue", "vegan\t1") == shared("vegan\t1", "vegan\t1"));
  CHECK(shared("vegan\tno", "vegan\tno") == 0);
}

TEST_CASE("a cell that does not fit leaves a catalogue as it was") {
  Log log(room(4, 2, 100, 2000, LORANK_CATALOGUE));
  CHECK(log.add_text("a", "price\t9.5") == LORANK_FULL);
  CHECK(View(log).event_count == 0);
  CHECK(View(log).rows().empty());
}
