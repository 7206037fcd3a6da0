// The trainer's options, schedule and memory.
#include "plsa/plsa.hpp"

#include <algorithm>

#include "core/random.hpp"
#include "model/model.hpp"
#include "plsa/documents.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

// A unit of the E-step reads about this many floats of the topics, so that a step ends soon after
// its budget.
constexpr uint32_t unit_floats = is_microcontroller ? 1024 : 65536;

Status check_options(const lorank_plsa_options& options, lorank_error* error) {
  const auto is_amount = [](float value) {
    return value == LORANK_AUTO || (value >= 0 && value <= LORANK_MAX_VALUE);
  };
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
uint32_t least_wave(uint32_t term_count) { return std::max<uint32_t>(16384, term_count); }

// More blocks feed more threads, but shorten each visit and each task. A fit uses no more of them
// than it has workers.
constexpr uint32_t least_visit = 4;  // Both in entries.
constexpr uint32_t least_task = 8192;

// Each block after the first needs a split in every document. This is room for those of any data
// within these counts, whose blocks may be more.
uint64_t split_room(const lorank_matrix& counts) {
  if (counts.entry_count < 4 * least_task) return 0;
  return std::clamp<uint64_t>(counts.entry_count / least_visit, counts.row_count,
                              uint64_t{LORANK_MAX_BLOCKS - 1} * counts.row_count);
}

uint32_t choose_block_count(const lorank_matrix& counts, uint32_t wave_count) {
  uint32_t blocks = 1;
  while (blocks < LORANK_MAX_BLOCKS && uint64_t{blocks} * counts.row_count <= split_room(counts) &&
         (blocks + 1) * (blocks + 1) * least_task <= counts.entry_count / wave_count) {
    ++blocks;
  }
  return blocks;
}

// It follows from the topics alone, so that every shard adds them up in the same order.
uint32_t choose_slice_count(uint32_t term_count, uint32_t width) {
  constexpr uint32_t least_slice = 65536;  // Floats.
  uint32_t slices = 1;
  while (slices < 16 && term_count / (2 * slices) >= least_slice / width) slices *= 2;
  return slices;
}

}  // namespace

Status Plsa::check(const Input& input, lorank_error* error) {
  LORANK_TRY(check_options(options, error));
  LORANK_TRY(choose_isa(options.isa, error));
  return require(input.matrix->column_count > 0, "the matrix has no columns", error);
}

// Every size rises with the counts, so a layout at capacity holds any data within it.
void Plsa::lay_out(const Input& input, Arena& state, Arena& scratch) {
  const uint32_t documents = document_count = input.matrix->row_count;
  const uint32_t terms = term_count = input.matrix->column_count;
  width = padded(options.topic_count);
  wave_count = std::max<uint32_t>(1, documents / least_wave(terms));
  slice_count = choose_slice_count(terms, width);
  const bool momentum = options.accelerate != 0;

  topics = state.take<float>(terms, width);
  mixtures = state.take<float>(std::max<uint32_t>(documents, 1), width);
  popularity = state.take<float>(terms);
  term_sources = state.take<uint32_t>(terms);
  sizes = state.take<float>(width);
  norms = state.take<float>(terms + documents);

  const uint64_t split_count = options.block_count == 0
                                   ? split_room(*input.matrix)
                                   : uint64_t{options.block_count - 1} * documents;
  const uint32_t most_blocks = split_count == 0 && options.block_count <= 1 ? 1 : LORANK_MAX_BLOCKS;
  tallies = scratch.take<BlockTally>(std::max(most_blocks, slice_count));
  slice_totals = scratch.take<double>(slice_count, width);
  run_totals = scratch.take<float>(std::max(most_blocks, 2 * slice_count), width);
  for (Slot<float>* row : {&topic_scales, &scales, &ones, &carried, &prior_weights}) {
    *row = scratch.take<float>(width);
  }
  order = scratch.take<uint32_t>(width);

  // The earlier sums follow one wave's mixture sums, and together they have at most this many rows.
  const bool is_one_run = most_blocks == 1 && documents < 2 * least_wave(0);
  open_row_count =
      std::clamp<uint32_t>(documents, 1, is_one_run ? run_rows : 3 * least_wave(terms));
  term_sums = scratch.take<float>(terms, width);
  mixture_sums = scratch.take<float>(open_row_count, width);
  earlier_sums = {mixture_sums.offset + divide_up(documents, wave_count) * sizeof(float) * width};
  document_scales = scratch.take<float>(std::max<uint32_t>(documents, 1));
  previous_topics = scratch.take<float>(momentum ? terms : 0, width);
  previous_mixtures = scratch.take<float>(momentum ? documents : 0, width);
  splits = scratch.take<uint32_t>(static_cast<size_t>(std::min<uint64_t>(split_count, SIZE_MAX)));
}

