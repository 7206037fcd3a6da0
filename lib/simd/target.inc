// One target: its vocabulary, then the family's kernels. Included once for each target, with
// LORANK_TARGET as its namespace. The vocabulary has a named namespace, so that a build for size
// links one copy of each word.
#if defined(LORANK_IN_PLAIN)

namespace lorank::LORANK_TARGET {
#include "simd/plain.inc"

#elif defined(LORANK_XSIMD)

namespace lorank::LORANK_TARGET {
#include "simd/xsimd.inc"

#else

#include <hwy/highway.h>
// After highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace lorank::LORANK_TARGET {
#include "simd/highway.inc"

#endif

#include "simd/family.inc"

}  // namespace lorank::LORANK_TARGET

#if !defined(LORANK_IN_PLAIN) && !defined(LORANK_XSIMD)
HWY_AFTER_NAMESPACE();
// Highway's headers compile themselves again, for the next target, when this macro has flipped.
#if defined(HWY_TARGET_TOGGLE)
#undef HWY_TARGET_TOGGLE
#else
#define HWY_TARGET_TOGGLE
#endif
#endif
