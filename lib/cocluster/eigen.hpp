// The small dense eigenproblem at the heart of each pass of the sparse solver.
#pragma once

#include <cstdint>

#include "core/rows.hpp"

namespace lorank {

// Solves H v = lambda G v for symmetric H and positive definite G of `size` rows. The eigenvalues
// are left on H's diagonal, falling, and the rows of `vectors` have v G v = 1. G is used up.
void solve_eigenproblem(Rows<double> h, Rows<double> g, Rows<double> vectors, uint32_t size);

}  // namespace lorank
