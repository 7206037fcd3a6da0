// One Highway target: its vocabulary, then the family's kernels. Included once for each.
#include <hwy/highway.h>
// After highway.h.
#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace lorank::HWY_NAMESPACE {
namespace {

#include "simd/highway.inc"
#include LORANK_FAMILY_SOURCE

constexpr Target target = {target_isa, &table};

}  // namespace
}  // namespace lorank::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
