// How far a row moves. Its rate is step / root, where root^2 is its sum of squared gradients. The
// decay is implicit, a division by 1 + rate w lambda, which no step size can make overshoot:
//
//     row = share (root row + step gradient)        share = 1 / (root + step w lambda)

LORANK_INLINE Floats step_share(Floats root, Floats weight, Step step) {
  return div(splat(1), mul_add(weight, splat(step.size * step.weight_decay), root));
}

// The same for one row of weight 1, whose gradient is `slope` times a direction of squared length
// `length`.
LORANK_INLINE void step_row(float* row, float& sum, float slope, const float* direction,
                            float length, size_t width, Step step) {
  sum += slope * slope * length;
  const float root = std::sqrt(sum);
  const float share = 1 / (root + step.size * step.weight_decay);
  combine(share * step.size * slope, direction, share * root, row, width);
}
