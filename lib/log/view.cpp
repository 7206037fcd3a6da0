// From a log to a dataset: number the ids, gather and add up the entries, prune, and write.
#include <algorithm>
#include <cfloat>
#include <cmath>

#include "core/arguments.hpp"
#include "log/ages.hpp"
#include "log/axis.hpp"
#include "log/entries.hpp"
#include "log/pruning.hpp"
#include "log/timeline.hpp"
#include "log/warm_start.hpp"
#include "log/words.hpp"

namespace lorank {
namespace {

uint64_t label_bytes(const lorank_view_options& options, const Model& start) {
  return size_of(options.labels, options.label_count) +
         size_of(start.items.labels, start.items.count);
}

// The most events that a start adds to the log's.
uint64_t added_count(const Model& start) {
  return uint64_t{start.seen.entry_count} + start.histories.event_count;
}

class View {
 public:
  View(const Log& log, const lorank_view_options& options, const Model& start, void* memory,
       Arena& arena)
      : log_(log),
        options_(options),
        start_(start),
        memory_(memory),
        capacity_(log.count + static_cast<uint32_t>(added_count(start))),
        rows_(log.ids, LORANK_USERS, options.rows, start, options.add != 0, memory, arena),
        columns_(log.ids, LORANK_ITEMS, options.columns, start, options.add != 0, memory, arena),
        entries_(rows_.capacity(), capacity_, memory, arena),
        timeline_(rows_.capacity(), columns_.capacity(), log.notes.has_text != 0 ? 0 : capacity_,
                  memory, arena),
        warm_start_(start, rows_, columns_, memory, arena),
        labels_(has_labels() ? columns_.capacity() : 0, label_bytes(options, start), arena),
        row_counts_(arena.take<uint32_t>(columns_.capacity())),
        choices_(arena.take<uint32_t>(columns_.capacity())) {}

  lorank_dataset build(MarkStopWords mark_list) {
    dataset_.tokens = log_.options.tokens;
    dataset_.missing_id_count = log_.notes.missing_id_count;
    dataset_.zero_count = log_.notes.zero_count;
    dataset_.forgotten_count = log_.forgotten_count;
    dataset_.event_count = log_.count;
    rows_.number();
    columns_.number();
    if (options_.add != 0) warm_start_.match();
    const Ages ages(log_, options_);
    const bool needs_order = log_.notes.has_text == 0 && (is_timed() || log_.has_ratings());
    if (needs_order) write_histories(ages);
    entries_.gather(rows_.count(), [&](auto add) {
      const auto add_event = [&](uint32_t row, Timeline::Record event, bool is_held_out) {
        add(is_held_out ? rows_.count() + row : row,
            Entry::of(event.column,
                      is_held_out ? event.value : ages.decayed(event.value, event.time)));
      };
      if (needs_order) return for_each_in_histories(add_event);
      for_each_event([&](uint32_t row, Timeline::Record event) {
        add_event(row, event, ages.is_held_out(event.time));
      });
    });
    if (prunes(log_, options_)) prune(mark_list);
    if (options_.by_content != 0) rows_.renumber(entries_.order_by_content(), rows_.count());

    entries_.write(columns_.count(), dataset_);
    dataset_.row_ids = rows_.write_ids();
    dataset_.column_ids = columns_.write_ids();
    finish_histories(needs_order, ages);
    if (options_.start != nullptr) {
      warm_start_.match();
      warm_start_.write(log_.ids, dataset_);
    }
    if (has_labels()) write_labels();
    return dataset_;
  }

 private:
  bool has_labels() const {
    return options_.label_count > 0 || start_.items.labels.offsets != nullptr;
  }

  bool is_timed() const { return log_.notes.is_timed != 0 || start_.histories.times != nullptr; }

  // Calls add(row, Record) for the start's events, if they are added, and then for the log's.
  template <class Add>
  void for_each_event(Add add) {
    if (options_.add != 0) warm_start_.for_each_event(time_before_all(), add);
    // In locals, which the compiler need not read again after each write.
    const Event* const events = log_.events.in(&log_);
    const double* const times = log_.notes.is_timed != 0 ? log_.times.in(&log_) : nullptr;
    const uint32_t* const rows = rows_.numbers_of_slots();
    const uint32_t* const columns = columns_.numbers_of_slots();
    const uint32_t first = log_.first, count = log_.count, capacity = log_.options.event_capacity;
    uint32_t low_count = 0;
    uint32_t unmatched_count = 0;
    for (uint32_t index = 0; index < count; ++index) {
      const uint32_t place = first + index - (first + index < capacity ? 0 : capacity);
      const Event event = events[place];
      if (event.column == LORANK_NONE) continue;
      const uint32_t row = rows[event.row];
      const uint32_t column = columns[event.column];
      low_count += event.value == 0 ? 1 : 0;
      if (row == LORANK_NONE || column == LORANK_NONE) {
        ++unmatched_count;
      } else {
        add(row, Timeline::Record{times == nullptr ? 0 : times[place], column, event.value});
      }
    }
    dataset_.low_count = low_count;
    dataset_.unmatched_count = unmatched_count;
  }

