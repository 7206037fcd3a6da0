// From a log to a dataset: copy, number the ids, gather and add up the entries, prune, and write.
#include "log/view.hpp"

#include <algorithm>
#include <new>

#include "core/arguments.hpp"
#include "log/timeline.hpp"
#include "log/warm_start.hpp"
#include "log/words.hpp"

namespace lorank {
namespace {

uint64_t label_bytes(const lorank_view_options& options, const Model& start) {
  return size_of(options.labels, options.label_count) +
         size_of(start.items.labels, start.items.count);
}

// The most events that a start adds to the log's: each user's history, or else their row of `seen`.
uint64_t added_count(const Model& start) {
  uint64_t count = start.histories.event_count;
  for (uint32_t user = 0; user < start.seen.row_count; ++user) {
    if (user >= start.histories.row_count || events_of(start.histories, user).size() == 0)
      count += row_of(start.seen, user).size;
  }
  return count;
}

// It lies at the start of the caller's memory. The events pass through two arrays, which have
// room for this many bytes of each:
//
//     Array       Where events have times                 Otherwise
//     story_      16: the copy, and then the histories    8: the histories, if they are needed
//     work_       16: the rows, and then the entries      16: the rows, and after them the copy
//
// Before that, the first half of `work_` serves to sort the ids and to find the present.
class View {
 public:
  static constexpr uint32_t expected_signature = 0x5745564C;  // "LVEW"

  View(const Log& log, const lorank_view_options& options, const Model& start,
       MarkStopWords mark_list, Room& room)
      : start_(start),
        options_(options),
        notes_(log.notes),
        tokens_(log.options.tokens),
        event_count_(log.count),
        forgotten_count_(log.forgotten_count),
        capacity_(log.count + static_cast<uint32_t>(added_count(start))),
        has_ratings_(log.has_ratings() && notes_.has_text == 0),
        ages_(options),
        pruning_(log, options, mark_list),
        rows_(LORANK_USERS, log.ids, options, start, options.by_content != 0, room),
        columns_(LORANK_ITEMS, log.ids, options, start, pruning_.applies() || has_labels(), room),
        story_(room.take<Entry>(capacity_, is_timed()             ? 2
                                           : notes_.has_text == 0 ? 1
                                                                  : 0)),
        work_(room.take<Entry>(first_half() + capacity_)),
        events_(log, rows_.capacity(), is_timed(), options.add != 0, room),
        timeline_(rows_.capacity(), columns_.capacity(), capacity_, has_ratings_, is_timed(), room),
        entries_(rows_.capacity(), capacity_, work_, second_half(), room),
        warm_start_(start, rows_, columns_, room),
        labels_(has_labels() ? columns_.capacity() : 0, label_bytes(options, start), room),
        stop_words_(room.take<char>(options.stop_words.size)),
        memory_(room.memory),
        extent_(room.arena.extent()) {}

  void copy(const Log& log) {
    rows_.copy(log.ids, start_);
    columns_.copy(log.ids, start_);
    events_.copy(log, copied());
    std::copy_n(options_.stop_words.bytes, options_.stop_words.size, stop_words_);
  }

  // That this is a view under way, in the place where it began.
  Status claim(uint64_t size, Claim& claim, lorank_error* error) const {
    LORANK_TRY(require(memory_ == this, "an unfinished view has moved", error));
    return claim.open(this, size, extent_, error);
  }

  // Returns whether it has finished.
  bool step(uint64_t budget) {
    steps_.resume(budget, Steps::least_for_tiny_units);
    rows_.number(steps_, work_);
    columns_.number(steps_, work_);
    if (is_timed() && (Ages::matter(options_) || options_.add != 0))
      ages_.find(steps_, copied().whole(), event_count_, work_);
    events_.gather(steps_, rows_, columns_, start_, ages_, copied(), gathered());
    if (is_timed() || has_ratings_) {
      add_up_in_order();
    } else {
      add_up_plainly();
    }
    if (pruning_.applies()) pruning_.prune(steps_, columns_, entries_);
    if (options_.by_content != 0) {
      entries_.sort_by_content(steps_, rows_.scratch(0), rows_.scratch(1));
      entries_.rearrange(steps_, rows_.scratch(0), nullptr);
      rows_.renumber(steps_, rows_.scratch(0), rows_.count());
    }
    entries_.write(steps_);
    rows_.write_ids(steps_);
    columns_.write_ids(steps_);
    if (options_.start != nullptr) warm_start_.write(steps_, start_, rows_, columns_);
    if (has_labels()) write_labels();
    return steps_.are_done();
  }

