// Top-N for many queries, on threads. A matrix product in int8 sifts out the few rows that might
// enter each list. The query's own Finder scores those again, so the lists are just what single
// queries give.
#include <algorithm>
#include <cmath>

#include "core/arena.hpp"
#include "core/schedule.hpp"
#include "kernels/tile.hpp"
#include "model/sketch.hpp"
#include "search/top_n.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

// Multiply-adds that take about as long as starting threads does.
constexpr uint64_t work_worth_threads = 1 << 22;

// Putting a row into int8 costs what this many queries spend on it in a sketch.
constexpr uint32_t smallest_batch_with_sketch = 64;

// A task shares each int8 row among as many queries as fit in the second-level cache.
uint32_t most_queries_per_task(uint32_t rank) {
  constexpr uint32_t most_values = 1 << 15;
  return std::min<uint32_t>(512, most_values / padded(rank) / max_panel_width * max_panel_width);
}

// One worker's memory, for up to `count` queries.
struct Layout {
  Layout(uint32_t rank, uint32_t count, const void* scratch)
      : arena(scratch),
        query_count(round_up(count, max_panel_width)),
        scanning(arena.take<uint32_t>(query_count)),
        sieves(arena.take<Sieve>(query_count / min_panel_width)),
        panels(arena.take<int8_t>(query_count, padded(rank))),
        tile(arena.take<RowTile>(1)),
        tile_values(arena.take<int8_t>(RowTile::capacity, padded(rank))),
        slots(arena, rank, query_count, UINT64_MAX) {}

  Arena arena;
  uint32_t query_count;
  Slot<uint32_t> scanning;  // Which finders.
  Slot<Sieve> sieves;
  Slot<int8_t> panels;
  Slot<RowTile> tile;
  Slot<int8_t> tile_values;
  FinderSlots slots;
};

// Runs the searches of many finders, which have the same biases, a tile of rows at a time.
class Scan {
 public:
  Scan(const Request& request, uint32_t finder_count, const Layout& layout, void* scratch)
      : request_(request),
        table_(rows_of(request.model, request.search.side)),
        kernels_(kernels<TileKernels>(request.model.isa)),
        lanes_(kernels_.panel_width()),
        width_(padded(request.model.rank)),
        count_(finder_count),
        finders_(layout.slots.finders(scratch)),
        scanning_(layout.scanning.in(scratch)),
        sieves_(layout.sieves.in(scratch)),
        panels_{layout.panels.in(scratch), width_},
        tile_(*layout.tile.in(scratch)),
        spare_row_(layout.slots.shared(scratch).rows),
        candidates_(layout.slots.shared(scratch).candidates),
        most_bias_(finder(0).biases() == nullptr ? 0 : HUGE_VALF) {
    tile_.values = {layout.tile_values.in(scratch), width_};
  }

  void run() {
    for (uint32_t first = 0; first < count_; first += lanes_) {
      Sieve& sieve = sieves_[first / lanes_] = {};
      for (uint32_t lane = 0; lane < std::min(lanes_, count_ - first); ++lane) {
        kernels_.add_query(finder(first + lane).query(), width_, lane, panels_[first], sieve,
                           tile_.values[0]);
        read_bounds(first, lane);
      }
    }
    const bool sorted = request_.search.covers_sketch(request_.model);
    float least_norm = 0;
    for (Range rows = request_.search.own_rows(request_.model); rows.begin < rows.end;) {
      if (sorted) {
        take_longest(least_norm, rows);
      } else {
        kernels<TopKernels>(request_.model.isa)
            .select(table_.norms, {least_norm * (1 - FLT_EPSILON), 1, nullptr}, rows, tile_.chosen);
      }
      if (tile_.chosen.count > 0) least_norm = search_tile();
    }
  }

 private:
  Finder& finder(uint32_t query) const { return finders_[scanning_[query]]; }

  // A sketch has the rows in falling order of length. Good ones then come early, and the scan can
  // stop. The first tiles are small, as every row is a hit until the lists have filled.
  void take_longest(float least_norm, Range& places) {
    constexpr uint32_t smallest_tile = 16;
    const Sketch sketch = sketch_of(request_.model, finder(0).bias_row());
    const uint32_t panel = places.begin / Sketch::panel_size;
    if (sketch.norms[panel] < least_norm) places.end = places.begin;
    if (sketch.biases != nullptr) lower_most_bias(sketch.biases[panel].most_from_here);
    const uint32_t size =
        std::min(places.size(), std::clamp(places.begin, smallest_tile, RowTile::capacity));
    Candidates& chosen = tile_.chosen;
    chosen.count = 0;
    for (const uint32_t end = places.begin + size; places.begin < end; ++places.begin) {
      const uint32_t row = sketch.rows[places.begin];
      if (row < sketch.item_count) chosen.rows[chosen.count++] = row;
    }
  }

  // Reading every query's bounds again is not worth a small fall.
  void lower_most_bias(float most) {
    constexpr float least_fall = 0.1F;
    if (!(most < most_bias_ - least_fall)) return;
    most_bias_ = most;
    for (uint32_t first = 0; first < count_; first += lanes_) {
      for (uint32_t lane = 0; lane < std::min(lanes_, count_ - first); ++lane) {
        read_bounds(first, lane);
      }
      read_least_norm(first);
    }
  }

