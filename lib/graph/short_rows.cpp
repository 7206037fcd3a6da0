#include "graph/short_rows.hpp"

#include <algorithm>
#include <cstring>

namespace lorank {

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
