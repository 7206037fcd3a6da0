// Double-precision functions for the few places outside the kernels. The standard ones would add
// 1.5 KB to firmware, and std::pow 2 KB more.
#pragma once

#include <cmath>

namespace lorank {

// For x above -1. A short series gives e^y - 1 for a tiny y, and each step then doubles y.
[[gnu::noinline]] inline double exponential(double x) {
  const double y = x * 0x1p-20;
  double excess = y * (1 + y * (0.5 + y / 6));
  for (int doubling = 0; doubling < 20; ++doubling) excess *= excess + 2;
  return 1 + excess;
}

// For x up to 1e38. One step of Newton's method doubles the digits of the float root.
[[gnu::noinline]] inline double square_root(double x) {
  const bool tiny = static_cast<float>(x) < 1e-30F;
  const float guess = std::sqrt(static_cast<float>(tiny ? x * 0x1p200 : x));
  if (guess == 0) return 0;
  const double root = static_cast<double>(guess) * (tiny ? 0x1p-100 : 1);
  return (root + x / root) / 2;
}

}  // namespace lorank
