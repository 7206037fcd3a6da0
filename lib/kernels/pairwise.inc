#include "kernels/logistic.inc"
#include "kernels/rows.inc"
#include "simd/int8.inc"
// These build on those above.
#include "kernels/adagrad.inc"
#include "kernels/quantise.inc"
// And these on all of them.
#include "kernels/bpr.inc"
#include "kernels/climf.inc"
#include "kernels/negatives.inc"
#include "kernels/pull.inc"

constexpr PairwiseKernels table = {
    write_shadow, choose_negatives, descend, climf_slopes, climf_ascend, pull, add_rows};
