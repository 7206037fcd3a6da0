// The loops behind em.hpp. Sums are float32, so callers keep them short and add them up in double.
#include "kernels/rows.inc"

// ---- The E-step ----

// A batch is read twice, for the dot products and for the sums, so its rows must stay in L1.
constexpr uint32_t batch_capacity = 32;

// Turns each P(t|d) into r = X / P in place. Returns `likelihood` plus X log P, if that is wanted.
LORANK_INLINE Floats divide_counts(const float* counts, float* probabilities, size_t size,
                                   bool wants_likelihood, Floats likelihood) {
  // Far below any P of a floored model, yet the largest count divided by it is finite.
  constexpr float least_divisor = 1e-22F;
  constexpr float least_normal = 0x1p-126F;
  for (size_t i = 0; i < size; i += lanes()) {
    const Floats count = load(counts + i, size - i);
    const Floats probability = load(probabilities + i, size - i);
    store(div(count, max(probability, splat(least_divisor))), probabilities + i, size - i);
    if (!wants_likelihood) continue;
    const Floats log_of_zero = if_less(zero(), count, splat(-INFINITY), zero());
    likelihood = mul_add(
        count, if_less(probability, splat(least_normal), log_of_zero, log(probability)), likelihood);
  }
  return likelihood;
}

// row += weight * vector, for a group of rows. A row may be there twice.
LORANK_INLINE void add_to_group(float* const* rows, const float* weights, const float* vector,
                                size_t width) {
  float* row0 = rows[0];
  float* row1 = rows[1];
  float* row2 = rows[2];
  float* row3 = rows[3];
  const Floats weight0 = splat(weights[0]);
  const Floats weight1 = splat(weights[1]);
  const Floats weight2 = splat(weights[2]);
  const Floats weight3 = splat(weights[3]);
  for (size_t k = 0; k < width; k += lanes()) {
    const size_t left = width - k;
    const Floats part = load(vector + k, left);
    store(mul_add(weight0, part, load(row0 + k, left)), row0 + k, left);
    store(mul_add(weight1, part, load(row1 + k, left)), row1 + k, left);
    store(mul_add(weight2, part, load(row2 + k, left)), row2 + k, left);
    store(mul_add(weight3, part, load(row3 + k, left)), row3 + k, left);
  }
}

float visit_document(const Visit& given) {
  const Visit visit = given;
  const size_t width = visit.width;
  const bool learns = visit.term_sums != nullptr;
  const float* rows[batch_capacity];
  float* sums[batch_capacity];
  float counts[batch_capacity];
  float ratios[batch_capacity];
  Floats likelihood = zero();
  for (uint32_t first = 0; first < visit.entries.size; first += batch_capacity) {
    const uint32_t size = std::min(batch_capacity, visit.entries.size - first);
    for (uint32_t i = 0; i < padded(size); ++i) {
      const uint32_t entry = first + std::min(i, size - 1);
      const size_t offset = visit.entries.columns[entry] * width;
      rows[i] = visit.topics + offset;
      if (learns) sums[i] = visit.term_sums + offset;
      counts[i] = i < size ? visit.entries.value(entry) : 0;
    }
    dot_rows(visit.mixture, rows, padded(size), width, ratios);
    likelihood = divide_counts(counts, ratios, padded(size), learns || visit.mixture_sum == nullptr,
                               likelihood);
    if (visit.mixture_sum != nullptr) add_rows(rows, ratios, size, width, visit.mixture_sum);
    for (uint32_t i = 0; learns && i < size; i += row_group) {
      add_to_group(sums + i, ratios + i, visit.mixture, width);
    }
  }
  return sum(likelihood);
}

// ---- The M-step ----

// `value` where `marker` is a probability or a count, and zero where it is padding.
LORANK_INLINE Floats unless_padding(Floats marker, Floats value) {
  return if_less(zero(), marker, value, zero());
}

// Even with no prior, a count stays above zero: so it differs from padding, and an empty document
// gets an even mixture.
LORANK_INLINE Floats expected_count(Floats probability, Floats ratio_sum, float prior) {
  const Floats count = max(mul_add(probability, ratio_sum, splat(prior)), splat(1e-30F));
  return unless_padding(probability, count);
}

