// The vocabulary on Highway. xsimd.inc and plain.inc have the same words.
//
// The lane count may be known only at run time, so vectors never sit in a struct or an array. Every
// span that a kernel walks is a multiple of row_granule long:
//
//     for (size_t k = 0; k < width; k += lanes()) {
//       store(f(load(x + k, width - k)), y + k, width - k);
//     }
//
// `left` is what remains of the span. It matters only where a vector can be longer than the
// granule: there a load gives zeros past the span, and a store leaves that memory alone.

namespace hn = hwy::HWY_NAMESPACE;

constexpr uint32_t target_isa = HWY_TARGET == HWY_AVX3   ? LORANK_ISA_AVX512
                                : HWY_TARGET == HWY_AVX2 ? LORANK_ISA_AVX2
                                : HWY_TARGET == HWY_SSE4 ? LORANK_ISA_SSE4
                                : HWY_TARGET == HWY_SVE  ? LORANK_ISA_SVE
                                : HWY_TARGET == HWY_RVV  ? LORANK_ISA_RVV
                                : HWY_TARGET == HWY_WASM ? LORANK_ISA_WASM
                                : HWY_ARCH_X86           ? LORANK_ISA_SSE2
                                                         : LORANK_ISA_NEON;

// No vector is wider than this, so an array of this many floats can hold one.
constexpr size_t max_lanes = HWY_HAVE_SCALABLE ? 16 : HWY_LANES(float);

using FloatTag = hn::CappedTag<float, max_lanes>;
using Floats = hn::Vec<FloatTag>;

LORANK_INLINE size_t lanes() { return hn::Lanes(FloatTag()); }
LORANK_INLINE Floats splat(float value) { return hn::Set(FloatTag(), value); }
LORANK_INLINE Floats zero() { return hn::Zero(FloatTag()); }

// A whole vector.
LORANK_INLINE Floats load(const float* from) { return hn::LoadU(FloatTag(), from); }
LORANK_INLINE void store(Floats value, float* to) { hn::StoreU(value, FloatTag(), to); }

// With AVX-512 a span ends in a whole vector or in half of one. A branch picks which, because a
// masked store cannot be forwarded to the next load, and a masked access can straddle cache lines
// that it does not need. Scalable targets have their masks for free.
template <class Tag>
LORANK_INLINE hn::Vec<Tag> load_span(Tag tag, const hn::TFromD<Tag>* from,
                                     [[maybe_unused]] size_t left) {
#if HWY_HAVE_SCALABLE
  return hn::MaskedLoad(hn::FirstN(tag, std::min(left, hn::Lanes(tag))), tag, from);
#else
#if HWY_TARGET == HWY_AVX3
  if (left < hn::Lanes(tag)) return hn::ZeroExtendVector(tag, hn::LoadU(hn::Half<Tag>(), from));
#endif
  return hn::LoadU(tag, from);
#endif
}

template <class Tag>
LORANK_INLINE void store_span(Tag tag, hn::Vec<Tag> value, hn::TFromD<Tag>* to,
                              [[maybe_unused]] size_t left) {
#if HWY_HAVE_SCALABLE
  hn::BlendedStore(value, hn::FirstN(tag, std::min(left, hn::Lanes(tag))), tag, to);
#else
#if HWY_TARGET == HWY_AVX3
  const hn::Half<Tag> half;
  if (left < hn::Lanes(tag)) return hn::StoreU(hn::LowerHalf(half, value), half, to);
#endif
  hn::StoreU(value, tag, to);
#endif
}

LORANK_INLINE Floats load(const float* from, size_t left) {
  return load_span(FloatTag(), from, left);
}
LORANK_INLINE void store(Floats value, float* to, size_t left) {
  store_span(FloatTag(), value, to, left);
}

LORANK_INLINE Floats add(Floats a, Floats b) { return hn::Add(a, b); }
LORANK_INLINE Floats sub(Floats a, Floats b) { return hn::Sub(a, b); }
LORANK_INLINE Floats mul(Floats a, Floats b) { return hn::Mul(a, b); }
LORANK_INLINE Floats div(Floats a, Floats b) { return hn::Div(a, b); }
LORANK_INLINE Floats mul_add(Floats a, Floats b, Floats c) { return hn::MulAdd(a, b, c); }
// With a NaN, these two give either operand.
LORANK_INLINE Floats min(Floats a, Floats b) { return hn::Min(a, b); }
LORANK_INLINE Floats max(Floats a, Floats b) { return hn::Max(a, b); }
LORANK_INLINE Floats abs(Floats x) { return hn::Abs(x); }
LORANK_INLINE Floats sqrt(Floats x) { return hn::Sqrt(x); }
LORANK_INLINE Floats log(Floats x) { return hn::Log(FloatTag(), x); }  // For normal x above 0.

