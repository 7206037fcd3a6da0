#include "ranker/ranker.hpp"

#include <cmath>
#include <new>
#include <numeric>

#include "core/random.hpp"
#include "model/model.hpp"
#include "ranker/options.hpp"
#include "search/fold_in.hpp"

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

// Checks everything that a run of epochs will read.
Status check_run(const lorank_ranker_options& options, const lorank_ranker_input& input,
                 const lorank_workspace& workspace, lorank_error* error) {
  Arena arena(workspace.scratch);
  lay_out_scratch(settled(options, *input.interactions), input, arena);
  LORANK_TRY(arena.check(workspace.scratch_size, error));
  LORANK_TRY(check_matrix(input.interactions, error));
  return input.graph == nullptr ? LORANK_OK : check_matrix(input.graph, error);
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

// The rows that the ranker counts so far are kept.
void begin_run(Ranker& ranker, const lorank_ranker_options& given, const lorank_ranker_input& input,
               void* memory) {
  const lorank_matrix& data = *input.interactions;
  // Stored zeros must not sway a default. Leaving them out can only shrink the scratch.
  lorank_matrix counts = data;
  counts.entry_count = count_held(entries_of(data, {0, data.entry_count}));
  const lorank_ranker_options& options = ranker.options = settled(given, counts);
  Arena arena(memory);
  ranker.scratch = lay_out_scratch(options, input, arena);
  ranker.scratch_size = arena.size();
  ranker.interactions = MatrixTag(data);
  ranker.reads_values = options.weighted != 0 || counts.entry_count != data.entry_count;
  ranker.has_graph = input.graph != nullptr;
  if (ranker.has_graph) ranker.graph = MatrixTag(*input.graph);
  if (options.graph_weight == LORANK_AUTO) {
    ranker.options.graph_weight = ranker.has_graph ? default_graph_weight(*input.graph) : 0;
  }
  ranker.phase = EpochPhase::deal;
  ranker.round = 0;
  ranker.stage = {};
  ranker.progress = {};
  ranker.progress.pass_limit = options.epoch_count;
  ranker.progress.block_count = options.block_count;

  survey(ranker, data, counts.entry_count);
  start_new_rows(ranker, data);
  start_scratch(ranker, input, memory);
  ranker.user_count = data.row_count;
  ranker.item_count = data.column_count;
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

uint32_t copy_start(const lorank_model& start, uint32_t side, Rows<float> rows) {
  const uint32_t count = row_count(start, side);
  std::fill(rows[0], rows[count], 0.0F);
  for (uint32_t row = 0; row < count; ++row) copy_row(start, side, row, rows[row]);
  return count;
}

}  // namespace

Status measure_ranker(const lorank_ranker_options& options, const lorank_ranker_input& input,
                      lorank_sizes& sizes, lorank_error* error) {
  Arenas arenas(sizeof(Ranker));
  lay_out_tables(options, arenas.state);
  lay_out_scratch(settled(options, *input.interactions), input, arenas.scratch);
  return arenas.measure(sizes, error);
}

Status init_ranker(void* state, uint64_t state_size, const lorank_ranker_options& options,
                   const lorank_ranker_input& input, const lorank_model* start,
                   const lorank_workspace& workspace, lorank_error* error) {
  Arena arena(state, sizeof(Ranker));
  const RankerTables tables = lay_out_tables(options, arena);
  LORANK_TRY(arena.check(state_size, error));
  LORANK_TRY(check_run(options, input, workspace, error));
  if (start != nullptr) {
    LORANK_TRY(check_readable(start, error));
    if (start->kind == LORANK_PLSA)
      return fail(error, LORANK_WRONG_MODEL, "the start is a topic model");
    LORANK_TRY(check_rank(options.rank, start->rank, error));
    LORANK_TRY(check_covers(*input.interactions, row_count(*start, LORANK_USERS),
                            row_count(*start, LORANK_ITEMS), error));
  }

  Ranker& ranker = *new (state) Ranker{};
  ranker.signature = Ranker::expected_signature;
  ranker.options = options;
  ranker.tables = tables;
  if (start != nullptr) {
    ranker.user_count = copy_start(*start, LORANK_USERS, ranker.users());
    ranker.item_count = copy_start(*start, LORANK_ITEMS, ranker.items());
  }
  begin_run(ranker, options, input, workspace.scratch);
  return LORANK_OK;
}

Status restart_ranker(Ranker& ranker, const lorank_ranker_options& options,
                      const lorank_ranker_input& input, const lorank_workspace& workspace,
                      lorank_error* error) {
  LORANK_TRY(check_rank(options.rank, ranker.options.rank, error));
  LORANK_TRY(check_covers(*input.interactions, ranker.user_count, ranker.item_count, error));
  LORANK_TRY(check_run(options, input, workspace, error));
  begin_run(ranker, options, input, workspace.scratch);
  return LORANK_OK;
}

void view_ranker(Ranker& ranker, lorank_model& view) {
  lorank_model model = {};
  model.size = sizeof model;
  model.kind = ranker.options.loss;
  model.rank = ranker.options.rank;
  model.isa = ranker.options.isa;
  model.items.count = ranker.item_count;
  model.items.rows = ranker.items().data;
  model.users.count = ranker.user_count;
  model.users.rows = ranker.users().data;
  model.popularity = ranker.tables.popularity.in(&ranker);
  model.weight_decay = ranker.options.weight_decay;
  model.candidates = ranker.options.candidates;
  float* const norms = ranker.tables.norms.in(&ranker);
  finish_view(model, norms);
  // Training notices a row that has blown up only when it next reads it.
  ranker.diverged |=
      check_vector(norms, ranker.item_count + ranker.user_count, 0, nullptr) != LORANK_OK;
  if (!ranker.diverged) view = model;
}

}  // namespace lorank
