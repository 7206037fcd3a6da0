#include "graph/shortlist.hpp"

#include <algorithm>
#include <cfloat>
#include <cstring>

#include "core/order.hpp"
#include "core/top_k.hpp"

namespace lorank {
namespace {

// Multiplying by one of these, modulo 2^32, shuffles the items, and the other undoes it.
constexpr uint32_t scramble = 0x9E3779B1U;
constexpr uint32_t unscramble = 0x0E8B2F51U;
static_assert(scramble * unscramble == 1);

}  // namespace

void keep_best(const NeighbourKernels& kernels, Shortlist& candidates, uint32_t limit,
               uint32_t anchor, Order order, Neighbour* spare) {
  limit = std::min(limit, candidates.count);
  auto* places = reinterpret_cast<uint32_t*>(spare);
  auto* scores = reinterpret_cast<float*>(places + limit);
  TopK best(places, scores, limit);
  for (uint32_t next = 0;; ++next) {
    const float threshold = std::max(best.threshold(), FLT_MIN);
    next = kernels.find_at_least(candidates.scores, next, candidates.count, threshold);
    if (next >= candidates.count) break;
    best.offer(~((candidates.items[next] - anchor) * scramble), candidates.scores[next]);
  }
  const uint32_t count = candidates.count = best.finish();
  for (uint32_t i = 0; i < count; ++i) {
    candidates.items[i] = ~places[i] * unscramble + anchor;
    candidates.scores[i] = scores[i];
  }
  if (order == Order::best_first) return;

  for (uint32_t i = 0; i < count; ++i) spare[i] = {candidates.items[i], candidates.scores[i]};
  heap_sort(spare, count, [](Neighbour a, Neighbour b) { return a.item < b.item; });
  for (uint32_t i = 0; i < count; ++i) {
    candidates.items[i] = spare[i].item;
    candidates.scores[i] = spare[i].score;
  }
}

ShortRows::ShortRows(Arena& arena, uint32_t row_count, uint32_t column_count, uint32_t row_limit)
    : row_count_(row_count),
      column_count_(column_count),
      row_limit_(row_limit),
      offsets_(arena.take<uint32_t>(row_count + 1)),
      columns_(arena.take<uint32_t>(row_count, row_limit)),
      values_(arena.take<float>(row_count, row_limit)) {}

void ShortRows::clear(void* buffer) const { std::fill_n(offsets_.in(buffer), row_count_ + 1, 0); }

void ShortRows::put(void* buffer, uint32_t row, const Shortlist& entries) const {
  const size_t start = size_t{row} * row_limit_;
  std::copy_n(entries.items, entries.count, columns_.in(buffer) + start);
  std::copy_n(entries.scores, entries.count, values_.in(buffer) + start);
  offsets_.in(buffer)[row + 1] = entries.count;
}

uint32_t ShortRows::gather(void* buffer, uint32_t row) const {
  uint32_t* offsets = offsets_.in(buffer) + row;
  const uint32_t count = offsets[1];
  const size_t start = size_t{row} * row_limit_;
  uint32_t* columns = columns_.in(buffer);
  float* values = values_.in(buffer);
  std::memmove(columns + offsets[0], columns + start, count * sizeof *columns);
  std::memmove(values + offsets[0], values + start, count * sizeof *values);
  offsets[1] += offsets[0];
  return 1 + count;
}

lorank_matrix ShortRows::view(const void* buffer) const {
  const uint32_t* offsets = offsets_.in(buffer);
  return {row_count_, column_count_,       offsets[row_count_],
          offsets,    columns_.in(buffer), values_.in(buffer)};
}

}  // namespace lorank
