// The M-step of em.hpp. Sums are float32, so callers keep them short and add them up in double.
#include "kernels/e_step.inc"

// `value` where `marker` is a probability or a count, and zero where it is padding.
LORANK_INLINE Floats unless_padding(Floats marker, Floats value) {
  return if_less(zero(), marker, value, zero());
}

// Even with no prior, a count stays above zero: so it differs from padding, and an empty document
// gets an even mixture.
constexpr float least_count = 1e-30F;

LORANK_INLINE Floats prior_of(TermPrior prior, size_t term) {
  return splat(std::max(prior.popularity[term] > 0 ? prior.count : 0, least_count));
}

LORANK_INLINE Floats normalised(Floats count, Floats scale) {
  return unless_padding(count, max(mul(count, scale), splat(probability_floor)));
}

LORANK_INLINE Floats pushed(Floats result, Floats previous, Floats start, Momentum momentum) {
  const Floats floor = splat(probability_floor);
  const Floats most = splat(momentum.most_ratio);
  const Floats q = max(min(div(result, max(previous, floor)), most), splat(momentum.least_ratio));
  const Floats u = min(div(result, max(start, floor)), most);
  return mul(mul(mul(result, q), mul_add(splat(momentum.curve), q, splat(1 - momentum.curve))),
             mul_add(splat(momentum.overshoot), u, splat(1 - momentum.overshoot)));
}

// Adds the prior to a document's sums, and returns 1 / their total.
LORANK_INLINE Floats expect_mixture(const float* mixture, float* sums, size_t width, float prior) {
  const Floats pseudo_count = splat(std::max(prior, least_count));
  Floats total = zero();
  for (size_t k = 0; k < width; k += lanes()) {
    const size_t left = width - k;
    const Floats count =
        unless_padding(load(mixture + k, left), add(load(sums + k, left), pseudo_count));
    store(count, sums + k, left);
    total = add(total, count);
  }
  return splat(1 / sum(total));
}

// mixture = sums x scale. Clears the sums, and returns how far each lane moved.
LORANK_INLINE Floats normalise_mixture(float* mixture, float* sums, size_t width, Floats scale) {
  Floats change = zero();
  for (size_t k = 0; k < width; k += lanes()) {
    const size_t left = width - k;
    const Floats updated = normalised(load(sums + k, left), scale);
    change = add(change, abs(sub(updated, load(mixture + k, left))));
    store(updated, mixture + k, left);
    store(zero(), sums + k, left);
  }
  return change;
}

float update_mixture(float* mixture, float* sums, size_t width, float prior) {
  return sum(normalise_mixture(mixture, sums, width, expect_mixture(mixture, sums, width, prior)));
}

void push_mixture(float* mixture, float* sums, float* previous, size_t width, float prior,
                  Momentum momentum) {
  const Floats scale = expect_mixture(mixture, sums, width, prior);
  Floats total = zero();
  for (size_t k = 0; k < width; k += lanes()) {
    const size_t left = width - k;
    const Floats result = normalised(load(sums + k, left), scale);
    const Floats next = pushed(result, load(previous + k, left), load(mixture + k, left), momentum);
    store(result, previous + k, left);
    store(next, sums + k, left);
    total = add(total, next);
  }
  normalise_mixture(mixture, sums, width, splat(1 / sum(total)));
}

void expect_terms(const float* topics, float* sums, RowRun run, const float* carried,
                  TermPrior prior, float* totals) {
  for (size_t term = 0, row = 0; term < run.count; ++term, row += run.width) {
    const Floats pseudo_count = prior_of(prior, term);
    for (size_t k = 0; k < run.width; k += lanes()) {
      const size_t left = run.width - k;
      Floats count =
          mul_add(load(prior.weights + k, left), pseudo_count, load(sums + row + k, left));
      if (carried != nullptr) {
        count = mul_add(load(topics + row + k, left), load(carried + k, left), count);
      }
      store(count, sums + row + k, left);
      store(add(count, load(totals + k, left)), totals + k, left);
    }
  }
}

void push_terms(const float* topics, float* sums, float* previous, RowRun run, const float* scales,
                Momentum momentum, TermPrior least, float* totals) {
  for (size_t term = 0, row = 0; term < run.count; ++term, row += run.width) {
    const Floats floor = prior_of(least, term);
    for (size_t k = 0; k < run.width; k += lanes()) {
      const size_t left = run.width - k;
      const Floats result = normalised(load(sums + row + k, left), load(scales + k, left));
      const Floats start = load(topics + row + k, left);
      const Floats next = unless_padding(
          result, max(pushed(result, load(previous + row + k, left), start, momentum), floor));
      store(result, previous + row + k, left);
      store(next, sums + row + k, left);
      store(add(next, load(totals + k, left)), totals + k, left);
    }
  }
}

void normalise_terms(float* topics, float* sums, RowRun run, const float* scales) {
  for (size_t row = 0; row < run.size(); row += run.width) {
    for (size_t k = 0; k < run.width; k += lanes()) {
      const size_t left = run.width - k;
      store(normalised(load(sums + row + k, left), load(scales + k, left)), topics + row + k, left);
      store(zero(), sums + row + k, left);
    }
  }
}

void drain(float* from, float* to, size_t size) {
  for (size_t k = 0; k < size; k += lanes()) {
    store(add(load(from + k, size - k), load(to + k, size - k)), to + k, size - k);
    store(zero(), from + k, size - k);
  }
}

constexpr EmKernels table = {visit_documents, update_mixture,  push_mixture, expect_terms,
                             push_terms,      normalise_terms, drain};
