// The C library's logf would cost firmware 700 bytes of code, and RAM for errno.
#pragma once

#include <cstdint>

#include "core/compiler.hpp"

namespace lorank {

// log(1 + x) within 1e-6, for a finite x that is not negative. With 1 + x = 2^e m, and m within a
// factor of root 2 of 1, log m = 2 atanh(s), where s = (m - 1) / (m + 1).
inline float log_one_plus(float x) {
  constexpr uint32_t root_half = 0x3F3504F3;
  const auto bits = bit_cast<uint32_t>(1 + x);
  const uint32_t exponent = (bits - root_half) >> 23;
  const auto m = bit_cast<float>(bits - (exponent << 23));
  const float s = (m - 1) / (m + 1);
  const float square = s * s;
  return static_cast<float>(exponent) * 0.6931472F +
         s * (2.0000008F + square * (0.6664408F + square * 0.4151771F));
}

}  // namespace lorank
