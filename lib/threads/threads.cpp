#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "lorank_threads.h"

namespace {

struct Queue {
  void (*task)(void* job, uint32_t index, uint32_t worker);
  void* job;
  uint32_t task_count;
  std::atomic<uint32_t> next_task;
};

struct Worker {
  Queue* queue;
  uint32_t number;
  pthread_t thread;
};

void* work(void* argument) {
  const Worker& worker = *static_cast<Worker*>(argument);
  Queue& queue = *worker.queue;
  for (uint32_t index = queue.next_task++; index < queue.task_count; index = queue.next_task++) {
    queue.task(queue.job, index, worker.number);
  }
  return nullptr;
}

void run(const lorank_executor* self, uint32_t task_count,
         void (*task)(void* job, uint32_t index, uint32_t worker), void* job) {
  Queue queue{task, job, task_count, {0}};
  Worker workers[LORANK_MAX_THREADS];
  workers[0] = {&queue, 0, {}};  // The calling thread.
  const uint32_t wanted = std::min({self->worker_count, task_count, LORANK_MAX_THREADS});
  uint32_t started = 1;
  for (; started < wanted; ++started) {
    Worker& worker = workers[started];
    worker = {&queue, started, {}};
    if (pthread_create(&worker.thread, nullptr, work, &worker) != 0) break;
  }
  work(&workers[0]);
  while (--started > 0) pthread_join(workers[started].thread, nullptr);
}

uint32_t core_count() {
#if defined(__linux__)
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return static_cast<uint32_t>(std::max(1L, sysconf(_SC_NPROCESSORS_ONLN)));
}

}  // namespace

lorank_executor lorank_threads_make(uint32_t thread_count) {
  return {run, nullptr,
          std::min(thread_count == 0 ? core_count() : thread_count, LORANK_MAX_THREADS)};
}
