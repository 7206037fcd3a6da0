#include "ranker/ranker.hpp"

#include <cmath>
#include <numeric>

#include "core/random.hpp"

namespace lorank {
namespace {

// Where AdaGrad's sums start. It keeps the first steps short, while the factors are still noise.
constexpr float first_squares = 10;

// A row that is already trained must not take a beginner's long steps, so its AdaGrad sum starts
// near where a run would have left it.
constexpr float warm_squares_per_entry = 10;

RankerTables lay_out_tables(const lorank_ranker_options& options, Arena& arena) {
  RankerTables tables;
  tables.users = arena.take<float>(options.user_capacity, padded(options.rank));
  tables.items = arena.take<float>(options.item_capacity, padded(options.rank));
  tables.norms = arena.take<float>(size_t{options.user_capacity} + options.item_capacity);
  tables.popularity = arena.take<float>(options.item_capacity);
  return tables;
}

RankerScratch lay_out_scratch(const lorank_ranker_options& options,
                              const lorank_ranker_input& input, Arena& arena) {
  const uint32_t user_count = input.interactions->row_count;
  const uint32_t item_count = input.interactions->column_count;
  const uint32_t block_count = options.block_count;
  RankerScratch scratch = {};
  scratch.user_squares = arena.take<float>(user_count);
  scratch.item_states = arena.take<ItemState>(item_count);
  scratch.user_order = arena.take<uint32_t>(user_count + 1);
  scratch.user_edges = arena.take<uint32_t>(block_count + 1);

  // Sixteen neighbours at a time keep threads off each other's cache lines. In a small catalogue
  // that would be too coarse a mix.
  scratch.chunk_shift = item_count / block_count < 1024 ? 0 : 4;
  scratch.chunk_count = divide_up(item_count, 1U << scratch.chunk_shift);
  scratch.chunk_order = arena.take<uint32_t>(scratch.chunk_count);
  scratch.chunk_blocks = arena.take<uint8_t>(scratch.chunk_count);

  const size_t block_size = divide_up(scratch.chunk_count, block_count) << scratch.chunk_shift;
  scratch.list_size =
      round_up(block_size + std::max(gather_goal, max_candidates) + list_slack, cache_line);
  scratch.blocks = arena.take<ItemBlock>(block_count);
  scratch.rings = arena.take<uint32_t>(block_count, scratch.list_size);
  scratch.triples = arena.take<Triple>(block_count, scratch.list_size);
  scratch.spare_size = size_t{seat_count} * padded(options.rank);
  if (options.loss != LORANK_BPR) {
    scratch.own_slopes = arena.take<float>(block_count, scratch.list_size);
    scratch.spare_size = std::max(scratch.spare_size, scratch.list_size);
  }
  scratch.spare = arena.take<float>(block_count, scratch.spare_size);

  if (input.graph != nullptr) {
    scratch.back_offsets = arena.take<uint32_t>(item_count + 1);
    scratch.back_columns = arena.take<uint32_t>(input.graph->entry_count);
    scratch.back_values = arena.take<float>(input.graph->entry_count);
    scratch.pulled = arena.take<float>(item_count, padded(options.rank));
  }
  return scratch;
}

// Counts each item's users, and finds the mean weight.
void survey(Ranker& ranker, const lorank_matrix& data, uint32_t held_count) {
  float* popularity = ranker.tables.popularity.in(&ranker);
  std::fill_n(popularity, data.column_count, 0.0F);
  const SparseRow all = entries_of(data, {0, data.entry_count});
  for (uint32_t entry = 0; entry < all.size; ++entry)
    popularity[all.columns[entry]] += all.holds(entry) ? 1.0F : 0.0F;
  ranker.weight_scale =
      ranker.options.weighted == 0 ? 0 : 1 / std::max(mean_of(all, held_count), 1e-30F);
}

// Users start at zero, where one with no items stays. Items start small and random.
void start_new_rows(Ranker& ranker, const lorank_matrix& data) {
  std::fill(ranker.users()[ranker.user_count], ranker.users()[data.row_count], 0.0F);
  const uint32_t rank = ranker.options.rank;
  const float scale = 0.5F / std::sqrt(static_cast<float>(rank));
  for (uint32_t item = ranker.item_count; item < data.column_count; ++item) {
    Random random(ranker.options.seed, item);
    float* row = ranker.items()[item];
    for (uint32_t k = 0; k < rank; ++k) row[k] = scale * random.signed_unit();
    std::fill(row + rank, row + padded(rank), 0.0F);
  }
}

void start_scratch(Ranker& ranker, const lorank_ranker_input& input, void* memory) {
  const RankerScratch& scratch = ranker.scratch;
  const lorank_matrix& data = *input.interactions;
  const uint32_t block_count = ranker.options.block_count;
  const auto squares = [](bool warm, float entry_count) {
    return first_squares + (warm ? warm_squares_per_entry * entry_count : 0);
  };
  // The order first holds the offsets that the matrix would have without its stored zeros.
  uint32_t* const order = scratch.user_order.in(memory);
  order[0] = 0;
  for (uint32_t user = 0; user < data.row_count; ++user) {
    const uint32_t held = count_held(row_of(data, user));
    order[user + 1] = order[user] + held;
    scratch.user_squares.in(memory)[user] =
        squares(user < ranker.user_count, static_cast<float>(held));
    if (held == data.column_count && ranker.options.loss != LORANK_CLIMF_PUBLISHED) {
      ++ranker.progress.skipped_rows;
    }
  }
  uint32_t* const edges = scratch.user_edges.in(memory);
  edges[0] = 0;
  for (uint32_t block = 0; block < block_count; ++block) {
    edges[block + 1] = balanced_part(order, {0, data.row_count}, block, block_count).end;
  }
  std::iota(order, order + data.row_count, 0);

  const float* popularity = ranker.tables.popularity.in(&ranker);
  for (uint32_t item = 0; item < data.column_count; ++item) {
    scratch.item_states.in(memory)[item] = {squares(item < ranker.item_count, popularity[item]), 0};
  }
  std::iota(scratch.chunk_order.in(memory), scratch.chunk_order.in(memory) + scratch.chunk_count,
            0);
  std::fill_n(scratch.blocks.in(memory), block_count, ItemBlock{});
  std::fill_n(scratch.rings.in(memory), block_count * scratch.list_size, 0);
  if (input.graph != nullptr) {
    transpose(*input.graph, scratch.back_offsets.in(memory), scratch.back_columns.in(memory),
              scratch.back_values.in(memory));
  }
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

uint32_t copy_start(const Model& start, uint32_t side, Rows<float> rows) {
  const uint32_t count = row_count(start, side);
  std::fill(rows[0], rows[count], 0.0F);
  for (uint32_t row = 0; row < count; ++row) copy_row(start, side, row, rows[row]);
  return count;
}

}  // namespace

Status Ranker::check(const Input& input, lorank_error* error) {
  const lorank_matrix& data = *input.interactions;
  held_count = data.entry_count;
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

// Stored zeros must not sway a default. Leaving them out can only shrink the scratch.
Ranker::Options Ranker::settled_options() const {
  return settled(options, {row_count, column_count, held_count, nullptr, nullptr, nullptr});
}

void Ranker::lay_out(const Input& input, Arena& state, Arena& scratch_arena) {
  tables = lay_out_tables(options, state);
  // The buffer may have moved since, to where a new layout would start on other cache lines.
  if (input.running != nullptr) tables = input.running->tables;
  scratch = lay_out_scratch(settled_options(), input, scratch_arena);
}

Status Ranker::inspect(const Input& input, const Buffers& buffers, lorank_error* error) {
  held_count = count_held(entries_of(*input.interactions, {0, entry_count}));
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

// The rows that the ranker counts so far are kept.
void Ranker::start(const Input& input, const lorank_workspace& workspace) {
  const lorank_matrix& data = *input.interactions;
  if (input.start != nullptr) {
    const Model model = model_of(*input.start);
    user_count = copy_start(model, LORANK_USERS, users());
    item_count = copy_start(model, LORANK_ITEMS, items());
  }
  options = settled_options();
  reads_values = options.weighted != 0 || held_count != data.entry_count;
  has_graph = input.graph != nullptr;
  if (options.graph_weight == LORANK_AUTO) {
    options.graph_weight = has_graph ? default_graph_weight(*input.graph) : 0;
  }
  progress.pass_limit = options.epoch_count;
  progress.block_count = options.block_count;

  survey(*this, data, held_count);
  start_new_rows(*this, data);
  start_scratch(*this, input, workspace.scratch);
  user_count = data.row_count;
  item_count = data.column_count;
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
