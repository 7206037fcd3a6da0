// Online EM. A topic's expected counts so far are its probabilities times its total, which follows
// from its size and the terms' popularity. So the model is the whole state of a stream, and one
// that starts from a saved model, or with more terms, goes on as if it had never stopped.
#include <algorithm>
#include <cfloat>
#include <numeric>
#include <utility>

#include "core/random.hpp"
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

void PlsaTrainer::stream() {
  meet_terms();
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
  const double tokens = plsa_.survey.token_count;
  progress.objective = tokens > 0 ? likelihood / tokens : 0;
  progress.update_count += counts_.entry_count;
  ++progress.pass_count;
}

// Counts the batch's terms, and gives the topics their pseudo-counts of those that are new.
void PlsaTrainer::meet_terms() {
  const bool is_first = !std::exchange(plsa_.streaming, true);
  const uint32_t old_count = plsa_.known_count;
  plsa_.survey = {};
  while (plsa_.survey.document < counts_.row_count) survey_piece();
  for (uint32_t term = 0; term < plsa_.term_count; ++term) add_tokens(term);
  if (is_first) choose_priors(plsa_.count_unit > 0 ? plsa_.count_unit : find_unit());
  const bool has_grown = plsa_.known_count > old_count;
  if (has_grown && old_count > 0) {
    float* least = scratch(plsa_.carried);
    for (uint32_t topic = 0; topic < options_.topic_count; ++topic) {
      least[topic] = options_.term_prior / topic_total(topic, old_count);
    }
    for (uint32_t term = 0; term < plsa_.term_count; ++term) {
      const auto tokens = static_cast<float>(term_counts().tokens[term]);
      const bool is_new = tokens > 0 && popularity()[term] == tokens;
      if (is_new) std::copy_n(least, options_.topic_count, topics(term));
    }
  }
  clear_term_counts();
  if (has_grown && plsa_.needs_seeds) seed_stream();
  if (!is_first && !has_grown) return;
  plsa_.has_counted = false;
  maximise_at_once();
  plsa_.has_counted = true;
}

void PlsaTrainer::maximise_at_once() {
  steps_.restart();
  steps_.resume(LORANK_UNTIL_FINISHED);
  maximise();
}

void PlsaTrainer::seed_stream() {
  plsa_.token_count = plsa_.survey.token_count;
  std::fill_n(topics(), table_size(), 0.0F);
  for (uint32_t topic = 0; topic < options_.topic_count; ++topic) add_seed(topic);
  clear_term_counts();
  blur_seeds({0, plsa_.term_count});
  plsa_.token_count = 0;
  plsa_.needs_seeds = false;
  // Too few documents leave the topics empty, each to wait for one of its own.
  if (counts_.row_count < options_.topic_count) {
    std::fill_n(plsa_.sizes.in(&plsa_), options_.topic_count, 0.0F);
  }
}

// Its tokens so far, with the pseudo-counts of that many terms.
float PlsaTrainer::topic_total(uint32_t topic, uint32_t term_count) const {
  const float tokens = static_cast<float>(plsa_.token_count) * plsa_.sizes.in(&plsa_)[topic];
  return std::max(tokens + options_.term_prior * static_cast<float>(term_count), FLT_MIN);
}

// The first topic from `first` on that has under half a token, or else the count of topics.
uint32_t PlsaTrainer::next_empty_topic(uint32_t first) const {
  const float unit = plsa_.count_unit > 0 ? plsa_.count_unit : 1;
  const float tokens = std::max(static_cast<float>(plsa_.token_count) / unit,
                                static_cast<float>(options_.topic_count));
  const float* sizes = plsa_.sizes.in(&plsa_);
  while (first < options_.topic_count && sizes[first] * tokens >= 0.5F) ++first;
  return first;
}

