// A lorank_matrix that owns its arrays, built from entries in any order.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "lorank.h"
#include "readers/failure.hpp"
#include "readers/memory.hpp"

namespace command {

class Entries {
 public:
  struct Entry {
    uint32_t row;
    uint32_t column;
    float value;
  };

  void add(uint32_t row, uint32_t column, double value) {
    if (count_++ == LORANK_MAX_ENTRIES) {
      throw Failure(Exit::limit, "there are more entries than the limit of ", LORANK_MAX_ENTRIES);
    }
    entries_.emplace_back() = {row, column, static_cast<float>(value)};
  }

  [[nodiscard]] const std::deque<Entry>& all() const { return entries_; }

 private:
  std::deque<Entry> entries_;  // Grows without copying, and without holding twice the room.
  uint32_t count_ = 0;
};

class Matrix {
 public:
  Matrix() = default;

  // Sorts each row and adds up repeats.
  Matrix(const Entries& entries, uint32_t row_count, uint32_t column_count);

  // A copy without the stored zeros.
  explicit Matrix(const lorank_matrix& matrix);

  // Row r goes to rows[r] and column c to columns[c]. What goes to LORANK_NONE is left out.
  [[nodiscard]] Matrix moved(const std::vector<uint32_t>& rows, uint32_t row_count,
                             const std::vector<uint32_t>& columns, uint32_t column_count) const;

  // The same for the columns alone.
  [[nodiscard]] Matrix moved(const std::vector<uint32_t>& columns, uint32_t column_count) const;

  [[nodiscard]] Matrix zeros() const;  // The stored zeros alone.

  [[nodiscard]] Matrix as_zeros() const;  // Every entry as a stored zero.

  // The entries of both, which have the same shape.
  [[nodiscard]] Matrix plus(const Matrix& other) const;

  [[nodiscard]] lorank_matrix view() const;
  [[nodiscard]] uint32_t entry_count() const { return offsets_.back(); }
  [[nodiscard]] uint32_t zero_count() const;
  [[nodiscard]] double total() const;

 private:
  uint32_t column_count_ = 0;
  std::vector<uint32_t> offsets_{0};
  PageVector<uint32_t> columns_;
  PageVector<float> values_;
};

// 0, 1, 2 and so on.
std::vector<uint32_t> in_order(uint32_t count);

}  // namespace command
