// The M-step of the terms, which works in the scratch until its last sweep, and the final order.
#include <algorithm>
#include <cfloat>
#include <utility>

#include "core/order.hpp"
#include "plsa/plsa.hpp"

namespace lorank {

void PlsaTrainer::maximise() {
  total_terms([&](Range terms, float* totals) { expect_terms(terms, totals); });
  if (steps_.once() && plsa_.has_counted && !plsa_.streaming) find_sizes();
  steps_.when(plsa_.has_momentum, [&] {
    total_terms([&](Range terms, float* totals) {
      kernels_.push_terms(topics(terms.begin), scratch(plsa_.term_sums, terms.begin),
                          scratch(plsa_.previous_topics, terms.begin), {terms.size(), plsa_.width},
                          scratch(plsa_.scales), plsa_defaults::momentum,
                          {scratch(plsa_.ones), popularity() + terms.begin, plsa_.lift}, totals);
    });
  });
  sweep(plsa_.slice_count, plsa_.term_count,
        [&](uint32_t slice, Range terms) { normalise_terms(slice, terms); });
  if (plsa_.streaming) return;
  // In a pass that has no momentum after all, the documents give theirs back.
  sweep(plsa_.block_count, plsa_.has_momentum ? 0 : plsa_.document_count,
        [&](uint32_t block, Range documents) { settle_documents(block, documents); });
}

// A sweep that adds to each topic's total, from which the scales then follow.
void PlsaTrainer::total_terms(FunctionRef<void(Range terms, float* totals)> body) {
  sweep(plsa_.slice_count, plsa_.term_count, [&](uint32_t slice, Range terms) {
    float* totals = scratch(plsa_.run_totals, 2 * slice);  // Apart, to share no cache line.
    body(terms, totals);
    double* slice_totals = scratch(plsa_.slice_totals, slice);
    for (size_t topic = 0; topic < plsa_.width; ++topic) {
      slice_totals[topic] += static_cast<double>(std::exchange(totals[topic], 0.0F));
    }
  });
  steps_.for_each(options_.topic_count, 1, [&](uint32_t topic) {
    double total = 0;
    for (uint32_t slice = 0; slice < plsa_.slice_count; ++slice) {
      total += std::exchange(scratch(plsa_.slice_totals, slice)[topic], 0);
    }
    scratch(plsa_.scales)[topic] = 1 / static_cast<float>(total);
  });
}

void PlsaTrainer::expect_terms(Range terms, float* totals) const {
  const RowRun run{terms.size(), plsa_.width};
  float* rows = topics(terms.begin);
  float* sums = scratch(plsa_.term_sums, terms.begin);
  const float* ones = scratch(plsa_.ones);
  const float* known = popularity() + terms.begin;
  if (!plsa_.has_counted) {
    kernels_.expect_terms(rows, sums, run, ones, {ones, known, 0}, totals);
  } else if (plsa_.streaming) {
    kernels_.expect_terms(rows, sums, run, scratch(plsa_.carried),
                          {scratch(plsa_.prior_weights), known, options_.term_prior}, totals);
  } else {
    kernels_.expect_terms(rows, sums, run, nullptr, {ones, known, options_.term_prior}, totals);
  }
}

void PlsaTrainer::normalise_terms(uint32_t slice, Range terms) {
  const RowRun run{terms.size(), plsa_.width};
  float* rows = topics(terms.begin);
  kernels_.normalise_terms(rows, scratch(plsa_.term_sums, terms.begin), run, scratch(plsa_.scales));
  if (options_.accelerate != 0 && !plsa_.has_momentum && !plsa_.streaming) {
    std::copy_n(rows, run.size(), scratch(plsa_.previous_topics, terms.begin));
  }
  if (!is_last_pass()) return;
  put_in_order(rows, run, 2 * slice);
  scratch(plsa_.tallies)[slice].id += finish_rows(plsa_, terms);
}

// From the scales of the expected counts.
void PlsaTrainer::find_sizes() {
  const uint32_t topic_count = options_.topic_count;
  const float* scales = scratch(plsa_.scales);
  float* sizes = plsa_.sizes.in(&plsa_);
  const float pseudo_counts = options_.term_prior * static_cast<float>(plsa_.known_count);
  float total = 0;
  for (uint32_t topic = 0; topic < topic_count; ++topic) {
    total += sizes[topic] = std::max(1 / scales[topic] - pseudo_counts, FLT_MIN);
    scratch(plsa_.topic_scales)[topic] = scales[topic];
  }
  for (uint32_t topic = 0; topic < topic_count; ++topic) sizes[topic] /= total;
  if (!is_last_pass() || !plsa_.sorts_topics) return;
  for (uint32_t topic = 0; topic < topic_count; ++topic) scratch(plsa_.order)[topic] = topic;
  heap_sort(scratch(plsa_.order), topic_count, [&](uint32_t a, uint32_t b) {
    return sizes[a] != sizes[b] ? sizes[a] > sizes[b] : a < b;
  });
  put_in_order(sizes, {1, plsa_.width}, 0);
}

bool PlsaTrainer::is_last_pass() const {
  return plsa_.stepped && plsa_.has_counted &&
         (plsa_.converged || plsa_.progress.pass_count + 1 == options_.pass_limit);
}

void PlsaTrainer::settle_documents(uint32_t block, Range documents) {
  const RowRun run{documents.size(), plsa_.width};
  float* rows = mixture(documents.begin);
  if (options_.accelerate != 0) {
    std::copy_n(scratch(plsa_.previous_mixtures, documents.begin), run.size(), rows);
  }
  if (!is_last_pass()) return;
  put_in_order(rows, run, block);
  finish_rows(plsa_, {plsa_.term_count + documents.begin, plsa_.term_count + documents.end});
}

// Moves each row's topics into the final order, by way of a row of the run totals.
void PlsaTrainer::put_in_order(float* rows, RowRun run, uint32_t spare_row) const {
  if (!plsa_.sorts_topics) return;
  const uint32_t* order = scratch(plsa_.order);
  float* spare = scratch(plsa_.run_totals, spare_row);
  for (float* row = rows; row != rows + run.size(); row += run.width) {
    std::copy_n(row, run.width, spare);
    for (uint32_t topic = 0; topic < options_.topic_count; ++topic)
      row[topic] = spare[order[topic]];
  }
}

}  // namespace lorank
