// Online EM. Each topic's expected counts so far are its probabilities times its total, so a stream
// needs no memory of its own.
#include <algorithm>
#include <numeric>
#include <utility>

#include "plsa/documents.hpp"
#include "plsa/plsa.hpp"

namespace lorank {
namespace {

// A batch may be sorted by subject, so its documents take turns at a stride that visits them all.
// The golden ratio spreads every run of turns most evenly.
uint32_t spread_stride(uint32_t count) {
  uint32_t stride = scale_below(0x9E3779B9, count);
  while (count > 0 && std::gcd(stride, count) != 1) ++stride;
  return stride;
}

}  // namespace

void Trainer::stream() {
  if (!plsa_.streaming) begin_stream();
  const double tokens = count_terms();
  // A long batch gets several updates, so that early topics do not judge all of it. Each sweeps the
  // whole table, so it waits for a fair share of entries.
  const uint32_t update_entries = std::max<uint32_t>(plsa_.known_count / 2, 2048);
  plsa_.stride = spread_stride(counts_.row_count);
  const uint32_t update_count = std::max<uint32_t>(counts_.entry_count / update_entries, 1);
  double likelihood = 0;
  for (uint32_t update = 0; update < update_count; ++update) {
    likelihood += learn(even_part(counts_.row_count, update, update_count));
  }
  lorank_progress& progress = plsa_.progress;
  progress.objective = tokens > 0 ? likelihood / tokens : 0;
  progress.update_count += counts_.entry_count;
  ++progress.pass_count;
}

// Gives the topics their weight: that of the tokens that a start was trained on, or else next to
// none.
void Trainer::begin_stream() {
  constexpr float seed_weight = 0.01F;  // Of a topic, in tokens for each term.
  // As its past fades, a stream's counts are fewer than its tokens, and want less smoothing.
  constexpr float prior_share = 0.5F;
  plsa_.term_prior = plsa_.options.term_prior *= prior_share;
  plsa_.streaming = true;
  plsa_.progress.skipped_rows = 0;
  const auto term_count = static_cast<float>(std::max<uint32_t>(plsa_.known_count, 1));
  const auto topic_count = static_cast<float>(options_.topic_count);
  const bool is_seeded = plsa_.start_tokens == 0;
  const float unit = plsa_.count_unit > 0 ? plsa_.count_unit : 1;
  const float weight =
      is_seeded ? seed_weight * unit * term_count * topic_count : plsa_.start_tokens;
  if (!is_seeded) plsa_.term_prior = 0;  // The start has had its own.
  plsa_.token_count = static_cast<double>(weight + plsa_.term_prior * term_count * topic_count);
  for (uint32_t topic = 0; topic < options_.topic_count; ++topic) {
    scratch(plsa_.carried)[topic] =
        weight * std::max(plsa_.sizes.in(&plsa_)[topic], probability_floor);
  }
  maximise();
  // Init counted the first batch, which is about to be counted again.
  if (is_seeded) std::fill_n(plsa_.popularity.in(&plsa_), plsa_.term_count, 0.0F);
}

// One E-step on the documents of these turns, and one M-step. Returns their likelihood before it.
double Trainer::learn(Range turns) {
  double likelihood = 0;
  double tokens = 0;
  const uint32_t room = std::max<uint32_t>(plsa_.document_count, 1);
  for (uint32_t first = turns.begin; first < turns.end; first += room) {
    const Range chunk{first, std::min(first + room, turns.end)};
    infer_chunk(chunk);
    for (uint32_t turn = chunk.begin; turn < chunk.end; ++turn) {
      const double length = sum_of(row_of(counts_, document_at(turn)));
      EmVisit visit = visit_to(turn, turn - first);
      // A topic that began with no document of its own would lose every one to those that did.
      if (plsa_.unseeded_count > 0 && length > 0) {
        float* row = mixture(turn - first);
        std::fill_n(row, plsa_.width, 0.0F);
        row[--plsa_.unseeded_count] = 1;
        visit.leave_out.count_unit = 0;
      }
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
void Trainer::infer_chunk(Range turns) {
  constexpr float tolerance = 0.01F;  // Closer mixtures gave no better topics.
  const auto entries =
      static_cast<uint32_t>(uint64_t{counts_.entry_count} * turns.size() / counts_.row_count);
  const uint32_t task_count = std::min(task_count_for(turns.size(), entries), plsa_.slice_count);
  for_each_task(workspace_.executor, task_count, [&](uint32_t task, uint32_t /*worker*/) {
    const Range places = even_part(turns.size(), task, task_count);
    for (uint32_t place = places.begin; place < places.end; ++place) {
      const uint32_t turn = turns.begin + place;
      scratch(plsa_.document_scales)[place] = document_scale(
          row_of(counts_, document_at(turn)), options_.topic_count, options_.document_prior);
      EmVisit visit = visit_to(turn, place);
      visit.mixture_sums = scratch(plsa_.run_totals, 2 * task);
      fold_in(mixture(place), options_.topic_count, tolerance, [&] {
        kernels_.visit(visit);
        return kernels_.update_mixture(mixture(place), visit.mixture_sums, plsa_.width,
                                       options_.document_prior);
      });
    }
  });
}

uint32_t Trainer::document_at(uint32_t turn) const {
  return static_cast<uint32_t>(uint64_t{turn} * plsa_.stride % counts_.row_count);
}

// The topics have not counted the document yet, so its tokens are left out of its mixture alone.
EmVisit Trainer::visit_to(uint32_t turn, uint32_t place) const {
  const uint32_t* entries = counts_.offsets + document_at(turn);
  const LeaveOut leave_out = {plsa_.count_unit, options_.document_prior, 0,
                              scratch(plsa_.document_scales) + place, nullptr};
  return {counts_.columns,
          counts_.values,
          counts_.entry_count,
          entries,
          entries + 1,
          1,
          1,
          plsa_.width,
          mixture(place),
          topics(),
          nullptr,
          nullptr,
          leave_out};
}

}  // namespace lorank
