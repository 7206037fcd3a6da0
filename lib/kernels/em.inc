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

// Multiplicative momentum: result q (0.9 + 0.1 q), where q = result / previous within [3/4, 4]. A
// fall is pushed less than a rise, as what fell too far takes many passes to grow back.
LORANK_INLINE Floats extrapolated(Floats result, Floats previous, Floats least) {
  const Floats ratio = div(result, max(previous, splat(probability_floor)));
  const Floats q = min(max(ratio, splat(0.75F)), splat(4));
  const Floats factor = mul(q, mul_add(splat(0.1F), q, splat(0.9F)));
  return unless_padding(result, max(mul(result, factor), least));
}

float update_mixture(float* mixture, float* sums, size_t width, float prior) {
  const Floats pseudo_count = splat(std::max(prior, least_count));
  Floats total = zero();
  for (size_t k = 0; k < width; k += lanes()) {
    const size_t left = width - k;
    const Floats count =
        unless_padding(load(mixture + k, left), add(load(sums + k, left), pseudo_count));
    store(count, sums + k, left);
    total = add(total, count);
  }
  const Floats scale = splat(1 / sum(total));
  Floats change = zero();
  for (size_t k = 0; k < width; k += lanes()) {
    const size_t left = width - k;
    const Floats updated = normalised(load(sums + k, left), scale);
    change = add(change, abs(sub(updated, load(mixture + k, left))));
    store(updated, mixture + k, left);
    store(zero(), sums + k, left);
  }
  return sum(change);
}

void extrapolate_mixtures(float* mixtures, float* previous, RowRun run) {
  for (size_t row = 0; row < run.size(); row += run.width) {
    Floats total = zero();
    for (size_t k = 0; k < run.width; k += lanes()) {
      const size_t left = run.width - k;
      const Floats result = load(mixtures + row + k, left);
      const Floats pushed = extrapolated(result, load(previous + row + k, left), zero());
      store(result, previous + row + k, left);
      store(pushed, mixtures + row + k, left);
      total = add(total, pushed);
    }
    const Floats scale = splat(1 / sum(total));
    for (size_t k = 0; k < run.width; k += lanes()) {
      const size_t left = run.width - k;
      store(normalised(load(mixtures + row + k, left), scale), mixtures + row + k, left);
    }
  }
}

void expect_terms(const float* topics, float* sums, RowRun run, const float* carried,
                  TermPrior prior, float* totals) {
  for (size_t term = 0, row = 0; term < run.count; ++term, row += run.width) {
    const Floats pseudo_count = prior_of(prior, term);
    for (size_t k = 0; k < run.width; k += lanes()) {
      const size_t left = run.width - k;
      Floats count = mul_add(load(prior.ones + k, left), pseudo_count, load(sums + row + k, left));
      if (carried != nullptr) {
        count = mul_add(load(topics + row + k, left), load(carried + k, left), count);
      }
      store(count, sums + row + k, left);
      store(add(count, load(totals + k, left)), totals + k, left);
    }
  }
}

void extrapolate_terms(float* sums, float* previous, RowRun run, const float* scales,
                       TermPrior least, float* totals) {
  for (size_t term = 0, row = 0; term < run.count; ++term, row += run.width) {
    const Floats floor = prior_of(least, term);
    for (size_t k = 0; k < run.width; k += lanes()) {
      const size_t left = run.width - k;
      const Floats result = normalised(load(sums + row + k, left), load(scales + k, left));
      const Floats pushed = extrapolated(result, load(previous + row + k, left), floor);
      store(result, previous + row + k, left);
      store(pushed, sums + row + k, left);
      store(add(pushed, load(totals + k, left)), totals + k, left);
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

constexpr EmKernels table = {
    visit_documents, update_mixture, extrapolate_mixtures, expect_terms, extrapolate_terms,
    normalise_terms, drain};