LORANK_INLINE Floats normalised(Floats count, Floats scale) {
  return unless_padding(count, max(mul(count, scale), splat(probability_floor)));
}

// Multiplicative momentum: result (1.9 q + 0.1) / (0.1 q + 1.9), where q = result / previous within
// [1/4, 4]. Both sides of the fraction are multiplied by 10 previous, which saves a division.
LORANK_INLINE Floats extrapolated(Floats result, Floats previous) {
  const Floats clipped = min(max(result, mul(previous, splat(0.25F))), mul(previous, splat(4)));
  const Floats factor =
      div(mul_add(splat(19), clipped, previous), mul_add(splat(19), previous, clipped));
  return unless_padding(result, mul(result, factor));
}

float update_mixture(float* mixture, float* sums, size_t width, float prior) {
  Floats total = zero();
  for (size_t k = 0; k < width; k += lanes()) {
    const size_t left = width - k;
    const Floats count = expected_count(load(mixture + k, left), load(sums + k, left), prior);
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

void extrapolate_mixtures(float* mixtures, float* previous, Run run) {
  for (size_t row = 0; row < run.size(); row += run.width) {
    Floats total = zero();
    for (size_t k = 0; k < run.width; k += lanes()) {
      const size_t left = run.width - k;
      const Floats result = load(mixtures + row + k, left);
      const Floats pushed = extrapolated(result, load(previous + row + k, left));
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

void expect_terms(const float* topics, float* sums, Run run, const float* carried, float prior,
                  float* totals) {
  for (size_t row = 0; row < run.size(); row += run.width) {
    for (size_t k = 0; k < run.width; k += lanes()) {
      const size_t left = run.width - k;
      const Floats ratio_sum = add(load(sums + row + k, left), load(carried + k, left));
      const Floats count = expected_count(load(topics + row + k, left), ratio_sum, prior);
      store(count, sums + row + k, left);
      store(add(count, load(totals + k, left)), totals + k, left);
    }
  }
}

void extrapolate_terms(float* sums, float* previous, Run run, const float* scales, float* totals) {
  for (size_t row = 0; row < run.size(); row += run.width) {
    for (size_t k = 0; k < run.width; k += lanes()) {
      const size_t left = run.width - k;
      const Floats result = normalised(load(sums + row + k, left), load(scales + k, left));
      const Floats pushed = extrapolated(result, load(previous + row + k, left));
      store(result, previous + row + k, left);
      store(pushed, sums + row + k, left);
      store(add(pushed, load(totals + k, left)), totals + k, left);
    }
  }
}

void normalise_terms(float* topics, float* sums, Run run, const float* scales) {
  for (size_t row = 0; row < run.size(); row += run.width) {
    for (size_t k = 0; k < run.width; k += lanes()) {
      const size_t left = run.width - k;
      store(normalised(load(sums + row + k, left), load(scales + k, left)), topics + row + k, left);
      store(zero(), sums + row + k, left);
    }
  }
}

// The product of three floored probabilities is a normal number, so one logarithm serves all three.
float log_sum(const float* rows, size_t size) {
  Floats total = zero();
  for (size_t k = 0; k < size;) {
    Floats product = splat(1);
    for (int factor = 0; factor < 3 && k < size; ++factor, k += lanes()) {
      const Floats probability = load(rows + k, size - k);
      product = if_less(zero(), probability, mul(product, probability), product);
    }
    total = add(total, log(product));
  }
  return sum(total);
}

void drain(float* from, float* to, size_t size) {
  for (size_t k = 0; k < size; k += lanes()) {
    store(add(load(from + k, size - k), load(to + k, size - k)), to + k, size - k);
    store(zero(), from + k, size - k);
  }
}

constexpr EmKernels table = {visit_document,    update_mixture,  extrapolate_mixtures, expect_terms,
                             extrapolate_terms, normalise_terms, log_sum,              drain};
