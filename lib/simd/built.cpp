// The instruction sets of this build, found from a family that has no kernels.
#include "simd/isa.hpp"

namespace lorank {
struct NoKernels {};
}  // namespace lorank

#define LORANK_FAMILY NoKernels
#define LORANK_FAMILY_SOURCE "simd/built.inc"
#include "simd/each_target.hpp"

#if defined(LORANK_ONLY_SCALAR) && !defined(LORANK_PLAIN) &&                             \
    (defined(__SSE2__) || defined(_M_X64) || defined(_M_ARM64) || defined(__ARM_NEON) || \
     defined(__riscv_vector) || defined(__VSX__))
#pragma message(                                                                              \
    "lorank will not use this CPU's vectors: Highway's headers are not on the include path, " \
    "or have no target for these flags. Define LORANK_PLAIN to accept that.")
#endif

namespace lorank {

bool isa_is_built(uint32_t isa) { return choose_target(NoKernelsLoops::targets, isa).isa == isa; }

const char* back_end_name() { return LORANK_BACK_END; }

}  // namespace lorank
