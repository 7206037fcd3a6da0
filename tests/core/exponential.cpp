#include "core/exponential.hpp"

#include <cmath>

#include "support/support.hpp"

TEST_CASE("the exponential agrees with the standard one") {
  for (const double x : {-0.9, -1e-9, 0.0, 1e-9, 0.3, 1.0, 7.7, 30.0, 88.0}) {
    CHECK(std::abs(lorank::exponential(x) / std::exp(x) - 1) < 1e-11);
  }
  CHECK(lorank::exponential(0) == 1);
  CHECK(std::isinf(lorank::exponential(800)));
}
