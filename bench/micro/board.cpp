// Counts the instructions of each kernel on one of qemu's microcontrollers. It prints a line for
// each kernel and rank: the case's name, the count, and what the count is given for.
#include <cstdio>
#include <cstring>

#include "lorank.h"
#include "micro/case.hpp"

extern "C" {
#include "../../examples/firmware/board.h"
}

namespace lorank {
micro::BackEnd back_end();
}

int main() {
  constexpr int32_t least_thousands = 500;  // The board counts in thousands.
  lorank_library library;
  lorank_library_describe(&library, nullptr);
  for (const micro::Kernel& kernel : lorank::back_end().kernels) {
    // A microcontroller has no sketches or batches, and no memory beyond a cache.
    if (kernel.needs_vectors || std::strstr(kernel.name, "memory") != nullptr) continue;
    for (const uint32_t rank : micro::ranks) {
      const micro::Case work = kernel.make(library.isas[0], rank);
      const int32_t start = board_thousand_instructions();
      int32_t runs = 0;
      for (; board_thousand_instructions() - start < least_thousands; ++runs) work.run();
      const double count = 1e3 * (board_thousand_instructions() - start) / runs / work.unit_count;
      std::printf("%s/%u/%s %g %s\n", kernel.name, static_cast<unsigned>(rank),
                  library.isa_names[0], count, work.unit);
    }
  }
}
