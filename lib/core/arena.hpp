// Lays arrays out in a caller's buffer. A job has one routine that takes its arrays from an Arena,
// and runs it both to measure and to initialise.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/status.hpp"

namespace lorank {

constexpr size_t cache_line = 64;
constexpr size_t buffer_alignment = 8;

template <class Number>
constexpr Number divide_up(Number number, size_t divisor) {
  return static_cast<Number>((number + divisor - 1) / divisor);
}

template <class Number>
constexpr Number round_up(Number number, size_t multiple) {
  return static_cast<Number>(divide_up(number, multiple) * multiple);
}

// Where an array lies in its buffer. It is an offset, so the buffer may move.
template <class Element>
struct Slot {
  size_t offset;

  Element* in(void* buffer) const {
    return static_cast<Element*>(static_cast<void*>(static_cast<char*>(buffer) + offset));
  }
  const Element* in(const void* buffer) const { return in(const_cast<void*>(buffer)); }
};

class Arena {
 public:
  // The first `header_size` bytes are kept for the object itself. Arrays start on cache lines of
  // this buffer, which is a matter of speed alone. It may be null, to measure.
  explicit Arena(const void* buffer, size_t header_size = 0);

  template <class Element>
  Slot<Element> take(size_t row_count, size_t row_size = 1) {
    return {take_bytes(row_count, row_size, sizeof(Element))};
  }

  // Allows for the worst shift, so it is the same wherever the buffer lies.
  size_t size() const { return used_ + cache_line - buffer_alignment; }

  [[nodiscard]] Status measure(uint64_t& bytes, lorank_error* error) const;

  // Checks that the buffer holds all that was taken.
  [[nodiscard]] Status check(uint64_t buffer_size, lorank_error* error) const;

 private:
  size_t take_bytes(size_t row_count, size_t row_size, size_t element_size);

  const void* buffer_;
  size_t shift_;
  size_t used_;
  bool overflowed_ = false;
};

// A job's two buffers.
struct Arenas {
  // To measure a job whose state starts with a header of this size.
  explicit Arenas(size_t header_size) : state(nullptr, header_size), scratch(nullptr) {}
  Arenas(const void* state_buffer, size_t header_size, const lorank_workspace& workspace)
      : state(state_buffer, header_size), scratch(workspace.scratch) {}

  [[nodiscard]] Status measure(lorank_sizes& sizes, lorank_error* error) const;
  [[nodiscard]] Status check(uint64_t state_size, const lorank_workspace& workspace,
                             lorank_error* error) const;

  Arena state;
  Arena scratch;
};

// For a step: that the scratch is as large as init found that it must be.
[[nodiscard]] Status check_scratch(const lorank_workspace& workspace, size_t needed,
                                   lorank_error* error);

}  // namespace lorank