Status Plsa::inspect(const Input& input, const Buffers& buffers, lorank_error* error) const {
  if (input.start == nullptr) return LORANK_OK;
  LORANK_TRY(check_any_model(input.start, error));
  const Model& model = *input.start;
  LORANK_TRY(check_is_topic_model(model, error));
  if (model.rank != options.topic_count || model.items.count != term_count) {
    return fail(error, LORANK_SHAPE_MISMATCH, "the start is {} x {} where {} x {} is expected",
                model.rank, model.items.count, options.topic_count, term_count);
  }
  return buffers.check_apart_from(model, error);
}

void Plsa::start(const Input& input, const lorank_workspace& workspace) {
  progress.pass_limit = options.pass_limit;
  if (options.tolerance == LORANK_AUTO) {
    options.tolerance = options.accelerate != 0 ? plsa_defaults::momentum_tolerance
                                                : plsa_defaults::plain_tolerance;
  }
  if (options.block_count == 0) options.block_count = choose_block_count(*input.matrix, wave_count);
  progress.block_count = options.block_count;
  unit_size = std::min<uint32_t>(unit_floats / width, 2048);
  has_shards = workspace.shards != nullptr;
  process_count = 1;
  PlsaTrainer(*this, *input.matrix, workspace).start(input.start);
}

Status Plsa::step(const Input& input, const lorank_workspace& workspace, lorank_error* error) {
  LORANK_TRY(require(!streaming, "a stream takes no steps", error));
  LORANK_TRY(require(workspace.shards != nullptr || !has_shards,
                     "a step needs the shards that init had", error));
  lorank_workspace own = workspace;
  if (!has_shards) own.shards = nullptr;
  PlsaTrainer(*this, *input.matrix, own).step();
  return LORANK_OK;
}

Model model_of(const Plsa& plsa) {
  Model model{};
  model.kind = LORANK_PLSA;
  model.rank = plsa.options.topic_count;
  model.isa = plsa.options.isa;
  model.items.count = plsa.term_count;
  model.items.rows = plsa.topics.in(&plsa);
  model.users.count = plsa.streaming ? 0 : plsa.document_count;
  model.users.rows = plsa.mixtures.in(&plsa);
  model.items.stride = model.users.stride = plsa.width;
  own_of(model).term_sources = plsa.term_sources.in(&plsa);
  model.popularity = plsa.popularity.in(&plsa);
  own_of(model).topic_sizes = plsa.sizes.in(&plsa);
  own_of(model).sides[LORANK_ITEMS].norms = plsa.norms.in(&plsa);
  own_of(model).sides[LORANK_USERS].norms = plsa.norms.in(&plsa) + plsa.term_count;
  model.document_prior = std::max(plsa.options.document_prior, 0.0F);  // It may be auto.
  model.count_unit = plsa.count_unit;
  return model;
}

