#include "log/warm_start.hpp"

#include <algorithm>

namespace lorank {
namespace {

// A topic model's documents are not matched, as one pass finds their mixtures again.
uint32_t matched_count(const Model& model, uint32_t side) {
  return side == LORANK_USERS && model.kind == LORANK_PLSA ? 0 : row_count(model, side);
}

// A start that has ratings which were only seen had a threshold, and its lowest liked one is not
// under that. A lower one that the log takes for a like shows that the log had none.
Status check_threshold(const lorank_histories& histories, const Log& log, lorank_error* error) {
  if (!log.has_ratings() || histories.values == nullptr) return LORANK_OK;
  bool had_threshold = false;
  float lowest = HUGE_VALF;
  for (uint32_t event = 0; event < histories.event_count; ++event) {
    had_threshold = had_threshold || !is_liked(histories, event);
    if (is_liked(histories, event)) lowest = std::min(lowest, histories.values[event]);
  }
  bool has_lower = false;
  for (uint32_t index = 0; had_threshold && index < log.count; ++index) {
    if (log.event(index).value == 0) return LORANK_OK;
    has_lower = has_lower || log.event(index).value < lowest;
  }
  return require(!has_lower,
                 "the start left its low ratings out: give the events to add the same threshold",
                 error);
}

}  // namespace

Status read_start(const lorank_view_options& options, const Log& log, Model& model,
                  lorank_error* error) {
  model = {};
  if (options.start == nullptr) return require(options.add == 0, "add needs a start", error);
  LORANK_TRY(read_any_model(options.start, model, error));
  const bool has_topics = model.kind == LORANK_PLSA;
  if (model.items.ids.offsets == nullptr ||
      (!has_topics && model.users.count > 0 && model.users.ids.offsets == nullptr)) {
    return fail(error, LORANK_WRONG_MODEL, "the start has no ids to match");
  }
  if (has_topics && log.notes.has_text != 0 && model.tokens != log.options.tokens) {
    return fail(error, LORANK_WRONG_MODEL, "the start's text was split by another rule");
  }
  if (options.add == 0) {
    model.seen = {};
    model.histories = {};
    return LORANK_OK;
  }
  if (has_topics || model.seen.offsets == nullptr) {
    return fail(error, LORANK_WRONG_MODEL,
                "add needs a recommender that holds its users' histories");
  }
  LORANK_TRY(require(options.by_content == 0,
                     "add needs users with ids, and these rows have only their places", error));
  if (model.histories.times != nullptr && log.notes.is_timed == 0 && log.count > 0) {
    return fail(error, LORANK_WRONG_MODEL,
                "the start's events have times, so those to add need them too");
  }
  const lorank_matrix& seen = model.seen;
  const uint32_t user_count = row_count(model, LORANK_USERS);
  const uint32_t item_count = row_count(model, LORANK_ITEMS);
  if (!is_present(&model.histories)) model.histories = {};
  if (is_present(&model.histories)) {
    LORANK_TRY(check_histories(model.histories, std::min(model.histories.row_count, user_count),
                               item_count, error));
  }
  LORANK_TRY(check_threshold(model.histories, log, error));
  LORANK_TRY(check_matrix(&seen, error));
  return check_shape(seen, std::min(seen.row_count, user_count),
                     std::min(seen.column_count, item_count), error);
}

WarmStart::WarmStart(const Model& model, const Axis& rows, const Axis& columns, void* memory,
                     Arena& arena)
    : model_(model), axes_{&columns, &rows}, memory_(memory) {
  for (const uint32_t side : {LORANK_ITEMS, LORANK_USERS}) {
    counts_[side] = matched_count(model, side);
    numbers_[side] = arena.take<uint32_t>(counts_[side]);
    factors_[side] =
        arena.take<float>(counts_[side] > 0 ? axes_[side]->capacity() : 0, padded(model.rank));
  }
  norms_ = arena.take<float>(counts_[LORANK_ITEMS] > 0 ? columns.capacity() : 0);
  popularity_ = arena.take<float>(model.popularity != nullptr ? columns.capacity() : 0);
  user_counts_ = arena.take<float>(model.seen.offsets != nullptr ? columns.capacity() : 0);
  term_sources_ = arena.take<uint32_t>(model.term_sources != nullptr ? columns.capacity() : 0);
  mix_ = arena.take<Mix>(model.mix != nullptr ? 1 : 0);
  matched_ = arena.take<lorank_model>(1);
}

void WarmStart::match() {
  for (const uint32_t side : {LORANK_ITEMS, LORANK_USERS}) {
    for (uint32_t row = 0; row < counts_[side]; ++row) {
      numbers_[side].in(memory_)[row] = axes_[side]->find(id_of(model_, side, row));
    }
  }
}

lorank_table WarmStart::write_factors(uint32_t side) const {
  lorank_table table = {};
  if (counts_[side] == 0) return table;
  const Rows<float> factors = {factors_[side].in(memory_), padded(model_.rank)};
  table.count = axes_[side]->count();
  table.stride = padded(model_.rank);
  table.rows = factors.data;
  std::fill(factors[0], factors[table.count], 0.0F);
  for (uint32_t row = 0; row < counts_[side]; ++row) {
    const uint32_t number = numbers_[side].in(memory_)[row];
    if (number != LORANK_NONE) copy_row(model_, side, row, factors[number]);
  }
  return table;
}

void WarmStart::write(const IdTable& log_ids, lorank_dataset& dataset) const {
  // The model's value for each column, or 0. An overlay's items have none.
  const auto move = [&](const auto* values, auto* moved) -> decltype(values) {
    if (values == nullptr) return nullptr;
    std::fill_n(moved, axes_[LORANK_ITEMS]->count(), 0);
    for (uint32_t item = 0; item < model_.items.count; ++item) {
      if (column_of(item) != LORANK_NONE) moved[column_of(item)] = values[item];
    }
    return moved;
  };
  Model matched = {};
  matched.kind = model_.kind;
  matched.rank = model_.rank;
  matched.settings = model_.settings;
  matched.tokens = model_.tokens;
  matched.prior = model_.prior;
  matched.items = write_factors(LORANK_ITEMS);
  if (model_.kind != LORANK_PLSA && matched.items.count > 0) {
    float* const norms = norms_.in(memory_);
    std::fill_n(norms, matched.items.count, 0.0F);
    for (uint32_t item = 0; item < counts_[LORANK_ITEMS]; ++item) {
      if (column_of(item) != LORANK_NONE && is_retired(model_, item))
        norms[column_of(item)] = retired_norm;
    }
    matched.items.norms = norms;
  }
  matched.users = write_factors(LORANK_USERS);
  matched.popularity = move(model_.popularity, popularity_.in(memory_));
  // With `add`, these tell the trainer which items have no users to lose.
  if (model_.seen.offsets != nullptr)
    matched.user_counts = move(model_.user_counts, user_counts_.in(memory_));
  matched.term_sources = move(model_.term_sources, term_sources_.in(memory_));
  if (model_.mix != nullptr) {  // Only its weights go on.
    Mix& mix = *mix_.in(memory_) = *model_.mix;
    mix.item_count = matched.items.count;
    mix.bias_row_count = mix.link_count = 0;
    matched.mix = &mix;
  }
  lorank_model* const start = matched_.in(memory_);
  start->size = sizeof *start;
  static_cast<void>(publish(matched, start, nullptr));
  dataset.start = start;

  const uint32_t* const rows = numbers_[LORANK_USERS].in(memory_);
  dataset.absent_rows =
      static_cast<uint32_t>(std::count(rows, rows + counts_[LORANK_USERS], LORANK_NONE));
  for (uint32_t item = 0; item < counts_[LORANK_ITEMS]; ++item) {
    const IdKey key(id_of(model_, LORANK_ITEMS, item));
    dataset.shared_columns += log_ids.find(LORANK_ITEMS, key) != LORANK_NONE ? 1 : 0;
  }
}

}  // namespace lorank
