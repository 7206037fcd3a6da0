// Picks Highway's targets, one for each of our instruction sets, and compiles the family for each.
// Highway's scalar target is never compiled: the plain vocabulary takes its place.
#pragma once

#define HWY_BROKEN_EMU128 1     // So that HWY_SCALAR is its one name for having no vectors.
#define HWY_IS_DEBUG_BUILD 0    // Its assertions are in libhwy.
#define HWY_DISABLE_PCLMUL_AES  // No kernel needs them, and some SSE4 CPUs lack them.

// isa.cpp can ask the CPU on these systems. Elsewhere the compiler flags name the one target.
#if defined(LORANK_ASKS_X86) || (defined(__aarch64__) && defined(__linux__))
#define HWY_COMPILE_ALL_ATTAINABLE
#elif !defined(HWY_COMPILE_ONLY_STATIC) && !defined(HWY_COMPILE_ONLY_SCALAR)
#define HWY_COMPILE_ONLY_STATIC
#endif

// The macros below expand only after Highway has defined its bits. From 1.0.4 on, its HWY_NEON
// means NEON with AES, which compiler flags seldom promise.
#define LORANK_HWY_NEON (HWY_NEON_WITHOUT_AES != 0 ? HWY_NEON_WITHOUT_AES : HWY_NEON)

#if defined(__ARM_FEATURE_SVE)
// Flags that promise SVE leave no use for NEON, and GCC cannot compile Highway's NEON under them.
// The baseline is named because a fixed vector length would select a variant that is not built.
#define LORANK_HWY_ARM ((HWY_BROKEN_TARGETS & HWY_SVE) != 0 ? LORANK_HWY_NEON : HWY_SVE)
#define HWY_BASELINE_TARGETS (HWY_SCALAR | LORANK_HWY_ARM)
#else
#define LORANK_HWY_ARM (LORANK_HWY_NEON | HWY_SVE)
#endif

#define HWY_DISABLED_TARGETS \
  (~(HWY_SCALAR | HWY_SSE2 | HWY_SSE4 | HWY_AVX2 | HWY_AVX3 | LORANK_HWY_ARM | HWY_RVV | HWY_WASM))

#include <hwy/detect_targets.h>

// Highway 1.0.3 lacks these two targets. An unknown name is 0 in an #if, but an error in C++.
#if !defined(HWY_NEON_WITHOUT_AES)
#define HWY_NEON_WITHOUT_AES 0
#define HWY_SSE2 0
// It also uses half floats wherever __ARM_FP says that the FPU converts them, but GCC on 32-bit Arm
// has their type only under -mfp16-format. No kernel needs them.
#if defined(__arm__) && !defined(__ARM_FP16_FORMAT_IEEE)
#undef __ARM_FP
#endif
#endif

#define LORANK_TARGET HWY_NAMESPACE

#if HWY_TARGETS != HWY_STATIC_TARGET

#define LORANK_BACK_END "highway"
#define LORANK_SCALAR_TARGET
#define LORANK_TARGETS(target) HWY_CHOOSE_TARGET_LIST(target), &scalar::target

// Highway's foreach_target.h finds a source only on the include path, where lorank.cpp may not be.
#if HWY_TARGETS & HWY_SSE2
#undef HWY_TARGET
#define HWY_TARGET HWY_SSE2
#include "simd/target.inc"
#endif
#if HWY_TARGETS & HWY_SSE4
#undef HWY_TARGET
#define HWY_TARGET HWY_SSE4
#include "simd/target.inc"
#endif
#if HWY_TARGETS & HWY_AVX2
#undef HWY_TARGET
#define HWY_TARGET HWY_AVX2
#include "simd/target.inc"
#endif
#if HWY_TARGETS & HWY_AVX3
#undef HWY_TARGET
#define HWY_TARGET HWY_AVX3
#include "simd/target.inc"
#endif
#if HWY_TARGETS & LORANK_HWY_NEON
#undef HWY_TARGET
#define HWY_TARGET LORANK_HWY_NEON
#include "simd/target.inc"
#endif
#if HWY_TARGETS & HWY_SVE
#undef HWY_TARGET
#define HWY_TARGET HWY_SVE
#include "simd/target.inc"
#endif

#elif HWY_STATIC_TARGET != HWY_SCALAR

#define LORANK_BACK_END "highway"
#define LORANK_TARGETS(target) &HWY_STATIC_DISPATCH(target)
#include "simd/target.inc"

#endif
