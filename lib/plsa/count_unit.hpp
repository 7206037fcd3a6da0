// What one token is worth in a table of counts, so that a fit does not depend on their unit.
#pragma once

#include <cstdint>

#include "lorank.h"

namespace lorank {

class CountUnit {
 public:
  CountUnit() = default;
  explicit CountUnit(const lorank_matrix& counts);

  // `occupied` is the number of cells in the rows and columns that have entries.
  float for_cells(double occupied) const;

 private:
  float typical_ = 1;
  uint32_t weight_count_ = 0;  // The entries, if they are weights and not multiples of a token.
};

}  // namespace lorank
