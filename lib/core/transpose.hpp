// The transpose of a sparse matrix, without its stored zeros.
#pragma once

#include <cstdint>

#include "core/steps.hpp"

namespace lorank {

// It takes column_count + 1 offsets, and up to entry_count columns and values. `values` may be
// null, to leave them out.
struct Transposition {
  lorank_matrix matrix;
  uint32_t* offsets;
  uint32_t* columns;
  float* values;

  void run(Steps& steps) const;
  lorank_matrix result() const {
    return {matrix.column_count,
            matrix.row_count,
            offsets[matrix.column_count],
            offsets,
            columns,
            values};
  }
};

// In one go.
lorank_matrix transpose(const Transposition& work);

}  // namespace lorank
