// The kernels of PLSA's EM. An entry's count X(d,t) is shared among the topics in proportion to
//
//     g(k) = theta(d,k) phi(t,k) / P(t|d)          P(t|d) = theta(d) . phi(t)
//
// and the shares, with the priors, are the next theta and phi. theta is a document's mixture, and
// phi has a row for each term. Rows are `width` floats, of which the padding is zero and everything
// else is at least `probability_floor`. The kernels keep it so.
#pragma once

#include <algorithm>
#include <cfloat>
#include <cstddef>
#include <cstdint>

namespace lorank {

// A probability that reached zero could never recover, and denormals on the way there are slow.
constexpr float probability_floor = 1e-10F;

// EM lets a token vote for the topic that it has itself raised. So its own share x g(k), where
// x = min(X, count_unit), is first taken out of the expected counts n that theta and phi stand for:
//
//     g'(k) ~ (max(n(d,k) - x g(k), 0) + a) (max(n(t,k) - x g(k), 0) + b) / (n(k) + b T)
//
// This is collapsed variational Bayes (CVB0; Asuncion et al., 2009) without its table of shares.
struct LeaveOut {
  float count_unit;              // 0: nothing is left out.
  float document_prior;          // a.
  float term_prior;              // b.
  const float* document_scales;  // For each document, 1 / (n(d) + a K).
  const float* topic_scales;     // 1 / (n(k) + b T). Null if the topics never counted these tokens.
};

// Some or all of the entries of consecutive documents.
struct EmVisit {
  const uint32_t* columns;
  const float* values;     // Null: all ones.
  uint32_t entry_count;    // Of those two.
  const uint32_t* begins;  // Document d has the entries from begins[d] up to ends[d].
  const uint32_t* ends;
  uint32_t document_count;
  uint32_t listed_count;  // Of `begins` and `ends`, which may run on for prefetching.
  size_t width;
  const float* mixtures;
  const float* topics;  // phi, indexed by the entries' columns.
  // These gain the shares, and are laid out as the two above. The second may be null, or both.
  float* mixture_sums;
  float* term_sums;
  LeaveOut leave_out;
  uint32_t first_entry = 0;  // Entries outside these two are left for other visits.
  uint32_t end_entry = UINT32_MAX;
  float rounder = 0;  // From rounder_for, if the likelihood is to be exact.
};

// However a pass is cut into visits, it gives the same bits, as long as each row of sums meets its
// entries in the same order. That needs each operation to be rounded to a float, as it is written.
constexpr bool has_exact_floats = FLT_EVAL_METHOD == 0;

// The likelihood is added up in no fixed order. So each entry's part is rounded, by adding this and
// taking it away, to two pieces that are coarse enough for every sum to be exact.
inline float rounder_for(float largest_count, float token_count) {
  float binade = 0x1p-100F;
  while (binade < 0x1p14F * std::max(largest_count, 0x1p-20F * token_count)) binade *= 2;
  return 1.5F * binade;
}

// `count` consecutive rows of a table.
struct RowRun {
  size_t count;
  size_t width;

  size_t size() const { return count * width; }
};

// What the M-step adds to a run of terms' sums.
struct TermPrior {
  const float* weights;     // Of the count, for each topic.
  const float* popularity;  // For each term. One that no document has gets nothing.
  float count;
};

// An EM result r is pushed on, along its way from the last result and from the x that it came from:
//
//     r q (1 + curve (q - 1)) (1 + overshoot (u - 1))          q = r / the last r,  u = r / x
//
// Both ratios are capped, and q has a floor, as what fell too far takes many passes to grow back.
// An overshoot of 1 or more would never settle.
struct Momentum {
  float least_ratio;
  float most_ratio;
  float curve;
  float overshoot;
};

struct EmKernels {
  static constexpr uint32_t widest_for_avx2 = 8;  // See row_kernels.

  // The E-step. Returns sum X log P(t|d), which is minus infinity if a counted P is zero, except
  // in fold-in (mixture sums and no term sums), which has no use for it. With tokens left out, P is
  // the sum of the shares g' before they are normalised.
  double (*visit)(const EmVisit& visit);

  // The M-step of one document. Clears `sum`, and returns how far the mixture moved, in L1.
  float (*update_mixture)(float* mixture, float* sum, size_t width, float prior);
  // The same with momentum. The plain result replaces the last one, in `previous`.
  void (*push_mixture)(float* mixture, float* sum, float* previous, size_t width, float prior,
                       Momentum momentum);

  // The M-step of the terms needs each topic's total, so it takes two sweeps, or three with
  // momentum. `totals` and `scales` have one float for each column.
  // sums += prior, and also topics x carried unless that is null.
  void (*expect_terms)(const float* topics, float* sums, RowRun run, const float* carried,
                       TermPrior prior, float* totals);
  // As push_mixture, of sums x scales, and in their place. No known term is left below `least`.
  void (*push_terms)(const float* topics, float* sums, float* previous, RowRun run,
                     const float* scales, Momentum momentum, TermPrior least, float* totals);
  // topics = sums x scales. Clears `sums`.
  void (*normalise_terms)(float* topics, float* sums, RowRun run, const float* scales);

  // Adds `from` to `to`, and clears it.
  void (*drain)(float* from, float* to, size_t size);
};

}  // namespace lorank
