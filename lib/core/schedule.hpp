// Work that runs on the caller's executor, stops within a budget and resumes.
//
// A job is a sequence of stages. A stage is cut into blocks that never write the same memory, and
// a block into units that always run in order. Neither threads nor budgets can then alter a result.
#pragma once

#include <algorithm>
#include <cstdint>

#include "lorank.h"

namespace lorank {

inline uint32_t worker_count(const lorank_executor* executor) {
  return executor == nullptr ? 1 : executor->worker_count;
}

// Calls task(index, worker) for each index below `task_count`.
template <class Task>
void for_each_task(const lorank_executor* executor, uint32_t task_count, Task task) {
  const auto run = [](void* job, uint32_t index, uint32_t worker) {
    (*static_cast<Task*>(job))(index, worker);
  };
  if (task_count > 1 && worker_count(executor) > 1) {
    executor->run(executor, task_count, run, &task);
  } else {
    for (uint32_t index = 0; index < task_count; ++index) run(&task, index, 0);
  }
}

// What is left of a step's budget, in entries and rows.
class Budget {
 public:
  explicit Budget(uint64_t budget)
      : left_(budget == LORANK_ONE_PASS ? LORANK_UNTIL_FINISHED : budget),
        one_pass_(budget == LORANK_ONE_PASS) {}

  uint64_t left() const { return left_; }
  bool exhausted() const { return left_ == 0; }
  void spend(uint64_t work) { left_ -= std::min(work, left_); }
  void end_pass() {
    if (one_pass_) left_ = 0;
  }

 private:
  uint64_t left_;
  bool one_pass_;
};

// How far each block of the current stage has come. It lives in a job's state, and starts as zeros.
class Stage {
 public:
  // Calls visit(block, unit, worker) for the next units, below unit_count(block), of each block.
  // A visit returns the work that it did. Returns true, ready for another stage, when all are done.
  template <class UnitCount, class Visit>
  bool run(uint32_t block_count, Budget& budget, const lorank_executor* executor,
           UnitCount unit_count, Visit visit) {
    const uint64_t share = budget.left() / block_count;
    for_each_task(executor, block_count, [&](uint32_t block, uint32_t worker) {
      const uint32_t end = unit_count(block);
      uint32_t unit = blocks_[block].next_unit;
      uint64_t work = 0;
      while (unit < end && work <= share) work += visit(block, unit++, worker);
      blocks_[block] = {unit, unit == end, work};
    });
    bool done = true;
    for (uint32_t block = 0; block < block_count; ++block) {
      budget.spend(blocks_[block].work);
      done = done && blocks_[block].done;
    }
    if (done) std::fill_n(blocks_, block_count, Block{});
    return done;
  }

 private:
  struct Block {
    uint32_t next_unit;
    bool done;
    uint64_t work;
  };
  Block blocks_[LORANK_MAX_BLOCKS];
};

}  // namespace lorank
