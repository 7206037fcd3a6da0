// A pass of EM, as a sequence of phases that each run on the executor and within a budget.
//
// The E-step is a Latin square: in round r, document block b visits term block (b + r) mod B, so no
// two blocks write the same row. The terms' M-step works in the scratch until its last sweep.
#include <algorithm>
#include <cfloat>
#include <utility>

#include "core/order.hpp"
#include "plsa/plsa.hpp"

namespace lorank {
namespace {

// A model that leads the term frequencies by less than this, in nats a token, may still be parting
// its topics, and gets at least patient_passes.
constexpr float least_lead = 1e-3F;
constexpr uint32_t patient_passes = 100;

// The lift is gone within about 30 passes, by when the topics have settled.
constexpr float lift_fade = 0.85F;

// Makes `previous` what an M-step without momentum leaves there, or goes back to it.
void keep_or_restore(Outcome outcome, float* rows, float* previous, RowRun run) {
  if (outcome == Outcome::plain) std::copy_n(rows, run.size(), previous);
  if (outcome == Outcome::roll_back) std::copy_n(previous, run.size(), rows);
}

}  // namespace

void Trainer::step(Budget& budget) {
  plsa_.stepped = true;
  while (plsa_.progress.finished == 0 && !budget.exhausted() && run_phase(budget)) {
    if (advance()) continue;
    lorank_progress& progress = plsa_.progress;
    progress.update_count += counts_.entry_count;
    progress.converged = plsa_.converged ? 1 : 0;
    progress.finished = ++progress.pass_count == options_.pass_limit || plsa_.converged ? 1 : 0;
    budget.end_pass();
  }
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

// Goes on to the next phase. Returns false if that begins another pass.
bool Trainer::advance() {
  const bool momentum = plsa_.outcome == Outcome::momentum;
  switch (plsa_.phase) {
    case Phase::visit:
      plsa_.round = (plsa_.round + 1) % options_.block_count;
      if (plsa_.round != 0) return true;
      enter(plsa_.wave_count > 1 ? Phase::drain : judge_pass());
      return true;
    case Phase::drain:
      plsa_.wave = (plsa_.wave + 1) % plsa_.wave_count;
      enter(plsa_.wave != 0 ? Phase::visit : judge_pass());
      return true;
    case Phase::expect:
    case Phase::extrapolate:
      find_scales();
      if (plsa_.phase == Phase::expect && (plsa_.stepped || plsa_.streaming)) find_sizes();
      enter(momentum && plsa_.phase == Phase::expect ? Phase::extrapolate : Phase::normalise);
      return true;
    case Phase::normalise:
      enter(Phase::settle);
      return true;
    case Phase::settle:
      enter(Phase::visit);
  }
  return false;
}

// With the E-step done, finds the likelihood of the model that it saw, and from that the outcome.
// All that it decides on is summed over the shards, so that they all decide alike.
Phase Trainer::judge_pass() {
  BlockTally* tallies = scratch(plsa_.tallies);
  double likelihood = 0;
  for (uint32_t block = 0; block < std::max(options_.block_count, plsa_.slice_count); ++block) {
    likelihood += std::exchange(tallies[block].likelihood, 0);
  }
  sum_shards(table_size(), &likelihood, 1);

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
  const bool parted = options_.topic_count == 1 || plsa_.token_count == 0 ||
                      static_cast<float>(progress.objective) > plsa_.margin_likelihood + least_lead;
  const float last_gain = std::exchange(plsa_.gain, static_cast<float>(gain));
  plsa_.converged = progress.pass_count > (parted ? 1 : patient_passes) && options_.tolerance > 0 &&
                    last_gain <= options_.tolerance * static_cast<float>(plsa_.token_count) &&
                    plsa_.gain <= std::max(last_gain, 0.0F);
  // A fit never ends on an extrapolation, which no pass would have checked.
  plsa_.outcome = options_.accelerate != 0 && !is_last_pass() ? Outcome::momentum : Outcome::plain;
  plsa_.lift *= lift_fade;
  return Phase::expect;
}

bool Trainer::is_last_pass() const {
  return plsa_.stepped && (plsa_.converged || plsa_.progress.pass_count + 1 == options_.pass_limit);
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
  const float pseudo_counts = options_.term_prior * static_cast<float>(plsa_.known_count);
  float total = 0;
  for (uint32_t topic = 0; topic < topic_count; ++topic) {
    total += sizes[topic] = std::max(1 / scales[topic] - pseudo_counts, FLT_MIN);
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
  const bool on_documents = plsa_.phase == Phase::visit || plsa_.phase == Phase::settle;
  return on_documents ? options_.block_count : plsa_.slice_count;
}

void Trainer::enter(Phase phase) {
  plsa_.phase = phase;
  const uint32_t blocks = phase_blocks();
  const Range wave = even_part(plsa_.document_count, plsa_.wave, plsa_.wave_count);
  plsa_.wave_begin = wave.begin;
  // A stream keeps no documents, and its batches are not the matrix that init saw.
  const uint32_t documents = plsa_.streaming ? 0 : plsa_.document_count;
  const bool on_documents = phase == Phase::visit || phase == Phase::settle;
  for (uint32_t block = 0; block < blocks; ++block) {
    scratch(plsa_.tallies)[block].rows =
        phase == Phase::visit && documents > 0
            ? balanced_part(counts_.offsets, wave, block, blocks)
            : even_part(on_documents ? documents : plsa_.term_count, block, blocks);
  }
}

bool Trainer::run_phase(Budget& budget) {
  const BlockTally* tallies = scratch(plsa_.tallies);
  const Phase phase = plsa_.phase;
  const uint32_t unit_rows = phase == Phase::visit ? plsa_.visit_rows : run_rows;
  return plsa_.stage.run(
      phase_blocks(), budget, options_.block_count > 1 ? workspace_.executor : nullptr,
      [&](uint32_t block) { return divide_up(tallies[block].rows.size(), unit_rows); },
      [&](uint32_t block, uint32_t unit, uint32_t /*worker*/) {
        const uint32_t first = tallies[block].rows.begin + unit * unit_rows;
        const Range rows{first, std::min(first + unit_rows, tallies[block].rows.end)};
        if (phase == Phase::visit) return visit_documents(block, rows);
        if (phase == Phase::settle) {
          settle_documents(block, rows);
        } else {
          sweep_terms(block, rows);
        }
        return rows.size();
      });
}

// ---- The units of work ----

// For each document, its first entry that is in or past a term block.
const uint32_t* Trainer::splits(uint32_t term_block) const {
  if (term_block == 0) return counts_.offsets;
  if (term_block == options_.block_count) return counts_.offsets + 1;
  return scratch(plsa_.splits) + size_t{term_block - 1} * plsa_.document_count;
}

// A document's last visit also writes its EM result, which nothing else in the pass reads.
uint32_t Trainer::visit_documents(uint32_t block, Range documents) {
  const uint32_t blocks = options_.block_count;
  const uint32_t term_block = (block + plsa_.round) % blocks;
  const Rows<float> sums{
      scratch(plsa_.mixture_sums, blocks == 1 ? 0 : documents.begin - plsa_.wave_begin),
      plsa_.width};
  const EmVisit visit{
      counts_.columns,
      counts_.values,
      counts_.entry_count,
      splits(term_block) + documents.begin,
      splits(term_block + 1) + documents.begin,
      documents.size(),
      plsa_.document_count - documents.begin,
      plsa_.width,
      mixture(documents.begin),
      topics(),
      sums.data,
      scratch(plsa_.term_sums),
      {plsa_.is_toy ? 0 : plsa_.count_unit, options_.document_prior, options_.term_prior,
       scratch(plsa_.document_scales) + documents.begin, scratch(plsa_.topic_scales)}};
  scratch(plsa_.tallies)[block].likelihood += static_cast<double>(kernels_.visit(visit));
  uint32_t work = documents.size();
  for (uint32_t i = 0; i < documents.size(); ++i) {
    work += visit.ends[i] - visit.begins[i];
    if (plsa_.round + 1 < blocks) continue;
    kernels_.update_mixture(mixture(documents.begin + i), sums[i], plsa_.width,
                            options_.document_prior);
  }
  return work;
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
    if (options_.accelerate != 0) keep_or_restore(plsa_.outcome, rows, previous(), run);
    if (is_last_pass()) put_in_order(rows, run, 2 * slice);
  } else {
    TermPrior prior = {scratch(plsa_.ones), plsa_.popularity.in(&plsa_) + terms.begin,
                       plsa_.term_prior};
    if (plsa_.phase == Phase::expect) {
      const float* carried = plsa_.streaming ? scratch(plsa_.carried) : nullptr;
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
