// An executor that stands for more cores than the machine has.
//
// It runs the tasks one by one, and charges each to the worker that would be free first. A worker
// starts once it and those before it have been given threads, as with lorank_threads_make. Shared
// caches and memory are not simulated.
#pragma once

#include <algorithm>
#include <ctime>
#include <thread>
#include <vector>

#include "lorank.h"

inline double cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

class SimulatedWorkers {
 public:
  explicit SimulatedWorkers(uint32_t count) : executor_{run, this, count} {
    for (int trial = 0; count > 1 && trial < 100; ++trial) {
      const double began = cpu_seconds();
      std::thread thread([] {});
      start_seconds_ = std::min(start_seconds_, cpu_seconds() - began);
      thread.join();
    }
  }
  SimulatedWorkers(const SimulatedWorkers&) = delete;

  const lorank_executor* executor() const { return &executor_; }

  // How much sooner those workers would have finished all the tasks so far.
  double saved_seconds() const { return saved_seconds_; }

 private:
  static void run(const lorank_executor* executor, uint32_t task_count,
                  void (*task)(void*, uint32_t, uint32_t), void* job) {
    auto& self = *static_cast<SimulatedWorkers*>(executor->context);
    std::vector<double> free_at(std::min(executor->worker_count, task_count));
    for (size_t worker = 0; worker < free_at.size(); ++worker) {
      free_at[worker] =
          self.start_seconds_ * static_cast<double>(worker == 0 ? free_at.size() - 1 : worker);
    }
    for (uint32_t index = 0; index < task_count; ++index) {
      const auto first = std::min_element(free_at.begin(), free_at.end());
      const double began = cpu_seconds();
      task(job, index, static_cast<uint32_t>(first - free_at.begin()));
      const double taken = cpu_seconds() - began;
      *first += taken;
      self.saved_seconds_ += taken;
    }
    self.saved_seconds_ -= *std::max_element(free_at.begin(), free_at.end());
  }

  lorank_executor executor_;
  double start_seconds_ = 1;
  double saved_seconds_ = 0;
};
