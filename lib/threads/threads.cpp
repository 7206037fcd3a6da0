#if defined(__linux__)
#include <sched.h>
#endif

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <new>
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

using Task = void (*)(void* job, uint32_t index, uint32_t worker);

// Threads that take the tasks of one round after another. The caller is worker 0, and waits only
// for tasks that have been taken, never for a thread that is slow to wake.
class Crew {
 public:
  Crew() = default;
  Crew(const Crew&) = delete;

  ~Crew() {
    is_dismissed_ = true;
    wake_all();
    while (size_ > 1) threads_[--size_].join();
  }

  void run(uint32_t worker_count, uint32_t task_count, Task task, void* job) {
    task_ = task;
    job_ = job;
    unfinished_ = task_count_ = task_count;
    untaken_ = task_count;
    wake_all();
    const auto serve = [this](uint32_t worker) {
      for (; !is_dismissed_; wait_until([&] { return untaken_ > 0 || is_dismissed_; }))
        work(worker);
    };
    const auto wanted = std::min<uint32_t>({worker_count, task_count, LORANK_MAX_THREADS});
    while (size_ < wanted && try_to_start(threads_[size_], serve, size_)) ++size_;
    work(0);
    wait_until([&] { return unfinished_ == 0; });
  }

 private:
  // A round cannot end while one of its tasks is held, so its fields stay as they are until then.
  void work(uint32_t worker) {
    for (uint32_t left = untaken_; left > 0;) {
      if (!untaken_.compare_exchange_weak(left, left - 1)) continue;
      task_(job_, task_count_ - left, worker);
      if (--unfinished_ == 0) wake_all();
      left = untaken_;
    }
  }

  // Most rounds follow the last within microseconds, and to wake from sleep takes tens of them.
  template <class Condition>
  void wait_until(const Condition& holds) {
    const auto bedtime = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
    while (!holds() && std::chrono::steady_clock::now() < bedtime) std::this_thread::yield();
    if (holds()) return;
    std::unique_lock<std::mutex> lock(mutex_);
    change_.wait(lock, holds);
  }

  void wake_all() {
    const std::lock_guard<std::mutex> lock(mutex_);
    change_.notify_all();
  }

  Task task_ = nullptr;
  void* job_ = nullptr;
  uint32_t task_count_ = 0;
  std::atomic<uint32_t> untaken_{0};
  std::atomic<uint32_t> unfinished_{0};
  std::atomic<bool> is_dismissed_{false};
  std::mutex mutex_;
  std::condition_variable change_;
  uint32_t size_ = 1;
  std::thread threads_[LORANK_MAX_THREADS];
};

void run_on_threads(const lorank_executor* self, uint32_t task_count, Task task, void* job) {
  if (self->context == nullptr) return Crew().run(self->worker_count, task_count, task, job);
  static_cast<Crew*>(self->context)->run(self->worker_count, task_count, task, job);
}

}  // namespace

lorank_executor lorank_threads_make(uint32_t thread_count) {
  if (thread_count == 0) thread_count = core_count();
  return {run_on_threads, nullptr, std::min<uint32_t>(thread_count, LORANK_MAX_THREADS)};
}

void lorank_threads_keep(lorank_executor* threads, uint32_t keep) {
  delete static_cast<Crew*>(threads->context);
  threads->context = keep != 0 ? new (std::nothrow) Crew : nullptr;
}
