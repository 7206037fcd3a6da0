#include "graph/shortlist.hpp"

#include <algorithm>
#include <cstring>

#include "core/order.hpp"

namespace lorank {
namespace {

// Multiplying by one of these, modulo 2^32, shuffles the items, and the other undoes it.
constexpr uint32_t scramble = 0x9E3779B1U;
constexpr uint32_t unscramble = 0x0E8B2F51U;
static_assert(scramble * unscramble == 1);

}  // namespace

Shortlist::Shortlist(Neighbour* room, uint32_t limit, uint32_t anchor)
    : best_(reinterpret_cast<uint32_t*>(room), reinterpret_cast<float*>(room) + limit, limit),
      result_(room + limit),
      anchor_(anchor) {}

void Shortlist::admit(uint32_t item, float score) {
  best_.offer(~((item - anchor_) * scramble), score);
  floor_ = std::max(floor_, best_.threshold());
}

Neighbours Shortlist::best_first() {
  const uint32_t count = best_.finish();
  for (uint32_t place = 0; place < count; ++place)
    result_[place] = {~best_.row(place) * unscramble + anchor_, best_.score(place)};
  return {result_, count};
}

Neighbours Shortlist::by_item() {
  const Neighbours found = best_first();
  heap_sort(found.first, found.count, [](Neighbour a, Neighbour b) { return a.item < b.item; });
  return found;
}

ShortRows::ShortRows(Arena& arena, uint32_t row_count, uint32_t column_count, uint32_t row_limit)
    : row_count_(row_count),
      column_count_(column_count),
      row_limit_(row_limit),
      offsets_(arena.take<uint32_t>(row_count + 1)),
      columns_(arena.take<uint32_t>(row_count, row_limit)),
      values_(arena.take<float>(row_count, row_limit)) {}

void ShortRows::clear(void* buffer) const { std::fill_n(offsets_.in(buffer), row_count_ + 1, 0); }

void ShortRows::put(void* buffer, uint32_t row, Neighbours entries) const {
  size_t place = size_t{row} * row_limit_;
  for (const Neighbour& entry : entries) {
    columns_.in(buffer)[place] = entry.item;
    values_.in(buffer)[place++] = entry.score;
  }
  offsets_.in(buffer)[row + 1] = entries.count;
}

void ShortRows::gather(Steps& steps, void* buffer) const {
  steps.for_each(row_count_, [&](uint32_t row) {
    uint32_t* offsets = offsets_.in(buffer) + row;
    const uint32_t count = offsets[1];
    const size_t start = size_t{row} * row_limit_;
    uint32_t* columns = columns_.in(buffer);
    float* values = values_.in(buffer);
    std::memmove(columns + offsets[0], columns + start, count * sizeof *columns);
    std::memmove(values + offsets[0], values + start, count * sizeof *values);
    offsets[1] += offsets[0];
    return 1 + count;
  });
}

lorank_matrix ShortRows::view(const void* buffer) const {
  const uint32_t* offsets = offsets_.in(buffer);
  return {row_count_, column_count_,       offsets[row_count_],
          offsets,    columns_.in(buffer), values_.in(buffer)};
}

}  // namespace lorank
