// A sparse result whose rows have a bounded length. They are written in any order, at a fixed
// stride, and then gathered into compressed rows in place.
#pragma once

#include <cstdint>

#include "core/arena.hpp"
#include "graph/shortlist.hpp"

namespace lorank {

class ShortRows {
 public:
  ShortRows() = default;
  ShortRows(Arena& arena, uint32_t row_count, uint32_t column_count, uint32_t row_limit);

  void clear(void* buffer) const;
  void put(void* buffer, uint32_t row, const Shortlist& entries) const;
  // Call it for every row in turn, once all have been put. Returns the work done.
  uint32_t gather(void* buffer, uint32_t row) const;
  lorank_matrix view(const void* buffer) const;

 private:
  uint32_t row_count_;
  uint32_t column_count_;
  uint32_t row_limit_;
  Slot<uint32_t> offsets_;  // Until a row is gathered, the offset after it is its length.
  Slot<uint32_t> columns_;
  Slot<float> values_;
};

}  // namespace lorank
