// Dense tables of factors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/compiler.hpp"

namespace lorank {

template <class Number>
constexpr Number divide_up(Number number, size_t divisor) {
  return static_cast<Number>((number + divisor - 1) / divisor);
}

template <class Number>
constexpr Number round_up(Number number, size_t multiple) {
  return static_cast<Number>(divide_up(number, multiple) * multiple);
}

// Rows are padded with zeros to a multiple of this many floats, on every instruction set.
constexpr uint32_t row_granule = 8;

constexpr uint32_t padded(uint32_t count) { return round_up(count, row_granule); }

// For arrays that lie apart. std::copy_n would add memmove to a firmware's code.
inline void copy_floats(const float* from, size_t count, float* to) {
  std::memcpy(to, from, count * sizeof *to);
}

template <class Element>
struct Rows {
  Element* data;
  size_t stride;

  Element* operator[](size_t row) const { return data + row * stride; }
};

}  // namespace lorank
