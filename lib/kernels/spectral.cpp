#include "kernels/spectral.hpp"

#define LORANK_FAMILY SpectralKernels
#define LORANK_FAMILY_SOURCE "kernels/spectral.inc"
#include "simd/each_target.hpp"
