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
  explicit Arena(const void* buffer, size_t header_size = 0)
      : buffer_(buffer),
        shift_((0 - reinterpret_cast<uintptr_t>(buffer)) % cache_line),
        used_(round_up(header_size, cache_line)) {}

  template <class Element>
  Slot<Element> take(size_t row_count, size_t row_size = 1) {
    const Slot<Element> slot{shift_ + used_};
    size_t bytes = 0;
    overflowed_ |= __builtin_mul_overflow(row_count, row_size, &bytes);
    overflowed_ |= __builtin_mul_overflow(bytes, sizeof(Element), &bytes);
    overflowed_ |= __builtin_add_overflow(used_, bytes, &used_);
    overflowed_ |= used_ > SIZE_MAX - 2 * cache_line;
    used_ = round_up(used_, cache_line);
    return slot;
  }

  // Allows for the worst shift, so it is the same wherever the buffer lies.
  size_t size() const { return used_ + cache_line - buffer_alignment; }

  [[nodiscard]] Status measure(uint64_t& bytes, lorank_error* error) const {
    if (overflowed_) return fail(error, LORANK_TOO_LARGE, "the size overflows the address space");
    bytes = size();
    return LORANK_OK;
  }

  // Checks that the buffer holds all that was taken.
  [[nodiscard]] Status check(uint64_t buffer_size, lorank_error* error) const {
    uint64_t needed = 0;
    LORANK_TRY(measure(needed, error));
    return check_buffer(buffer_, buffer_size, size(), buffer_alignment, error);
  }

 private:
  const void* buffer_;
  size_t shift_;
  size_t used_;
  bool overflowed_ = false;
};

}  // namespace lorank
