// A view's events, row by row and in order: by time, and within one time by column.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "core/schedule.hpp"
#include "log/ages.hpp"

namespace lorank {

class Timeline {
 public:
  struct Record {
    double time;
    uint32_t column;
    float value;
  };

  Timeline(uint32_t row_capacity, uint32_t column_capacity, uint32_t capacity, void* memory,
           Arena& arena);

  // Runs for_each(add) twice, to count and then to fill, where add takes a row and a Record.
  // `records` has room for the capacity, and is free again after write().
  template <class ForEach>
  void gather(uint32_t row_count, Record* records, ForEach for_each) {
    row_count_ = row_count;
    records_ = records;
    uint32_t* const ends = starts_.in(memory_) + 1;
    std::fill_n(ends - 1, row_count + 1, 0);
    for_each([=](uint32_t row, Record) { ++ends[row]; });
    for (uint32_t row = 0, start = 0; row < row_count; ++row)
      start += std::exchange(ends[row], start);
    for_each([=](uint32_t row, Record record) { records[ends[row]++] = record; });
  }

  // Sets the dataset's two histories.
  void write(const Log& log, const lorank_view_options& options, const Ages& ages,
             lorank_dataset& dataset);

 private:
  void sort_rows(bool keeps_arrival);
  Range part_of(uint32_t row, bool held_out, bool holds_each, const Ages& ages) const;
  lorank_histories write_part(bool has_ratings, uint32_t* offsets,
                              FunctionRef<Range(uint32_t)> part);

  void* memory_;
  uint32_t row_capacity_;
  uint32_t capacity_;
  uint32_t row_count_ = 0;
  uint32_t written_count_ = 0;
  Record* records_ = nullptr;
  Slot<uint32_t> starts_;
  Slot<uint32_t> offsets_;  // Of each of the two histories.
  Slot<uint32_t> latest_;   // For each column, the place of its last rating in one row.
  Slot<Record> written_;    // Room to sort in, and then all the times, the events and the values.
};

}  // namespace lorank
