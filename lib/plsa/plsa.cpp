// The trainer's options, schedule and memory.
#include "plsa/plsa.hpp"

#include <algorithm>
#include <cstring>

#include "model/model.hpp"
#include "plsa/documents.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

Status check_options(const lorank_plsa_options& options, lorank_error* error) {
  const auto is_amount = [](float value) { return value >= 0 && value <= LORANK_MAX_VALUE; };
  LORANK_TRY(require(options.topic_count >= 1 && options.topic_count <= LORANK_MAX_RANK,
                     "the topic count must be from 1 to 1024", error));
  LORANK_TRY(require(options.pass_limit >= 1, "the pass limit must be at least 1", error));
  LORANK_TRY(
      require(options.block_count <= LORANK_MAX_BLOCKS, "the block count is over 64", error));
  return require(is_amount(options.tolerance) && is_amount(options.document_prior) &&
                     is_amount(options.term_prior),
                 "the tolerance and the priors must be from 0 to 1e15", error);
}

// A float32 sum stops growing after 2^24 like terms, so documents go in waves whose sums are added
// up apart. A wave has no fewer documents than there are terms: then draining it costs little, and
// the mixture sums that waves save pay for the table that they need.
uint32_t choose_wave_count(const lorank_matrix& counts) {
  constexpr uint32_t least_wave = 16384;
  return std::max<uint32_t>(1, counts.row_count / std::max(least_wave, counts.column_count));
}

// More blocks feed more threads, but shorten each visit and each task.
uint32_t choose_block_count(const lorank_matrix& counts, uint32_t wave_count) {
  constexpr uint32_t least_visit = 20;
  constexpr uint32_t least_task = 32768;
  const auto suits = [&](uint32_t blocks) {
    return counts.entry_count / wave_count / (blocks * blocks) >= least_task &&
           (blocks == 2 || counts.entry_count / blocks / least_visit >= counts.row_count);
  };
  uint32_t blocks = 1;
  while (blocks < LORANK_MAX_BLOCKS && suits(2 * blocks)) blocks *= 2;
  return blocks;
}

// It follows from the topics alone, so that every shard adds them up in the same order.
uint32_t choose_slice_count(uint32_t term_count, uint32_t width) {
  constexpr uint32_t least_slice = 65536;  // Floats.
  uint32_t slices = 1;
  while (slices < 16 && term_count / (2 * slices) >= least_slice / width) slices *= 2;
  return slices;
}

// Fills in all that follows from the options and the shape. Both buffers may be null.
Status lay_out(Plsa& plsa, const lorank_matrix* counts, Arena& state, Arena& scratch,
               lorank_error* error) {
  LORANK_TRY(check_options(plsa.options, error));
  LORANK_TRY(choose_isa(plsa.options.isa, error));
  LORANK_TRY(check_counts(counts, error));
  LORANK_TRY(require(counts->column_count > 0, "the matrix has no columns", error));
  const uint32_t documents = plsa.document_count = counts->row_count;
  const uint32_t terms = plsa.term_count = counts->column_count;
  const uint32_t width = plsa.width = padded(plsa.options.topic_count);
  const uint32_t waves = plsa.wave_count = choose_wave_count(*counts);
  const uint32_t slices = plsa.slice_count = choose_slice_count(terms, width);
  uint32_t& blocks = plsa.options.block_count;
  if (blocks == 0) blocks = choose_block_count(*counts, waves);
  const uint32_t visit_size = counts->entry_count / std::max<uint32_t>(documents, 1) / blocks + 1;
  plsa.visit_rows = std::clamp<uint32_t>(2048 / visit_size, 1, run_rows);
  const bool momentum = plsa.options.accelerate != 0;

  plsa.topics = state.take<float>(terms, width);
  plsa.mixtures = state.take<float>(std::max<uint32_t>(documents, 1), width);
  plsa.popularity = state.take<float>(terms);
  plsa.norms = state.take<float>(terms + documents);

  const uint32_t open_documents =
      blocks == 1 ? std::min(run_rows, documents) : divide_up(documents, waves);
  plsa.term_sums = scratch.take<float>(terms, width);
  plsa.earlier_sums = scratch.take<float>(waves > 1 ? terms : 0, width);
  plsa.mixture_sums = scratch.take<float>(std::max<uint32_t>(open_documents, 1), width);
  plsa.previous_topics = scratch.take<float>(momentum ? terms : 0, width);
  plsa.previous_mixtures = scratch.take<float>(momentum ? documents : 0, width);
  plsa.splits = scratch.take<uint32_t>(blocks - 1, documents);
  plsa.tallies = scratch.take<BlockTally>(std::max(blocks, slices));
  plsa.slice_totals = scratch.take<double>(slices, width);
  plsa.run_totals = scratch.take<float>(slices, 2 * width);
  plsa.scales = scratch.take<float>(width);
  plsa.carried = scratch.take<float>(width);
  plsa.scratch_size = scratch.size();
  return LORANK_OK;
}

