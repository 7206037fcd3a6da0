// Loops that do nothing but multiply and add, or nothing but read.
#pragma once

#include <cstddef>

namespace lorank {

struct LimitKernels {
  // Returns how many multiplications and additions it did. `sink` keeps them from being dropped.
  size_t (*multiply_add)(size_t round_count, float& sink);
  // `count` is a multiple of 64.
  float (*read)(const float* values, size_t count);
};

}  // namespace lorank
