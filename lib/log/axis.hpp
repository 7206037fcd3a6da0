// One side of a view: which ids it has, and the number of each.
#pragma once

#include <cstdint>

#include "log/id_table.hpp"
#include "log/room.hpp"

namespace lorank {

// The rows of a start that a view matches. A topic model's documents are not among them, as one
// pass finds their mixtures again.
inline uint32_t matched_count(const Model& start, uint32_t side) {
  return side == LORANK_USERS && start.kind == LORANK_PLSA ? 0 : row_count(start, side);
}

// The bytes of their ids, or more.
uint64_t size_of_ids(const Model& start, uint32_t side);

// An id has one or more origins, which are numbered in this order: the places in the caller's list,
// the start's retired items, the start's rows, and the log's slots. One sort brings them together.
// A start's row only takes the number of another origin, unless the start is added.
class Axis {
 public:
  Axis(uint32_t side, const IdTable& table, const lorank_view_options& options, const Model& start,
       bool needs_scratch, Room& room);

  // The most ids that it can have, and the bytes that number() borrows.
  uint32_t capacity() const { return capacity_; }
  uint64_t sorting_size() const { return uint64_t{2} * sizeof(Name) * name_capacity_; }

  // One plain pass, after which neither the log nor the start's retirements matter.
  void copy(const IdTable& table, const Model& start);
  void number(Steps& steps, void* sorting_room);

  // Keeps the ids that had these numbers, in this order. The array is spent.
  void renumber(Steps& steps, uint32_t* old_numbers, uint32_t count);

  // Three arrays of the capacity. After renumber(), the last has each old number's new one.
  uint32_t* scratch(uint32_t which) const { return scratch_ + size_t{which} * capacity_; }

  lorank_text id(uint32_t number) const { return texts_[origins_[number]]; }
  void write_ids(Steps& steps) const;
  lorank_strings ids() const { return ids_.first(count_); }

  uint32_t count() const { return count_; }
  uint32_t shared_count() const { return shared_count_; }  // Of the start's rows that the log has.
  // Whether it is listed, retired or added, and so never pruned.
  bool is_spared(uint32_t number) const { return origins_[number] < slots_.begin; }

  // The origins of all but empty ids, in the order of the ids.
  uint32_t name_count() const { return name_count_; }
  uint32_t origin_at(uint32_t place) const { return sorted_[place]; }
  Range start_rows() const { return start_rows_; }
  Range slots() const { return slots_; }

  // These give LORANK_NONE for an id that is left out.
  uint32_t number_of(uint32_t origin) const { return numbers_[origin]; }
  const uint32_t* numbers_of(Range origins) const { return numbers_ + origins.begin; }
  uint32_t find(lorank_text id) const;
  uint32_t cost_of_find() const { return 16 * texts_.cost(); }

 private:
  struct Name {
    uint64_t key;  // Where two keys differ, the ids are in the same order.
    uint32_t origin;
  };

  void sort_names(Steps& steps, Name* names);
  void add(uint32_t origin);

  uint32_t side_;
  lorank_id_list list_;
  bool adds_;
  Range start_rows_;
  Range slots_;
  uint32_t capacity_;
  uint32_t name_capacity_;
  Texts texts_;        // Of each origin.
  uint32_t* numbers_;  // Of each origin.
  uint32_t* sorted_;
  uint32_t* origins_;  // Of each number: the first that gave it.
  uint32_t* scratch_;
  Texts ids_;  // Of each number.
  lorank_text prefix_ = {};
  uint32_t name_count_ = 0;
  uint32_t first_equal_ = 0;  // The first place of the id that is being numbered.
  uint32_t count_ = 0;
  uint32_t shared_count_ = 0;
};

}  // namespace lorank