Status check_start(const lorank_model& start, const Plsa& plsa, lorank_error* error) {
  LORANK_TRY(check_readable(&start, error));
  LORANK_TRY(check_is_topic_model(start, error));
  if (start.rank != plsa.options.topic_count || start.items.count != plsa.term_count) {
    return fail(error, LORANK_SHAPE_MISMATCH, "the start is {} x {} where {} x {} is expected",
                start.rank, start.items.count, plsa.options.topic_count, plsa.term_count);
  }
  return LORANK_OK;
}

}  // namespace

Status measure_plsa(const lorank_plsa_options& options, const lorank_matrix* counts,
                    lorank_sizes& sizes, lorank_error* error) {
  Plsa plsa{};
  plsa.options = options;
  Arenas arenas(sizeof plsa);
  LORANK_TRY(lay_out(plsa, counts, arenas.state, arenas.scratch, error));
  return arenas.measure(sizes, error);
}

Status init_plsa(void* buffer, uint64_t state_size, const lorank_plsa_options& options,
                 const lorank_matrix* counts, const lorank_model* start,
                 const lorank_workspace& workspace, lorank_error* error) {
  Plsa plsa{};
  plsa.options = options;
  Arenas arenas(buffer, sizeof plsa, workspace);
  LORANK_TRY(lay_out(plsa, counts, arenas.state, arenas.scratch, error));
  LORANK_TRY(arenas.check(state_size, workspace, error));
  LORANK_TRY(check_matrix(counts, error));
  if (start != nullptr) {
    LORANK_TRY(check_start(*start, plsa, error));
    const uintptr_t place =
        reinterpret_cast<uintptr_t>(start->items.rows) - reinterpret_cast<uintptr_t>(buffer);
    LORANK_TRY(
        require(place >= arenas.state.size(), "the start lies in the new state's buffer", error));
  }
  plsa.signature = Plsa::expected_signature;
  plsa.tag = MatrixTag(*counts);
  plsa.progress.pass_limit = options.pass_limit;
  plsa.progress.block_count = plsa.options.block_count;
  std::memset(workspace.scratch, 0, plsa.scratch_size);
  Trainer(*static_cast<Plsa*>(buffer) = plsa, *counts, workspace).start(start);
  return LORANK_OK;
}

[[gnu::noinline]] lorank_model model_of(const Plsa& plsa) {
  lorank_model model{};
  model.size = sizeof model;
  model.kind = LORANK_PLSA;
  model.rank = plsa.options.topic_count;
  model.isa = plsa.options.isa;
  model.items.count = plsa.term_count;
  model.items.rows = plsa.topics.in(&plsa);
  model.users.count = plsa.streaming ? 0 : plsa.document_count;
  model.users.rows = plsa.mixtures.in(&plsa);
  model.items.stride = model.users.stride = plsa.width;
  model.items.norms = model.users.norms = plsa.norms.in(&plsa);
  model.popularity = plsa.popularity.in(&plsa);
  model.document_prior = plsa.options.document_prior;
  return model;
}

Trainer::Trainer(Plsa& plsa, const lorank_matrix& counts, const lorank_workspace& workspace)
    : plsa_(plsa),
      options_(plsa.options),
      counts_(counts),
      workspace_(workspace),
      kernels_(kernels<EmKernels>(plsa.options.isa)) {}

}  // namespace lorank
