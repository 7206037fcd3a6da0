// Writes a format of docs/format.md whole, or any part of it, from one description of its bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/arena.hpp"
#include "core/schedule.hpp"

namespace lorank {

// A description puts a format's arrays in order, each in small units, and the writer keeps the
// bytes that fall in its window. It stops at the unit that passes the window's end, and the next
// window begins with that unit. What nothing is put in stays zero.
class Writer {
 public:
  void open(void* window, size_t offset, size_t size);
  const void* window() const { return window_; }

  // A header, or a part of one, at any time.
  void put_at(size_t offset, const void* bytes, size_t size);

  // An array whose units are each put by write(unit), and one that lies ready. An offset of 0 means
  // that it is absent.
  void put_each(size_t offset, uint32_t count, uint32_t cost, FunctionRef<void(uint32_t)> write);
  template <class Element>
  void put_all(Slot<Element> at, const Element* elements, size_t count) {
    put_each(at.offset, 1, 1, [&](uint32_t) { put(elements, count * sizeof *elements); });
  }

  // For a unit.
  void put(const void* bytes, size_t size);
  template <class Value>
  void put(Value value) {
    if (mark_.position < begin_ || mark_.position + sizeof value > end_)
      return put(&value, sizeof value);
    std::memcpy(window_ + (mark_.position - begin_), &value, sizeof value);
    skip(sizeof value);
  }
  void skip(size_t size) { mark_.position += size; }
  // Where a row ends that has this size, and follows those of the earlier units.
  void put_end(uint32_t size) { put(mark_.total += size); }

  // Once the window is full: its share of the checksum.
  uint64_t sum() const;

  Steps steps;

 private:
  struct Mark {
    size_t position;
    uint32_t total;
  };

  char* window_ = nullptr;
  size_t begin_ = 0;
  size_t end_ = 0;
  Mark mark_ = {};
};

using Description = FunctionRef<void(Writer&)>;

// How far the calls on one lorank_pages have come. It lies in the scratch, before their own state.
class Pages {
 public:
  // Finds it, or makes it anew. `signature` tells one kind of call from another.
  [[nodiscard]] static Status open(const void* given, uint32_t signature, size_t state_size,
                                   FunctionRef<bool(Region)> overlaps_input, Pages*& pages,
                                   lorank_error* error);

  bool is_new() const { return is_new_; }
  template <class State>
  State& state() {
    return *Slot<State>{sizeof(Pages)}.in(this);
  }

  // For work that comes before the bytes, and must be followed by restart().
  Steps& steps() { return writer_.steps; }
  Status come_again(uint64_t total);

  // The checksum is at the front, so all pages are made once to find it, and then again.
  [[nodiscard]] Status write(size_t total, Description describe, lorank_error* error);

  // The next of the caller's pages, of bytes whose size and checksum are known.
  [[nodiscard]] Status verify(uint64_t total, uint64_t sum, lorank_error* error);
  Region page() const { return {given_->page, given_->page_size}; }

 private:
  uint32_t signature_;
  uint32_t page_size_;
  const Pages* place_;
  lorank_pages* given_;
  Writer writer_;
  uint64_t offset_;
  uint64_t sum_;  // Of the pages so far.
  uint64_t whole_sum_;
  bool is_new_;
  bool has_whole_sum_;
  bool has_window_;
};

[[nodiscard]] inline Status refuse_change(lorank_error* error) {
  return require(false, "what is being saved has changed since the first call", error);
}

}  // namespace lorank
