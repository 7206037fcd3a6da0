// Adding events and text to a log, and removing them.
#include "log/log.hpp"

#include <algorithm>

#include "core/arguments.hpp"
#include "log/cells.hpp"
#include "log/words.hpp"
#include "model/model.hpp"

namespace lorank {

void Log::erase(uint32_t index) {
  const Event erased = event(index);
  ids.release(LORANK_USERS, erased.row);
  if (erased.column != LORANK_NONE) ids.release(LORANK_ITEMS, erased.column);
  set(index, {}, 0);
}

// The older events move up to close the gaps, so that the later ones are never touched.
uint32_t Log::remove(Event pattern, uint32_t end) {
  uint32_t erased = 0;
  for (uint32_t index = end; index-- > 0;) {
    if (event(index).matches(pattern)) {
      erase(index);
      ++erased;
    } else if (erased > 0) {
      set(index + erased, event(index), time(index));
      set(index, {}, 0);
    }
  }
  first = place_of(erased);
  count -= erased;
  return erased;
}

void Log::count_forgotten(uint32_t event_count) {
  forgotten_count += std::min(event_count, UINT32_MAX - forgotten_count);
}

// The stalest id is the first to run out of events as they are counted off from the oldest. An id
// that is held for the event in hand has one more than the log shows, and so never runs out.
bool Log::forget_stalest(uint32_t first_side, uint32_t last_side) {
  uint32_t stalest_side = LORANK_NONE;
  const auto count_off = [&](uint32_t index, int32_t change) {
    for (uint32_t side = first_side; side <= last_side; ++side) {
      const uint32_t slot = event(index).slot(side);
      if (slot != LORANK_NONE && ids.recount(side, slot, change) == 0) stalest_side = side;
    }
  };
  uint32_t end = 0;
  while (end < count && stalest_side == LORANK_NONE) count_off(end++, -1);
  for (uint32_t index = 0; index < end; ++index) count_off(index, 1);
  if (stalest_side == LORANK_NONE) return false;
  count_forgotten(remove(Event::any_of(stalest_side, event(end - 1).slot(stalest_side)), end));
  return true;
}

// A side's places are its own, but both sides share the bytes.
inline uint32_t Log::hold(uint32_t side, const IdKey& key) {
  for (;;) {
    const uint32_t slot = ids.hold(side, key);
    if (slot != LORANK_NONE || !forgets()) return slot;
    if (!(ids.is_full(side) ? forget_stalest(side, side) : forget_stalest(0, 1))) return slot;
  }
}

bool Log::append(const IdKey& row, const IdKey& column, float value, double time) {
  if (count == options.event_capacity && !forgets()) return false;
  Event added = {hold(LORANK_USERS, row), LORANK_NONE, value};
  if (added.row == LORANK_NONE) return false;
  if (column.head.size > 0) {
    added.column = hold(LORANK_ITEMS, column);
    if (added.column == LORANK_NONE) {
      ids.release(LORANK_USERS, added.row);
      return false;
    }
  }
  if (count == options.event_capacity) {
    erase(0);
    first = place_of(1);
    --count;
    count_forgotten(1);
  }
  set(count++, added, time);
  return true;
}

namespace {

// One call's additions, which are undone if the log turns out to be full.
class Addition {
 public:
  Addition(Log& log, lorank_log_options* larger, lorank_error* error)
      : log_(log), larger_(larger), error_(error), old_count_(log.count), old_notes_(log.notes) {}

  // `widest` is the most bytes that one event's ids have. A log that forgets can undo nothing, so
  // it must know beforehand that each event would fit in it alone.
  Status begin(bool is_timed, uint64_t widest) {
    if (larger_ != nullptr) LORANK_TRY(check_sized(larger_, error_));
    LORANK_TRY(require(log_.count == 0 || is_timed == (log_.notes.is_timed != 0),
                       "either all of a log's events have times, or none do", error_));
    LORANK_TRY(claim_.open(&log_, log_.extent.size, log_.extent, error_));
    if (widest > log_.options.id_bytes) return refuse(0, widest);
    log_.notes.is_timed = is_timed ? 1 : 0;
    return LORANK_OK;
  }

