// Compiles one family of kernels for each instruction set, and defines kernels<Family>().
//
// Before including this, define LORANK_FAMILY as the table's type and LORANK_FAMILY_SOURCE as the
// file that holds the loops and a `constexpr Family table`. That file is included as text, after
// the vocabulary, because templates do not pick up GCC's target pragmas from their arguments. So
// it may include other .inc files, but no header. tools/amalgamate puts every family in one source,
// so each has a namespace of its own.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>

// The compiler's own headers, for the *_instructions.inc, which cannot include them.
#if defined(__x86_64__) || defined(__i386__) || defined(_M_X64)
#include <immintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#elif defined(__ARM_FEATURE_MVE)
#include <arm_mve.h>
#elif defined(__wasm_simd128__)
#include <wasm_simd128.h>
#endif

#include "core/rows.hpp"
#include "simd/isa.hpp"

// For the pieces of an inner loop, whose vectors must stay in registers.
#if defined(__OPTIMIZE_SIZE__)
#define LORANK_INLINE [[maybe_unused]] inline
#else
#define LORANK_INLINE [[maybe_unused]] LORANK_ALWAYS_INLINE
#endif

// Before a loop whose trips are few and known to the compiler. The first holds in a small build
// too.
#if defined(LORANK_HAS_BUILTINS)
#define LORANK_PRAGMA(text) _Pragma(#text)
#define LORANK_ALWAYS_UNROLL(times) LORANK_PRAGMA(GCC unroll times)
#else
#define LORANK_ALWAYS_UNROLL(times)
#endif
#if defined(LORANK_FOR_SPEED)
#define LORANK_UNROLL(times) LORANK_ALWAYS_UNROLL(times)
#else
#define LORANK_UNROLL(times)
#endif

#define LORANK_JOIN(first, second) first##second
#define LORANK_NAMESPACE_OF(Family) LORANK_JOIN(Family, Loops)

namespace lorank {

template <class Family>
struct Target {
  uint32_t isa;
  const Family* table;
};

// The last target is the fallback. Highway's list has null in the place of each that is not built.
template <class Family, size_t count>
const Target<Family>& choose_target(const Target<Family>* const (&targets)[count], uint32_t isa) {
  for (size_t index = 0; index + 1 < count; ++index) {
    if (targets[index] != nullptr && targets[index]->isa == isa) return *targets[index];
  }
  return *targets[count - 1];
}

}  // namespace lorank

#if defined(LORANK_XSIMD)
#include <xsimd/xsimd.hpp>
#define LORANK_BACK_END "xsimd"
#define LORANK_TARGETS(target) &xsimd_target::target
#define LORANK_TARGET xsimd_target
#include "simd/target.inc"
#elif !defined(LORANK_PLAIN) && __has_include(<hwy/highway.h>)
#include "simd/highway_targets.hpp"
#endif

#if !defined(LORANK_BACK_END)
#define LORANK_BACK_END "plain"
#if !defined(LORANK_HAS_VECTOR_TYPES)
#define LORANK_ONLY_SCALAR
#define LORANK_SCALAR_TARGET
#define LORANK_TARGETS(target) &scalar::target
#else
#if defined(__ARM_FEATURE_MVE)  // Firmware has no room for a second copy of the kernels.
#define LORANK_TARGETS(target) &vectors::target
#else
#define LORANK_SCALAR_TARGET
#define LORANK_TARGETS(target) &vectors::target, &scalar::target
#endif
#undef LORANK_TARGET
#define LORANK_TARGET vectors
#define LORANK_IN_PLAIN
#include "simd/target.inc"
#endif
#endif

#if defined(LORANK_SCALAR_TARGET)
#undef LORANK_TARGET
#define LORANK_TARGET scalar
#define LORANK_IN_PLAIN
#define LORANK_IN_SCALAR
#include "simd/target.inc"
#endif

#include "simd/dispatch.inc"
