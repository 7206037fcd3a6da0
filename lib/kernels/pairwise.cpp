#include "kernels/pairwise.hpp"

#define LORANK_FAMILY PairwiseKernels
#define LORANK_FAMILY_SOURCE "kernels/pairwise.inc"
#include "simd/each_target.hpp"
