#include "core/matrix.hpp"

#include <algorithm>

#include "core/order.hpp"

namespace lorank {
namespace {

bool has_arrays(const lorank_matrix& matrix) {
  return matrix.offsets != nullptr && (matrix.columns != nullptr || matrix.entry_count == 0);
}

Status check_entries(SparseRow entries, uint32_t row, uint32_t column_count, lorank_error* error) {
  const auto refuse = [&](const char* reason, uint32_t column) {
    return fail_at(error, LORANK_BAD_MATRIX, reason, row, column);
  };
  for (uint32_t entry = 0; entry < entries.size; ++entry) {
    const uint32_t column = entries.columns[entry];
    if (column >= column_count) return refuse("row {}: column {} is out of range", column);
    if (entry > 0 && column <= entries.columns[entry - 1]) {
      return refuse(column == entries.columns[entry - 1] ? "row {}: column {} is repeated"
                                                         : "row {}: column {} is out of order",
                    column);
    }
    const float value = entries.value(entry);
    if (value < 0) return refuse("row {}, column {} is negative", column);
    if (value > LORANK_MAX_VALUE)
      return refuse("row {}, column {} is infinite or over 1e15", column);
    if (!(value >= 0)) return refuse("row {}, column {} is NaN", column);
  }
  return LORANK_OK;
}

}  // namespace

uint32_t count_held(SparseRow entries) {
  uint32_t count = 0;
  for (uint32_t entry = 0; entry < entries.size; ++entry) count += entries.holds(entry) ? 1 : 0;
  return count;
}

uint32_t place_of(SparseRow entries, uint32_t column) {
  return lower_bound(entries.size, [&](uint32_t entry) { return entries.columns[entry] < column; });
}

float value_at(SparseRow entries, uint32_t column) {
  const uint32_t place = place_of(entries, column);
  return place < entries.size && entries.columns[place] == column ? entries.value(place) : 0;
}

double sum_of(SparseRow entries, double* column_totals) {
  double total = 0;
  for (uint32_t entry = 0; entry < entries.size; ++entry) {
    const auto value = static_cast<double>(entries.value(entry));
    total += value;
    if (column_totals != nullptr) column_totals[entries.columns[entry]] += value;
  }
  return total;
}

float mean_of(SparseRow entries, uint32_t count) {
  return static_cast<float>(sum_of(entries)) / static_cast<float>(std::max<uint32_t>(count, 1));
}

Status check_counts(const lorank_matrix* matrix, lorank_error* error) {
  LORANK_TRY(require(matrix != nullptr, "a matrix is NULL", error));
  if (matrix->row_count > LORANK_MAX_ROWS || matrix->column_count > LORANK_MAX_ROWS ||
      matrix->entry_count > LORANK_MAX_ENTRIES) {
    return fail(error, LORANK_TOO_LARGE, "the limits are {} rows or columns and {} entries",
                LORANK_MAX_ROWS, LORANK_MAX_ENTRIES);
  }
  return LORANK_OK;
}

Status check_row(const lorank_matrix& matrix, uint32_t row, lorank_error* error) {
  LORANK_TRY(require(has_arrays(matrix), "a matrix has no offsets or columns", error));
  if (matrix.offsets[row] > matrix.offsets[row + 1] ||
      matrix.offsets[row + 1] > matrix.entry_count) {
    return fail_at(error, LORANK_BAD_MATRIX, "row {}: offsets fall or pass the entry count", row);
  }
  return check_entries(row_of(matrix, row), row, matrix.column_count, error);
}

Status check_matrix(const lorank_matrix* matrix, lorank_error* error) {
  LORANK_TRY(check_counts(matrix, error));
  LORANK_TRY(require(has_arrays(*matrix), "a matrix has no offsets or columns", error));
  for (uint32_t row = 0; row < matrix->row_count; ++row) LORANK_TRY(check_row(*matrix, row, error));
  if (matrix->offsets[0] != 0 || matrix->offsets[matrix->row_count] != matrix->entry_count) {
    return fail(error, LORANK_BAD_MATRIX, "offsets must run from 0 to the entry count");
  }
  return LORANK_OK;
}

Status check_shape(const lorank_matrix& matrix, uint32_t row_count, uint32_t column_count,
                   lorank_error* error) {
  if (matrix.row_count == row_count && matrix.column_count == column_count) return LORANK_OK;
  return fail(error, LORANK_SHAPE_MISMATCH, "the matrix is {} x {} where {} x {} is expected",
              matrix.row_count, matrix.column_count, row_count, column_count);
}

bool overlaps(Region region, const lorank_matrix& matrix) {
  return overlaps(region, region_of(matrix.offsets, size_t{matrix.row_count} + 1)) ||
         overlaps(region, region_of(matrix.columns, matrix.entry_count)) ||
         overlaps(region, region_of(matrix.values, matrix.entry_count));
}

Range balanced_part(const uint32_t* offsets, Range rows, uint32_t part, uint32_t part_count) {
  const auto work_before = [&](uint32_t row) {
    return offsets[row] - offsets[rows.begin] + (row - rows.begin);
  };
  const auto first_row_with = [&](uint32_t work) {
    return rows.begin + lower_bound(rows.size(), [&](uint32_t place) {
             return work_before(rows.begin + place) < work;
           });
  };
  const Range work = even_part(work_before(rows.end), part, part_count);
  return {first_row_with(work.begin), first_row_with(work.end)};
}

}  // namespace lorank