// One E-step on the documents of these turns, and one M-step. Returns their likelihood before it.
double PlsaTrainer::learn(Range turns) {
  double likelihood = 0;
  double tokens = 0;
  uint32_t empty_topic = next_empty_topic(0);
  const uint32_t room = std::max<uint32_t>(plsa_.document_count, 1);
  for (uint32_t first = turns.begin; first < turns.end; first += room) {
    const Range chunk{first, std::min(first + room, turns.end)};
    infer_chunk(chunk);
    for (uint32_t turn = chunk.begin; turn < chunk.end; ++turn) {
      const double length = sum_of(row_of(counts_, document_at(turn)));
      EmVisit visit = visit_to(turn, turn - first);
      // A topic that has no document of its own would lose every one to those that did.
      if (empty_topic < options_.topic_count && length > 0) {
        float* row = mixture(turn - first);
        std::fill_n(row, plsa_.width, 0.0F);
        row[empty_topic] = 1;
        empty_topic = next_empty_topic(empty_topic + 1);
        visit.leave_out.count_unit = 0;
      }
      visit.term_sums = scratch(plsa_.term_sums);
      visit.mixture_sums = scratch(plsa_.mixture_sums);  // One row for all: the topics' new counts.
      likelihood += kernels_.visit(visit);
      tokens += length;
    }
  }
  if (tokens == 0) return 0;

  weigh_past(tokens);
  maximise_at_once();
  return likelihood;
}

// A topic's n-th token weighs in proportion to n^2, however the stream is cut into batches. So a
// topic forgets only as fast as it learns, and keeps a subject that the stream has left. Its new
// tokens make up for what the past loses, so that it always holds as many as it has seen.
void PlsaTrainer::weigh_past(double tokens) {
  float* sizes = plsa_.sizes.in(&plsa_);
  float* new_counts = scratch(plsa_.mixture_sums);
  const double pseudo_counts = static_cast<double>(options_.term_prior) * plsa_.known_count;
  for (uint32_t topic = 0; topic < options_.topic_count; ++topic) {
    const double old = plsa_.token_count * static_cast<double>(sizes[topic]);
    const double fresh =
        static_cast<double>(std::exchange(new_counts[topic], 0.0F)) + 1e-9 * tokens;
    const double past = (old + pseudo_counts) / (old + pseudo_counts + fresh);
    const double lost = 1 - past * past;
    const double scale = fresh / (fresh + lost * old);  // 1 / the new tokens' weight.
    scratch(plsa_.carried)[topic] =
        static_cast<float>(scale * (1 - lost)) * topic_total(topic, plsa_.known_count);
    scratch(plsa_.prior_weights)[topic] = static_cast<float>(scale * lost);  // The rest is carried.
    sizes[topic] = static_cast<float>((old + fresh) / (plsa_.token_count + tokens));
  }
  plsa_.token_count += tokens;
}

// Folds documents in, to the state's first mixtures. Each task borrows a slice's row for its sums.
void PlsaTrainer::infer_chunk(Range turns) {
  const auto entries =
      static_cast<uint32_t>(uint64_t{counts_.entry_count} * turns.size() / counts_.row_count);
  const uint32_t task_count = std::min(task_count_for(turns.size(), entries), plsa_.slice_count);
  for_each_task(workspace_.executor, task_count, [&](uint32_t task, uint32_t /*worker*/) {
    const Range places = even_part(turns.size(), task, task_count);
    for (uint32_t place = places.begin; place < places.end; ++place) {
      const uint32_t turn = turns.begin + place;
      const auto length = static_cast<float>(sum_of(row_of(counts_, document_at(turn))));
      scratch(plsa_.document_scales)[place] =
          document_scale(length, options_.topic_count, options_.document_prior);
      EmVisit visit = visit_to(turn, place);
      visit.mixture_sums = scratch(plsa_.run_totals, 2 * task);
      fold_in(mixture(place), options_.topic_count, plsa_defaults::stream_tolerance, [&] {
        kernels_.visit(visit);
        return kernels_.update_mixture(mixture(place), visit.mixture_sums, plsa_.width,
                                       options_.document_prior);
      });
    }
  });
}

uint32_t PlsaTrainer::document_at(uint32_t turn) const {
  return static_cast<uint32_t>(uint64_t{turn} * plsa_.stride % counts_.row_count);
}

// The topics have not counted the document yet, so its tokens are left out of its mixture alone.
EmVisit PlsaTrainer::visit_to(uint32_t turn, uint32_t place) const {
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
