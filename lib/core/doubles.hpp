// Double-precision functions for the few places outside the kernels. The standard ones would add
// 2.5 KB to firmware, and std::pow 2 KB more.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "core/rows.hpp"

namespace lorank {

// For x above -1. A short series gives e^y - 1 for a tiny y, and each step then doubles y.
[[gnu::noinline]] inline double exponential(double x) {
  const double y = x * 0x1p-20;
  double excess = y * (1 + y * (0.5 + y / 6));
  for (int doubling = 0; doubling < 20; ++doubling) excess *= excess + 2;
  return 1 + excess;
}

// For a normal x above 0. With x = 2^n m and z = (m - 1) / (m + 1), log m = 2 atanh z.
[[gnu::noinline]] inline double small_logarithm(double x) {
  constexpr uint64_t root_of_half = 0x3FE6A09E667F3BCD;  // m is from this to twice as much.
  uint64_t bits = 0;
  std::memcpy(&bits, &x, sizeof bits);
  const int32_t n = static_cast<int32_t>((bits - root_of_half) >> 32) >> 20;
  bits -= static_cast<uint64_t>(n) << 52;
  std::memcpy(&x, &bits, sizeof x);
  const double z = (x - 1) / (x + 1);
  double series = 0;
  for (int odd = 21; odd > 0; odd -= 2) series = series * z * z + 2.0 / odd;
  return n * 0.6931471805599453 + z * series;
}

// Scoring takes one for each count, and the standard one is faster.
inline double logarithm(double x) { return for_speed ? std::log(x) : small_logarithm(x); }

// For x up to 1e38. One step of Newton's method doubles the digits of the float root.
[[gnu::noinline]] inline double square_root(double x) {
  const bool tiny = static_cast<float>(x) < 1e-30F;
  const float guess = std::sqrt(static_cast<float>(tiny ? x * 0x1p200 : x));
  if (guess == 0) return 0;
  const double root = static_cast<double>(guess) * (tiny ? 0x1p-100 : 1);
  return (root + x / root) / 2;
}

}  // namespace lorank
