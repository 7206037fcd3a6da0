#include "ranker/ranker.hpp"

namespace lorank {
namespace {

RankerTables lay_out_tables(const lorank_ranker_options& options, Arena& arena) {
  RankerTables tables = {};
  tables.users = arena.take<float>(options.user_capacity, padded(options.rank));
  tables.items = arena.take<float>(options.item_capacity, padded(options.rank));
  tables.norms = arena.take<float>(size_t{options.user_capacity} + options.item_capacity);
  tables.popularity = arena.take<float>(options.item_capacity);
  tables.prior.lay_out(arena, options.user_capacity, options.rank);
  return tables;
}

// No array shrinks as a count grows, so the sizes for one shape do for every smaller one.
// LORANK_RANKER_SCRATCH adds up the same arrays.
RankerScratch lay_out_scratch(const lorank_ranker_options& options,
                              const lorank_ranker_input& input, uint32_t workers, Arena& arena) {
  const lorank_matrix& data = *input.interactions;
  const uint32_t item_count = data.column_count;
  const uint32_t width = padded(options.rank);
  RankerScratch scratch = {};
  scratch.user_squares = arena.take<float>(data.row_count);
  scratch.item_states = arena.take<ItemState>(item_count);
  scratch.shadow = arena.take<int8_t>(options.candidates == 1 ? 0 : item_count, width);
  scratch.active_users = arena.take<uint32_t>(data.row_count);
  scratch.active_items = arena.take<uint32_t>(item_count);
  scratch.item_blocks = arena.take<uint8_t>(item_count);

  const uint32_t block_count = most_blocks(options, data.entry_count);
  const uint32_t list_size = item_count + block_count * list_room;
  const uint32_t climf_size = options.loss == LORANK_BPR ? 0 : list_size;
  scratch.user_edges = arena.take<uint32_t>(block_count + 1);
  scratch.blocks = arena.take<ItemBlock>(block_count);
  scratch.sampler_lists = arena.take<uint32_t>(list_size);
  scratch.triple_lists = arena.take<Triple>(list_size);
  scratch.slope_lists = arena.take<float>(climf_size);
  scratch.spare_lists = arena.take<float>(climf_size);
  scratch.spare_rows = arena.take<int8_t>(block_count * int8_user_rows, width);

  const uint32_t compared = most_entries_for_neighbours(options, data);
  if (compared > 0) {
    scratch.neighbours.lay_out({data.row_count, item_count, compared, nullptr, nullptr, nullptr},
                               workers, arena);
  }
  if (input.graph != nullptr)
    scratch.given_back_edges.lay_out(item_count, input.graph->entry_count, arena);
  scratch.pulled =
      arena.take<float>(compared > 0 || input.graph != nullptr ? item_count : 0, width);
  return scratch;
}

Status check_covers(const lorank_matrix& data, uint32_t user_count, uint32_t item_count,
                    lorank_error* error) {
  if (data.row_count >= user_count && data.column_count >= item_count) return LORANK_OK;
  return fail(error, LORANK_SHAPE_MISMATCH, "the data is {} x {} and the model already {} x {}",
              data.row_count, data.column_count, user_count, item_count);
}

Status check_rank(uint32_t rank, uint32_t model_rank, lorank_error* error) {
  if (rank == model_rank) return LORANK_OK;
  return fail(error, LORANK_SHAPE_MISMATCH, "the rank is {} and the model's {}", rank, model_rank);
}

}  // namespace

Status Ranker::check(const Input& input, lorank_error* error) {
  const lorank_matrix& data = *input.interactions;
  if (input.graph != nullptr) {
    LORANK_TRY(check_shape(*input.graph, data.column_count, data.column_count, error));
  }
  if (options.user_capacity == 0) options.user_capacity = data.row_count;
  if (options.item_capacity == 0) options.item_capacity = data.column_count;
  const Ranker* running = input.running;
  if (running == nullptr) return check_options(options, data, error);

  options.user_capacity = running->options.user_capacity;
  options.item_capacity = running->options.item_capacity;
  user_count = running->user_count;
  item_count = running->item_count;
  LORANK_TRY(check_options(options, data, error));
  LORANK_TRY(check_rank(options.rank, running->options.rank, error));
  return check_covers(data, user_count, item_count, error);
}

void Ranker::lay_out(const Input& input, Arena& state, Arena& scratch_arena) {
  tables = lay_out_tables(options, state);
  // The buffer may have moved since, to where a new layout would start on other cache lines.
  if (input.running != nullptr) tables = input.running->tables;
  scratch = lay_out_scratch(options, input, worker_count, scratch_arena);
}

Status Ranker::inspect(const Input& input, const Buffers& buffers, lorank_error* error) {
  if (input.start == nullptr) return LORANK_OK;
  Model model;
  LORANK_TRY(read_any_model(input.start, model, error));
  LORANK_TRY(buffers.check_apart_from(model, error));
  if (model.kind == LORANK_PLSA) {
    return fail(error, LORANK_WRONG_MODEL, "the start is a topic model");
  }
  LORANK_TRY(check_rank(options.rank, model.rank, error));
  return check_covers(*input.interactions, lorank::row_count(model, LORANK_USERS),
                      lorank::row_count(model, LORANK_ITEMS), error);
}

// A run that has diverged never counts as finished, so every later step says so again.
Status Ranker::check_finite(lorank_error* error) {
  if (!diverged) return LORANK_OK;
  progress.finished = 0;
  return fail(error, LORANK_DIVERGED, "training diverged by epoch {}: lower the step size",
              progress.pass_count);
}

Status Ranker::view(lorank_model* given, lorank_error* error) {
  LORANK_TRY(check_sized(given, error));
  Model model = {};
  model.kind = options.loss;
  model.rank = options.rank;
  model.isa = options.isa;
  model.items.count = item_count;
  model.items.rows = items().data;
  model.users.count = user_count;
  model.users.rows = users().data;
  model.popularity = tables.popularity.in(this);
  model.settings.weight_decay = options.weight_decay;
  model.settings.candidates = options.candidates;
  float* const norms = tables.norms.in(this);
  finish_view(model, norms);
  // Training notices a row that has blown up only when it next reads it.
  diverged |= check_vector(norms, item_count + user_count, 0, nullptr) != LORANK_OK;
  LORANK_TRY(check_finite(error));
  model.prior = tables.prior.fit(this, model);
  return publish(model, given, error);
}

}  // namespace lorank