  // For the start's events that have no time.
  double time_before_all() const {
    if (!is_timed()) return static_cast<double>(NAN);
    double earliest = HUGE_VAL;
    for (uint32_t index = 0; index < log_.count; ++index)
      earliest = std::min(earliest, log_.time(index));
    return log_.count == 0 ? 0 : earliest - 1 - std::abs(earliest) * DBL_EPSILON;
  }

  void write_histories(const Ages& ages) {
    static_assert(sizeof(Timeline::Record) == 2 * sizeof(Entry));
    timeline_.gather(rows_.count(), static_cast<Timeline::Record*>(entries_.room()),
                     [&](auto add) { for_each_event(add); });
    timeline_.write(log_, options_, ages, dataset_);
  }

  template <class Add>
  void for_each_in_histories(Add add) const {
    for (const lorank_histories* histories : {&dataset_.histories, &dataset_.held_out_histories}) {
      const SparseRow all = entries_of(as_matrix(*histories), {0, histories->event_count});
      for (uint32_t row = 0; row < histories->row_count; ++row) {
        for (uint32_t event = histories->offsets[row]; event < histories->offsets[row + 1];
             ++event) {
          add(row, {histories->times[event], item_of(all.columns[event]), all.value(event)},
              histories != &dataset_.histories);
        }
      }
    }
  }

  // Events with no times have histories only if `seen` does not say all that is known of them.
  void finish_histories(bool are_written, const Ages& ages) {
    const lorank_matrix& matrix = dataset_.matrix;
    if (log_.notes.has_text != 0 || options_.by_content != 0 || dataset_.pruned_count > 0 ||
        (!is_timed() && matrix.entry_count == dataset_.seen.entry_count &&
         std::all_of(matrix.values, matrix.values + matrix.entry_count,
                     [](float value) { return value == 1; }))) {
      dataset_.histories = dataset_.held_out_histories = {};
      return;
    }
    if (!are_written) write_histories(ages);
    // On a calendar, each row's last basket has a present of its own, so there is no trend to
    // follow.
    if (!is_timed() || (options_.hold_out_each != 0 && shares_a_clock(dataset_.histories))) {
      dataset_.histories.times = nullptr;
    }
    if (!is_timed()) dataset_.held_out_histories.times = nullptr;
    dataset_.histories.half_life = options_.half_life;
  }

  void prune(MarkStopWords mark_list) {
    uint32_t* const counts = row_counts_.in(memory_);
    uint32_t* const kept = choices_.in(memory_);
    const uint32_t document_count = entries_.count_rows(counts, columns_.count());
    const uint32_t kept_count =
        choose_terms(log_, options_, mark_list, columns_, counts, document_count, kept);
    dataset_.pruned_count = columns_.count() - kept_count;
    entries_.renumber_columns(columns_.renumber(kept, kept_count));
  }

  // Each column takes the label that is given for it, or else its item's in the start. Of several,
  // the same one wins in any order.
  void write_labels() {
    uint32_t* const sources = choices_.in(memory_);
    const uint32_t given_count = options_.label_count;
    const auto label = [&](uint32_t source) {
      if (source == LORANK_NONE) return lorank_text{"", 0};
      return source < given_count ? text_of(options_.labels, source)
                                  : text_of(start_.items.labels, source - given_count);
    };
    std::fill_n(sources, columns_.count(), LORANK_NONE);
    for (uint32_t source = given_count + start_.items.count; source-- > 0;) {
      const uint32_t column = source < given_count
                                  ? columns_.find(text_of(options_.label_ids, source))
                                  : warm_start_.column_of(source - given_count);
      if (column == LORANK_NONE) continue;
      uint32_t& chosen = sources[column];
      if (chosen >= given_count || compare(label(source), label(chosen)) > 0) chosen = source;
    }
    dataset_.labels = labels_.write(memory_, columns_.count(),
                                    [&](uint32_t column) { return label(sources[column]); });
  }

