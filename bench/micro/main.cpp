// Times each kernel on each back end, instruction set and rank. Beside the time it gives the share
// of the machine's limit as measured here. bench/kernels runs it and draws the chart.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <ctime>

#include "lorank.h"
#include "micro/case.hpp"

namespace lorank {
micro::BackEnd back_end();
}
namespace lorank_xsimd {
micro::BackEnd back_end();
}

namespace {

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

// Units in a second, in the best of a few runs.
double measure_limit(const micro::Case& limit) {
  double best = 1e9;
  for (const double end = cpu_seconds() + 0.3; cpu_seconds() < end;) {
    const double start = cpu_seconds();
    limit.run();
    best = std::min(best, cpu_seconds() - start);
  }
  return limit.unit_count / best;
}

std::string isa_name(uint32_t isa) {
  lorank_library library;
  lorank_library_describe(&library, nullptr);
  const uint32_t* found = std::find(library.isas, library.isas + library.isa_count, isa);
  return found == library.isas + library.isa_count ? std::to_string(isa)
                                                   : library.isa_names[found - library.isas];
}

struct Machine {
  double operations_per_second;
  double bytes_per_second;
};

void time_case(benchmark::State& state, const micro::Case& work, const Machine& machine) {
  work.run();  // Warms the caches.
  const double start = cpu_seconds();
  while (state.KeepRunning()) {
    work.run();
    benchmark::ClobberMemory();
  }
  const double seconds =
      (cpu_seconds() - start) / (static_cast<double>(state.iterations()) * work.unit_count);
  state.counters["ns"] = 1e9 * seconds;
  state.counters["limit_%"] = 100 *
                              std::max(work.operations / machine.operations_per_second,
                                       work.bytes / machine.bytes_per_second) /
                              seconds;
  state.SetLabel(std::string(work.unit) + (work.bytes > 0 ? ", from memory" : ""));
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  std::vector<micro::BackEnd> back_ends = {lorank::back_end()};
#if defined(LORANK_BOTH_BACK_ENDS)
  back_ends.push_back(lorank_xsimd::back_end());
#endif

  const micro::BackEnd& first = back_ends.front();
  const Machine machine = {measure_limit(first.arithmetic_limit(first.isas.back())),
                           measure_limit(first.memory_limit(first.isas.back()))};
  benchmark::AddCustomContext("GFLOP/s", std::to_string(machine.operations_per_second / 1e9));
  benchmark::AddCustomContext("default", first.name + (" " + isa_name(first.isas.back())));
  benchmark::AddCustomContext("GB/s", std::to_string(machine.bytes_per_second / 1e9));

  for (size_t index = 0; index < first.kernels.size(); ++index) {
    for (const uint32_t rank : micro::ranks) {
      for (const micro::BackEnd& back_end : back_ends) {
        const micro::Kernel kernel = back_end.kernels[index];
        const std::string key = std::string(kernel.name) + "/" + std::to_string(rank);
        for (const uint32_t isa : back_end.isas) {
          if (isa == LORANK_ISA_SCALAR && kernel.needs_vectors) continue;
          const std::string name = key + "/" + back_end.name + "/" + isa_name(isa);
          benchmark::RegisterBenchmark(name.c_str(), [=](benchmark::State& state) {
            time_case(state, kernel.make(isa, rank), machine);
          })->MinTime(0.005);
        }
      }
    }
  }
  benchmark::RunSpecifiedBenchmarks();
}
