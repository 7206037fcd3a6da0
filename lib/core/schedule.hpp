// Work that runs on the caller's executor, stops within a budget and resumes.
//
// A job is a sequence of stages. A stage is cut into blocks that never write the same memory, and
// a block into units that always run in order. Neither threads nor budgets can then alter a result.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/matrix.hpp"
#include "lorank.h"

namespace lorank {

// A borrowed callable, so that the code which calls it is compiled once and not for each lambda.
template <class Signature>
class FunctionRef;

template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  // The callable must outlive this, as a lambda in an argument list does.
  template <class Callable>
  FunctionRef(const Callable& callable)
      : callable_(&callable), call_([](const void* erased, Arguments... arguments) {
          return static_cast<Result>((*static_cast<const Callable*>(erased))(arguments...));
        }) {}

  Result operator()(Arguments... arguments) const { return call_(callable_, arguments...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Arguments...);
};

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
  using RunUnit = FunctionRef<size_t(uint32_t block, uint32_t unit, uint32_t worker)>;
  // The same, but it leaves `unit` at the last that it finished: a later one, or the one before.
  using RunUnits = FunctionRef<size_t(uint32_t block, uint32_t& unit, uint32_t worker)>;

  // Runs the next units of each block. Returns true, ready for another stage, when all are done.
  bool run(uint32_t block_count, Budget& budget, const lorank_executor* executor,
           UnitCount unit_count, RunUnits run_units);

  // The same for units that are numbered across the blocks, and shared out evenly.
  bool run_evenly(uint32_t block_count, Budget& budget, const lorank_executor* executor,
                  Range units, RunUnit run_unit);

 private:
  struct Block {
    uint32_t next_unit;
    bool done;
    size_t work;
  };
  Block blocks_[LORANK_MAX_BLOCKS];
};

}  // namespace lorank
