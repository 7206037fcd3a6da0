#include "kernels/fold.hpp"

#define LORANK_FAMILY FoldKernels
#define LORANK_FAMILY_SOURCE "kernels/fold.inc"
#include "simd/each_target.hpp"
