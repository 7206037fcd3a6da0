// A family's table for each target, and the choice among them.
namespace lorank {
namespace LORANK_NAMESPACE_OF(LORANK_FAMILY) {
  constexpr const Target<LORANK_FAMILY>* targets[] = {
      LORANK_TARGETS(LORANK_NAMESPACE_OF(LORANK_FAMILY)::target)};
}

template <>
const LORANK_FAMILY& kernels<LORANK_FAMILY>(uint32_t isa) {
  return *choose_target(LORANK_NAMESPACE_OF(LORANK_FAMILY)::targets, isa).table;
}

}  // namespace lorank