  Status finish(lorank_dataset& dataset, lorank_error* error) {
    signature_ = 0;
    dataset.tokens = tokens_;
    dataset.stop_words = {stop_words_, options_.stop_words.size};
    dataset.keep_english = options_.keep_english;
    entries_.set_matrices(columns_.count(), dataset);
    set_histories(dataset);
    dataset.row_ids = rows_.ids();
    dataset.column_ids = columns_.ids();
    if (has_labels()) dataset.labels = labels_.first(columns_.count());
    if (options_.start != nullptr) dataset.start = warm_start_.finish(start_, rows_, columns_);
    dataset.missing_id_count = notes_.missing_id_count;
    dataset.zero_count = notes_.zero_count;
    dataset.event_count = event_count_;
    dataset.low_count = events_.low_count();
    dataset.unmatched_count = events_.unmatched_count();
    dataset.repeated_count = events_.repeated_count();
    dataset.pruned_count = pruning_.pruned_count();
    dataset.absent_rows = warm_start_.absent_count();
    dataset.shared_columns = columns_.shared_count();
    dataset.forgotten_count = forgotten_count_;
    const bool replaces = options_.start != nullptr && options_.add == 0;
    return replaces ? check_replaces(start_, dataset, error) : LORANK_OK;
  }

 private:
  bool has_labels() const {
    return options_.label_count > 0 || start_.items.labels.offsets != nullptr;
  }
  bool is_timed() const { return notes_.is_timed != 0 || start_.histories.times != nullptr; }

  size_t first_half() const {
    const uint64_t bytes =
        std::max({rows_.sorting_size(), columns_.sorting_size(), uint64_t{Ages::scratch_size}});
    // Beyond the limit, the size overflows.
    return static_cast<size_t>(std::clamp<uint64_t>(bytes / sizeof(Entry), capacity_, INT32_MAX));
  }
  Entry* second_half() const { return work_ == nullptr ? nullptr : work_ + first_half(); }
  Records copied() const { return {is_timed() ? story_ : second_half(), is_timed()}; }
  Records gathered() const { return {work_, is_timed()}; }

  void add_up_in_order() {
    events_.sort(steps_, rows_.count(), gathered(), copied());
    timeline_.write(steps_, events_, rows_.count(), ages_, gathered(), story_);
    timeline_.write_entries(steps_, ages_, work_);
    entries_.add_up(steps_, rows_.count(), [&](uint32_t row, bool held_out) {
      return timeline_.places_of(row, held_out);
    });
    has_histories_ = true;
  }

  // Adding up leaves the rows sorted, which is the order of their histories.
  void add_up_plainly() {
    entries_.add_up(steps_, rows_.count(), [&](uint32_t row, bool held_out) {
      return held_out ? Range{} : events_.of(row);
    });
    if (steps_.once()) {
      has_histories_ =
          notes_.has_text == 0 && (events_.have_values() || entries_.count() < events_.count());
    }
    if (has_histories_) timeline_.write(steps_, events_, rows_.count(), ages_, gathered(), story_);
  }

  // Events with no times have histories only if `seen` does not say all that is known of them.
  void set_histories(lorank_dataset& dataset) const {
    if (!has_histories_ || notes_.has_text != 0 || options_.by_content != 0 ||
        pruning_.pruned_count() > 0) {
      return;
    }
    lorank_histories histories = timeline_.histories(rows_.count(), false);
    if (!is_timed() && histories.values == nullptr &&
        histories.event_count == dataset.matrix.entry_count) {
      return;
    }
    // On a calendar each row's last basket has a present of its own, so there is no trend to
    // follow.
    if (options_.hold_out_each != 0 && shares_a_clock(histories)) histories.times = nullptr;
    histories.half_life = options_.half_life;
    dataset.histories = histories;
    dataset.held_out_histories = timeline_.histories(rows_.count(), true);
  }

  // Each column takes the label that is given for it, or else its item's in the start. Of several,
  // the same one wins in any order.
  void write_labels() {
    uint32_t* const sources = columns_.scratch(0);
    const uint32_t given_count = options_.label_count;
    const auto label = [&](uint32_t source) {
      if (source == LORANK_NONE) return lorank_text{"", 0};
      return source < given_count ? text_of(options_.labels, source)
                                  : text_of(start_.items.labels, source - given_count);
    };
    labels_.begin();
    steps_.for_each(columns_.count(), 1, [&](uint32_t column) { sources[column] = LORANK_NONE; });
    steps_.for_each(start_.items.count, 1, [&](uint32_t item) {
      const uint32_t column = columns_.numbers_of(columns_.start_rows())[item];
      if (column != LORANK_NONE) sources[column] = given_count + item;
    });
    steps_.for_each(given_count, columns_.cost_of_find(), [&](uint32_t source) {
      const uint32_t column = columns_.find(text_of(options_.label_ids, source));
      if (column == LORANK_NONE) return;
      uint32_t& chosen = sources[column];
      if (chosen >= given_count || compare(label(source), label(chosen)) > 0) chosen = source;
    });
    steps_.for_each(columns_.count(), labels_.cost(),
                    [&](uint32_t column) { labels_.write(column, label(sources[column])); });
  }