uint64_t finish_rows(Plsa& plsa, Range rows) {
  const uint32_t term_count = plsa.term_count;
  const Range terms = {std::min(rows.begin, term_count), std::min(rows.end, term_count)};
  Model part = model_of(plsa);
  part.items.count = terms.size();
  part.items.rows = plsa.topics.in(&plsa) + size_t{terms.begin} * plsa.width;
  part.popularity += terms.begin;
  part.users.count = rows.size() - terms.size();
  part.users.rows = plsa.mixtures.in(&plsa) + size_t{rows.begin - terms.begin} * plsa.width;
  finish_view(part, plsa.norms.in(&plsa) + rows.begin);
  return terms.size() > 0 ? mix(part.id + terms.begin) : 0;
}

PlsaTrainer::PlsaTrainer(Plsa& plsa, const lorank_matrix& counts, const lorank_workspace& workspace)
    : plsa_(plsa),
      steps_(plsa.steps),
      options_(plsa.options),
      counts_(counts),
      workspace_(workspace),
      kernels_(row_kernels<EmKernels>(plsa.options.isa, plsa.options.topic_count)) {}

}  // namespace lorank

using namespace lorank;

int32_t lorank_plsa_defaults(lorank_plsa_options* options, uint32_t size, lorank_error* error) {
  return write_sized(Plsa::defaults, options, size, error);
}

int32_t lorank_plsa_measure(const lorank_plsa_options* options, const lorank_matrix* counts,
                            uint32_t worker_count, lorank_sizes* sizes, lorank_error* error) {
  return measure_job<Plsa>(options, {{counts}}, worker_count, sizes, error);
}

int32_t lorank_plsa_init(lorank_plsa* plsa, uint64_t state_size, const lorank_plsa_options* options,
                         const lorank_matrix* counts, const lorank_model* start,
                         const lorank_workspace* workspace, lorank_error* error) {
  return init_job<Plsa>(plsa, state_size, options, {{counts}, start}, workspace, error);
}

int32_t lorank_plsa_step(lorank_plsa* plsa, const lorank_matrix* counts, uint64_t budget,
                         const lorank_workspace* workspace, lorank_progress* progress,
                         lorank_error* error) {
  return step_job<Plsa>(plsa, {{counts}}, budget, workspace, progress, error);
}

int32_t lorank_plsa_stream(lorank_plsa* handle, const lorank_matrix* batch,
                           const lorank_workspace* given, lorank_progress* progress,
                           lorank_error* error) {
  Plsa* plsa = nullptr;
  lorank_workspace workspace;
  Buffers buffers;
  LORANK_TRY(open_handle(handle, plsa, error));
  LORANK_TRY(read_workspace(given, workspace, error));
  LORANK_TRY(require(!plsa->stepped && !plsa->has_shards,
                     "a stream follows init, with no step or shards", error));
  LORANK_TRY(check_counts(batch, error));
  LORANK_TRY(buffers.claim(*plsa, plsa, plsa->state_extent.size, workspace, {{batch}}, error));
  LORANK_TRY(check_matrix(batch, error));
  LORANK_TRY(check_shape(*batch, batch->row_count, plsa->term_count, error));
  workspace.shards = nullptr;
  PlsaTrainer(*plsa, *batch, workspace).stream();
  if (progress != nullptr) *progress = plsa->progress;
  return LORANK_OK;
}

int32_t lorank_plsa_view(lorank_plsa* handle, lorank_model* given, lorank_error* error) {
  Plsa* plsa = nullptr;
  LORANK_TRY(open_handle(handle, plsa, error));
  Model model = model_of(*plsa);
  const bool is_finished = plsa->progress.finished != 0;
  model.id = is_finished ? plsa->model_id : 0;
  const uint32_t count = is_finished ? 0 : model.items.count + model.users.count;
  for (uint32_t first = 0; first < count; first += run_rows) {
    model.id += finish_rows(*plsa, {first, std::min(first + run_rows, count)});
  }
  return write_sized(model, given, error);
}
