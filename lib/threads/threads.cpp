// The system's own threads are used because std::thread would bring the heap, exceptions and the
// C++ run-time into programs that link with a C compiler.
#if defined(_WIN32)
#include <process.h>
#include <windows.h>
#else
#include <pthread.h>
#include <sched.h>
#include <unistd.h>
#endif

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
};

void work(void* argument) {
  const Worker& worker = *static_cast<Worker*>(argument);
  Queue& queue = *worker.queue;
  for (uint32_t index = queue.next_task++; index < queue.task_count; index = queue.next_task++) {
    queue.task(queue.job, index, worker.number);
  }
}

#if defined(_WIN32)

using Thread = HANDLE;

bool start(Thread& thread, Worker& worker) {
  const auto entry = [](void* argument) {
    work(argument);
    return 0U;
  };
  thread = reinterpret_cast<HANDLE>(_beginthreadex(nullptr, 0, entry, &worker, 0, nullptr));
  return thread != nullptr;
}

void join(Thread thread) {
  WaitForSingleObject(thread, INFINITE);
  CloseHandle(thread);
}

uint32_t core_count() {
  DWORD_PTR allowed = 0;
  DWORD_PTR present = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present);
  // The mask is empty for a process that spans groups of 64 cores.
  if (allowed == 0) return GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
  uint32_t count = 0;
  for (; allowed != 0; allowed &= allowed - 1) ++count;
  return count;
}

#else

using Thread = pthread_t;

bool start(Thread& thread, Worker& worker) {
  const auto entry = [](void* argument) -> void* {
    work(argument);
    return nullptr;
  };
  return pthread_create(&thread, nullptr, entry, &worker) == 0;
}

void join(Thread thread) { pthread_join(thread, nullptr); }

uint32_t core_count() {
#if defined(CPU_COUNT)
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return static_cast<uint32_t>(std::max(1L, sysconf(_SC_NPROCESSORS_ONLN)));
}

#endif

void run(const lorank_executor* self, uint32_t task_count,
         void (*task)(void* job, uint32_t index, uint32_t worker), void* job) {
  Queue queue{task, job, task_count, {0}};
  Worker workers[LORANK_MAX_THREADS];
  Thread threads[LORANK_MAX_THREADS];
  workers[0] = {&queue, 0};  // The calling thread.
  const auto wanted = std::min<uint32_t>({self->worker_count, task_count, LORANK_MAX_THREADS});
  uint32_t started = 1;
  for (; started < wanted; ++started) {
    workers[started] = {&queue, started};
    if (!start(threads[started], workers[started])) break;
  }
  work(&workers[0]);
  while (--started > 0) join(threads[started]);
}

}  // namespace

lorank_executor lorank_threads_make(uint32_t thread_count) {
  if (thread_count == 0) thread_count = core_count();
  return {run, nullptr, std::min<uint32_t>(thread_count, LORANK_MAX_THREADS)};
}
