// The instructions behind add_quad_products on x86, NEON and Helium. Highway 1.0.3 and xsimd have
// no words for them, so every back end hands its registers to this.

constexpr bool has_quad_instructions =
    target_isa == LORANK_ISA_SSE4 || target_isa == LORANK_ISA_AVX2 ||
    target_isa == LORANK_ISA_AVX512 || target_isa == LORANK_ISA_NEON ||
    target_isa == LORANK_ISA_HELIUM;

#if defined(__x86_64__) || defined(__i386__) || defined(_M_X64)

// VNNI is written as assembly, so that one AVX-512 build serves CPUs with and without it. The
// other forms add products in pairs as int16, which cannot saturate while `small` is below 128.
template <bool vnni, class Register>
LORANK_INLINE Register quad_instructions(Register small, Register any, Register totals) {
  if constexpr (vnni) {
#if defined(LORANK_HAS_BUILTINS)
    asm("vpdpbusd %2, %1, %0" : "+v"(totals) : "v"(small), "v"(any));
    return totals;
#else
    return _mm512_dpbusd_epi32(totals, small, any);
#endif
  } else if constexpr (sizeof(Register) == 64) {
    const Register pairs = _mm512_maddubs_epi16(small, any);
    return _mm512_add_epi32(totals, _mm512_madd_epi16(pairs, _mm512_set1_epi16(1)));
  } else if constexpr (sizeof(Register) == 32) {
    const Register pairs = _mm256_maddubs_epi16(small, any);
    return _mm256_add_epi32(totals, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
  } else {
    const Register pairs = _mm_maddubs_epi16(small, any);
    return _mm_add_epi32(totals, _mm_madd_epi16(pairs, _mm_set1_epi16(1)));
  }
}

#elif defined(__ARM_NEON)

template <bool vnni, class Register>
LORANK_INLINE Register quad_instructions(Register small, Register any, Register totals) {
  const int8x16_t a = vreinterpretq_s8_s32(small);
  const int8x16_t b = vreinterpretq_s8_s32(any);
#if defined(__ARM_FEATURE_DOTPROD)
  return vdotq_s32(totals, a, b);
#else
  const int16x8_t low = vmull_s8(vget_low_s8(a), vget_low_s8(b));
  const int16x8_t high = vmull_s8(vget_high_s8(a), vget_high_s8(b));
#if defined(__aarch64__)
  return vpadalq_s16(totals, vpaddq_s16(low, high));
#else
  return vpadalq_s16(totals, vcombine_s16(vpadd_s16(vget_low_s16(low), vget_high_s16(low)),
                                          vpadd_s16(vget_low_s16(high), vget_high_s16(high))));
#endif
#endif
}

#elif defined(__ARM_FEATURE_MVE)

template <bool vnni, class Register>
LORANK_INLINE Register quad_instructions(Register small, Register any, Register totals) {
  const auto a = bit_cast<int8x16_t>(small);
  const auto b = bit_cast<int8x16_t>(any);
  const int16x8_t pairs = vmullbq_int_s8(a, b) + vmulltq_int_s8(a, b);
  return totals + vmovlbq_s16(pairs) + vmovltq_s16(pairs);
}

#else

template <bool vnni, class Register>
Register quad_instructions(Register small, Register any, Register totals) = delete;

#endif
