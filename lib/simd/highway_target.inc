// One Highway target: its vocabulary, then the family's kernels. Included once for each.
#include <hwy/highway.h>
// After highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace lorank::HWY_NAMESPACE {

// Outside the unnamed namespace, so that a build for size links one copy of each word.
#include "simd/highway.inc"

namespace {

#include LORANK_FAMILY_SOURCE

constexpr Target target = {target_isa, &table};

}  // namespace
}  // namespace lorank::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
