// An executor that stands for more cores than the machine has.
//
// It runs the tasks one by one, and charges each to the worker that would be free first. The
// workers are kept, as by lorank_threads_keep, and join each round after the delay that is measured
// on a real thread. Shared caches and memory are not simulated.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <ctime>
#include <thread>
#include <vector>

#include "lorank_threads.h"

inline double cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

class SimulatedWorkers {
 public:
  explicit SimulatedWorkers(uint32_t count) : executor_{run, this, count} {
    if (count == 1) return;
    awake_seconds_ = round_seconds(0);
    asleep_seconds_ = round_seconds(5 * seconds_awake);
  }
  SimulatedWorkers(const SimulatedWorkers&) = delete;

  const lorank_executor* executor() const { return &executor_; }

  // How much sooner those workers would have finished all the tasks so far.
  double saved_seconds() const { return saved_seconds_; }

 private:
  static constexpr double seconds_awake = 200e-6;  // How long a kept thread waits before it sleeps.

  // The median time of a round that does nothing but needs two threads, after that pause.
  static double round_seconds(double pause) {
    lorank_executor threads = lorank_threads_make(2);
    lorank_threads_keep(&threads, 1);
    const auto meet = [](void* job, uint32_t /*index*/, uint32_t /*worker*/) {
      auto& arrived = *static_cast<std::atomic<int>*>(job);
      for (++arrived; arrived < 2;) std::this_thread::yield();
    };
    std::vector<double> times(31);
    for (double& time : times) {
      std::this_thread::sleep_for(std::chrono::duration<double>(pause));
      std::atomic<int> arrived{0};
      const auto began = std::chrono::steady_clock::now();
      threads.run(&threads, 2, meet, &arrived);
      time = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
    }
    lorank_threads_keep(&threads, 0);
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  }

  static void run(const lorank_executor* executor, uint32_t task_count,
                  void (*task)(void*, uint32_t, uint32_t), void* job) {
    auto& self = *static_cast<SimulatedWorkers*>(executor->context);
    const bool are_awake = cpu_seconds() - self.last_round_ < seconds_awake;
    std::vector<double> free_at(std::min(executor->worker_count, task_count),
                                are_awake ? self.awake_seconds_ : self.asleep_seconds_);
    for (uint32_t index = 0; index < task_count; ++index) {
      const auto first = std::min_element(free_at.begin(), free_at.end());
      const double began = cpu_seconds();
      task(job, index, static_cast<uint32_t>(first - free_at.begin()));
      const double taken = cpu_seconds() - began;
      *first += taken;
      self.saved_seconds_ += taken;
    }
    self.saved_seconds_ -= *std::max_element(free_at.begin(), free_at.end());
    self.last_round_ = cpu_seconds();
  }

  lorank_executor executor_;
  double awake_seconds_ = 0;
  double asleep_seconds_ = 0;
  double last_round_ = 0;
  double saved_seconds_ = 0;
};
