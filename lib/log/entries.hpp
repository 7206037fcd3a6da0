// A view's entries, from when they are gathered until they are written as matrices.
#pragma once

#include <cstdint>

#include "core/arena.hpp"
#include "model/checksum.hpp"

namespace lorank {

// Entries sort by column and then by value, so repeats add up in one order however they arrived.
// A value of 0 is a pair that is only seen.
struct Entry {
  uint64_t bits;

  static Entry of(uint32_t column, float value) {
    return {uint64_t{column} << 32 | load<uint32_t>(&value)};
  }
  uint32_t column() const { return static_cast<uint32_t>(bits >> 32); }
  float value() const { return load<float>(&bits); }
  bool operator<(Entry other) const { return bits < other.bits; }
};

// Each row has a list of entries to train on. After those lists, each has one that is held out.
class Entries {
 public:
  Entries(uint32_t row_capacity, uint32_t capacity, void* memory, Arena& arena);

  // Runs for_each(add) twice, to count and then to fill, where add takes a list and an Entry. Then
  // sorts each list and adds up its repeats.
  template <class ForEach>
  void gather(uint32_t row_count, ForEach for_each) {
    row_count_ = row_count;
    uint32_t* const ends = starts_.in(memory_) + 1;
    Entry* const entries = entries_.in(memory_);
    clear_lists();
    for_each([=](uint32_t list, Entry) { ++ends[list]; });
    start_lists();
    for_each([=](uint32_t list, Entry entry) { entries[ends[list]++] = entry; });
    add_up();
  }

  // Room for two entries for each of the capacity, which is free before gather and after write.
  void* room() const { return entries_.in(memory_); }

  // Counts the rows that train on each column, and returns how many rows train on any.
  uint32_t count_rows(uint32_t* row_counts, uint32_t column_count) const;

  // The new numbers keep the columns' order, and are LORANK_NONE for those to leave out.
  void renumber_columns(const uint32_t* new_numbers);

  // Puts the rows in the order of their entries, and returns their old numbers.
  const uint32_t* order_by_content();

  // Sets the dataset's three matrices.
  void write(uint32_t column_count, lorank_dataset& dataset) const;

 private:
  const Entry* begin(uint32_t list) const {
    return entries_.in(memory_) + starts_.in(memory_)[list];
  }
  const Entry* end(uint32_t list) const { return begin(list + 1); }
  void clear_lists();
  void start_lists();
  void add_up();
  template <class Rewrite>
  void rewrite_lists(Rewrite rewrite);
  lorank_matrix write_part(uint32_t first_list, lorank_matrix part, uint32_t* offsets,
                           uint32_t* columns, float* values) const;

  void* memory_;
  uint32_t row_capacity_;
  uint32_t row_count_ = 0;
  Slot<uint32_t> starts_;
  uint32_t capacity_;
  Slot<Entry> entries_;     // Then as many again, to sort in.
  Slot<uint32_t> order_;    // The row that goes to each place, and room to sort them.
  Slot<uint32_t> offsets_;  // Of each of the three matrices.
  Slot<uint32_t> columns_;
  Slot<float> values_;
  Slot<uint32_t> seen_columns_;
};

}  // namespace lorank
