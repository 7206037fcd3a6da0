// What one token is worth in a table of counts, so that a fit does not depend on their unit.
#pragma once

#include "lorank.h"

namespace lorank {

// `occupied` is the number of cells in the rows and columns that have entries.
float count_unit_of(const lorank_matrix& counts, double occupied);

}  // namespace lorank
