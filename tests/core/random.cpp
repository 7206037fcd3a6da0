#include "core/random.hpp"

#include "support/support.hpp"

using lorank::Random;

TEST_CASE("the first draws of successive streams are uniform") {
  int counts[10] = {};
  for (uint32_t stream = 0; stream < 20000; ++stream) ++counts[Random(0, stream).below(10)];
  for (const int count : counts) CHECK(std::abs(count - 2000) < 170);  // Four deviations.
}

TEST_CASE("a shuffle reaches every order equally") {
  Random random(3);
  int counts[9] = {};
  for (int trial = 0; trial < 6000; ++trial) {
    int order[] = {0, 1, 2};
    random.shuffle(order, 3);
    ++counts[3 * order[0] + order[1]];
  }
  for (const int pair : {1, 2, 3, 5, 6, 7}) CHECK(std::abs(counts[pair] - 1000) < 120);
}
