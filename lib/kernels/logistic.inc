// The logistic loss -log s(x), where s(x) = 1 / (1 + exp(-x)).

// Past this, s is 0 or 1 to within rounding; stopping here also keeps slopes from going denormal.
constexpr float logistic_limit = 20;

LORANK_INLINE Floats exp_within_limit(Floats x) {
  return exp(max(splat(-logistic_limit), min(x, splat(logistic_limit))));
}

// The descent slope s(-x).
LORANK_INLINE Floats logistic_slope(Floats x) {
  return div(splat(1), add(splat(1), exp_within_limit(x)));
}

// The loss, from x and its slope: -log s(x) = max(-x, 0) - log s(|x|), so no small number is
// subtracted from 1.
LORANK_INLINE Floats logistic_loss(Floats x, Floats slope) {
  return sub(max(sub(zero(), x), zero()), log(max(slope, sub(splat(1), slope))));
}
