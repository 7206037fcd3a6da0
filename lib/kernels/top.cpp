#include "kernels/top.hpp"

#define LORANK_FAMILY TopKernels
#define LORANK_FAMILY_SOURCE "kernels/top.inc"
#include "simd/each_target.hpp"
