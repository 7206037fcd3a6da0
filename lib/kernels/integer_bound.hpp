// Whether unit * total * scale + bias may reach a threshold, for chips that have no FPU and would
// spend hundreds of instructions on that sum. Both terms are rounded up to a grid of about a
// 4,000th of the threshold, so it never refuses a row that reaches it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/compiler.hpp"

namespace lorank {

class IntegerBound {
 public:
  // A total is the dot product of `width` int8 with a probe's units. Scales are not negative.
  IntegerBound(float unit, size_t width, float threshold) {
    while ((width - 1) >> (total_shift_ - 5) != 0) ++total_shift_;  // To leave 15 bits.
    unit_ = leading_bits(unit);
    const int32_t exponent = std::max<int32_t>(exponent_of(threshold), 16);
    addend_shift_ = exponent + 17;
    product_shift_ = exponent + 128 - total_shift_ - exponent_of(unit);
    least_ = exponent == 255 ? INT32_MIN : -addend(-threshold) - 1;
  }

  LORANK_ALWAYS_INLINE bool may_reach(int32_t total, float scale, float bias) const {
    int32_t sum = addend(bias);
    if (total > 0) {
      const uint32_t scaled = ((total >> total_shift_) + 2) * leading_bits(scale) >> 15;
      sum += above(static_cast<int32_t>((scaled + 1) * unit_), product_shift_ - exponent_of(scale));
    }
    return sum >= least_;
  }

  // A total that cannot reach the threshold with up to that scale and bias, and nor can any lower.
  int32_t hopeless_total(float scale, float bias) const {
    int32_t hopeless = INT32_MIN;
    int32_t total = 0;
    for (int32_t step = 1 << (total_shift_ + 14); step >> (total_shift_ + 7) != 0; step /= 2) {
      if (!may_reach(total, scale, bias)) hopeless = total;
      if (hopeless < 0) break;
      total = hopeless + step;
    }
    return hopeless;
  }

 private:
  // A float's magnitude is at most leading_bits * 2^(exponent_of - 141).
  LORANK_ALWAYS_INLINE static int32_t exponent_of(float x) {
    return static_cast<int32_t>(bit_cast<uint32_t>(x) << 1 >> 24);
  }
  LORANK_ALWAYS_INLINE static uint32_t significand(float x) {
    return bit_cast<uint32_t>(x) << 8 | 0x80000000;
  }
  LORANK_ALWAYS_INLINE static uint32_t leading_bits(float x) { return (significand(x) >> 17) + 1; }

  // At least value * 2^-shift, or else so large that no other term can outweigh it.
  LORANK_ALWAYS_INLINE static int32_t above(int32_t value, int32_t shift) {
    if (shift > 0) return (value >> std::min<int32_t>(shift, 31)) + 1;
    return value > 0 ? INT32_MAX / 2 : value / 2;
  }

  LORANK_ALWAYS_INLINE int32_t addend(float x) const {
    const auto size = static_cast<int32_t>(significand(x) >> 2);
    return above(bit_cast<int32_t>(x) < 0 ? -size : size, addend_shift_ - exponent_of(x));
  }

  int32_t total_shift_ = 5;
  int32_t product_shift_;
  int32_t addend_shift_;
  uint32_t unit_;
  int32_t least_;
};

}  // namespace lorank
