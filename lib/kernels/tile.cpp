#include "kernels/tile.hpp"

#define LORANK_FAMILY TileKernels
#define LORANK_FAMILY_SOURCE "kernels/tile.inc"
#include "simd/each_target.hpp"
