#include "core/random.hpp"

#include "support/support.hpp"

using lorank::Random;

TEST_CASE("the first draws of successive streams are uniform") {
  int counts[10] = {};
  for (uint32_t stream = 0; stream < 20000; ++stream) ++counts[Random(0, stream).below(10)];
  for (const int count : counts) CHECK(std::abs(count - 2000) < 170);  // Four deviations.
}
