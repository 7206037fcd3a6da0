#include "simd/isa.hpp"

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace lorank {
namespace {

#if defined(LORANK_ASKS_X86)

// The compiler's run-time asks the CPU once, which matters as a hypervisor traps CPUID. It also
// checks that the system saves the wide registers. It has no portable name for F16C or LZCNT,
// which Highway enables too; every CPU with AVX2, FMA and BMI2 has both.
bool cpu_has(uint32_t isa) {
  __builtin_cpu_init();
  const bool sse4 = __builtin_cpu_supports("ssse3") && __builtin_cpu_supports("sse4.1") &&
                    __builtin_cpu_supports("sse4.2");
  const bool avx2 = sse4 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  switch (isa) {
    case LORANK_ISA_SSE2:
      return __builtin_cpu_supports("sse2");
    case LORANK_ISA_SSE4:
      return sse4;
    case LORANK_ISA_AVX2:
      return avx2;
    case LORANK_ISA_AVX512:
      return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
             __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
             __builtin_cpu_supports("avx512bw");
    default:
      return true;
  }
}

#elif defined(__aarch64__) && defined(__linux__)

// The kernels' tiles need a vector length that is a power of 2. Any other length gets NEON.
bool cpu_has(uint32_t isa) {
  if (isa != LORANK_ISA_SVE) return true;
  if ((getauxval(AT_HWCAP) & HWCAP_SVE) == 0) return false;
  uint64_t bytes = 0;
  asm volatile(".arch_extension sve\n cntb %0" : "=r"(bytes));
  return (bytes & (bytes - 1)) == 0;
}

#else

// Elsewhere the build holds only what its compiler flags promise.
bool cpu_has(uint32_t /*isa*/) { return true; }

#endif

}  // namespace

bool isa_runs_here(uint32_t isa) { return isa_is_built(isa) && cpu_has(isa); }

bool cpu_has_vnni() {
#if defined(LORANK_ASKS_X86)
  return __builtin_cpu_supports("avx512vnni");
#else
  return false;
#endif
}

Status choose_isa(uint32_t& isa, lorank_error* error) {
  for (uint32_t candidate = last_isa; candidate != LORANK_ISA_BEST; --candidate) {
    if ((isa == LORANK_ISA_BEST || isa == candidate) && isa_runs_here(candidate)) {
      isa = candidate;
      return LORANK_OK;
    }
  }
  return fail(error, LORANK_UNSUPPORTED, "instruction set {} is not available", isa);
}

}  // namespace lorank
