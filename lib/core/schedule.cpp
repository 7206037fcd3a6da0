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

bool Stage::run(uint32_t block_count, Budget& budget, const lorank_executor* executor,
                UnitCount unit_count, RunUnits run_units) {
  const size_t share =
      static_cast<size_t>(std::min<uint64_t>(budget.left(), SIZE_MAX)) / block_count;
  for_each_task(executor, block_count, [&](uint32_t block, uint32_t worker) {
    const uint32_t end = unit_count(block);
    uint32_t unit = blocks_[block].next_unit;
    size_t work = 0;
    for (; unit < end && work <= share; ++unit) work += run_units(block, unit, worker);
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

bool Stage::run_evenly(uint32_t block_count, Budget& budget, const lorank_executor* executor,
                       Range units, RunUnit run_unit) {
  const auto part = [&](uint32_t block) { return even_part(units.size(), block, block_count); };
  return run(
      block_count, budget, executor, [&](uint32_t block) { return part(block).size(); },
      [&](uint32_t block, uint32_t unit, uint32_t worker) {
        return run_unit(block, units.begin + part(block).begin + unit, worker);
      });
}

}  // namespace lorank
