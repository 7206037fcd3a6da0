// One side of a view: which ids it has, and the number of each.
#pragma once

#include <cstdint>
#include <cstring>

#include "core/arena.hpp"
#include "log/id_table.hpp"
#include "model/model.hpp"

namespace lorank {

// The bytes of the first `count` strings. This does not rest on their offsets being sound.
uint64_t size_of(const lorank_strings& strings, uint32_t count);

// Those of a model's ids, or more.
uint64_t size_of_ids(const Model& model, uint32_t side);

// Room for `count` strings of `byte_count` bytes, and how to fill it.
struct StringSlots {
  StringSlots(uint32_t count, uint64_t byte_count, Arena& arena)
      : offsets(arena.take<uint32_t>(size_t{count} + 1)),
        bytes(arena.take<char>(static_cast<size_t>(byte_count))) {}

  template <class TextAt>
  lorank_strings write(void* memory, uint32_t count, TextAt text_at) const {
    uint32_t* const starts = offsets.in(memory);
    starts[0] = 0;
    for (uint32_t row = 0; row < count; ++row) {
      const lorank_text text = text_at(row);
      std::memcpy(bytes.in(memory) + starts[row], text.bytes, text.size);
      starts[row + 1] = starts[row] + text.size;
    }
    return {starts, bytes.in(memory), starts[count]};
  }

  Slot<uint32_t> offsets;
  Slot<char> bytes;
};

// An id's origin is its place in the caller's list, or its slot in the log after all of those, or
// its row in a model after those in turn. Unless the model is added, it gives only its retired
// items.
class Axis {
 public:
  Axis(const IdTable& table, uint32_t side, const lorank_id_list& list, const Model& model,
       bool adds, void* memory, Arena& arena);

  // The most ids that it can have.
  uint32_t capacity() const { return list_.count + table_.count(side_) + given_count_; }
  uint32_t count() const { return count_; }

  void number();

  // Keeps the ids that had these numbers, in this order. Returns each old number's new one.
  const uint32_t* renumber(const uint32_t* old_numbers, uint32_t count);

  // These two give LORANK_NONE for an id that is left out.
  const uint32_t* numbers_of_slots() const { return numbers_.in(memory_) + list_.count; }
  uint32_t find(lorank_text id) const;

  lorank_text id(uint32_t number) const { return text(origins_.in(memory_)[number]); }
  bool is_listed(uint32_t number) const { return origins_.in(memory_)[number] < list_.count; }
  lorank_strings write_ids() const;

 private:
  struct Name {
    uint64_t key;  // Where two keys differ, the ids are in the same order.
    uint32_t origin;
  };

  uint32_t origin_count() const { return list_.count + table_.slot_count(side_) + model_count_; }
  lorank_text text(uint32_t origin) const;
  bool gives(uint32_t row) const {
    return adds_ || (side_ == LORANK_ITEMS && is_retired(model_, row));
  }
  uint32_t count_given() const;
  void copy_log_ids() const;
  void sort_names();

  const IdTable& table_;
  uint32_t side_;
  lorank_id_list list_;
  const Model& model_;
  bool adds_;
  uint32_t model_count_;
  uint32_t given_count_;
  void* memory_;
  StringSlots log_ids_;
  StringSlots ids_;
  Slot<Name> names_;  // All but empty ids, in order. Of equal ones, the first listed comes first.
  Slot<Name> spare_names_;
  Slot<uint32_t> numbers_;  // Of each origin.
  Slot<uint32_t> origins_;  // Of each number.
  Slot<uint32_t> new_numbers_;
  uint32_t name_count_ = 0;
  uint32_t count_ = 0;
};

}  // namespace lorank
