#include "ranker/ranker.hpp"

namespace lorank {
namespace {

RankerTables lay_out_tables(uint32_t rank, const lorank_matrix& data, Arena& arena) {
  RankerTables tables = {};
  tables.users = arena.take<float>(data.row_count, padded(rank));
  tables.items = arena.take<float>(data.column_count, padded(rank));
  tables.norms = arena.take<float>(size_t{data.row_count} + data.column_count);
  tables.user_counts = arena.take<float>(data.column_count);
  tables.popularity = arena.take<float>(data.column_count);
  tables.retired = arena.take<bool>(data.column_count);
  tables.prior.lay_out(arena, data.row_count, rank);
  return tables;
}

// No array shrinks as a count grows, so the sizes for one shape do for every smaller one.
// LORANK_RANKER_SCRATCH adds up the same arrays.
RankerScratch lay_out_scratch(const lorank_ranker_options& options,
                              const lorank_ranker_input& input, Arena& arena) {
  const lorank_matrix& data = *input.interactions;
  const uint32_t item_count = data.column_count;
  const uint32_t width = padded(options.rank);
  RankerScratch scratch = {};
  scratch.user_squares = arena.take<float>(data.row_count);
  scratch.item_states = arena.take<ItemState>(item_count);
  scratch.shadow = arena.take<int8_t>(options.candidates == 1 ? 0 : item_count, width);
  scratch.visits = arena.take<Visit>(size_t{data.row_count} + data.entry_count / least_piece);
  scratch.active_items = arena.take<uint32_t>(item_count);
  scratch.item_blocks = arena.take<uint8_t>(item_count);

  const uint32_t block_count = most_blocks(options, data.entry_count);
  if (block_count > 1) {
    scratch.split_edges = arena.take<uint32_t>(data.row_count, block_count + 1);
    scratch.split_columns = arena.take<uint32_t>(data.entry_count);
    scratch.split_values = arena.take<float>(options.weighted != 0 ? data.entry_count : 0);
  }
  const uint32_t candidates =
      options.candidates != 0 ? options.candidates : most_default_candidates;
  scratch.list_room =
      std::max({std::min(minibatch_goal(data.entry_count), data.entry_count), candidates, width}) +
      list_slack;
  const uint32_t list_size = item_count + block_count * scratch.list_room;
  const uint32_t climf_size = options.loss == LORANK_BPR ? 0 : list_size;
  scratch.visit_edges = arena.take<uint32_t>(block_count + 1);
  scratch.blocks = arena.take<ItemBlock>(block_count);
  scratch.sampler_lists = arena.take<uint32_t>(list_size);
  scratch.triple_lists = arena.take<Triple>(list_size);
  scratch.slope_lists = arena.take<float>(climf_size);
  scratch.spare_lists = arena.take<float>(climf_size);
  scratch.spare_rows = arena.take<int8_t>(block_count * int8_user_rows, width);

  if (input.graph != nullptr)
    scratch.given_back_edges.lay_out(item_count, input.graph->entry_count, arena);
  const bool has_spare_items = input.graph != nullptr || may_have_neighbours(options, data) ||
                               has_spectral_start(options, data.row_count, item_count);
  scratch.spare_items = arena.take<float>(has_spare_items ? item_count : 0, width);
  return scratch;
}

}  // namespace

Status Ranker::check(const Input& input, lorank_error* error) {
  const uint32_t item_count = input.interactions->column_count;
  if (input.graph != nullptr) LORANK_TRY(check_shape(*input.graph, item_count, item_count, error));
  const lorank_matrix counts = as_matrix(or_none(input.histories));
  LORANK_TRY(check_counts(&counts, error));
  return check_options(options, error);
}

void Ranker::lay_out(const Input& input, Arena& state, Arena& scratch_arena) {
  const lorank_matrix& data = *input.interactions;
  tables = lay_out_tables(options.rank, data, state);
  scratch = lay_out_scratch(options, input, scratch_arena);
  if (has_mix()) mixer.lay_out(input, options.rank, worker_count, state, scratch_arena);
  if (may_have_neighbours(options, data))
    neighbours.lay_out(data, !has_mix(), worker_count, scratch_arena);
  if (has_spectral_start(options, row_count, column_count)) {
    spectral_start.lay_out(options.rank, row_count, column_count, scratch_arena);
  }
}

Status Ranker::inspect(const Input& input, const Buffers& buffers, lorank_error* error) {
  const lorank_matrix& data = *input.interactions;
  if (is_present(input.histories)) {
    LORANK_TRY(buffers.check_apart_from(*input.histories, error));
    LORANK_TRY(check_histories(*input.histories, row_count, column_count, error));
  }
  histories_fingerprint = fingerprint_of(input.histories);
  if (input.start == nullptr) return LORANK_OK;
  LORANK_TRY(check_any_model(input.start, error));
  const Model& model = *input.start;
  LORANK_TRY(buffers.check_apart_from(model, error));
  if (model.kind == LORANK_PLSA) {
    return fail(error, LORANK_WRONG_MODEL, "the start is a topic model");
  }
  if (options.rank != model.rank) {
    return fail(error, LORANK_SHAPE_MISMATCH, "the rank is {} and the model's {}", options.rank,
                model.rank);
  }
  const uint32_t users = lorank::row_count(model, LORANK_USERS);
  const uint32_t items = lorank::row_count(model, LORANK_ITEMS);
  if (data.row_count < users || data.column_count < items) {
    return fail(error, LORANK_SHAPE_MISMATCH, "the data is {} x {} and the model already {} x {}",
                data.row_count, data.column_count, users, items);
  }
  return check_is_all_the_data(model, count_held(entries_of(data, {0, entry_count})), error);
}

// All that comes before the first epoch.
void Ranker::prepare(const Input& input, const lorank_workspace& workspace) {
  is_measured = false;  // In every call, as a view may have measured since the last.
  if (has_mix()) mixer.begin(*this, input, workspace);
  steps.when(options.neighbour_weight != 0, [&] {
    neighbours.find(*this, *input.interactions, workspace);
    steps.when(!is_warm, [&] { smooth_items(*this, input.graph, workspace); });
  });
  steps.when(!is_warm && has_spectral_start(options, active.users, active.items),
             [&] { spectral_start.run(*this, interactions(input, workspace.scratch), workspace); });
}

void Ranker::run_pass(const Input& input, const lorank_workspace& workspace) {
  steps.part([&] {
    is_measured = false;  // Likewise.
    run_epoch(input, workspace);
    steps.when(!diverged, [&] { pull_items(*this, input.graph, workspace); });
  });
  if (diverged) return;
  if (has_mix()) mixer.choose_weights(*this, input, workspace);
  const bool is_last = progress.pass_count == options.epoch_count;
  if (is_last) measure(steps);
  if (!steps.once()) return;
  progress.finished = is_last ? 1 : 0;
  steps.end_pass();
}

Status Ranker::step(const Input& input, const lorank_workspace& workspace, lorank_error* error) {
  LORANK_TRY(require(fingerprint_of(input.histories) == histories_fingerprint,
                     "a step needs the same histories that the job began with", error));
  LORANK_TRY(check_finite(error));
  steps.part([&] { prepare(input, workspace); });
  steps.repeat([&](uint32_t done) { return done < options.epoch_count && !diverged; },
               [&] { run_pass(input, workspace); });
  return check_finite(error);
}

// A run that has diverged never counts as finished, so every later step says so again.
Status Ranker::check_finite(lorank_error* error) {
  if (!diverged) return LORANK_OK;
  progress.finished = 0;
  return fail(error, LORANK_DIVERGED, "training diverged by epoch {}: lower the step size",
              progress.pass_count);
}

Model Ranker::model(const Mix* mix) {
  const float* const norms = tables.norms.in(this);
  const uint32_t stride = padded(options.rank);
  Model model = {};
  model.kind = options.loss;
  model.rank = options.rank;
  model.isa = options.isa;
  model.id = model_id;
  model.items = {column_count, stride, items().data, nullptr, {}, {}};
  model.users = {row_count, stride, users().data, nullptr, {}, {}};
  own_of(model).sides[LORANK_ITEMS].norms = norms;
  own_of(model).sides[LORANK_USERS].norms = norms + column_count;
  model.popularity = tables.popularity.in(this);
  model.user_counts = tables.user_counts.in(this);
  set_mix(model, mix);
  own_of(model).prior = tables.prior.fitted(this, options.rank);
  return model;
}

// Measuring gives the same whenever it is done, so a view may do all of it in the middle of a
// step's measuring, which then has no more to do.
void Ranker::measure(Steps& any_steps) {
  float* const norms = tables.norms.in(this);
  const auto measure_row = [&](const float* row, float& norm) {
    norm = norm_of(row, options.rank);
    // Training notices a row that has blown up only when it next reads it.
    diverged |= !(norm <= LORANK_MAX_VALUE);
  };
  any_steps.part([&] {
    if (is_measured) return;
    if (any_steps.once()) model_id = options.rank;
    any_steps.for_each(column_count, 1, [&](uint32_t item) {
      measure_row(items()[item], norms[item]);
      model_id = checksum(items()[item], options.rank * sizeof(float), model_id);
      // Nothing is known of an item that no one has and nothing has placed, so no list holds it.
      if (norms[item] == 0 && tables.user_counts.in(this)[item] == 0) norms[item] = unlisted_norm;
      if (tables.retired.in(this)[item]) norms[item] = retired_norm;
    });
    any_steps.for_each(row_count, 1, [&](uint32_t user) {
      measure_row(users()[user], norms[column_count + user]);
    });
    tables.prior.fit(any_steps, this, model(nullptr));
    if (any_steps.once()) is_measured = true;
  });
}

Status Ranker::view(lorank_model* given, lorank_error* error) {
  LORANK_TRY(check_sized(given, error));
  Steps whole;
  measure(whole);
  LORANK_TRY(check_finite(error));
  return write_sized(model(has_mix() ? mixer.whole_mix(this) : nullptr), given, error);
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
