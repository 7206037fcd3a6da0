#include "core/transpose.hpp"

namespace lorank {

// A counting sort. Once the counts are added up, each offset is at its row's end, and counts down
// to the start as the row is filled.
void Transposition::run(Steps& steps) const {
  steps.for_each(matrix.column_count + 1, 1, [&](uint32_t column) { offsets[column] = 0; });
  steps.for_each(matrix.row_count, [&](uint32_t row) {
    const SparseRow entries = row_of(matrix, row);
    for (uint32_t entry = 0; entry < entries.size; ++entry)
      offsets[entries.columns[entry]] += entries.holds(entry) ? 1 : 0;
    return 1 + entries.size;
  });
  steps.for_each(matrix.column_count, 1,
                 [&](uint32_t column) { offsets[column + 1] += offsets[column]; });
  steps.for_each(matrix.row_count, [&](uint32_t from_end) {
    const uint32_t row = matrix.row_count - 1 - from_end;
    const SparseRow entries = row_of(matrix, row);
    for (uint32_t entry = 0; entry < entries.size; ++entry) {
      if (!entries.holds(entry)) continue;
      const uint32_t place = --offsets[entries.columns[entry]];
      columns[place] = row;
      if (values != nullptr) values[place] = entries.value(entry);
    }
    return 1 + entries.size;
  });
}

lorank_matrix transpose(const Transposition& work) {
  Steps whole;
  work.run(whole);
  return work.result();
}

}  // namespace lorank
