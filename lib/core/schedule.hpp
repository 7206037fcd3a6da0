// Steps whose loops may run on the caller's executor.
//
// Such a loop is cut into blocks that never write the same memory, and a block into units that
// always run in order. Neither threads nor budgets can then alter a result.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/steps.hpp"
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

// A few rows of one block. Its work may stop short, and then moves the end of the rows to there.
struct Unit {
  uint32_t block;
  uint32_t worker;
  Range rows;
};

class Schedule : public Steps {
 public:
  // Returns the work that it did.
  using RunUnit = FunctionRef<size_t(Unit&)>;

  // Goes through each block's rows, up to `unit_size` at a time.
  void in_blocks(const lorank_executor* executor, uint32_t block_count,
                 FunctionRef<Range(uint32_t block)> rows_of, uint32_t unit_size, RunUnit run_unit);

  // The same for rows that the blocks share evenly.
  void evenly(const lorank_executor* executor, uint32_t block_count, uint32_t row_count,
              uint32_t unit_size, RunUnit run_unit);

 private:
  struct Block {
    uint32_t done_count;
    bool has_ended;
    size_t work;
  };
  Block blocks_[LORANK_MAX_BLOCKS] = {};
};

}  // namespace lorank
