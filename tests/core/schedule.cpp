#include "core/schedule.hpp"

#if defined(LORANK_TEST_THREADS)
#include <atomic>
#include <chrono>
#include <thread>
#endif

#include "support/support.hpp"

using namespace lorank;

TEST_CASE("blocks visit each row once and in order, whatever the budget and workers") {
  for (const uint32_t workers : {1, 2, 5}) {
    for (const uint64_t budget : {uint64_t{1}, uint64_t{50}, LORANK_UNTIL_FINISHED}) {
      const lorank_executor executor = support::executor(workers);
      std::vector<std::vector<uint32_t>> visited(4);
      const auto rows_of = [](uint32_t block) { return Range{7, 7 + 5 * block}; };
      Schedule steps;
      int step_count = 0;
      do {
        ++step_count;
        steps.resume(budget);
        steps.in_blocks(&executor, 4, rows_of, 3, [&](Unit& unit) {
          visited[unit.block].push_back(unit.rows.begin);
          unit.rows.end = unit.rows.begin + 1;
          return 10;
        });
      } while (!steps.are_done());
      CHECK(step_count == (budget == 1 ? 15 : budget == 50 ? 6 : 1));
      for (uint32_t block = 0; block < 4; ++block) {
        REQUIRE(visited[block].size() == 5 * block);
        for (uint32_t row = 0; row < 5 * block; ++row) CHECK(visited[block][row] == 7 + row);
      }
    }
  }
}

TEST_CASE("nested steps run as plain code would, though their conditions change on the way") {
  for (const uint64_t budget : {uint64_t{1}, uint64_t{3}, LORANK_ONE_PASS, LORANK_UNTIL_FINISHED}) {
    Steps steps;
    std::vector<uint32_t> trace;
    bool is_due = true;
    uint32_t pass_count = 0;
    const auto run_pass = [&] {
      steps.when(is_due, [&] {
        if (steps.once()) is_due = false;
        steps.nest(2, [&](uint32_t outer) {
          steps.nest(2, [&](uint32_t inner) {
            steps.for_each(2, 1, [&](uint32_t i) { trace.push_back(4 * outer + 2 * inner + i); });
          });
        });
      });
      if (steps.once()) ++pass_count;
      steps.for_each(2, [&](uint32_t i) { return trace.push_back(10 * pass_count + i), 2; });
      if (steps.once()) steps.end_pass();
    };
    int step_count = 0;
    do {
      ++step_count;
      steps.resume(budget);
      steps.repeat([&](uint32_t /*done*/) { return pass_count < 2; }, run_pass);
    } while (!steps.are_done());
    CHECK(trace == std::vector<uint32_t>{0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 20, 21});
    if (budget == LORANK_ONE_PASS) CHECK(step_count == 2);
    if (budget == 1) CHECK(step_count > 10);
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
