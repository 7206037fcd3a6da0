// The instruction sets of this build, found from a family that has no kernels.
#include "simd/isa.hpp"

namespace lorank {
struct NoKernels {};
}  // namespace lorank

#define LORANK_FAMILY NoKernels
#define LORANK_FAMILY_SOURCE "simd/built.inc"
#include "simd/each_target.hpp"

namespace lorank {

bool isa_is_built(uint32_t isa) { return find_target(isa) != nullptr; }

const char* back_end_name() { return LORANK_BACK_END; }

}  // namespace lorank
