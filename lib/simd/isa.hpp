// Which instruction sets are built in, which this CPU runs, and the kernels for one of them.
#pragma once

#include <cstdint>

#include "core/rows.hpp"
#include "core/status.hpp"

// The run-time of GCC or Clang can tell what an x86 CPU has. MSVC's, which clang-cl links, cannot.
#if (defined(__x86_64__) || defined(__i386__)) && !defined(_MSC_VER)
#define LORANK_ASKS_X86
#endif

namespace lorank {

// A family's table of kernels, for an instruction set that choose_isa gave.
template <class Family>
const Family& kernels(uint32_t isa);

// Replaces LORANK_ISA_BEST by the fastest, and refuses one that cannot run here.
[[nodiscard]] Status choose_isa(uint32_t& isa, lorank_error* error);

bool isa_is_built(uint32_t isa);
bool isa_runs_here(uint32_t isa);

// kernels() for loops that run along rows of this rank. A short row that ends in half of an AVX-512
// vector wastes that half and straddles cache lines, so AVX2 does the work in less time. Each
// family says up to what width that holds.
template <class Family>
const Family& row_kernels(uint32_t isa, uint32_t rank) {
  const uint32_t width = padded(rank);
  const bool too_wide = !is_microcontroller && isa == LORANK_ISA_AVX512 && width % 16 != 0 &&
                        width <= Family::widest_for_avx2 && isa_is_built(LORANK_ISA_AVX2);
  return kernels<Family>(too_wide ? uint32_t{LORANK_ISA_AVX2} : isa);
}

// Whether an AVX-512 kernel may take the VNNI form of add_quad_products, which gives the same bits.
bool cpu_has_vnni();
const char* back_end_name();

// Ids rise with speed within an architecture.
constexpr uint32_t last_isa = LORANK_ISA_HELIUM;

}  // namespace lorank
