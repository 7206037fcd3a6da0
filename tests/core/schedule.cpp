#include "core/schedule.hpp"

#if defined(LORANK_TEST_THREADS)
#include <atomic>
#include <chrono>
#include <thread>
#endif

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

#if defined(LORANK_TEST_THREADS)
TEST_CASE("kept threads run each task of each round once, awake or asleep, and can be let go") {
  constexpr uint32_t worker_count = 4;
  lorank_executor threads = lorank_threads_make(worker_count);
  for (const uint32_t keep : {1, 1, 0}) {
    lorank_threads_keep(&threads, keep);
    CHECK((threads.context != nullptr) == (keep == 1));
    for (uint32_t round = 0; round < 200; ++round) {
      std::vector<int> runs(round % 9);
      std::atomic<int> busy[worker_count] = {};
      std::atomic<int> clashes{0};
      for_each_task(&threads, round % 9, [&](uint32_t index, uint32_t worker) {
        clashes += busy[worker]++;
        if (round % 50 == 8) std::this_thread::sleep_for(std::chrono::milliseconds(1 + index));
        ++runs[index];
        --busy[worker];
      });
      CHECK(runs == std::vector<int>(round % 9, 1));
      CHECK(clashes == 0);
    }
  }
}

TEST_CASE("a kept thread that has gone to sleep joins the next round") {
  lorank_executor threads = lorank_threads_make(2);
  lorank_threads_keep(&threads, 1);
  for (int round = 0; round < 3; ++round) {
    std::atomic<uint32_t> workers{0};
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
    for_each_task(&threads, 2, [&](uint32_t /*index*/, uint32_t worker) {
      workers |= 1U << worker;
      while (workers != 3 && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
    });
    CHECK(workers == 3);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  lorank_threads_keep(&threads, 0);
}
#endif
