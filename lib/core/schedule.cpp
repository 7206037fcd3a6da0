#include "core/schedule.hpp"

namespace lorank {

void for_each_task(const lorank_executor* executor, uint32_t task_count, Task task) {
  if (task_count > 1 && worker_count(executor) > 1) {
    const auto run = [](void* job, uint32_t index, uint32_t worker) {
      (*static_cast<Task*>(job))(index, worker);
    };
    executor->run(executor, task_count, run, &task);
  } else {
    for (uint32_t index = 0; index < task_count; ++index) task(index, 0);
  }
}

void Schedule::in_blocks(const lorank_executor* executor, uint32_t block_count,
                         FunctionRef<Range(uint32_t block)> rows_of, uint32_t unit_size,
                         RunUnit run_unit) {
  if (!is_due()) return;
  for (bool has_ended = false; !has_ended;) {
    if (left() == 0) return;
    const size_t share = static_cast<size_t>(std::min<uint64_t>(left(), SIZE_MAX)) / block_count;
    for_each_task(executor, block_count, [&](uint32_t block, uint32_t worker) {
      const Range rows = rows_of(block);
      uint32_t next = rows.begin + blocks_[block].done_count;
      size_t work = 0;
      while (next < rows.end && work <= share) {
        Unit unit = {block, worker, {next, std::min(next + unit_size, rows.end)}};
        work += run_unit(unit);
        next = unit.rows.end;
      }
      blocks_[block] = {next - rows.begin, next == rows.end, work};
    });
    has_ended = true;
    for (uint32_t block = 0; block < block_count; ++block) {
      spend(blocks_[block].work);
      has_ended = has_ended && blocks_[block].has_ended;
    }
  }
  std::fill_n(blocks_, block_count, Block{});
  end_loop();
}

void Schedule::evenly(const lorank_executor* executor, uint32_t block_count, uint32_t row_count,
                      uint32_t unit_size, RunUnit run_unit) {
  const auto part = [&](uint32_t block) { return even_part(row_count, block, block_count); };
  in_blocks(executor, block_count, part, unit_size, run_unit);
}

}  // namespace lorank
