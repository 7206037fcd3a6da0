// One kernel, ready to run on made-up data.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace micro {

constexpr uint32_t ranks[] = {5, 8, 20, 40, 64, 128};

struct Case {
  const char* unit;   // What the time is given for.
  double unit_count;  // In one run.
  double operations;  // Multiplications and additions that the formula needs, for one unit.
  double bytes;       // Read from memory for one unit; 0 where the data stays in cache.
  std::function<void()> run;
};

struct Kernel {
  const char* name;
  Case (*make)(uint32_t isa, uint32_t rank);
  bool needs_vectors = false;
};

struct BackEnd {
  const char* name;
  std::vector<uint32_t> isas;  // Slowest first.
  std::vector<Kernel> kernels;
  Case (*arithmetic_limit)(uint32_t isa);
  Case (*memory_limit)(uint32_t isa);
};

}  // namespace micro
