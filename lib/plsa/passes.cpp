// A pass of EM, and its E-step.
//
// The E-step is a wavefront: in round r, term block b visits chunk r - b of the documents. So no
// two blocks write the same row, and every sum takes its entries in the order that one block would.
#include <algorithm>
#include <cmath>
#include <utility>

#include "core/order.hpp"
#include "plsa/plsa.hpp"

namespace lorank {
namespace {

// Starting and ending a round costs about as much as visiting this many floats of the topics.
constexpr float round_cost = 2e4F;

// The first block fetches a document's rows from afar, and the last takes its M-step. Each costs
// about as much as this many entries.
constexpr uint32_t document_cost = 2;

}  // namespace

void PlsaTrainer::step() {
  steps_.part([&] { begin_fit(); });
  steps_.repeat([&](uint32_t /*done*/) { return plsa_.progress.finished == 0; },
                [&] {
                  expect();
                  if (steps_.once()) judge_pass();
                  maximise();
                  if (steps_.once()) end_pass();
                });
}

void PlsaTrainer::end_pass() {
  lorank_progress& progress = plsa_.progress;
  progress.update_count += counts_.entry_count;
  progress.finished = is_last_pass() ? 1 : 0;
  progress.converged = plsa_.converged ? 1 : 0;
  ++progress.pass_count;
  for (uint32_t slice = 0; slice < plsa_.slice_count; ++slice) {
    plsa_.model_id += scratch(plsa_.tallies)[slice].id;
  }
  steps_.end_pass();
}

// More chunks keep the blocks busy for more of a wave, in more rounds.
void PlsaTrainer::choose_blocks() {
  const uint32_t workers = has_exact_floats ? worker_count(workspace_.executor) : LORANK_MAX_BLOCKS;
  const uint32_t blocks = plsa_.block_count =
      std::clamp<uint32_t>(workers, 1, options_.block_count);
  const uint32_t entries = counts_.entry_count / plsa_.wave_count;
  const float work = static_cast<float>(entries) * static_cast<float>(plsa_.width + 16);
  const float best = blocks == 1 ? 0 : std::sqrt(work / round_cost);
  plsa_.chunk_count = std::max(static_cast<uint32_t>(best), blocks);
}

// Cuts the terms into blocks of about equal work.
void PlsaTrainer::cut_terms() {
  const uint32_t* entries = term_counts().entries;
  const uint64_t end_work = uint64_t{document_cost} * counts_.row_count;
  const uint64_t work = counts_.entry_count + 2 * end_work;
  for (uint32_t block = 0; block < plsa_.block_count; ++block) {
    const uint64_t share = work * (block + 1) / plsa_.block_count;
    scratch(plsa_.tallies)[block].term_end = lower_bound(
        plsa_.term_count, [&](uint32_t term) { return end_work + entries[term] <= share; });
  }
}

// With the E-step done, finds the likelihood of the model that it saw, and what is to follow. All
// that it decides on is summed over the shards, so that they all decide alike.
void PlsaTrainer::judge_pass() {
  using namespace plsa_defaults;
  BlockTally* tallies = scratch(plsa_.tallies);
  double likelihood = 0;
  for (uint32_t block = 0; block < plsa_.block_count; ++block) {
    likelihood += std::exchange(tallies[block].likelihood, 0);
  }
  sum_shards(scratch(plsa_.term_sums), table_size(), &likelihood, 1);

  lorank_progress& progress = plsa_.progress;
  const auto gain = static_cast<float>(likelihood - std::exchange(plsa_.likelihood, likelihood));
  const float last_change = std::exchange(plsa_.change, std::abs(gain));
  progress.objective = plsa_.token_count > 0 ? likelihood / plsa_.token_count : 0;
  // Gains are small at first too, while the topics are still parting, but then they rise. Until the
  // model beats the term frequencies, rounding can hide that rise, so it is given more passes.
  const float lead = static_cast<float>(progress.objective) - plsa_.margin_likelihood;
  const bool parted = options_.topic_count == 1 || plsa_.token_count == 0 || lead > least_lead;
  const float tolerance =
      options_.tolerance * std::clamp(lead, least_lead, clear_lead) / clear_lead;
  plsa_.converged = progress.pass_count > (parted ? 1 : patient_passes) && options_.tolerance > 0 &&
                    last_change <= tolerance * static_cast<float>(plsa_.token_count) &&
                    plsa_.change <= last_change;
  // Momentum that lowered the likelihood starts again from rest. A fit never ends on a push, which
  // no pass would have checked.
  const bool overshot = plsa_.has_momentum && gain < 0;
  plsa_.has_momentum = options_.accelerate != 0 && !overshot && !is_last_pass();
  plsa_.lift *= lift_fade;
}

void PlsaTrainer::sweep(uint32_t block_count, uint32_t row_count,
                        FunctionRef<void(uint32_t block, Range rows)> body) const {
  steps_.evenly(executor(), block_count, row_count, run_rows, [&](const Unit& unit) {
    body(unit.block, unit.rows);
    return unit.rows.size();
  });
}

// ---- The E-step, with the M-step of each document that it ends ----

void PlsaTrainer::expect() {
  steps_.nest(plsa_.wave_count, [&](uint32_t wave) {
    const Range documents = even_part(plsa_.document_count, wave, plsa_.wave_count);
    plsa_.wave_begin = documents.begin;
    steps_.nest(plsa_.chunk_count + plsa_.block_count - 1,
                [&](uint32_t round) { run_round(documents, round); });
    if (plsa_.wave_count == 1) return;
    // The wave's term sums join the earlier ones.
    sweep(plsa_.slice_count, plsa_.term_count, [&](uint32_t /*slice*/, Range terms) {
      float* sums = scratch(plsa_.term_sums, terms.begin);
      float* earlier = scratch(plsa_.earlier_sums, terms.begin);
      if (wave + 1 == plsa_.wave_count) std::swap(sums, earlier);
      kernels_.drain(sums, earlier, size_t{terms.size()} * plsa_.width);
    });
  });
}

void PlsaTrainer::run_round(Range wave, uint32_t round) {
  const auto chunk_of = [&](uint32_t block) {
    return balanced_part(counts_.offsets, wave, round - block, plsa_.chunk_count);
  };
  const auto units_of = [&](uint32_t block) {
    if (round - block >= plsa_.chunk_count) return Range{};
    const Range chunk = chunk_of(block);
    const uint32_t places =
        counts_.offsets[chunk.end] - counts_.offsets[chunk.begin] + chunk.size();
    return Range{0, divide_up(places, plsa_.unit_size * plsa_.block_count)};
  };
  steps_.in_blocks(executor(), plsa_.block_count, units_of, 1, [&](const Unit& unit) {
    return visit_unit(unit.block, chunk_of(unit.block), unit.rows.begin);
  });
}

// For each document, its first entry that is in or past a term block.
const uint32_t* PlsaTrainer::splits(uint32_t term_block) const {
  if (term_block == 0) return counts_.offsets;
  if (term_block == plsa_.block_count) return counts_.offsets + 1;
  return scratch(plsa_.splits) + size_t{term_block - 1} * plsa_.document_count;
}

// Each document has a place for each of its entries, and one more for its end. A unit is a run of
// those places, so it may begin and end inside a document. A document's end in the last block
// takes its M-step, which nothing else in the pass reads.
uint32_t PlsaTrainer::visit_unit(uint32_t block, Range chunk, uint32_t unit) {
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
      end_document(document);
    }
  }
  const uint32_t places_left = counts_.offsets[chunk.end] + chunk.end - place;
  return divide_up(std::min(size, places_left), plsa_.block_count);
}

// One block finishes each run of documents before the next, and so reuses their rows.
float* PlsaTrainer::mixture_sums(uint32_t document) const {
  return scratch(plsa_.mixture_sums,
                 plsa_.block_count == 1 ? document % run_rows : document - plsa_.wave_begin);
}

void PlsaTrainer::visit_documents(uint32_t block, Range documents, Range entries) {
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

void PlsaTrainer::end_document(uint32_t document) const {
  float* sums = mixture_sums(document);
  if (options_.accelerate == 0) {
    kernels_.update_mixture(mixture(document), sums, plsa_.width, options_.document_prior);
  } else {
    kernels_.push_mixture(mixture(document), sums, scratch(plsa_.previous_mixtures, document),
                          plsa_.width, options_.document_prior, plsa_defaults::momentum);
  }
}

}  // namespace lorank
