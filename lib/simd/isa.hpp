// Which instruction sets are built in, which this CPU runs, and the kernels for one of them.
#pragma once

#include <cstdint>

#include "core/status.hpp"

namespace lorank {

// A family's table of kernels, for an instruction set that choose_isa gave.
template <class Family>
const Family& kernels(uint32_t isa);

// Replaces LORANK_ISA_BEST by the fastest, and refuses one that cannot run here.
[[nodiscard]] Status choose_isa(uint32_t& isa, lorank_error* error);

bool isa_is_built(uint32_t isa);
bool isa_runs_here(uint32_t isa);
// Whether an AVX-512 kernel may take the VNNI form of add_quad_products, which gives the same bits.
bool cpu_has_vnni();
const char* back_end_name();

// Ids rise with speed within an architecture.
constexpr uint32_t last_isa = LORANK_ISA_WASM;

}  // namespace lorank
