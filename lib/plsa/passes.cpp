// A pass of EM, as a sequence of phases that each run on the executor and within a budget.
//
// The E-step is a wavefront: in round r, term block b visits chunk r - b of the documents. So no
// two blocks write the same row, and every sum takes its entries in the order that one block would.
// The terms' M-step works in the scratch until its last sweep.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

#include "core/order.hpp"
#include "plsa/plsa.hpp"

namespace lorank {
namespace {

// A model that leads the term frequencies by less than this, in nats a token, may still be parting
// its topics, and gets at least patient_passes.
constexpr float least_lead = 1e-3F;
constexpr uint32_t patient_passes = 100;

// Where the lead is under this, the tolerance shrinks with it, or it would swallow faint topics.
constexpr float clear_lead = 0.05F;

// The lift is gone within about 30 passes, by when the topics have settled.
constexpr float lift_fade = 0.85F;

// Starting one of a round's threads costs about as much as visiting this many floats of the topics.
constexpr float thread_cost = 1e5F;

// Makes `previous` what an M-step without momentum leaves there, or goes back to it.
void keep_or_restore(Outcome outcome, float* rows, float* previous, RowRun run) {
  if (outcome == Outcome::plain) std::copy_n(rows, run.size(), previous);
  if (outcome == Outcome::roll_back) std::copy_n(previous, run.size(), rows);
}

}  // namespace

void Trainer::step(Budget& budget) {
  if (!std::exchange(plsa_.stepped, true)) {
    forget_terms();
    choose_blocks();
  }
  while (plsa_.progress.finished == 0 && !budget.exhausted() && run_phase(budget)) {
    if (advance() || !std::exchange(plsa_.has_counted, true)) continue;
    lorank_progress& progress = plsa_.progress;
    progress.update_count += counts_.entry_count;
    progress.converged = plsa_.converged ? 1 : 0;
    progress.finished = ++progress.pass_count == options_.pass_limit || plsa_.converged ? 1 : 0;
    budget.end_pass();
  }
}

// More chunks keep the blocks busy for more of a wave, in more rounds.
void Trainer::choose_blocks() {
  const uint32_t workers = has_exact_floats ? worker_count(workspace_.executor) : LORANK_MAX_BLOCKS;
  const uint32_t blocks = plsa_.block_count =
      std::clamp<uint32_t>(workers, 1, options_.block_count);
  const uint32_t entries = counts_.entry_count / plsa_.wave_count;
  const float work = static_cast<float>(entries) * static_cast<float>(plsa_.width + 16);
  const float best = blocks == 1 ? 0 : std::sqrt(work / static_cast<float>(blocks) / thread_cost);
  plsa_.chunk_count = std::max(static_cast<uint32_t>(best), blocks);
}

// The whole of an M-step without momentum.
void Trainer::maximise() {
  Budget budget(LORANK_UNTIL_FINISHED);
  plsa_.outcome = Outcome::plain;
  enter(Phase::expect);
  while (run_phase(budget) && advance()) {
  }
}

// ---- The order of the phases ----

// Goes on to the next phase. Returns false if a pass has ended.
bool Trainer::advance() {
  const bool momentum = plsa_.outcome == Outcome::momentum;
  switch (plsa_.phase) {
    case Phase::survey:
      join_surveys();
      enter(Phase::count);
      return true;
    case Phase::count:
      plan_fit();
      enter(plsa_.needs_seeds ? Phase::seed : Phase::blur);
      return true;
    case Phase::seed:
      clear_term_counts();
      sum_shards(topics(), table_size(), nullptr, 0);
      enter(Phase::blur);
      return true;
    case Phase::blur:
      enter(Phase::prepare);
      return true;
    case Phase::prepare:
      enter(Phase::expect);
      return true;
    case Phase::visit:
      plsa_.round = (plsa_.round + 1) % (plsa_.chunk_count + plsa_.block_count - 1);
      enter(plsa_.round != 0 ? Phase::visit : plsa_.wave_count > 1 ? Phase::drain : judge_pass());
      return true;
    case Phase::drain:
      plsa_.wave = (plsa_.wave + 1) % plsa_.wave_count;
      enter(plsa_.wave != 0 ? Phase::visit : judge_pass());
      return true;
    case Phase::expect:
    case Phase::extrapolate:
      find_scales();
      if (plsa_.phase == Phase::expect && plsa_.has_counted) find_sizes();
      enter(momentum && plsa_.phase == Phase::expect ? Phase::extrapolate : Phase::normalise);
      return true;
    case Phase::normalise:
      enter(Phase::settle);
      return true;
    case Phase::settle:
      if (plsa_.streaming) return false;
      enter(is_last_pass() ? Phase::finish : Phase::visit);
      return plsa_.phase == Phase::finish;
    case Phase::finish:
      break;
  }
  return false;
}

// With the E-step done, finds the likelihood of the model that it saw, and from that the outcome.
// All that it decides on is summed over the shards, so that they all decide alike.
Phase Trainer::judge_pass() {
  BlockTally* tallies = scratch(plsa_.tallies);
  double likelihood = 0;
  for (uint32_t block = 0; block < plsa_.block_count; ++block) {
    likelihood += std::exchange(tallies[block].likelihood, 0);
  }
  sum_shards(scratch(plsa_.term_sums), table_size(), &likelihood, 1);
  plsa_.term_prior = options_.term_prior;

  const double gain = likelihood - plsa_.likelihood;
  if (plsa_.outcome == Outcome::momentum && gain < 0) {
    plsa_.outcome = Outcome::roll_back;
    if (is_last_pass()) sort_topics();
    return Phase::normalise;
  }
  lorank_progress& progress = plsa_.progress;
  plsa_.likelihood = likelihood;
  progress.objective = plsa_.token_count > 0 ? likelihood / plsa_.token_count : 0;
  // Gains are small at first too, while the topics are still parting, but then they rise. Until the
  // model beats the term frequencies, rounding can hide that rise, so it is given more passes.
  const float lead = static_cast<float>(progress.objective) - plsa_.margin_likelihood;
  const bool parted = options_.topic_count == 1 || plsa_.token_count == 0 || lead > least_lead;
  const float tolerance =
      options_.tolerance * std::clamp(lead, least_lead, clear_lead) / clear_lead;
  const float last_gain = std::exchange(plsa_.gain, static_cast<float>(gain));
  plsa_.converged = progress.pass_count > (parted ? 1 : patient_passes) && options_.tolerance > 0 &&
                    last_gain <= tolerance * static_cast<float>(plsa_.token_count) &&
                    plsa_.gain <= std::max(last_gain, 0.0F);
  // A fit never ends on an extrapolation, which no pass would have checked.
  plsa_.outcome = options_.accelerate != 0 && !is_last_pass() ? Outcome::momentum : Outcome::plain;
  plsa_.lift *= lift_fade;
  return Phase::expect;
}

bool Trainer::is_last_pass() const {
  return plsa_.stepped && plsa_.has_counted &&
         (plsa_.converged || plsa_.progress.pass_count + 1 == options_.pass_limit);
}

void Trainer::find_scales() {
  for (uint32_t topic = 0; topic < options_.topic_count; ++topic) {
    double total = 0;
    for (uint32_t slice = 0; slice < plsa_.slice_count; ++slice) {
      total += std::exchange(scratch(plsa_.slice_totals, slice)[topic], 0);
    }
    scratch(plsa_.scales)[topic] = 1 / static_cast<float>(total);
  }
}

// From the scales of the expected counts.
void Trainer::find_sizes() {
  const uint32_t topic_count = options_.topic_count;
  const float* scales = scratch(plsa_.scales);
  float* sizes = plsa_.sizes.in(&plsa_);
  float total = 0;
  for (uint32_t topic = 0; topic < topic_count; ++topic) {
    total += sizes[topic] = std::max(1 / scales[topic] - plsa_.pseudo_counts, FLT_MIN);
    scratch(plsa_.topic_scales)[topic] = scales[topic];
  }
  for (uint32_t topic = 0; topic < topic_count; ++topic) sizes[topic] /= total;
  if (is_last_pass()) sort_topics();
}

void Trainer::sort_topics() {
  if (!plsa_.sorts_topics) return;
  float* sizes = plsa_.sizes.in(&plsa_);
  const uint32_t topic_count = options_.topic_count;
  for (uint32_t topic = 0; topic < topic_count; ++topic) scratch(plsa_.order)[topic] = topic;
  heap_sort(scratch(plsa_.order), topic_count, [&](uint32_t a, uint32_t b) {
    return sizes[a] != sizes[b] ? sizes[a] > sizes[b] : a < b;
  });
  put_in_order(sizes, {1, plsa_.width}, 0);
}

// ---- One phase, cut into blocks ----

uint32_t Trainer::phase_blocks() const {
  switch (plsa_.phase) {
    case Phase::survey:
    case Phase::count:
    case Phase::seed:
    case Phase::finish:
      return 1;
    case Phase::prepare:
    case Phase::visit:
    case Phase::settle:
      return plsa_.streaming ? 1 : plsa_.block_count;
    default:
      return plsa_.slice_count;
  }
}

Range Trainer::rows_of_block(uint32_t block) const {
  // A stream keeps no documents, and its batches are not the matrix that init saw.
  const uint32_t documents = plsa_.streaming ? 0 : plsa_.document_count;
  switch (plsa_.phase) {
    case Phase::seed:
      return {0, options_.topic_count};
    case Phase::finish:
      return {0, plsa_.term_count + documents};
    case Phase::prepare:
    case Phase::settle:
      return even_part(documents, block, phase_blocks());
    case Phase::visit:
      if (documents == 0 || plsa_.round - block >= plsa_.chunk_count) return {};
      return balanced_part(counts_.offsets, even_part(documents, plsa_.wave, plsa_.wave_count),
                           plsa_.round - block, plsa_.chunk_count);
    default:
      return even_part(plsa_.term_count, block, phase_blocks());
  }
}

void Trainer::enter(Phase phase) {
  plsa_.phase = phase;
  plsa_.wave_begin = even_part(plsa_.document_count, plsa_.wave, plsa_.wave_count).begin;
  for (uint32_t block = 0; block < phase_blocks(); ++block) {
    scratch(plsa_.tallies)[block].rows = rows_of_block(block);
  }
}

bool Trainer::run_phase(Budget& budget) {
  if (plsa_.phase == Phase::survey) return survey(budget);
  const BlockTally* tallies = scratch(plsa_.tallies);
  const bool visits = plsa_.phase == Phase::visit;
  const uint32_t unit_rows = plsa_.phase == Phase::seed ? 1 : run_rows;
  return plsa_.stage.run(
      phase_blocks(), budget, options_.block_count > 1 ? workspace_.executor : nullptr,
      [&](uint32_t block) {
        const Range rows = tallies[block].rows;
        if (!visits || rows.size() == 0) return divide_up(rows.size(), unit_rows);
        return divide_up(counts_.offsets[rows.end] - counts_.offsets[rows.begin] + rows.size(),
                         plsa_.unit_size * plsa_.block_count);
      },
      [&](uint32_t block, uint32_t unit, uint32_t /*worker*/) {
        if (visits) return visit_unit(block, unit);
        const uint32_t first = tallies[block].rows.begin + unit * unit_rows;
        return run_unit(block, {first, std::min(first + unit_rows, tallies[block].rows.end)});
      });
}

// ---- The units of work ----

uint32_t Trainer::run_unit(uint32_t block, Range rows) {
  switch (plsa_.phase) {
    case Phase::seed:
      return add_seed(rows.begin);
    case Phase::prepare:
      return prepare_documents(block, rows);
    case Phase::count:
      count_terms(rows);
      break;
    case Phase::blur:
      blur_seeds(rows);
      break;
    case Phase::settle:
      settle_documents(block, rows);
      break;
    case Phase::finish:
      finish_rows(plsa_, rows, plsa_.model_id);
      break;
    default:
      sweep_terms(block, rows);
  }
  return rows.size();
}

// For each document, its first entry that is in or past a term block.
const uint32_t* Trainer::splits(uint32_t term_block) const {
  if (term_block == 0) return counts_.offsets;
  if (term_block == plsa_.block_count) return counts_.offsets + 1;
  return scratch(plsa_.splits) + size_t{term_block - 1} * plsa_.document_count;
}

// Each document has a place for each of its entries, and one more for its end. A unit is a run of
// those places, so it may begin and end inside a document. A document's end in the last block
// writes its EM result, which nothing else in the pass reads.
uint32_t Trainer::visit_unit(uint32_t block, uint32_t unit) {
  const Range chunk = scratch(plsa_.tallies)[block].rows;
  const auto document_at = [&](uint32_t place) {
    return chunk.begin + lower_bound(chunk.size(), [&](uint32_t row) {
             return counts_.offsets[chunk.begin + row + 1] + chunk.begin + row < place;
           });
  };
  const uint32_t size = plsa_.unit_size * plsa_.block_count;
  const uint32_t place = counts_.offsets[chunk.begin] + chunk.begin + unit * size;
  const Range ended = {document_at(place), document_at(place + size)};
  const Range entries = {place - ended.begin, place + size - ended.end};
  const uint32_t end = std::min(ended.end + 1, chunk.end);
  for (Range run = {ended.begin, ended.begin}; run.end < end;) {
    run = {run.end, std::min(round_up(run.end + 1, run_rows), end)};
    visit_documents(block, run, entries);
    if (block + 1 < plsa_.block_count) continue;
    for (uint32_t document = run.begin; document < std::min(run.end, ended.end); ++document) {
      kernels_.update_mixture(mixture(document), mixture_sums(document), plsa_.width,
                              options_.document_prior);
    }
  }
  const uint32_t places_left = counts_.offsets[chunk.end] + chunk.end - place;
  return divide_up(std::min(size, places_left), plsa_.block_count);
}

// One block finishes each run of documents before the next, and so reuses their rows.
float* Trainer::mixture_sums(uint32_t document) const {
  return scratch(plsa_.mixture_sums,
                 plsa_.block_count == 1 ? document % run_rows : document - plsa_.wave_begin);
}

void Trainer::visit_documents(uint32_t block, Range documents, Range entries) {
  const EmVisit visit{
      counts_.columns,
      counts_.values,
      counts_.entry_count,
      splits(block) + documents.begin,
      splits(block + 1) + documents.begin,
      documents.size(),
      plsa_.document_count - documents.begin,
      plsa_.width,
      mixture(documents.begin),
      topics(),
      mixture_sums(documents.begin),
      scratch(plsa_.term_sums),
      {plsa_.is_toy ? 0 : plsa_.count_unit, options_.document_prior, options_.term_prior,
       scratch(plsa_.document_scales) + documents.begin, scratch(plsa_.topic_scales)},
      entries.begin,
      entries.end,
      plsa_.rounder};
  scratch(plsa_.tallies)[block].likelihood += kernels_.visit(visit);
}

void Trainer::sweep_terms(uint32_t slice, Range terms) {
  const RowRun run{terms.size(), plsa_.width};
  float* rows = topics(terms.begin);
  float* sums = scratch(plsa_.term_sums, terms.begin);
  const float* scales = scratch(plsa_.scales);
  float* totals = scratch(plsa_.run_totals, 2 * slice);  // Apart, to share no cache line.
  const auto previous = [&] { return scratch(plsa_.previous_topics, terms.begin); };
  if (plsa_.phase == Phase::drain) {
    float* earlier = scratch(plsa_.earlier_sums, terms.begin);
    const bool is_last = plsa_.wave + 1 == plsa_.wave_count;
    kernels_.drain(is_last ? earlier : sums, is_last ? sums : earlier, run.size());
  } else if (plsa_.phase == Phase::normalise) {
    kernels_.normalise_terms(rows, sums, run, scales);
    if (options_.accelerate != 0 && !plsa_.streaming) {
      keep_or_restore(plsa_.outcome, rows, previous(), run);
    }
    if (is_last_pass()) put_in_order(rows, run, 2 * slice);
  } else {
    TermPrior prior = {scratch(plsa_.ones), plsa_.popularity.in(&plsa_) + terms.begin,
                       plsa_.term_prior};
    if (plsa_.phase == Phase::expect) {
      const float* carried = !plsa_.has_counted ? prior.ones
                             : plsa_.streaming  ? scratch(plsa_.carried)
                                                : nullptr;
      kernels_.expect_terms(rows, sums, run, carried, prior, totals);
    } else {
      prior.count = plsa_.lift;
      kernels_.extrapolate_terms(sums, previous(), run, scales, prior, totals);
    }
    double* slice_totals = scratch(plsa_.slice_totals, slice);
    for (size_t topic = 0; topic < run.width; ++topic) {
      slice_totals[topic] += static_cast<double>(std::exchange(totals[topic], 0.0F));
    }
  }
}

void Trainer::settle_documents(uint32_t block, Range documents) {
  const RowRun run{documents.size(), plsa_.width};
  float* rows = mixture(documents.begin);
  if (options_.accelerate != 0) {
    float* previous = scratch(plsa_.previous_mixtures, documents.begin);
    if (plsa_.outcome == Outcome::momentum) kernels_.extrapolate_mixtures(rows, previous, run);
    keep_or_restore(plsa_.outcome, rows, previous, run);
  }
  if (is_last_pass()) put_in_order(rows, run, block);
}

// Moves each row's topics into the final order, by way of a row of the run totals.
void Trainer::put_in_order(float* rows, RowRun run, uint32_t spare_row) const {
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
