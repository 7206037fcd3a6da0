#if defined(__linux__)
#include <sched.h>
#endif

#include <algorithm>
#include <atomic>
#include <thread>

#include "lorank_threads.h"

namespace {

uint32_t core_count() {
#if defined(CPU_COUNT)
  // The standard's count includes the cores that this process may not use.
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1U, std::thread::hardware_concurrency());
}

// Without exceptions, the C++ run-time ends the program when the system has no thread to give.
template <class Work>
bool try_to_start(std::thread& thread, const Work& work, uint32_t worker) {
#if defined(__cpp_exceptions)
  try {
    thread = std::thread(work, worker);
  } catch (const std::exception&) {
    return false;
  }
#else
  thread = std::thread(work, worker);
#endif
  return true;
}

void run_on_threads(const lorank_executor* self, uint32_t task_count,
                    void (*task)(void* job, uint32_t index, uint32_t worker), void* job) {
  std::atomic<uint32_t> next_task{0};
  const auto work = [&](uint32_t worker) {
    for (uint32_t index = next_task++; index < task_count; index = next_task++) {
      task(job, index, worker);
    }
  };
  std::thread threads[LORANK_MAX_THREADS];
  const auto wanted = std::min<uint32_t>({self->worker_count, task_count, LORANK_MAX_THREADS});
  uint32_t started = 1;  // The calling thread is worker 0.
  while (started < wanted && try_to_start(threads[started], work, started)) ++started;
  work(0);
  while (--started > 0) threads[started].join();
}

}  // namespace

lorank_executor lorank_threads_make(uint32_t thread_count) {
  if (thread_count == 0) thread_count = core_count();
  return {run_on_threads, nullptr, std::min<uint32_t>(thread_count, LORANK_MAX_THREADS)};
}