  // With these events and bytes still to add. Each capacity that the caller is then offered is
  // twice what is needed now, so that the copies of a growing log take linear time.
  Status refuse(uint32_t event_count, uint64_t byte_count) {
    lorank_log_options larger = log_.options;
    bool is_past_limit = false;
    const auto grow = [&](uint32_t& capacity, uint64_t needed, uint32_t limit) {
      is_past_limit |= needed > limit;
      capacity = static_cast<uint32_t>(std::clamp<uint64_t>(2 * needed, capacity, limit));
    };
    grow(larger.event_capacity, uint64_t{log_.count} + event_count, LORANK_MAX_ENTRIES);
    grow(larger.row_capacity, log_.ids.count(LORANK_USERS) + 1, LORANK_MAX_ROWS);
    grow(larger.column_capacity, log_.ids.count(LORANK_ITEMS) + 1, LORANK_MAX_ROWS);
    grow(larger.id_bytes, log_.ids.byte_count() + byte_count, UINT32_MAX);
    larger.flags |= LORANK_FROM_LOG;

    for (; log_.count > old_count_; --log_.count) log_.erase(log_.count - 1);
    log_.notes = old_notes_;
    if (is_past_limit) {
      return fail(error_, LORANK_TOO_LARGE,
                  "a log is limited to {} events, {} ids a side and 4 GiB of ids",
                  LORANK_MAX_ENTRIES, LORANK_MAX_ROWS);
    }
    if (larger_ != nullptr) LORANK_TRY(write_sized(larger, larger_, error_));
    const lorank_log_options& own = log_.options;
    return fail(error_, LORANK_FULL,
                "the log has room for {} events, {} rows, {} columns and {} bytes of ids",
                own.event_capacity, own.row_capacity, own.column_capacity, own.id_bytes);
  }

 private:
  Log& log_;
  lorank_log_options* larger_;
  lorank_error* error_;
  uint32_t old_count_;
  LogNotes old_notes_;
  Claim claim_;
};

// One side of a batch of events.
struct IdColumn {
  static constexpr uint32_t longest_number = 20;
  using Digits = char[longest_number];

  const lorank_text* texts;
  const int64_t* numbers;

  bool is_given_once() const { return (texts == nullptr) != (numbers == nullptr); }
  bool is_null(uint32_t index) const {
    return texts != nullptr && texts[index].bytes == nullptr && texts[index].size > 0;
  }
  bool is_missing(uint32_t index) const { return texts != nullptr && texts[index].size == 0; }

  lorank_text spell(uint32_t index, Digits& digits) const {
    if (texts != nullptr) return texts[index];
    const int64_t number = numbers[index];
    char* const end = digits + longest_number;
    char* start = end;
    uint64_t rest = number < 0 ? 0 - static_cast<uint64_t>(number) : static_cast<uint64_t>(number);
    do {
      *--start = static_cast<char>('0' + rest % 10);
      rest /= 10;
    } while (rest > 0);
    if (number < 0) *--start = '-';
    return {start, static_cast<uint32_t>(end - start)};
  }
};

class Batch {
 public:
  explicit Batch(const lorank_events& events)
      : events_(events),
        sides_{{events.columns, events.column_numbers}, {events.rows, events.row_numbers}} {}

  Status check(lorank_error* error) const {
    LORANK_TRY(require(sides_[0].is_given_once() && sides_[1].is_given_once(),
                       "each side of the events needs either texts or numbers", error));
    LORANK_TRY(require(events_.least_value == nullptr || *events_.least_value <= LORANK_MAX_VALUE,
                       "the least value is NaN or too large", error));
    for (uint32_t index = 0; index < events_.count; ++index) {
      if (sides_[0].is_null(index) || sides_[1].is_null(index)) {
        return fail_at(error, LORANK_BAD_ARGUMENT, "event {} has a NULL id", index);
      }
      if (lacks_id(index)) continue;
      if (value(index) < 0) {
        return fail_at(error, LORANK_BAD_ARGUMENT, "event {} has a negative value", index);
      }
      if (!(value(index) <= LORANK_MAX_VALUE)) {
        return fail_at(error, LORANK_BAD_ARGUMENT, "event {} has a value that is NaN or above 1e15",
                       index);
      }
      if (!is_sound_time(time(index))) {
        return fail_at(error, LORANK_BAD_ARGUMENT, "event {} has a time that is not finite", index);
      }
    }
    return LORANK_OK;
  }

  uint64_t widest() const {
    uint64_t most = 0;
    IdColumn::Digits digits;
    for (uint32_t index = 0; index < events_.count; ++index) {
      most = std::max(most, uint64_t{sides_[0].spell(index, digits).size} +
                                sides_[1].spell(index, digits).size);
    }
    return most;
  }

  Status add_to(Log& log, Addition& addition) const {
    Group group;
    for (uint32_t first = 0; first < events_.count; first += group_size) {
      const uint32_t count = std::min(events_.count - first, group_size);
      look_ahead(log.ids, first, count, group);
      for (uint32_t index = first; index < first + count; ++index) {
        const IdKey& row = group.keys[LORANK_USERS][index - first];
        const IdKey& column = group.keys[LORANK_ITEMS][index - first];
        if (lacks_id(index)) {
          ++log.notes.missing_id_count;
        } else if (value(index) == 0 && events_.least_value == nullptr && !log.has_ratings()) {
          ++log.notes.zero_count;
        } else if (!log.append(row, column, value(index), time(index))) {
          return addition.refuse(events_.count - index, uint64_t{row.head.size} + column.head.size);
        }
      }
    }
    return LORANK_OK;
  }

 private:
  // Enough events for their lookups to fill the time that one waits for memory.
  static constexpr uint32_t group_size = for_speed ? 64 : 1;

