// A view's memory. A dataset points into it, so it never moves, and its arrays are plain pointers.
#pragma once

#include <cstdint>
#include <cstring>

#include "core/arena.hpp"
#include "core/steps.hpp"
#include "model/ids.hpp"

namespace lorank {

struct Room {
  // Null where the memory is too short, as when it is being measured.
  template <class Element>
  Element* take(size_t row_count, size_t row_size = 1) {
    const Slot<Element> slot = arena.take<Element>(row_count, row_size);
    return memory != nullptr && slot.offset <= size ? slot.in(memory) : nullptr;
  }

  Arena arena;
  void* memory;
  uint64_t size;
};

// The bytes of the first `count` strings. This does not rest on their offsets being sound.
inline uint64_t size_of(const lorank_strings& strings, uint32_t count) {
  uint64_t size = 0;
  for (uint32_t row = 0; row < count; ++row) size += text_of(strings, row).size;
  return size;
}

// Strings that are written in order.
class Texts {
 public:
  Texts() = default;
  Texts(uint32_t count, uint64_t byte_count, Room& room)
      : offsets_(room.take<uint32_t>(size_t{count} + 1)),
        bytes_(room.take<char>(static_cast<size_t>(byte_count))),
        cost_(2 + static_cast<uint32_t>(byte_count / (uint64_t{count} + 1) / 8)) {}

  void begin() const { offsets_[0] = 0; }
  // `copy` takes where the bytes go, and returns how many they were.
  template <class Copy>
  void write(uint32_t row, Copy copy) const {
    offsets_[row + 1] = offsets_[row] + copy(bytes_ + offsets_[row]);
  }
  void write(uint32_t row, lorank_text text) const {
    write(row, [&](char* bytes) {
      std::memcpy(bytes, text.bytes, text.size);
      return text.size;
    });
  }

  lorank_text operator[](uint32_t row) const {
    return {bytes_ + offsets_[row], offsets_[row + 1] - offsets_[row]};
  }
  lorank_strings first(uint32_t count) const { return {offsets_, bytes_, offsets_[count]}; }

  // Of copying or comparing one of the usual length.
  uint32_t cost() const { return cost_; }

 private:
  uint32_t* offsets_;
  char* bytes_;
  uint32_t cost_;
};

}  // namespace lorank
