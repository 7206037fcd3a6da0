// Top-N for many queries, on threads. Where there is no sketch to use, a matrix product sifts out
// the few rows that might enter each list. The query's own Finder scores those again, so the lists
// are just what single queries give.
#include <algorithm>
#include <cmath>
#include <new>

#include "core/arena.hpp"
#include "core/schedule.hpp"
#include "kernels/tile.hpp"
#include "search/top_n.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

constexpr uint32_t queries_per_task = max_panel_width;

// Multiply-adds that take about as long as starting threads does.
constexpr uint64_t work_worth_threads = 1 << 22;

// One worker's memory.
struct Layout {
  Layout(uint32_t rank, const void* scratch)
      : arena(scratch),
        finders(arena.take<Finder>(queries_per_task)),
        probes(arena, rank, queries_per_task),
        panel(arena.take<float>(rank, max_panel_width)),
        rows(arena.take<float>(tile_rows, padded(rank))),
        sieve(arena.take<Sieve>(1)),
        candidates(arena.take<Candidates>(2)) {}

  Arena arena;
  Slot<Finder> finders;
  ProbeSlots probes;
  Slot<float> panel;
  Slot<float> rows;
  Slot<Sieve> sieve;
  Slot<Candidates> candidates;  // The finders' and the sieve's.
};

// Runs the searches of up to one panel of finders together.
void search_panel(const Request& request, Finder* const* finders, uint32_t count,
                  const Layout& layout, void* scratch) {
  const Model& model = request.model;
  const TileKernels& tile = kernels<TileKernels>(model.isa);
  const uint32_t width = tile.panel_width();
  const Rows<float> panel{layout.panel.in(scratch), width};
  Sieve& sieve = *layout.sieve.in(scratch);
  Candidates& candidates = layout.candidates.in(scratch)[1];
  float least_norms[max_panel_width];
  const auto read_bounds = [&](uint32_t lane) {
    finders[lane]->bound(sieve.slopes[lane], sieve.floors[lane]);
    least_norms[lane] = finders[lane]->least_norm();
  };
  for (uint32_t lane = 0; lane < width; ++lane) {
    for (uint32_t k = 0; k < model.rank; ++k) {
      panel[k][lane] = lane < count ? finders[lane]->query()[k] : 0;
    }
    sieve.slopes[lane] = sieve.floors[lane] = 0;
    if (lane < count) read_bounds(lane);
  }

  const uint32_t used_lanes = ~uint32_t{0} >> (32 - count);
  const lorank_table& table = table_of(model, request.search.side);
  for (Range rows = request.search.own_rows(model); rows.begin < rows.end;) {
    const float least = *std::min_element(least_norms, least_norms + count);
    kernels<TopKernels>(model.isa).select(table.norms, least, rows, candidates);
    tile.sift(panel.data, model.rank, table, candidates, layout.rows.in(scratch), sieve);
    for (uint32_t i = 0; i < candidates.count; ++i) {
      for (uint32_t hits = sieve.hits[i] & used_lanes; hits != 0; hits &= hits - 1) {
        const uint32_t lane = lowest_bit(hits);
        const uint32_t row = candidates.rows[i];
        // The bound may have risen since the sieve ran.
        const float reach = sieve.products[i][lane] + sieve.slopes[lane] * table.norms[row];
        if (reach < sieve.floors[lane]) continue;
        finders[lane]->try_row(row);
        read_bounds(lane);
      }
    }
  }
}

void run_task(const Request& request, Range queries, void* scratch) {
  Layout layout(request.model.rank, scratch);
  layout.arena.claim();
  Finder* finders = layout.finders.in(scratch);
  Finder* scanning[queries_per_task];
  uint32_t scanning_count = 0;
  for (uint32_t i = 0; i < queries.size(); ++i) {
    const Probe probe = layout.probes.in(scratch, i);
    new (finders + i)
        Finder(request.finder(queries.begin + i, probe, *layout.candidates.in(scratch)));
    if (finders[i].scans()) {
      scanning[scanning_count++] = finders + i;
    } else {
      finders[i].run();
    }
  }
  const TileKernels& tile = kernels<TileKernels>(request.model.isa);
  uint32_t next = 0;
  while (tile.sift != nullptr && scanning_count - next >= smallest_batch) {
    const uint32_t count = std::min(tile.panel_width(), scanning_count - next);
    search_panel(request, scanning + next, count, layout, scratch);
    next += count;
  }
  for (; next < scanning_count; ++next) scanning[next]->run();
  for (uint32_t i = 0; i < queries.size(); ++i) {
    request.list.counts[queries.begin + i] = finders[i].finish();
  }
}

}  // namespace

Status top_in_batches(const Request& request, const lorank_workspace& workspace,
                      lorank_error* error) {
  const uint32_t count = request.query.count;
  const size_t worker_size = Layout(request.model.rank, nullptr).arena.size();
  Arena arena(workspace.scratch);
  const auto workers = arena.take<char>(worker_count(workspace.executor), worker_size);
  LORANK_TRY(arena.check(workspace.scratch_size, error));
  LORANK_TRY(check_apart(arena.region(), request.model, error));
  const uint64_t work_each = uint64_t{request.search.rows.size()} * request.model.rank;
  const bool threaded = work_each > work_worth_threads / count;
  for_each_task(threaded ? workspace.executor : nullptr, (count - 1) / queries_per_task + 1,
                [&](uint32_t task, uint32_t worker) {
                  const uint32_t first = task * queries_per_task;
                  run_task(request, {first, first + std::min(queries_per_task, count - first)},
                           workers.in(workspace.scratch) + worker * worker_size);
                });
  return LORANK_OK;
}

}  // namespace lorank
