// Online EM. Each topic's expected counts so far are its probabilities times its total, so a stream
// needs no memory of its own.
#include <algorithm>
#include <utility>

#include "plsa/documents.hpp"
#include "plsa/plsa.hpp"

namespace lorank {

void Trainer::stream() {
  if (!plsa_.streaming) begin_stream();
  const double tokens = count_terms();
  // A long batch gets several updates, so that early topics do not judge all of it. Each sweeps the
  // whole table, so it waits for a fair share of entries.
  const uint32_t update_entries = std::max<uint32_t>(plsa_.term_count / 2, 2048);
  const uint32_t update_count = std::max<uint32_t>(counts_.entry_count / update_entries, 1);
  double likelihood = 0;
  for (uint32_t update = 0; update < update_count; ++update) {
    likelihood +=
        learn(balanced_part(counts_.offsets, {0, counts_.row_count}, update, update_count));
  }
  lorank_progress& progress = plsa_.progress;
  progress.objective = tokens > 0 ? likelihood / tokens : 0;
  progress.update_count += counts_.entry_count;
  ++progress.pass_count;
}

// Gives the topics their weight: that of the tokens that a start was trained on, in even parts, or
// else next to none.
void Trainer::begin_stream() {
  plsa_.streaming = true;
  plsa_.progress.skipped_rows = 0;
  const auto term_count = static_cast<float>(plsa_.term_count);
  const auto topic_count = static_cast<float>(options_.topic_count);
  float weight = plsa_.start_tokens / topic_count;
  if (weight > 0) {
    plsa_.term_prior = 0;  // The start has had its own.
  } else {
    weight = 0.01F * term_count;
    // Init counted the first batch, which is about to be counted again.
    std::fill_n(plsa_.popularity.in(&plsa_), plsa_.term_count, 0.0F);
  }
  plsa_.token_count = static_cast<double>((weight + plsa_.term_prior * term_count) * topic_count);
  std::fill_n(scratch(plsa_.carried), options_.topic_count, weight);
  maximise();
}

// One E-step on these documents, and one M-step. Returns their likelihood before it.
double Trainer::learn(Range documents) {
  double likelihood = 0;
  double tokens = 0;
  const uint32_t room = std::max<uint32_t>(plsa_.document_count, 1);
  for (uint32_t first = documents.begin; first < documents.end; first += room) {
    const Range chunk{first, std::min(first + room, documents.end)};
    infer_chunk(chunk);
    for (uint32_t document = chunk.begin; document < chunk.end; ++document) {
      const double length = sum_of(row_of(counts_, document));
      float* row = mixture(document - first);
      // A topic that began with no document of its own would lose every one to those that did.
      if (plsa_.unseeded_count > 0 && length > 0) {
        std::fill_n(row, plsa_.width, 0.0F);
        row[--plsa_.unseeded_count] = 1;
      }
      EmVisit visit = visit_to(document, row);
      visit.term_sums = scratch(plsa_.term_sums);
      visit.mixture_sums = scratch(plsa_.mixture_sums);  // Never read in a stream.
      likelihood += static_cast<double>(kernels_.visit(visit));
      tokens += length;
    }
  }
  if (tokens == 0) return 0;

  // The stream's n-th token weighs in proportion to n^2, however it is cut into batches.
  const double before = std::exchange(plsa_.token_count, plsa_.token_count + tokens);
  const auto past = static_cast<float>(before / plsa_.token_count);
  const float kept = past * past;
  for (uint32_t topic = 0; topic < options_.topic_count; ++topic) {
    scratch(plsa_.carried)[topic] = kept / scratch(plsa_.scales)[topic];
  }
  plsa_.term_prior = (1 - kept) * options_.term_prior;  // The rest is in what is carried.
  maximise();
  return likelihood;
}

// Folds documents in, to the state's first mixtures. Each task borrows a slice's row for its sums.
void Trainer::infer_chunk(Range documents) {
  constexpr float tolerance = 0.01F;
  const uint32_t task_count = std::min(task_count_for(counts_, documents), plsa_.slice_count);
  for_each_task(workspace_.executor, task_count, [&](uint32_t task, uint32_t /*worker*/) {
    const Range part = balanced_part(counts_.offsets, documents, task, task_count);
    for (uint32_t document = part.begin; document < part.end; ++document) {
      float* row = mixture(document - documents.begin);
      EmVisit visit = visit_to(document, row);
      visit.mixture_sums = scratch(plsa_.run_totals, 2 * task);
      fold_in(row, options_.topic_count, tolerance, [&] {
        kernels_.visit(visit);
        return kernels_.update_mixture(row, visit.mixture_sums, plsa_.width,
                                       options_.document_prior);
      });
    }
  });
}

EmVisit Trainer::visit_to(uint32_t document, const float* row) const {
  return visit_of(counts_.columns, counts_.values, counts_.offsets + document, plsa_.width, row,
                  topics());
}

}  // namespace lorank
