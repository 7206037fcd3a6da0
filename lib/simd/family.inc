// A family's kernels, on the vocabulary of the target that includes this.
// clang-format off
namespace LORANK_NAMESPACE_OF(LORANK_FAMILY) {
namespace {

#include LORANK_FAMILY_SOURCE

constexpr Target<LORANK_FAMILY> target = {target_isa, &table};

}  // namespace
}  // The family's namespace.
// clang-format on
