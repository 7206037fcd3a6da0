// A pass of EM, as a sequence of phases that each run on the executor and within a budget.
//
// The E-step is a Latin square: in round r, document block b visits term block (b + r) mod B, so no
// two blocks write the same row. The terms' M-step works in the scratch until its last sweep.
#include <algorithm>
#include <utility>

#include "plsa/plsa.hpp"

namespace lorank {
namespace {

constexpr float least_lead = 1e-3F;  // In nats a token.
constexpr float lift_fade = 0.85F;
constexpr uint32_t patient_passes = 100;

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

// With the E-step done, finds the objective of the model that it saw, and from that the outcome.
// All that it decides on is summed over the shards, so that they all decide alike.
Phase Trainer::judge_pass() {
  BlockTally* tallies = scratch(plsa_.tallies);
  double sums[] = {0, 0};
  auto& [likelihood, log_prior] = sums;
  for (uint32_t block = 0; block < std::max(options_.block_count, plsa_.slice_count); ++block) {
    likelihood += std::exchange(tallies[block].likelihood, 0);
    log_prior += std::exchange(tallies[block].log_prior, 0);
  }
  sum_shards(table_size(), sums, 2);

  const double gain = likelihood + log_prior - plsa_.objective;
  if (plsa_.outcome == Outcome::momentum && gain < 0) {
    plsa_.outcome = Outcome::roll_back;
    return Phase::normalise;
  }
  lorank_progress& progress = plsa_.progress;
  plsa_.objective = likelihood + log_prior;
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
  const bool is_last = plsa_.converged || progress.pass_count + 1 == options_.pass_limit;
  plsa_.outcome = options_.accelerate != 0 && !is_last ? Outcome::momentum : Outcome::plain;
  plsa_.lift *= lift_fade;
  return Phase::expect;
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
  const EmVisit visit{counts_.columns,
                      counts_.values,
                      splits(term_block) + documents.begin,
                      splits(term_block + 1) + documents.begin,
                      documents.size(),
                      plsa_.document_count - documents.begin,
                      plsa_.width,
                      mixture(documents.begin),
                      topics(),
                      sums.data,
                      scratch(plsa_.term_sums)};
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
    // Every shard holds all the topics.
    add_log_prior(slice, rows, run, options_.term_prior / plsa_.process_count);
  } else {
    if (plsa_.phase == Phase::expect) {
      kernels_.expect_terms(rows, sums, run, scratch(plsa_.carried), plsa_.term_prior, totals);
    } else {
      kernels_.extrapolate_terms(sums, previous(), run, scales, plsa_.lift, totals);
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
  add_log_prior(block, rows, run, options_.document_prior);
}

// Counts new rows towards the next pass's objective.
void Trainer::add_log_prior(uint32_t block, const float* rows, RowRun run, float prior) {
  if (prior == 0) return;
  scratch(plsa_.tallies)[block].log_prior +=
      static_cast<double>(prior * kernels_.log_sum(rows, run.size()));
}

}  // namespace lorank