// a < b ? yes : no, lane by lane.
LORANK_INLINE Floats if_less(Floats a, Floats b, Floats yes, Floats no) {
  return hn::IfThenElse(hn::Lt(a, b), yes, no);
}

// Lane i is `yes` if `bits` has the one bit that is set in masks[i], and otherwise `no`.
LORANK_INLINE Floats if_bit(uint32_t bits, const uint32_t* masks, Floats yes, Floats no) {
  const hn::RebindToUnsigned<FloatTag> tag;
  const auto holds = hn::TestBit(hn::Set(tag, bits), hn::LoadU(tag, masks));
  return hn::IfThenElse(hn::RebindMask(FloatTag(), holds), yes, no);
}

// Moves the low bits of each lane to its exponent field, which gives a power of 2.
LORANK_INLINE Floats shift_to_exponent(Floats x) {
  const hn::RebindToUnsigned<FloatTag> bits;
  return hn::BitCast(FloatTag(), hn::ShiftLeft<23>(hn::BitCast(bits, x)));
}

// The n of 2^n.
LORANK_INLINE Floats exponent_of(Floats x) {
  const hn::RebindToSigned<FloatTag> tag;
  const auto field = hn::ShiftRight<23>(hn::BitCast(tag, x));
  return hn::ConvertTo(FloatTag(), hn::Sub(field, hn::Set(tag, 127)));
}

#include "simd/exp.inc"

// Bit i is set where lane i has a >= b.
LORANK_INLINE uint32_t lanes_at_least(Floats a, Floats b) {
  uint8_t bytes[8] = {};
  hn::StoreMaskBits(FloatTag(), hn::Ge(a, b), bytes);
  uint16_t bits = 0;
  std::memcpy(&bits, bytes, max_lanes > 8 ? 2 : 1);
  return bits;
}

LORANK_INLINE float sum(Floats x) { return hn::GetLane(hn::SumOfLanes(FloatTag(), x)); }
LORANK_INLINE float largest(Floats x) { return hn::GetLane(hn::MaxOfLanes(FloatTag(), x)); }

// to[0..3] = sum(a), sum(b), sum(c), sum(d), each added up in the same order.
#if HWY_HAVE_SCALABLE
LORANK_INLINE void store_sums(Floats a, Floats b, Floats c, Floats d, float* to) {
  to[0] = sum(a);
  to[1] = sum(b);
  to[2] = sum(c);
  to[3] = sum(d);
}
#else
template <class Tag>
LORANK_INLINE void store_block_sum(Tag tag, hn::Vec<Tag> blocks, float* to) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    hn::StoreU(blocks, tag, to);
  } else {
    const hn::Half<Tag> half;
    store_block_sum(half, hn::Add(hn::LowerHalf(half, blocks), hn::UpperHalf(half, blocks)), to);
  }
}

// Transposes while adding, within 128-bit blocks, where shuffles are cheap.
LORANK_INLINE void store_sums(Floats a, Floats b, Floats c, Floats d, float* to) {
  const FloatTag tag;
  const Floats ac = add(hn::InterleaveLower(tag, a, c), hn::InterleaveUpper(tag, a, c));
  const Floats bd = add(hn::InterleaveLower(tag, b, d), hn::InterleaveUpper(tag, b, d));
  store_block_sum(tag, add(hn::InterleaveLower(tag, ac, bd), hn::InterleaveUpper(tag, ac, bd)), to);
}
#endif

// Arithmetic on the four floats that store_sums gives. A whole vector would divide more slowly.
using FourTag = hn::FixedTag<float, 4>;

// to = a / max(b, least).
LORANK_INLINE void divide_four(const float* a, const float* b, float least, float* to) {
  const auto divisors = hn::Max(hn::LoadU(FourTag(), b), hn::Set(FourTag(), least));
  hn::StoreU(hn::Div(hn::LoadU(FourTag(), a), divisors), FourTag(), to);
}
