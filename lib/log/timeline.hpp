// A view's histories: each row's events by time, and within one time by column.
#pragma once

#include <cstdint>

#include "log/row_events.hpp"

namespace lorank {

class Timeline {
 public:
  Timeline(uint32_t row_capacity, uint32_t column_capacity, uint32_t capacity, bool has_ratings,
           bool is_timed, Room& room)
      : capacity_(capacity),
        has_ratings_(has_ratings),
        is_timed_(is_timed),
        latest_(room.take<uint32_t>(has_ratings ? column_capacity : 0)),
        parts_{{room.take<uint32_t>(row_capacity + 1)}, {room.take<uint32_t>(row_capacity + 1)}} {}

  // From sorted records. `memory` has 8 bytes for each of the capacity, and with times 16.
  void write(Steps& steps, const RowEvents& events, uint32_t row_count, const Ages& ages,
             Records records, void* memory);

  // The same events as entries, and where a row's lie among them.
  void write_entries(Steps& steps, const Ages& ages, Entry* entries) const;
  Range places_of(uint32_t row, bool held_out) const {
    const uint32_t first = held_out ? parts_[0].count : 0;
    return {first + parts_[held_out].offsets[row], first + parts_[held_out].offsets[row + 1]};
  }

  lorank_histories histories(uint32_t row_count, bool held_out) const;

 private:
  // What is trained on, and what is held out.
  struct Part {
    uint32_t* offsets;
    uint32_t count = 0;
    bool has_values = false;
  };

  void write_row(Steps& steps, Records records, Range places, uint32_t row, bool held_out);

  uint32_t capacity_;
  bool has_ratings_;
  bool is_timed_;
  uint32_t* latest_;  // For each column, the place of its last rating in one row.
  Part parts_[2];
  uint32_t* events_ = nullptr;
  float* values_ = nullptr;
  double* times_ = nullptr;
  Moment last_moment_ = 0;
};

}  // namespace lorank
