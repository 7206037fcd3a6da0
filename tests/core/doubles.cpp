#include "core/doubles.hpp"

#include <cmath>

#include "support/support.hpp"

TEST_CASE("the exponential agrees with the standard one") {
  for (const double x : {-0.9, -1e-9, 0.0, 1e-9, 0.3, 1.0, 7.7, 30.0, 88.0}) {
    CHECK(std::abs(lorank::exponential(x) / std::exp(x) - 1) < 1e-11);
  }
  CHECK(lorank::exponential(0) == 1);
  CHECK(std::isinf(lorank::exponential(800)));
}

TEST_CASE("the small logarithm agrees with the standard one") {
  for (const double x : {1e-300, 1e-45, 0.3, 0.7071, 0.7072, 1 - 1e-12, 1.414, 1.415, 2.0, 1e60}) {
    CHECK(std::abs(lorank::small_logarithm(x) / std::log(x) - 1) < 1e-15);
  }
  CHECK(lorank::small_logarithm(1) == 0);
}

TEST_CASE("the square root agrees with the standard one, down to the square of the least float") {
  for (const double x : {2e-90, 3e-50, 9e-31, 2e-30, 0.3, 2.0, 1e33, 1e38}) {
    CHECK(std::abs(lorank::square_root(x) / std::sqrt(x) - 1) < 1e-13);
  }
  CHECK(lorank::square_root(0) == 0);
  CHECK(lorank::square_root(9) == 3);
}
