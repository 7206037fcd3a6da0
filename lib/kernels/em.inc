// The loops behind em.hpp. Sums are float32, so callers keep them short and add them up in double.
#include "kernels/rows.inc"

// ---- The E-step ----

// Entries go in groups of one document, and groups in batches that run across documents, so that
// loops have a fixed length however short the visits are. A batch's rows are read twice, for the
// dot products and for the sums, and must stay in L1 meanwhile.
constexpr uint32_t batch_capacity = 32;
constexpr size_t narrow_width = 32;  // Wider rows go in half batches.

struct Batch {
  uint32_t size;
  uint32_t terms[batch_capacity];
  float counts[batch_capacity];
  uint32_t documents[batch_capacity / row_group];
};

// How far a visit has been read.
struct Cursor {
  uint32_t next_document;
  uint32_t entry;
  uint32_t end;
};

// With several term blocks a visit skips most entries, so the hardware cannot foresee it.
LORANK_INLINE void prefetch_entries(const EmVisit& visit, uint32_t document) {
  if (!for_speed || document >= visit.listed_count) return;
  constexpr uint32_t line = cache_line / sizeof(float);
  const uint32_t begin = visit.begins[document];
  const uint32_t end = visit.ends[document];
  for (uint32_t step = 0; step < 4; ++step) {
    const uint32_t entry = std::min(begin + step * line, end);
    prefetch_line(visit.columns + entry);
    if (visit.values != nullptr) prefetch_line(visit.values + entry);
  }
}

// A document's last group is filled up with its last term, at a count of zero.
LORANK_INLINE void read_batch(const EmVisit& visit, Cursor& cursor, uint32_t limit, Batch& batch) {
  static constexpr float ones[] = {1, 1, 1, 1, 0, 0, 0};
  constexpr uint32_t documents_ahead = 4;
  uint32_t size = 0;
  for (; size < limit; size += row_group) {
    while (cursor.entry == cursor.end && cursor.next_document < visit.document_count) {
      prefetch_entries(visit, cursor.next_document + documents_ahead);
      cursor.entry = visit.begins[cursor.next_document];
      cursor.end = visit.ends[cursor.next_document++];
    }
    const uint32_t left = cursor.end - cursor.entry;
    const uint32_t* terms = visit.columns + cursor.entry;
    const float* counts = visit.values == nullptr ? ones : visit.values + cursor.entry;
    if (left >= row_group) {
      std::memcpy(batch.terms + size, terms, row_group * sizeof *terms);
      std::memcpy(batch.counts + size, counts, row_group * sizeof *counts);
      cursor.entry += row_group;
    } else {
      if (left == 0) break;
      for (uint32_t i = 0; i < row_group; ++i) {
        batch.terms[size + i] = terms[std::min(i, left - 1)];
        batch.counts[size + i] = counts[std::min(i, left - 1)] * ones[row_group - left + i];
      }
      cursor.entry = cursor.end;
    }
    batch.documents[size / row_group] = cursor.next_document - 1;
  }
  batch.size = size;
}

LORANK_INLINE void prefetch_group(const float* table, const uint32_t* terms, size_t width) {
  if (!for_speed) return;
  const float* row0 = table + terms[0] * width;
  const float* row1 = table + terms[1] * width;
  const float* row2 = table + terms[2] * width;
  const float* row3 = table + terms[3] * width;
  for (size_t k = 0; k < width; k += cache_line / sizeof(float)) {
    prefetch_line(row0 + k);
    prefetch_line(row1 + k);
    prefetch_line(row2 + k);
    prefetch_line(row3 + k);
  }
}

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
    likelihood =
        mul_add(count, if_less(probability, splat(least_normal), log_of_zero, log(probability)),
                likelihood);
  }
  return likelihood;
}

// mixture_sum += r phi and term_sum += r theta, for one group. A term may be there twice.
LORANK_INLINE void learn_group(const EmVisit& visit, uint32_t document, const uint32_t* terms,
                               const float* ratios, size_t width) {
  const float* mixture = visit.mixtures + document * width;
  float* mixture_sum = visit.mixture_sums + document * width;
  const size_t at0 = terms[0] * width;
  const size_t at1 = terms[1] * width;
  const size_t at2 = terms[2] * width;
  const size_t at3 = terms[3] * width;
  const Floats ratio0 = splat(ratios[0]);
  const Floats ratio1 = splat(ratios[1]);
  const Floats ratio2 = splat(ratios[2]);
  const Floats ratio3 = splat(ratios[3]);
  for (size_t k = 0; k < width; k += lanes()) {
    const size_t left = width - k;
    const float* topics = visit.topics + k;
    Floats part = mul(ratio0, load(topics + at0, left));
    part = mul_add(ratio1, load(topics + at1, left), part);
    part = mul_add(ratio2, load(topics + at2, left), part);
    part = mul_add(ratio3, load(topics + at3, left), part);
    store(add(part, load(mixture_sum + k, left)), mixture_sum + k, left);
    const Floats theta = load(mixture + k, left);
    float* sums = visit.term_sums + k;
    store(mul_add(ratio0, theta, load(sums + at0, left)), sums + at0, left);
    store(mul_add(ratio1, theta, load(sums + at1, left)), sums + at1, left);
    store(mul_add(ratio2, theta, load(sums + at2, left)), sums + at2, left);
    store(mul_add(ratio3, theta, load(sums + at3, left)), sums + at3, left);
  }
}

