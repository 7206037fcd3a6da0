// Compiles the family on xsimd, for the one instruction set that the compiler flags name.
#pragma once

#include <xsimd/xsimd.hpp>

#define LORANK_BACK_END "xsimd"

namespace lorank::xsimd_target {
namespace {

#include "simd/xsimd.inc"
#include LORANK_FAMILY_SOURCE

constexpr Target target = {target_isa, &table};

}  // namespace
}  // namespace lorank::xsimd_target

#define LORANK_TARGETS &xsimd_target::target
