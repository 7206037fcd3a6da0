#include "core/schedule.hpp"

#include "support/support.hpp"

using namespace lorank;

TEST_CASE("a stage visits each unit once and in order, whatever the budget and workers") {
  for (const uint32_t workers : {1, 2, 5}) {
    for (const uint64_t allowance : {uint64_t{1}, uint64_t{50}, LORANK_UNTIL_FINISHED}) {
      const lorank_executor executor = support::executor(workers);
      std::vector<std::vector<uint32_t>> visited(4);
      Stage stage{};
      int step_count = 0;
      for (bool done = false; !done; ++step_count) {
        Budget budget(allowance);
        done = stage.run(
            4, budget, &executor, [](uint32_t block) { return 5 * block; },
            [&](uint32_t block, uint32_t unit, uint32_t /*worker*/) {
              visited[block].push_back(unit);
              return 10;
            });
      }
      CHECK(step_count == (allowance == 1 ? 15 : allowance == 50 ? 8 : 1));
      for (uint32_t block = 0; block < 4; ++block) {
        REQUIRE(visited[block].size() == 5 * block);
        for (uint32_t unit = 0; unit < 5 * block; ++unit) CHECK(visited[block][unit] == unit);
      }
    }
  }
}
