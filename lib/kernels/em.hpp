// The kernels of PLSA's EM. With P(t|d) = theta(d) . phi(t) and r(d,t) = X(d,t) / P(t|d):
//
//     theta'(d,k) ~ theta(d,k) sum_t r(d,t) phi(t,k)   + document prior
//     phi'(t,k)   ~ phi(t,k)   sum_d r(d,t) theta(d,k) + term prior
//
// theta is a document's mixture, and phi has a row for each term. Rows are `width` floats, of which
// the padding is zero and everything else is at least `probability_floor`. The kernels keep it so.
#pragma once

#include <cstddef>
#include <cstdint>

namespace lorank {

// A probability that reached zero could never recover, and denormals on the way there are slow.
constexpr float probability_floor = 1e-10F;

// Some or all of the entries of consecutive documents.
struct EmVisit {
  const uint32_t* columns;
  const float* values;     // Null: all ones.
  const uint32_t* begins;  // Document d has the entries from begins[d] up to ends[d].
  const uint32_t* ends;
  uint32_t document_count;
  uint32_t listed_count;  // Of `begins` and `ends`, which may run on for prefetching.
  size_t width;
  const float* mixtures;
  const float* topics;  // phi, indexed by the entries' columns.
  // Laid out as `mixtures` and `topics`. The second may be null, or both.
  float* mixture_sums;  // Each row gains r phi.
  float* term_sums;     // Each row gains r theta.
};

// Of one document, which is `entries` of these arrays, and with no sums yet.
inline EmVisit visit_of(const uint32_t* columns, const float* values, const uint32_t* entries,
                        size_t width, const float* mixture, const float* topics) {
  return {columns, values, entries, entries + 1, 1, 1, width, mixture, topics, nullptr, nullptr};
}

// `count` consecutive rows of a table.
struct RowRun {
  size_t count;
  size_t width;

  size_t size() const { return count * width; }
};

struct EmKernels {
  // The E-step. Returns sum X log P(t|d), which is minus infinity if a counted P is zero, except
  // in fold-in (mixture sums and no term sums), which has no use for it.
  float (*visit)(const EmVisit& visit);

  // The M-step of one document. Clears `sum`, and returns how far the mixture moved, in L1.
  float (*update_mixture)(float* mixture, float* sum, size_t width, float prior);
  // Pushes EM results on along their way from `previous`, which they then replace.
  void (*extrapolate_mixtures)(float* mixtures, float* previous, RowRun run);

  // The M-step of the terms needs each topic's total, so it takes two sweeps, or three with
  // momentum. `totals` and `scales` have one float for each column.
  // sums = topics (sums + carried) + prior.
  void (*expect_terms)(const float* topics, float* sums, RowRun run, const float* carried,
                       float prior, float* totals);
  // As extrapolate_mixtures, of sums x scales. Nothing is left below `least`.
  void (*extrapolate_terms)(float* sums, float* previous, RowRun run, const float* scales,
                            float least, float* totals);
  // topics = sums x scales. Clears `sums`.
  void (*normalise_terms)(float* topics, float* sums, RowRun run, const float* scales);

  // The sum of the logarithms of padded rows of probabilities.
  float (*log_sum)(const float* rows, size_t size);
  // Adds `from` to `to`, and clears it.
  void (*drain)(float* from, float* to, size_t size);
};

}  // namespace lorank
