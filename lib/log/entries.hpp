// A view's entries, from when their repeats are added up until they are written as matrices.
#pragma once

#include <cstdint>

#include "core/schedule.hpp"
#include "log/records.hpp"
#include "log/room.hpp"

namespace lorank {

// By column, and with `by_value` then by value. Otherwise repeats keep their order.
void sort_entries(Steps& steps, Entry* entries, Entry* spare, uint32_t count, bool by_value);

// Each row has a list of entries to train on. After those lists, each has one that is held out.
// They go back and forth between two arrays, each of the capacity.
class Entries {
 public:
  Entries(uint32_t row_capacity, uint32_t capacity, Entry* first, Entry* second, Room& room)
      : capacity_(capacity),
        lists_{room.take<uint32_t>(2, row_capacity + 1), second},
        spare_{room.take<uint32_t>(2, row_capacity + 1), first} {}

  // Sorts each list where it lies in the first array, and adds up its repeats in the second.
  void add_up(Steps& steps, uint32_t row_count,
              FunctionRef<Range(uint32_t row, bool held_out)> places_of);
  uint32_t count() const { return count_; }

  // Counts the rows that train on each column, and those that train on any.
  void count_rows(Steps& steps, uint32_t* row_counts, uint32_t& filled_count) const;

  // Writes the rows in the order of their entries. `spare` has room for as many.
  void sort_by_content(Steps& steps, uint32_t* order, uint32_t* spare) const;

  // Either may be null: the old row for each place, and each column's new number. Those keep the
  // columns' order, and are LORANK_NONE for columns to leave out.
  void rearrange(Steps& steps, const uint32_t* order, const uint32_t* new_numbers);

  void write(Steps& steps);
  void set_matrices(uint32_t column_count, lorank_dataset& dataset) const;

 private:
  struct Lists {
    uint32_t* offsets;
    Entry* entries;
  };

  Range list_at(uint32_t list) const { return {lists_.offsets[list], lists_.offsets[list + 1]}; }
  void add_up_list(Steps& steps, Range places);

  // The matrices, once they lie in the spare array.
  uint32_t* offsets(bool held_out) const {
    return spare_.offsets + (held_out ? row_count_ + 1 : 0);
  }
  uint32_t* columns() const { return Slot<uint32_t>{0}.in(spare_.entries); }
  float* values() const { return Slot<float>{sizeof(uint32_t) * capacity_}.in(spare_.entries); }
  uint32_t* seen_columns() const { return Slot<uint32_t>{0}.in(lists_.entries); }
  uint32_t trained_count() const { return offsets(false)[row_count_]; }
  uint32_t seen_count() const { return lists_.offsets[row_count_]; }

  uint32_t capacity_;
  Lists lists_;
  Lists spare_;
  uint32_t row_count_ = 0;
  uint32_t count_ = 0;  // That the current pass has written.
  double sum_ = 0;      // Of the repeats of one entry so far.
};

}  // namespace lorank
