#include "readers/matrix.hpp"

#include <algorithm>
#include <numeric>

namespace command {

// Two counting sorts, by column and then by row, leave each row in order in linear time.
Matrix::Matrix(const Entries& entries, uint32_t row_count, uint32_t column_count)
    : column_count_(column_count), offsets_(size_t{row_count} + 1) {
  struct Cell {
    uint32_t index;
    float value;
  };
  std::vector<uint32_t> column_ends(size_t{column_count} + 1);
  std::vector<uint32_t> row_ends(size_t{row_count} + 1);
  for (const Entries::Entry& entry : entries.all()) {
    ++column_ends[entry.column + 1];
    ++row_ends[entry.row + 1];
  }
  // Each begins as a start, and moves up to the end as its cells are placed.
  std::partial_sum(column_ends.begin(), column_ends.end(), column_ends.begin());
  std::partial_sum(row_ends.begin(), row_ends.end(), row_ends.begin());

  PageVector<Cell> by_row(entries.all().size());
  {
    PageVector<Cell> by_column(by_row.size());
    constexpr uint32_t ahead = 16;
    auto upcoming = entries.all().begin() + std::min<ptrdiff_t>(ahead, by_column.size());
    for (const Entries::Entry& entry : entries.all()) {
      if (upcoming != entries.all().end())
        __builtin_prefetch(&by_column[column_ends[upcoming++->column]], 1);
      by_column[column_ends[entry.column]++] = {entry.row, entry.value};
    }
    for (uint32_t column = 0, place = 0; column < column_count; ++column) {
      for (; place < column_ends[column]; ++place) {
        if (place + ahead < by_column.size())
          __builtin_prefetch(&by_row[row_ends[by_column[place + ahead].index]], 1);
        by_row[row_ends[by_column[place].index]++] = {column, by_column[place].value};
      }
    }
  }

  columns_.reserve(by_row.size());
  values_.reserve(by_row.size());
  for (uint32_t row = 0, place = 0; row < row_count; ++row) {
    while (place < row_ends[row]) {
      const uint32_t column = by_row[place].index;
      uint32_t end = place + 1;
      while (end < row_ends[row] && by_row[end].index == column) ++end;
      // Rounding must not follow the order of the file.
      std::sort(by_row.begin() + place, by_row.begin() + end,
                [](Cell one, Cell other) { return one.value < other.value; });
      double sum = 0;  // A float stops counting at 2^24.
      while (place < end) sum += by_row[place++].value;
      columns_.push_back(column);
      values_.push_back(static_cast<float>(sum));
    }
    offsets_[row + 1] = static_cast<uint32_t>(columns_.size());
  }
}

Matrix::Matrix(const lorank_matrix& matrix) : column_count_(matrix.column_count) {
  for (uint32_t row = 0; row < matrix.row_count; ++row) {
    for (uint32_t entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      const float value = matrix.values == nullptr ? 1 : matrix.values[entry];
      if (value == 0) continue;
      columns_.push_back(matrix.columns[entry]);
      values_.push_back(value);
    }
    offsets_.push_back(static_cast<uint32_t>(columns_.size()));
  }
}

Matrix Matrix::moved(const std::vector<uint32_t>& rows, uint32_t row_count,
                     const std::vector<uint32_t>& columns, uint32_t column_count) const {
  // Where ids come in the same order, as they mostly do, there is nothing to sort.
  if (rows == in_order(view().row_count) && columns == in_order(column_count_)) {
    Matrix grown = *this;
    grown.offsets_.resize(size_t{row_count} + 1, entry_count());
    grown.column_count_ = column_count;
    return grown;
  }
  Entries entries;
  for (size_t row = 0; row < rows.size(); ++row) {
    if (rows[row] == LORANK_NONE) continue;
    for (uint32_t entry = offsets_[row]; entry < offsets_[row + 1]; ++entry) {
      const uint32_t column = columns[columns_[entry]];
      if (column != LORANK_NONE) entries.add(rows[row], column, values_[entry]);
    }
  }
  return {entries, row_count, column_count};
}

Matrix Matrix::moved(const std::vector<uint32_t>& columns, uint32_t column_count) const {
  const uint32_t row_count = view().row_count;
  return moved(in_order(row_count), row_count, columns, column_count);
}

Matrix Matrix::zeros() const {
  Entries entries;
  for (uint32_t row = 0; row < view().row_count; ++row) {
    for (uint32_t entry = offsets_[row]; entry < offsets_[row + 1]; ++entry) {
      if (values_[entry] == 0) entries.add(row, columns_[entry], 0);
    }
  }
  return {entries, view().row_count, column_count_};
}

Matrix Matrix::as_zeros() const {
  Matrix copy = *this;
  std::fill(copy.values_.begin(), copy.values_.end(), 0.0F);
  return copy;
}

Matrix Matrix::plus(const Matrix& other) const {
  const uint32_t row_count = view().row_count;
  Entries entries;
  for (const Matrix* part : {this, &other}) {
    for (uint32_t row = 0; row < row_count; ++row) {
      for (uint32_t entry = part->offsets_[row]; entry < part->offsets_[row + 1]; ++entry) {
        entries.add(row, part->columns_[entry], part->values_[entry]);
      }
    }
  }
  return {entries, row_count, column_count_};
}

lorank_matrix Matrix::view() const {
  const auto row_count = static_cast<uint32_t>(offsets_.size() - 1);
  return {row_count,       column_count_,   entry_count(),
          offsets_.data(), columns_.data(), values_.data()};
}

uint32_t Matrix::zero_count() const {
  return static_cast<uint32_t>(std::count(values_.begin(), values_.end(), 0.0F));
}

double Matrix::total() const { return std::accumulate(values_.begin(), values_.end(), 0.0); }

std::vector<uint32_t> in_order(uint32_t count) {
  std::vector<uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace command
