// Picks Highway's targets, one for each of our instruction sets, and compiles the family for each.
#pragma once

#define LORANK_BACK_END "highway"

#define HWY_BROKEN_EMU128 1     // The fallback is one lane wide, not an emulated vector.
#define HWY_IS_DEBUG_BUILD 0    // Its assertions are in libhwy.
#define HWY_DISABLE_PCLMUL_AES  // No kernel needs them, and some SSE4 CPUs lack them.

#if defined(__x86_64__) || defined(__i386__) || (defined(__aarch64__) && defined(__linux__))
#define HWY_COMPILE_ALL_ATTAINABLE
#else
#define HWY_COMPILE_ONLY_STATIC
#endif

// These expand only when Highway has defined its bits. Names that an old version lacks are 0 in
// the preprocessor's tests but errors in C++, so the version decides.
#if __has_include(<hwy/abort.h>)  // 1.2 or later
#define HWY_DISABLED_TARGETS                                                                   \
  (~(HWY_SCALAR | HWY_SSE2 | HWY_SSE4 | HWY_AVX2 | HWY_AVX3 | HWY_NEON_WITHOUT_AES | HWY_SVE | \
     HWY_RVV | HWY_WASM))
#else
#define HWY_DISABLED_TARGETS \
  (~(HWY_SCALAR | HWY_SSE4 | HWY_AVX2 | HWY_AVX3 | HWY_NEON | HWY_SVE | HWY_RVV | HWY_WASM))
#endif

#define HWY_TARGET_INCLUDE "simd/highway_target.inc"
#include <hwy/foreach_target.h>

#include "simd/highway_target.inc"  // The static target, which foreach_target.h leaves to us.

#if HWY_TARGETS == HWY_STATIC_TARGET
#define LORANK_TARGETS &HWY_NAMESPACE::target
#else
#define LORANK_TARGETS HWY_CHOOSE_TARGET_LIST(target), HWY_CHOOSE_FALLBACK(target)
#endif