  const Log& log_;
  const lorank_view_options& options_;
  const Model& start_;
  void* memory_;
  uint32_t capacity_;  // Of events.
  Axis rows_;
  Axis columns_;
  Entries entries_;
  Timeline timeline_;
  WarmStart warm_start_;
  StringSlots labels_;
  Slot<uint32_t> row_counts_;  // Of each column.
  Slot<uint32_t> choices_;     // The columns to keep, and later the source of each one's label.
  lorank_dataset dataset_ = {};
};

Status check_options(const Log& log, const lorank_view_options& options, lorank_error* error) {
  LORANK_TRY(require(options.half_life >= 0 && is_sound_time(options.half_life),
                     "the half-life is negative or not finite", error));
  LORANK_TRY(require(options.hold_out_last >= 0 && options.hold_out_last < 1,
                     "the share to hold out must be from 0 to below 1", error));
  LORANK_TRY(require(!Ages::matter(options) || log.notes.is_timed != 0 || log.count == 0,
                     "a half-life or a split by time needs events with times", error));
  LORANK_TRY(
      require(options.hold_out_each == 0 || (options.hold_out_last == 0 && log.notes.has_text == 0),
              "each row's last basket is held out alone, and not from text", error));
  LORANK_TRY(require(options.max_share >= 0 && options.max_share <= 1,
                     "the largest share of documents must be from 0 to 1", error));
  LORANK_TRY(require(options.by_content == 0 || options.rows.use == LORANK_ALSO,
                     "rows cannot be in the order of both a list and their content", error));
  for (const lorank_id_list* list : {&options.rows, &options.columns}) {
    LORANK_TRY(require(list->use <= LORANK_ONLY, "the use of a list of ids is unknown", error));
    if (list->count > 0) LORANK_TRY(require_all(error, list->ids.offsets));
  }
  if (options.label_count > 0)
    LORANK_TRY(require_all(error, options.label_ids.offsets, options.labels.offsets));
  return check_text(options.stop_words, 0, error);
}

Status check_limits(const Log& log, const lorank_view_options& options, const Model& start,
                    lorank_error* error) {
  const auto fits = [&](uint32_t side, const lorank_id_list& list) {
    return uint64_t{list.count} + log.ids.count(side) + row_count(start, side) <= LORANK_MAX_ROWS &&
           size_of(list.ids, list.count) + log.ids.byte_count(side) + size_of_ids(start, side) <=
               UINT32_MAX;
  };
  if (fits(LORANK_USERS, options.rows) && fits(LORANK_ITEMS, options.columns) &&
      options.label_count <= LORANK_MAX_ROWS && label_bytes(options, start) <= UINT32_MAX &&
      added_count(start) <= LORANK_MAX_ENTRIES - log.count) {
    return LORANK_OK;
  }
  return fail(error, LORANK_TOO_LARGE,
              "a view is limited to {} entries, and {} ids or 4 GiB of them a side",
              LORANK_MAX_ENTRIES, LORANK_MAX_ROWS);
}

Status check_inputs_apart(Region memory, const lorank_view_options& options, lorank_error* error) {
  const auto check = [&](const lorank_strings& strings, uint32_t count) {
    LORANK_TRY(check_apart(memory, region_of(strings.offsets, size_t{count} + 1), error));
    return check_apart(memory, region_of(strings.bytes, strings.byte_count), error);
  };
  LORANK_TRY(check(options.rows.ids, options.rows.count));
  LORANK_TRY(check(options.columns.ids, options.columns.count));
  LORANK_TRY(check(options.label_ids, options.label_count));
  LORANK_TRY(check(options.labels, options.label_count));
  return check_apart(memory, region_of(options.stop_words.bytes, options.stop_words.size), error);
}

}  // namespace
}  // namespace lorank

using namespace lorank;

int32_t lorank_log_view(const lorank_log* handle, const lorank_view_options* given,
                        lorank_dataset* dataset, void* memory, uint64_t memory_size,
                        lorank_error* error) {
  const Log* log = nullptr;
  lorank_view_options options = {};
  Model start;
  LORANK_TRY(open_handle(handle, log, error));
  LORANK_TRY(check_sized(dataset, error));
  if (given != nullptr) LORANK_TRY(read_sized(given, options, error));
  LORANK_TRY(check_options(*log, options, error));
  LORANK_TRY(check_segmented(*log, error));
  LORANK_TRY(read_start(options, *log, start, error));
  LORANK_TRY(check_limits(*log, options, start, error));
  if (options.half_life == 0) options.half_life = start.histories.half_life;

  Arena arena(memory);
  View view(*log, options, start, memory, arena);
  const Region log_region = log->region();  // Red zones may land on the log, if it overlaps.
  LORANK_TRY(arena.check(memory_size, error));
  LORANK_TRY(check_apart(arena.region(), log_region, error));
  LORANK_TRY(check_apart(arena.region(), start, error));
  LORANK_TRY(check_inputs_apart(arena.region(), options, error));
  const bool has_list = given != nullptr && given->stop_words.size > 0;
  const lorank_dataset built = view.build(has_list ? mark_stop_words : nullptr);
  LORANK_TRY(
      check_is_all_the_data(start, built.seen.entry_count + built.held_out.entry_count, error));
  return write_sized(built, dataset, error);
}
