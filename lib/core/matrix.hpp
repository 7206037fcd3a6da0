// Views of a caller's sparse matrix, and the checks that make them safe.
#pragma once

#include <cstdint>

#include "core/arena.hpp"
#include "core/order.hpp"
#include "core/status.hpp"

namespace lorank {

struct Range {
  uint32_t begin;
  uint32_t end;

  uint32_t size() const { return end - begin; }
  bool holds(uint32_t index) const { return index - begin < size(); }
};

struct SparseRow {
  const uint32_t* columns;
  const float* values;  // Null: all ones.
  uint32_t size;

  float value(uint32_t entry) const { return values == nullptr ? 1.0F : values[entry]; }
  // A stored zero is the same as no entry.
  bool holds(uint32_t entry) const { return values == nullptr || values[entry] != 0; }
};

inline SparseRow entries_of(const lorank_matrix& matrix, Range entries) {
  return {matrix.columns + entries.begin,
          matrix.values == nullptr ? nullptr : matrix.values + entries.begin, entries.size()};
}

inline SparseRow row_of(const lorank_matrix& matrix, uint32_t row) {
  return entries_of(matrix, {matrix.offsets[row], matrix.offsets[row + 1]});
}

// The entries that are not stored zeros.
uint32_t count_held(SparseRow entries);

// In a row with rising columns, the first entry whose column is not below `column`, and the value
// in that column. Both are safe whatever the columns are.
uint32_t place_of(SparseRow entries, uint32_t column);
float value_at(SparseRow entries, uint32_t column);

// Takes no branch on the answer.
inline bool contains(SparseRow entries, uint32_t column) {
  if (entries.size == 0) return false;
  const uint32_t place = lower_bound(
      entries.size - 1, [&](uint32_t entry) { return entries.columns[entry] < column; });
  return (static_cast<uint32_t>(entries.columns[place] == column) &
          static_cast<uint32_t>(entries.holds(place))) != 0;
}

// The sum of the values. Adds each to its column's total too, unless those are null.
double sum_of(SparseRow entries, double* column_totals = nullptr);

// The sum of the values, divided by `count` if that is above 0.
float mean_of(SparseRow entries, uint32_t count);

// Reads only the three counts, and holds them against the limits.
[[nodiscard]] Status check_counts(const lorank_matrix* matrix, lorank_error* error);

// Reads everything. After it, every row can be used without further checks.
[[nodiscard]] Status check_matrix(const lorank_matrix* matrix, lorank_error* error);

// The same for one row of a matrix that has passed check_counts.
[[nodiscard]] Status check_row(const lorank_matrix& matrix, uint32_t row, lorank_error* error);

[[nodiscard]] Status check_shape(const lorank_matrix& matrix, uint32_t row_count,
                                 uint32_t column_count, lorank_error* error);

bool overlaps(Region region, const lorank_matrix& matrix);

// Part `part` of `rows`, cut into `part_count` runs of about equal work: rows plus entries.
Range balanced_part(const uint32_t* offsets, Range rows, uint32_t part, uint32_t part_count);

// Part `part` of `count` things, cut evenly.
inline Range even_part(uint32_t count, uint32_t part, uint32_t part_count) {
  const auto edge = [&](uint32_t index) {
    return static_cast<uint32_t>(uint64_t{count} * index / part_count);
  };
  return {edge(part), edge(part + 1)};
}

}  // namespace lorank
