// Lays arrays out in a caller's buffer. A call has one routine that takes its arrays from an Arena,
// and runs it both to measure and to work.
//
// Under AddressSanitizer a red zone follows each array. It is poisoned only while a call has the
// buffer, so between calls the caller may copy or reuse all of it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/rows.hpp"
#include "core/status.hpp"

#if defined(__SANITIZE_ADDRESS__)
#define LORANK_RED_ZONES
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define LORANK_RED_ZONES
#endif
#endif

namespace lorank {

// Callers declare their buffers as arrays of uint64_t. In a struct on 32-bit x86, those are aligned
// to only 4 bytes.
constexpr size_t buffer_alignment = alignof(uint64_t);

// Where an array lies in its buffer. It is an offset, so the buffer may move.
template <class Element>
struct Slot {
  size_t offset;

  Element* in(void* buffer) const {
    return static_cast<Element*>(static_cast<void*>(static_cast<char*>(buffer) + offset));
  }
  const Element* in(const void* buffer) const {
    return static_cast<const Element*>(
        static_cast<const void*>(static_cast<const char*>(buffer) + offset));
  }
};

// Bytes that a call reads or writes.
struct Region {
  const void* start;
  size_t size;
};

template <class Element>
Region region_of(const Element* array, size_t count) {
  return {array, array == nullptr ? 0 : count * sizeof(Element)};
}

inline bool overlaps(Region a, Region b) {
  const auto first = reinterpret_cast<uintptr_t>(a.start);
  const auto second = reinterpret_cast<uintptr_t>(b.start);
  return a.size > 0 && b.size > 0 && (first - second < b.size || second - first < a.size);
}

// Refuses to write over an input: a Region, a matrix or a model.
template <class Input>
[[nodiscard]] Status check_apart(Region output, const Input& input, lorank_error* error) {
  return require(!overlaps(output, input), "a buffer to write overlaps an input", error);
}

// How much of a buffer a layout takes. A job keeps it from one call to the next.
struct Extent {
  size_t size = 0;
#if defined(LORANK_RED_ZONES)
  uint32_t array_count = 0;
  size_t array_ends[32] = {};
#endif
};

// A buffer that has been checked against an extent, for the length of one call.
class Claim {
 public:
  Claim() = default;
  Claim(const Claim&) = delete;
#if defined(LORANK_RED_ZONES)  // With exceptions on, a destructor would need the C++ run-time.
  ~Claim() { set_red_zones(false); }
#endif

  [[nodiscard]] Status open(const void* buffer, uint64_t size, const Extent& extent,
                            lorank_error* error);
  Region region() const { return {buffer_, extent_.size}; }

 private:
#if defined(LORANK_RED_ZONES)
  void set_red_zones(bool poisoned) const;
#else
  void set_red_zones(bool /*poisoned*/) const {}
#endif

  const void* buffer_ = nullptr;
  Extent extent_;
};

class Arena {
 public:
  // The most that an array takes beyond its elements.
  static constexpr size_t most_padding = is_microcontroller ? sizeof(uint64_t) : cache_line;

  // The first `header_size` bytes are kept for the object itself. Arrays start on cache lines of
  // this buffer, which is a matter of speed alone and not done on a microcontroller. It may be
  // null, to measure.
  explicit Arena(const void* buffer, size_t header_size = 0);

  template <class Element>
  Slot<Element> take(size_t row_count, size_t row_size = 1) {
    return {take_bytes(row_count, row_size, sizeof(Element))};
  }

  // The size allows for the worst alignment, so it is the same wherever the buffer lies.
  const Extent& extent() const { return extent_; }
  size_t size() const { return extent_.size; }

  [[nodiscard]] Status measure(uint64_t& bytes, lorank_error* error) const;

  // Checks that the buffer holds all that was taken, and claims it while the arena lasts.
  [[nodiscard]] Status check(uint64_t buffer_size, lorank_error* error);
  // The same for a part of a buffer that has been checked.
  void claim() { static_cast<void>(check(size(), nullptr)); }
  Region region() const { return {buffer_, size()}; }

 private:
  size_t take_bytes(size_t row_count, size_t row_size, size_t element_size);

  const void* buffer_;
  size_t shift_;  // From the buffer to its first cache line.
  Extent extent_;
  Claim claim_;
  bool overflowed_ = false;
};

}  // namespace lorank