  uint32_t signature_ = expected_signature;
  Steps steps_;
  Model start_;
  lorank_view_options options_;
  LogNotes notes_;
  uint32_t tokens_;
  uint32_t event_count_;
  uint32_t forgotten_count_;
  uint32_t capacity_;  // Of events.
  bool has_ratings_;
  bool has_histories_ = false;
  Ages ages_;
  Pruning pruning_;
  Axis rows_;
  Axis columns_;
  Entry* story_;
  Entry* work_;
  RowEvents events_;
  Timeline timeline_;
  Entries entries_;
  WarmStart warm_start_;
  Texts labels_;
  char* stop_words_;  // A copy, as the dataset may outlast the caller's.
  const void* memory_;
  Extent extent_;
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
  return LORANK_OK;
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

// Checks everything, and then copies what the view needs of the log.
Status begin(const lorank_log* handle, lorank_view_options& options, MarkStopWords mark_list,
             void* memory, uint64_t memory_size, lorank_error* error) {
  const Log* log = nullptr;
  Model start;
  LORANK_TRY(open_handle(handle, log, error));
  LORANK_TRY(check_options(*log, options, error));
  LORANK_TRY(check_segmented(*log, error));
  LORANK_TRY(read_start(options, *log, start, error));
  LORANK_TRY(check_limits(*log, options, start, error));
  if (options.half_life == 0) options.half_life = start.histories.half_life;
  if (options.stop_words.size == 0 && options.keep_english == 0) {
    options.stop_words = start.stop_words;
    options.keep_english = start.keep_english;
  }
  LORANK_TRY(check_text(options.stop_words, 0, error));

  Room room = {Arena(memory, sizeof(View)), memory, memory_size};
  const View view(*log, options, start, mark_list, room);
  const Region log_region = log->region();  // Red zones may land on the log, if it overlaps.
  LORANK_TRY(room.arena.check(memory_size, error));
  LORANK_TRY(check_apart(room.arena.region(), log_region, error));
  LORANK_TRY(check_apart(room.arena.region(), start, error));
  LORANK_TRY(check_inputs_apart(room.arena.region(), options, error));
  (new (memory) View(view))->copy(*log);
  return LORANK_OK;
}

}  // namespace

Status view_log(const lorank_log* log, const lorank_view_options* given, lorank_dataset* dataset,
                void* memory, uint64_t memory_size, MarkStopWords mark_list, lorank_error* error) {
  lorank_view_options options = {};
  lorank_dataset result = {};
  LORANK_TRY(check_sized(dataset, error));
  if (given != nullptr) LORANK_TRY(read_sized(given, options, error));
  const bool has_budget = options.budget != 0;
  LORANK_TRY(require(!has_budget || dataset->size == sizeof result,
                     "a budget needs a dataset of this release", error));
  if (!has_budget || dataset->unfinished == 0) {
    LORANK_TRY(begin(log, options, mark_list, memory, memory_size, error));
    result.unfinished = has_budget ? 1 : 0;
    if (has_budget) return write_sized(result, dataset, error);
  }

  View* view = nullptr;
  Claim claim;
  if (has_budget) dataset->unfinished = 0;
  LORANK_TRY(check_buffer(memory, memory_size, sizeof(View), buffer_alignment, error));
  LORANK_TRY(open_handle(memory, view, error));
  LORANK_TRY(view->claim(memory_size, claim, error));
  result.unfinished = view->step(options.budget) ? 0 : 1;
  if (result.unfinished == 0) LORANK_TRY(view->finish(result, error));
  return write_sized(result, dataset, error);
}

}  // namespace lorank

using namespace lorank;

int32_t lorank_log_view(const lorank_log* log, const lorank_view_options* options,
                        lorank_dataset* dataset, void* memory, uint64_t memory_size,
                        lorank_error* error) {
  return view_log(log, options, dataset, memory, memory_size, mark_stop_words, error);
}
