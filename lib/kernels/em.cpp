#include "kernels/em.hpp"

#define LORANK_FAMILY EmKernels
#define LORANK_FAMILY_SOURCE "kernels/em.inc"
#include "simd/each_target.hpp"
