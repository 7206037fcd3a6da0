// The words of vector_instructions.inc and operators.inc, on Helium.

constexpr uint32_t target_isa = LORANK_ISA_HELIUM;

LORANK_INLINE Floats to_floats(Totals totals) { return vcvtq_f32_s32(totals); }
LORANK_INLINE Floats mul_add(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
LORANK_INLINE Floats min(Floats a, Floats b) { return vminnmq_f32(a, b); }
LORANK_INLINE Floats max(Floats a, Floats b) { return vmaxnmq_f32(a, b); }

// Helium has no division or root, but a vector's lanes are the FPU's registers.
LORANK_INLINE Floats div(Floats a, Floats b) {
  register Floats top asm("q0") = a;
  register Floats bottom asm("q1") = b;
  asm("vdiv.f32 s0, s0, s4\n vdiv.f32 s1, s1, s5\n vdiv.f32 s2, s2, s6\n vdiv.f32 s3, s3, s7"
      : "+w"(top)
      : "w"(bottom));
  return top;
}
LORANK_INLINE Floats sqrt(Floats x) {
  register Floats lanes asm("q0") = x;
  asm("vsqrt.f32 s0, s0\n vsqrt.f32 s1, s1\n vsqrt.f32 s2, s2\n vsqrt.f32 s3, s3" : "+w"(lanes));
  return lanes;
}
LORANK_INLINE float sum(Floats x) {
  register Floats lanes asm("q0") = x;
  asm("vadd.f32 s0, s0, s2\n vadd.f32 s1, s1, s3\n vadd.f32 s0, s0, s1" : "+w"(lanes));
  return lanes[0];
}

// It has no shuffles either, but it transposes as it loads.
LORANK_INLINE Floats sums_of(Floats a, Floats b, Floats c, Floats d) {
  const Floats rows[] = {a, b, c, d};
  const float32x4x4_t columns = vld4q_f32(reinterpret_cast<const float*>(rows));
  return (columns.val[0] + columns.val[2]) + (columns.val[1] + columns.val[3]);
}

// Its "less" also holds for NaN, and its "greater" does not. Clang 19 would turn one into the
// other if it knew `b` to be the same in every lane.
LORANK_INLINE Floats if_less(Floats a, Floats b, Floats yes, Floats no) {
  asm("" : "+w"(b));
  return vpselq_f32(yes, no, vcmpgtq_f32(b, a));
}

// A comparison gives four bits for each lane. The product gathers a different one of each four.
LORANK_INLINE uint32_t lanes_at_least(Floats a, Floats b) {
  return (vcmpgeq_f32(a, b) & 0x8421U) * 0x11110000U >> 28;
}
LORANK_INLINE uint32_t lanes_at_least(Units a, Units b) {
  constexpr Units bits = {1, 2, 4, 8, 16, 32, 64, 128};
  return vaddvq_p_s16(bits, vcmpgeq_s16(a, b));
}

LORANK_INLINE Units widen(const int8_t* from) { return vldrbq_s16(from); }
LORANK_INLINE Totals widen_four(const int8_t* from) { return vldrbq_s32(from); }
LORANK_INLINE Totals pair_products(Units a, Units b) {
  return vmullbq_int_s16(a, b) + vmulltq_int_s16(a, b);
}
LORANK_INLINE void store_low_bytes(Totals lanes, int8_t* to) { vstrbq_s32(to, lanes); }