  // Returns the least length of a row that can still enter any list.
  float search_tile() {
    row_kernels<TileKernels>(request_.model.isa, width_)
        .fill_tile(table_, finder(0).biases(), spare_row_, tile_);
    const float longest = *std::max_element(tile_.norms, tile_.norms + tile_.chosen.count);
    float least_norm = HUGE_VALF;
    for (uint32_t first = 0; first < count_; first += lanes_) {
      Sieve& sieve = sieves_[first / lanes_];
      if (!(longest < sieve.least_norm)) search_panel(first, sieve);
      least_norm = std::min(least_norm, sieve.least_norm);
    }
    return least_norm;
  }

  void search_panel(uint32_t first, Sieve& sieve) {
    const uint32_t lane_count = std::min(lanes_, count_ - first);
    const uint32_t used_lanes = ~uint32_t{0} >> (32 - lane_count);
    uint8_t places[max_panel_width][RowTile::capacity];
    uint8_t counts[max_panel_width] = {};
    uint32_t hit_lanes = 0;
    const uint32_t hit_count = kernels_.sift(panels_[first], sieve, tile_);
    for (const RowTile::Hit* hit = tile_.hits; hit != tile_.hits + hit_count; ++hit) {
      hit_lanes |= hit->lanes & used_lanes;
      for (uint32_t left = hit->lanes & used_lanes; left != 0; left &= left - 1) {
        const uint32_t lane = lowest_bit(left);
        places[lane][counts[lane]++] = static_cast<uint8_t>(hit->place);
      }
    }
    if (hit_lanes == 0) return;
    for (; hit_lanes != 0; hit_lanes &= hit_lanes - 1) {
      const uint32_t lane = lowest_bit(hit_lanes);
      candidates_.count = counts[lane];
      for (uint32_t i = 0; i < counts[lane]; ++i)
        candidates_.rows[i] = tile_.chosen.rows[places[lane][i]];
      finder(first + lane).try_candidates();
      read_bounds(first, lane);
    }
    read_least_norm(first);
  }

  void read_least_norm(uint32_t first) {
    Sieve& sieve = sieves_[first / lanes_];
    const uint32_t lane_count = std::min(lanes_, count_ - first);
    sieve.least_norm = *std::min_element(sieve.least_norms, sieve.least_norms + lane_count);
  }

  void read_bounds(uint32_t first, uint32_t lane) {
    Sieve& sieve = sieves_[first / lanes_];
    finder(first + lane).bound(sieve.slopes[lane], sieve.floors[lane]);
    sieve.least_norms[lane] = finder(first + lane).least_norm(most_bias_);
  }

  const Request& request_;
  RowTable table_;
  const TileKernels& kernels_;
  uint32_t lanes_;  // Of a panel.
  uint32_t width_;
  uint32_t count_;
  Finder* finders_;
  const uint32_t* scanning_;
  Sieve* sieves_;
  Rows<int8_t> panels_;  // A panel starts at the row of its first query.
  RowTile& tile_;
  float* spare_row_;
  Candidates& candidates_;
  float most_bias_;  // Of the rows that are still to come.
};

void run_task(const Request& request, Range queries, void* scratch) {
  Layout layout(request.model.rank, queries.size(), scratch);
  layout.arena.claim();
  Finder* const finders = layout.slots.finders(scratch);
  uint32_t* const scanning = layout.scanning.in(scratch);
  uint32_t count = 0;
  for (uint32_t i = 0; i < queries.size(); ++i) {
    layout.slots.start(request, queries.begin + i, i, scratch);
    if (finders[i].scans() &&
        (count == 0 || finders[i].biases() == finders[scanning[0]].biases())) {
      scanning[count++] = i;
    } else {
      finders[i].run();
    }
  }
  const bool has_sketch = request.search.covers_sketch(request.model);
  if (kernels<TileKernels>(request.model.isa).sift != nullptr &&
      count >= (has_sketch ? smallest_batch_with_sketch : smallest_batch)) {
    Scan(request, count, layout, scratch).run();
  } else {
    for (uint32_t i = 0; i < count; ++i) finders[scanning[i]].run();
  }
  for (uint32_t i = 0; i < queries.size(); ++i) {
    request.list.counts[queries.begin + i] = finders[i].finish();
  }
}

size_t worker_size_for(uint32_t rank, uint32_t count) {
  return Layout(rank, std::min(count, most_queries_per_task(rank)), nullptr).arena.size();
}

}  // namespace

size_t batch_scratch_size(uint32_t rank, uint32_t count) {
  Arena arena(nullptr);
  arena.take<char>(worker_size_for(rank, count));
  return arena.size();
}

Status top_in_batches(const Request& request, const lorank_workspace& workspace,
                      lorank_error* error) {
  const uint32_t count = request.count;
  const size_t worker_size = worker_size_for(request.model.rank, count);
  Arena arena(workspace.scratch);
  const auto workers = arena.take<char>(worker_count(workspace.executor), worker_size);
  LORANK_TRY(arena.check(workspace.scratch_size, error));
  LORANK_TRY(check_apart(arena.region(), request.model, error));
  const uint64_t work_each = uint64_t{request.search.rows.size()} * request.model.rank;
  const lorank_executor* executor =
      work_each > work_worth_threads / count ? workspace.executor : nullptr;
  // A task for each worker, if each can have a whole panel.
  const uint32_t task_count = std::max((count - 1) / most_queries_per_task(request.model.rank) + 1,
                                       std::min(worker_count(executor), count / max_panel_width));
  for_each_task(executor, task_count, [&](uint32_t task, uint32_t worker) {
    run_task(request, even_part(count, task, task_count),
             workers.in(workspace.scratch) + worker * worker_size);
  });
  return LORANK_OK;
}

}  // namespace lorank
