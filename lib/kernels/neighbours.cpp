#include "kernels/neighbours.hpp"

#define LORANK_FAMILY NeighbourKernels
#define LORANK_FAMILY_SOURCE "kernels/neighbours.inc"
#include "simd/each_target.hpp"
