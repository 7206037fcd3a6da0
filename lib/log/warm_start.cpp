#include "log/warm_start.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>

namespace lorank {
namespace {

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
  LORANK_TRY(check_any_model(options.start, error));
  model = *options.start;
  const bool has_topics = model.kind == LORANK_PLSA;
  if (model.items.ids.offsets == nullptr ||
      (!has_topics && model.users.count > 0 && model.users.ids.offsets == nullptr)) {
    return fail(error, LORANK_WRONG_MODEL, "the start has no ids to match");
  }
  if (has_topics && log.notes.has_text != 0 && model.tokens != log.options.tokens) {
    return fail(error, LORANK_WRONG_MODEL, "the start's text was split by another rule");
  }
  if (options.add == 0 || has_topics) {
    model.seen = {};
    model.histories = {};
    return LORANK_OK;
  }
  if (model.seen.offsets == nullptr) {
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

Status check_replaces(const Model& start, const lorank_dataset& data, lorank_error* error) {
  if (start.kind != LORANK_PLSA) {
    LORANK_TRY(
        check_is_all_the_data(start, data.seen.entry_count + data.held_out.entry_count, error));
    if (data.shared_columns > 0) return LORANK_OK;
    return fail(error, LORANK_WRONG_MODEL, "the data has no item of the start");
  }
  if (data.shared_columns < std::min(start.rank, start.items.count)) {
    return fail(error, LORANK_WRONG_MODEL,
                "the data has {} of the start's terms, which is too few for its {} topics",
                data.shared_columns, start.rank);
  }
  if (data.matrix.row_count >= start.users.count / 4) return LORANK_OK;
  return fail(error, LORANK_WRONG_MODEL,
              "this would replace the start's {} documents with {}: pass them all, or use a stream",
              start.users.count, data.matrix.row_count);
}

WarmStart::WarmStart(const Model& start, const Axis& rows, const Axis& columns, Room& room) {
  const auto take = [&](auto*& array, bool is_needed, size_t count, size_t width = 1) {
    using Element = std::remove_reference_t<decltype(*array)>;
    array = is_needed ? room.take<Element>(count, width) : nullptr;
  };
  const bool has_items = columns.start_rows().size() > 0;
  take(factors_[LORANK_ITEMS], has_items, columns.capacity(), padded(start.rank));
  take(factors_[LORANK_USERS], rows.start_rows().size() > 0, rows.capacity(), padded(start.rank));
  take(norms_, has_items && start.kind != LORANK_PLSA, columns.capacity());
  take(popularity_, start.popularity != nullptr, columns.capacity());
  // With `add`, these tell the trainer which items have no users to lose.
  take(user_counts_, start.seen.offsets != nullptr && start.user_counts != nullptr,
       columns.capacity());
  take(term_sources_, own_of(start).term_sources != nullptr, columns.capacity());
  take(topic_sizes_, own_of(start).topic_sizes != nullptr, start.rank);
  take(mix_, start.mix != nullptr, 1);
  take(matched_, start.rank > 0, 1);
}

// With LORANK_NONE for the item it writes zeros, as it does for an overlay's.
void WarmStart::write_item(const Model& start, uint32_t item, uint32_t column) const {
  const auto move = [&](const auto* values, auto* moved) {
    if (moved != nullptr) moved[column] = item < start.items.count ? values[item] : 0;
  };
  move(start.popularity, popularity_);
  move(start.user_counts, user_counts_);
  move(own_of(start).term_sources, term_sources_);
  if (norms_ != nullptr)
    norms_[column] = item != LORANK_NONE && is_retired(start, item) ? retired_norm : 0;
}

void WarmStart::write_side(Steps& steps, const Model& start, uint32_t side, const Axis& axis) {
  const Rows<float> factors = {factors_[side], padded(start.rank)};
  const uint32_t cost = 4 + padded(start.rank) / 4;
  steps.for_each(axis.count(), cost, [&](uint32_t number) {
    if (factors.data != nullptr) std::fill(factors[number], factors[number + 1], 0.0F);
    if (side == LORANK_ITEMS) write_item(start, LORANK_NONE, number);
  });
  steps.for_each(axis.start_rows().size(), cost, [&](uint32_t row) {
    const uint32_t number = axis.numbers_of(axis.start_rows())[row];
    if (number == LORANK_NONE) {
      absent_count_ += side == LORANK_USERS ? 1 : 0;
      return;
    }
    copy_row(start, side, row, factors[number]);
    if (side == LORANK_ITEMS) write_item(start, row, number);
  });
}

void WarmStart::write(Steps& steps, const Model& start, const Axis& rows, const Axis& columns) {
  write_side(steps, start, LORANK_ITEMS, columns);
  write_side(steps, start, LORANK_USERS, rows);
}

const lorank_model* WarmStart::finish(const Model& start, const Axis& rows,
                                      const Axis& columns) const {
  Model& matched = *matched_ = {};
  matched.size = sizeof matched;
  matched.kind = start.kind;
  matched.rank = start.rank;
  matched.document_prior = start.document_prior;
  matched.count_unit = start.count_unit;
  matched.tokens = start.tokens;
  own_of(matched).topic_sizes = topic_sizes_;
  if (topic_sizes_ != nullptr) std::copy_n(own_of(start).topic_sizes, start.rank, topic_sizes_);
  for (const uint32_t side : {LORANK_ITEMS, LORANK_USERS}) {
    if (factors_[side] == nullptr) continue;
    lorank_table& table = side == LORANK_ITEMS ? matched.items : matched.users;
    table.count = (side == LORANK_ITEMS ? columns : rows).count();
    table.stride = padded(start.rank);
    table.rows = factors_[side];
  }
  own_of(matched).sides[LORANK_ITEMS].norms = matched.items.count > 0 ? norms_ : nullptr;
  matched.popularity = popularity_;
  matched.user_counts = user_counts_;
  own_of(matched).term_sources = term_sources_;
  set_mix(matched, mix_);
  if (mix_ != nullptr) {  // Only its weights go on.
    *mix_ = *mix_of(start);
    mix_->item_count = matched.items.count;
    mix_->bias_row_count = mix_->link_count = 0;
  }
  return matched_;
}

}  // namespace lorank
