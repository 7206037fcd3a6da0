// A log is a ring of events in the order of their arrival, and the ids that they refer to.
//
// Repeats stay apart until a view adds them up, as each has its own age. So adding never searches
// the events, and one log serves any half-life and any split.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/arena.hpp"
#include "core/histories.hpp"
#include "log/id_table.hpp"

namespace lorank {

struct Event {
  uint32_t row;
  uint32_t column;  // LORANK_NONE: the event stands for a text with no word.
  float value;      // 0: seen, but not to be trained on.

  uint32_t slot(uint32_t side) const { return side == LORANK_USERS ? row : column; }
  static Event any_of(uint32_t side, uint32_t slot) {
    return side == LORANK_USERS ? Event{slot, LORANK_NONE, 0} : Event{LORANK_NONE, slot, 0};
  }
  bool matches(Event pattern) const {
    return (pattern.row == row || pattern.row == LORANK_NONE) &&
           (pattern.column == column || pattern.column == LORANK_NONE);
  }
};

// What a log knows beyond its events and ids.
struct LogNotes {
  uint32_t is_timed;
  uint32_t has_text;
  uint64_t missing_id_count;
  uint64_t zero_count;
};

struct Log {
  static constexpr uint32_t expected_signature = 0x474F4C4C;  // "LLOG"

  uint32_t signature;
  uint32_t first;  // The place of the oldest event.
  uint32_t count;
  uint32_t forgotten_count;  // Events that made room for others. It stops at its largest value.
  lorank_log_options options;
  LogNotes notes;
  Extent extent;
  Slot<Event> events;
  Slot<double> times;  // Never touched in a log without times.
  IdTable ids;

  // Events are numbered from the oldest.
  uint32_t place_of(uint32_t index) const {
    const uint32_t place = first + index;
    return place < options.event_capacity ? place : place - options.event_capacity;
  }
  // All their places, in two runs.
  std::array<Range, 2> places() const {
    const uint32_t before_end = std::min(count, options.event_capacity - first);
    return {{{first, first + before_end}, {0, count - before_end}}};
  }
  const Event& event(uint32_t index) const { return events.in(this)[place_of(index)]; }
  double time(uint32_t index) const {
    return notes.is_timed != 0 ? times.in(this)[place_of(index)] : 0;
  }
  void set(uint32_t index, Event event, double time) {
    events.in(this)[place_of(index)] = event;
    if (notes.is_timed != 0) times.in(this)[place_of(index)] = time;
  }
  Region region() const { return {this, extent.size}; }
  bool forgets() const { return (options.flags & LORANK_OLDEST_OUT) != 0; }
  bool has_ratings() const { return (options.flags & LORANK_RATINGS) != 0; }

  // Adds an event, with no column if that id is empty. Returns whether there was room.
  bool append(const IdKey& row, const IdKey& column, float value, double time);

  // Erases an event and gives up its ids. The caller then closes the gap.
  void erase(uint32_t index);

  // Erases the events among the first `end` that have a pattern's row and column, and returns how
  // many they were. LORANK_NONE in the pattern stands for any.
  uint32_t remove(Event pattern, uint32_t end);

 private:
  void count_forgotten(uint32_t event_count);
  bool forget_stalest(uint32_t first_side, uint32_t last_side);
  uint32_t hold(uint32_t side, const IdKey& key);
};

// Any part of what lorank_log_save writes. It reads every id, and for the checksum every event.
uint64_t saved_size(const Log& log);
void write_saved(const Log& log, size_t offset, void* bytes, size_t count);

}  // namespace lorank
