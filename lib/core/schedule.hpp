// Work that runs on the caller's executor, stops within a budget and resumes.
//
// A job is a sequence of stages. A stage is cut into blocks that never write the same memory, and
// a block into units that always run in order. Neither threads nor budgets can then alter a result.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/function_ref.hpp"
#include "core/matrix.hpp"
#include "lorank.h"

namespace lorank {

inline uint32_t worker_count(const lorank_executor* executor) {
  return executor == nullptr ? 1 : executor->worker_count;
}

using Task = FunctionRef<void(uint32_t index, uint32_t worker)>;

// Calls the task for each index below `task_count`.
void for_each_task(const lorank_executor* executor, uint32_t task_count, Task task);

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
  using UnitCount = FunctionRef<uint32_t(uint32_t block)>;
  // Returns the work that it did.
  using Visit = FunctionRef<size_t(uint32_t block, uint32_t unit, uint32_t worker)>;

  // Visits the next units of each block. Returns true, ready for another stage, when all are done.
  bool run(uint32_t block_count, Budget& budget, const lorank_executor* executor,
           UnitCount unit_count, Visit visit);

  // The same for units that are numbered across the blocks, and shared out evenly.
  bool run_evenly(uint32_t block_count, Budget& budget, const lorank_executor* executor,
                  Range units, Visit visit);

 private:
  struct Block {
    uint32_t next_unit;
    bool done;
    size_t work;
  };
  Block blocks_[LORANK_MAX_BLOCKS];
};

}  // namespace lorank
