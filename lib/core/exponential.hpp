// e^x in double precision, for the few places outside the kernels. std::exp would add 1 KB to
// firmware, and std::pow 2 KB more.
#pragma once

namespace lorank {

// For x above -1. A short series gives e^y - 1 for a tiny y, and each step then doubles y.
[[gnu::noinline]] inline double exponential(double x) {
  const double y = x * 0x1p-20;
  double excess = y * (1 + y * (0.5 + y / 6));
  for (int doubling = 0; doubling < 20; ++doubling) excess *= excess + 2;
  return 1 + excess;
}

}  // namespace lorank
