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

// Starting and ending a round costs about as much as visiting this many floats of the topics.
constexpr float round_cost = 2e4F;

// The first block fetches a document's rows from afar, and the last takes its M-step. Each costs
// about as much as this many entries.
constexpr uint32_t document_cost = 2;

}  // namespace

void PlsaTrainer::step(Budget& budget) {
  if (!std::exchange(plsa_.stepped, true)) {
    forget_terms();
    choose_blocks();
  }
  while (plsa_.progress.finished == 0 && !budget.exhausted() && run_phase(budget)) {
    if (advance() || !std::exchange(plsa_.has_counted, true)) continue;
    end_pass();
    budget.end_pass();
  }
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

// The whole of an M-step without momentum.
void PlsaTrainer::maximise() {
  Budget budget(LORANK_UNTIL_FINISHED);
  enter(PlsaPhase::expect);
  while (run_phase(budget) && advance()) {
  }
}

// ---- The order of the phases ----

// Goes on to the next phase. Returns false if a pass has ended.
bool PlsaTrainer::advance() {
  const PlsaPhase ended = plsa_.phase;
  auto next = static_cast<PlsaPhase>(static_cast<uint32_t>(ended) + 1);
  switch (ended) {
    case PlsaPhase::survey:
      join_surveys();
      break;
    case PlsaPhase::count:
      plan_fit();
      if (!plsa_.needs_seeds) next = PlsaPhase::blur;
      break;
    case PlsaPhase::seed:
      clear_term_counts();
      sum_shards(topics(), table_size(), nullptr, 0);
      break;
    case PlsaPhase::prepare:
      next = PlsaPhase::expect;
      break;
    case PlsaPhase::visit:
      plsa_.round = (plsa_.round + 1) % (plsa_.chunk_count + plsa_.block_count - 1);
      next = plsa_.round != 0       ? PlsaPhase::visit
             : plsa_.wave_count > 1 ? PlsaPhase::drain
                                    : PlsaPhase::expect;
      break;
    case PlsaPhase::drain:
      plsa_.wave = (plsa_.wave + 1) % plsa_.wave_count;
      if (plsa_.wave != 0) next = PlsaPhase::visit;
      break;
    case PlsaPhase::expect:
      find_scales();
      if (plsa_.has_counted && !plsa_.streaming) find_sizes();
      if (!plsa_.has_momentum) next = PlsaPhase::normalise;
      break;
    case PlsaPhase::push:
      find_scales();
      break;
    case PlsaPhase::normalise:
      if (plsa_.streaming) return false;
      break;
    case PlsaPhase::settle:
      next = PlsaPhase::visit;
      break;
    case PlsaPhase::blur:
      break;
  }
  if (next == PlsaPhase::expect && plsa_.has_counted) judge_pass();
  enter(next);
  return ended != PlsaPhase::settle;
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

bool PlsaTrainer::is_last_pass() const {
  return plsa_.stepped && plsa_.has_counted &&
         (plsa_.converged || plsa_.progress.pass_count + 1 == options_.pass_limit);
}

void PlsaTrainer::find_scales() {
  for (uint32_t topic = 0; topic < options_.topic_count; ++topic) {
    double total = 0;
    for (uint32_t slice = 0; slice < plsa_.slice_count; ++slice) {
      total += std::exchange(scratch(plsa_.slice_totals, slice)[topic], 0);
    }
    scratch(plsa_.scales)[topic] = 1 / static_cast<float>(total);
  }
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

// ---- One phase, cut into blocks ----

uint32_t PlsaTrainer::phase_blocks() const {
  switch (plsa_.phase) {
    case PlsaPhase::survey:
    case PlsaPhase::count:
    case PlsaPhase::seed:
      return 1;
    case PlsaPhase::prepare:
    case PlsaPhase::visit:
    case PlsaPhase::settle:
      return plsa_.block_count;
    default:
      return plsa_.slice_count;
  }
}

Range PlsaTrainer::rows_of_block(uint32_t block) const {
  switch (plsa_.phase) {
    case PlsaPhase::seed:
      return {0, options_.topic_count};
    case PlsaPhase::prepare:
    case PlsaPhase::settle:
      return even_part(plsa_.has_momentum ? 0 : plsa_.document_count, block, phase_blocks());
    case PlsaPhase::visit:
      if (plsa_.round - block >= plsa_.chunk_count) return {};
      if (block > 0) return scratch(plsa_.tallies)[block - 1].rows;  // Its chunk of the last round.
      return balanced_part(counts_.offsets,
                           even_part(plsa_.document_count, plsa_.wave, plsa_.wave_count),
                           plsa_.round, plsa_.chunk_count);
    default:
      return even_part(plsa_.term_count, block, phase_blocks());
  }
}

void PlsaTrainer::enter(PlsaPhase phase) {
  plsa_.phase = phase;
  plsa_.wave_begin = even_part(plsa_.document_count, plsa_.wave, plsa_.wave_count).begin;
  for (uint32_t block = phase_blocks(); block-- > 0;) {
    scratch(plsa_.tallies)[block].rows = rows_of_block(block);
  }
}

bool PlsaTrainer::run_phase(Budget& budget) {
  if (plsa_.phase == PlsaPhase::survey) return survey(budget);
  const BlockTally* tallies = scratch(plsa_.tallies);
  const bool visits = plsa_.phase == PlsaPhase::visit;
  const uint32_t unit_rows = plsa_.phase == PlsaPhase::seed ? 1 : run_rows;
  return plsa_.stage.run(
      phase_blocks(), budget, executor(),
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

uint32_t PlsaTrainer::run_unit(uint32_t block, Range rows) {
  switch (plsa_.phase) {
    case PlsaPhase::seed:
      return add_seed(rows.begin);
    case PlsaPhase::prepare:
      prepare_documents(block, rows);
      break;
    case PlsaPhase::count:
      count_terms(rows);
      break;
    case PlsaPhase::blur:
      blur_seeds(rows);
      break;
    case PlsaPhase::settle:
      settle_documents(block, rows);
      break;
    default:
      sweep_terms(block, rows);
  }
  return rows.size();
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
uint32_t PlsaTrainer::visit_unit(uint32_t block, uint32_t unit) {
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

void PlsaTrainer::sweep_terms(uint32_t slice, Range terms) {
  const RowRun run{terms.size(), plsa_.width};
  float* rows = topics(terms.begin);
  float* sums = scratch(plsa_.term_sums, terms.begin);
  const float* scales = scratch(plsa_.scales);
  float* totals = scratch(plsa_.run_totals, 2 * slice);  // Apart, to share no cache line.
  const auto previous = [&] { return scratch(plsa_.previous_topics, terms.begin); };
  if (plsa_.phase == PlsaPhase::drain) {
    float* earlier = scratch(plsa_.earlier_sums, terms.begin);
    const bool is_last = plsa_.wave + 1 == plsa_.wave_count;
    kernels_.drain(is_last ? earlier : sums, is_last ? sums : earlier, run.size());
  } else if (plsa_.phase == PlsaPhase::normalise) {
    kernels_.normalise_terms(rows, sums, run, scales);
    if (options_.accelerate != 0 && !plsa_.has_momentum && !plsa_.streaming) {
      std::copy_n(rows, run.size(), previous());
    }
    if (!is_last_pass()) return;
    put_in_order(rows, run, 2 * slice);
    scratch(plsa_.tallies)[slice].id += finish_rows(plsa_, terms);
  } else {
    const float* ones = scratch(plsa_.ones);
    const float* known = popularity() + terms.begin;
    if (plsa_.phase == PlsaPhase::push) {
      kernels_.push_terms(rows, sums, previous(), run, scales, plsa_defaults::momentum,
                          {ones, known, plsa_.lift}, totals);
    } else if (!plsa_.has_counted) {
      kernels_.expect_terms(rows, sums, run, ones, {ones, known, 0}, totals);
    } else if (plsa_.streaming) {
      kernels_.expect_terms(rows, sums, run, scratch(plsa_.carried),
                            {scratch(plsa_.prior_weights), known, options_.term_prior}, totals);
    } else {
      kernels_.expect_terms(rows, sums, run, nullptr, {ones, known, options_.term_prior}, totals);
    }
    double* slice_totals = scratch(plsa_.slice_totals, slice);
    for (size_t topic = 0; topic < run.width; ++topic) {
      slice_totals[topic] += static_cast<double>(std::exchange(totals[topic], 0.0F));
    }
  }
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
