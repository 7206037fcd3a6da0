// Compiles one family of kernels for each instruction set, and defines kernels<Family>().
//
// Before including this, define LORANK_FAMILY as the table's type and LORANK_FAMILY_SOURCE as the
// file that holds the loops and a `constexpr Family table`. That file is included as text, after
// the vocabulary, because templates do not pick up GCC's target pragmas from their arguments. So
// it may include other .inc files, but no header.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>

// For quad_instructions.inc, which cannot include them.
#if defined(__x86_64__) || defined(__i386__) || defined(_M_X64)
#include <immintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#endif

#include "core/rows.hpp"
#include "simd/isa.hpp"

// For the pieces of an inner loop, whose vectors must stay in registers.
#if defined(__OPTIMIZE_SIZE__)
#define LORANK_INLINE [[maybe_unused]] inline
#else
#define LORANK_INLINE [[maybe_unused, gnu::always_inline]] inline
#endif

namespace lorank {
namespace {

struct Target {
  uint32_t isa;
  const LORANK_FAMILY* table;
};

}  // namespace
}  // namespace lorank

#if defined(LORANK_XSIMD)
#include "simd/xsimd_target.hpp"
#else
#include "simd/highway_targets.hpp"
#endif

namespace lorank {
namespace {

constexpr const Target* targets[] = {LORANK_TARGETS};

const Target* find_target(uint32_t isa) {
  for (const Target* target : targets) {
    if (target != nullptr && target->isa == isa) return target;
  }
  return nullptr;
}

}  // namespace

template <>
const LORANK_FAMILY& kernels<LORANK_FAMILY>(uint32_t isa) {
  constexpr size_t target_count = std::size(targets);
  const Target* target = target_count == 1 ? nullptr : find_target(isa);
  return *(target == nullptr ? targets[target_count - 1] : target)->table;
}

}  // namespace lorank