  struct Group {
    IdColumn::Digits digits[2][group_size];
    IdKey keys[2][group_size];
  };

  void look_ahead(const IdTable& ids, uint32_t first, uint32_t count, Group& group) const {
    for (uint32_t side = 0; side < 2; ++side) {
      lorank_text texts[group_size];
      for (uint32_t at = 0; at < count; ++at)
        texts[at] = sides_[side].spell(first + at, group.digits[side][at]);
      for (uint32_t at = 0; at < count; ++at) {
        group.keys[side][at] = IdKey(texts[at]);
        ids.prefetch_bucket(side, group.keys[side][at]);
      }
    }
    for (uint32_t side = 0; side < 2; ++side) {
      for (uint32_t at = 0; at < count; ++at) ids.prefetch_cell(side, group.keys[side][at]);
    }
    for (uint32_t side = 0; side < 2; ++side) {
      for (uint32_t at = 0; at < count; ++at) ids.prefetch_child(side, group.keys[side][at]);
    }
  }

  bool lacks_id(uint32_t index) const {
    return sides_[0].is_missing(index) || sides_[1].is_missing(index);
  }
  double time(uint32_t index) const { return events_.times == nullptr ? 0 : events_.times[index]; }
  float value(uint32_t index) const {
    const float given = events_.values == nullptr ? 1 : events_.values[index];
    const bool is_low = events_.least_value != nullptr && given < *events_.least_value;
    return is_low || given == 0 ? 0 : given;  // Never minus zero.
  }

  const lorank_events& events_;
  IdColumn sides_[2];
};

uint32_t longest_word(lorank_text text, uint32_t tokens) {
  uint32_t most = 0;
  lorank_text word;
  for (Words words(text, tokens); words.next(word);) most = std::max(most, word.size);
  return most;
}

}  // namespace
}  // namespace lorank

using namespace lorank;

int32_t lorank_log_add(lorank_log* handle, const lorank_events* given, lorank_log_options* larger,
                       lorank_error* error) {
  Log* log = nullptr;
  lorank_events events{};
  LORANK_TRY(open_handle(handle, log, error));
  LORANK_TRY(read_sized(given, events, error));
  if (events.count == 0) return LORANK_OK;
  if (events.count > LORANK_MAX_ENTRIES) {
    return fail(error, LORANK_TOO_LARGE, "the limit is {} events", LORANK_MAX_ENTRIES);
  }
  const Batch batch(events);
  LORANK_TRY(batch.check(error));
  Addition addition(*log, larger, error);
  LORANK_TRY(addition.begin(events.times != nullptr, log->forgets() ? batch.widest() : 0));
  return batch.add_to(*log, addition);
}

int32_t lorank_log_add_text(lorank_log* handle, lorank_text id, lorank_text text,
                            const double* time, lorank_log_options* larger, lorank_error* error) {
  Log* log = nullptr;
  LORANK_TRY(open_handle(handle, log, error));
  LORANK_TRY(require_all(error, id.size == 0 ? "" : id.bytes));
  LORANK_TRY(check_text(text, 0, error));
  if (id.size == 0) {
    ++log->notes.missing_id_count;
    return LORANK_OK;
  }
  const double when = time == nullptr ? 0 : *time;
  LORANK_TRY(require(is_sound_time(when), "the time is not finite", error));
  const uint32_t tokens = log->options.tokens;
  Addition addition(*log, larger, error);
  LORANK_TRY(addition.begin(time != nullptr,
                            log->forgets() ? uint64_t{id.size} + longest_word(text, tokens) : 0));

  log->notes.has_text = 1;
  const IdKey row(id);
  lorank_text word = {"", 0};
  if (log->options.flags == LORANK_CATALOGUE) {
    const auto add = [&](lorank_text feature, float weight) {
      word = feature;
      return log->append(row, IdKey(feature), weight, when);
    };
    if (add(word, 1) && for_each_feature(text, tokens, add)) return LORANK_OK;
    return addition.refuse(1, uint64_t{id.size} + word.size);
  }
  Words words(text, tokens);
  words.next(word);  // With none, the empty word keeps the row.
  do {
    if (!log->append(row, IdKey(word), 1, when))
      return addition.refuse(1, uint64_t{id.size} + word.size);
  } while (words.next(word));
  return LORANK_OK;
}

int32_t lorank_log_remove(lorank_log* handle, uint32_t side, lorank_text id, lorank_error* error) {
  Log* log = nullptr;
  LORANK_TRY(open_handle(handle, log, error));
  LORANK_TRY(check_side(side, error));
  LORANK_TRY(require_all(error, id.size == 0 ? "" : id.bytes));
  const uint32_t slot = log->ids.find(side, IdKey(id));
  if (slot == LORANK_NONE) return fail(error, LORANK_NOT_FOUND, "the log has no such id");
  log->remove(Event::any_of(side, slot), log->count);
  return LORANK_OK;
}