using namespace lorank;

int32_t lorank_ranker_defaults(lorank_ranker_options* options, uint32_t size, lorank_error* error) {
  return write_sized(Ranker::defaults, options, size, error);
}

int32_t lorank_ranker_measure(const lorank_ranker_options* options,
                              const lorank_ranker_input* input, uint32_t worker_count,
                              lorank_sizes* sizes, lorank_error* error) {
  return measure_job<Ranker>(options, {or_empty(input)}, worker_count, sizes, error);
}

int32_t lorank_ranker_init(lorank_ranker* ranker, uint64_t state_size,
                           const lorank_ranker_options* options, const lorank_ranker_input* input,
                           const lorank_model* start, const lorank_workspace* workspace,
                           lorank_error* error) {
  return init_job<Ranker>(ranker, state_size, options, {or_empty(input), start}, workspace, error);
}

int32_t lorank_ranker_restart(lorank_ranker* ranker, const lorank_ranker_options* options,
                              const lorank_ranker_input* input, const lorank_workspace* workspace,
                              lorank_error* error) {
  Ranker* running = nullptr;
  LORANK_TRY(open_handle(ranker, running, error));
  LORANK_TRY(running->check_finite(error));
  return init_job<Ranker>(ranker, running->state_extent.size, options,
                          {or_empty(input), nullptr, running}, workspace, error);
}

int32_t lorank_ranker_step(lorank_ranker* ranker, const lorank_ranker_input* input, uint64_t budget,
                           const lorank_workspace* workspace, lorank_progress* progress,
                           lorank_error* error) {
  return step_job<Ranker>(ranker, {or_empty(input)}, budget, workspace, progress, error);
}

int32_t lorank_ranker_view(lorank_ranker* handle, lorank_model* model, lorank_error* error) {
  Ranker* ranker = nullptr;
  LORANK_TRY(open_handle(handle, ranker, error));
  return ranker->view(model, error);
}