// mixture_sum += r phi alone, where phi is frozen.
LORANK_INLINE void fold_group(const EmVisit& visit, uint32_t document, const uint32_t* terms,
                              const float* ratios, size_t width) {
  const float* rows[] = {visit.topics + terms[0] * width, visit.topics + terms[1] * width,
                         visit.topics + terms[2] * width, visit.topics + terms[3] * width};
  add_rows(rows, ratios, row_group, width, visit.mixture_sums + document * width);
}

// Each half of a batch's work prefetches for the half that follows it.
LORANK_INLINE float visit_at_width(const EmVisit& given, size_t width) {
  const EmVisit visit = given;  // A copy, which no store can alias.
  const bool learns = visit.term_sums != nullptr;
  const bool folds_in = !learns && visit.mixture_sums != nullptr;
  Cursor cursor{};
  Batch batches[2];
  Batch* batch = batches;
  Batch* next = batches + 1;
  float ratios[batch_capacity];
  Floats likelihood = zero();
  next->size = 0;
  do {
    std::swap(batch, next);
    read_batch(visit, cursor, width <= narrow_width ? batch_capacity : batch_capacity / 2, *next);
    const uint32_t size = batch->size;
    for (uint32_t i = 0; i < size; i += row_group) {
      const uint32_t* terms = batch->terms + i;
      if (learns) prefetch_group(visit.term_sums, terms, width);
      dot_group(visit.mixtures + batch->documents[i / row_group] * width,
                visit.topics + terms[0] * width, visit.topics + terms[1] * width,
                visit.topics + terms[2] * width, visit.topics + terms[3] * width, width,
                ratios + i);
    }
    if (size % row_granule != 0) {
      std::fill_n(batch->counts + size, row_group, 0.0F);
      std::fill_n(ratios + size, row_group, 1.0F);
    }
    likelihood = divide_counts(batch->counts, ratios, padded(size), !folds_in, likelihood);
    for (uint32_t i = 0; i < size; i += row_group) {
      const uint32_t document = batch->documents[i / row_group];
      if (i < next->size) prefetch_group(visit.topics, next->terms + i, width);
      if (learns) learn_group(visit, document, batch->terms + i, ratios + i, width);
      if (folds_in) fold_group(visit, document, batch->terms + i, ratios + i, width);
    }
  } while (next->size > 0);
  return sum(likelihood);
}

// Over a narrow row, a loop costs as much as its arithmetic, so the compiler is told the width.
float visit_documents(const EmVisit& visit) {
  if (for_speed) {
    if (visit.width == 8) return visit_at_width(visit, 8);
    if (visit.width == 16) return visit_at_width(visit, 16);
    if (visit.width == 24) return visit_at_width(visit, 24);
    if (visit.width == 32) return visit_at_width(visit, 32);
    if (visit.width == 64) return visit_at_width(visit, 64);
  }
  return visit_at_width(visit, visit.width);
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
// [3/4, 4]. A fall is pushed less than a rise, as what fell too far takes many passes to grow back.
// Both sides of the fraction are multiplied by 10 previous, which saves a division.
LORANK_INLINE Floats extrapolated(Floats result, Floats previous, float least) {
  const Floats clipped = min(max(result, mul(previous, splat(0.75F))), mul(previous, splat(4)));
  const Floats factor =
      div(mul_add(splat(19), clipped, previous), mul_add(splat(19), previous, clipped));
  return unless_padding(result, max(mul(result, factor), splat(least)));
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

void extrapolate_mixtures(float* mixtures, float* previous, RowRun run) {
  for (size_t row = 0; row < run.size(); row += run.width) {
    Floats total = zero();
    for (size_t k = 0; k < run.width; k += lanes()) {
      const size_t left = run.width - k;
      const Floats result = load(mixtures + row + k, left);
      const Floats pushed = extrapolated(result, load(previous + row + k, left), 0);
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

void expect_terms(const float* topics, float* sums, RowRun run, const float* carried, float prior,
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

void extrapolate_terms(float* sums, float* previous, RowRun run, const float* scales, float least,
                       float* totals) {
  for (size_t row = 0; row < run.size(); row += run.width) {
    for (size_t k = 0; k < run.width; k += lanes()) {
      const size_t left = run.width - k;
      const Floats result = normalised(load(sums + row + k, left), load(scales + k, left));
      const Floats pushed = extrapolated(result, load(previous + row + k, left), least);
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

constexpr EmKernels table = {visit_documents,
                             update_mixture,
                             extrapolate_mixtures,
                             expect_terms,
                             extrapolate_terms,
                             normalise_terms,
                             log_sum,
                             drain};
