#include "micro/limits.hpp"

#define LORANK_FAMILY LimitKernels
#define LORANK_FAMILY_SOURCE "micro/limits.inc"
#include "simd/each_target.hpp"
