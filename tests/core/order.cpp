#include "core/order.hpp"

#include <algorithm>
#include <functional>
#include <vector>

#include "core/random.hpp"
#include "support/support.hpp"

TEST_CASE("the heap sort agrees with the standard sort at every small size, ties included") {
  lorank::Random random(1);
  for (uint32_t count = 0; count < 70; ++count) {
    std::vector<uint32_t> sorted(count);
    for (uint32_t& value : sorted) value = random.below(count);
    std::vector<uint32_t> expected = sorted;
    std::sort(expected.begin(), expected.end());
    lorank::heap_sort(sorted.data(), count, std::less<>());
    CHECK(sorted == expected);
  }
}
