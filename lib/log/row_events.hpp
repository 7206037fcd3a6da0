// A view's events, row by row: the start's if they are added, and then the log's as they arrived.
#pragma once

#include <cstdint>

#include "log/ages.hpp"
#include "log/axis.hpp"
#include "log/log.hpp"

namespace lorank {

class RowEvents {
 public:
  RowEvents(const Log& log, uint32_t row_capacity, bool is_timed, bool adds, Room& room)
      : is_timed_(is_timed),
        marks_start_(is_timed && adds),
        slot_ends_(room.take<uint32_t>(log.ids.slot_count(LORANK_USERS))),
        ranges_(room.take<Range>(row_capacity)) {}

  // One plain pass, which puts each row slot's events together. Their columns are still slots.
  void copy(const Log& log, Records copied) const;

  // Takes them from there, less those that lack a row or a column.
  void gather(Steps& steps, const Axis& rows, const Axis& columns, const Model& start,
              const Ages& ages, Records copied, Records gathered);

  // By time, and within one time by column.
  void sort(Steps& steps, uint32_t row_count, Records records, Records spare);

  Range of(uint32_t row) const { return ranges_[row]; }
  uint32_t count() const { return count_; }
  bool have_values() const { return have_values_; }
  uint32_t low_count() const { return low_count_; }
  uint32_t repeated_count() const { return repeated_count_; }
  uint32_t unmatched_count() const { return unmatched_count_; }

 private:
  void take_slot(Steps& steps, uint32_t slot, bool has_row, const uint32_t* columns, Records copied,
                 Records gathered);
  void take_user(Steps& steps, const Model& start, uint32_t user, const uint32_t* columns,
                 const Ages& ages, Records gathered);
  void drop_repeats(Steps& steps, Range& row, Record* records);

  bool is_timed_;
  bool marks_start_;  // Its values are negative until the rows are sorted.
  uint32_t* slot_ends_;
  Range* ranges_;
  uint32_t count_ = 0;
  uint32_t low_count_ = 0;
  uint32_t unmatched_count_ = 0;
  uint32_t repeated_count_ = 0;
  Record last_of_log_ = {};
  bool have_values_ = false;  // Other than 1.
  double basket_time_ = 0;
  double basket_gap_ = 0;
};

}  // namespace lorank
