// The int8 word of microcontrollers, which have registers for 16 values of a query and little else.
//
// A Strip holds those values. product_with adds their dot product with a row's to a total, and
// moves past those. A total is in steps of strip_step, and falls short of the exact product by no
// more than strip_slack says.

constexpr size_t strip_width = 16;

#if defined(__ARM_FEATURE_MVE)

// Helium multiplies twice as many int8 as int16, so the query is rounded to those.
constexpr int strip_shift = 6;
constexpr float strip_step = 1 << strip_shift;
constexpr size_t most_strips = 4;  // That fit in the registers.

LORANK_NEVER_INLINE int8x16_t rounded_strip(const int16_t* query) {
  const int16x8x2_t exact = vld2q_s16(query);
  const int8x16_t evens = vqrshrnbq_n_s16(vdupq_n_s8(0), exact.val[0], strip_shift);
  return vqrshrntq_n_s16(evens, exact.val[1], strip_shift);
}

struct Strip {
  LORANK_ALWAYS_INLINE explicit Strip(const int16_t* query) : values(rounded_strip(query)) {}

  // In assembly, as GCC spends more instructions on the address.
  LORANK_ALWAYS_INLINE int32_t product_with(const int8_t*& row, int32_t total) const {
    int8x16_t part;
    asm("vldrb.8 %q1, [%2], #16\n vmlava.s8 %0, %q3, %q1"
        : "+Te"(total), "=&w"(part), "+l"(row)
        : "w"(values), "m"(*reinterpret_cast<const int8_t(*)[16]>(row)));
    return total;
  }

  int8x16_t values;
};

LORANK_INLINE int32_t strip_slack(const int16_t* query, size_t width) {
  int32_t errors = 0;
  for (size_t k = 0; k < width; k += 8) {
    const int16x8_t exact = vldrhq_s16(query + k);
    const int16x8_t rounded = vminq_s16(vrshrq_n_s16(exact, strip_shift), vdupq_n_s16(INT8_MAX));
    errors = vaddvaq_s16(errors, vabdq_s16(exact, vshlq_n_s16(rounded, strip_shift)));
  }
  return errors * (128 >> strip_shift);
}

#else

constexpr float strip_step = 1;
constexpr size_t most_strips = 1;
LORANK_INLINE int32_t strip_slack(const int16_t* /*query*/, size_t /*width*/) { return 0; }

#if defined(LORANK_HAS_DSP) && defined(LORANK_IN_SCALAR)

struct Strip {
  LORANK_ALWAYS_INLINE explicit Strip(const int16_t* query)
      : a(pairs_of(query)),
        b(pairs_of(query + 4)),
        c(pairs_of(query + 8)),
        d(pairs_of(query + 12)) {}

  LORANK_ALWAYS_INLINE int32_t product_with(const int8_t*& row, int32_t total) const {
    total = add_pair_products(b, row + 4, add_pair_products(a, row, total));
    total = add_pair_products(d, row + 12, add_pair_products(c, row + 8, total));
    row += strip_width;
    return total;
  }

  Pairs a, b, c, d;
};

#else

struct Strip {
  explicit Strip(const int16_t* query) { std::copy_n(query, strip_width, wide); }

  LORANK_ALWAYS_INLINE int32_t product_with(const int8_t*& row, int32_t total) const {
    LORANK_ALWAYS_UNROLL(16)
    for (size_t k = 0; k < strip_width; ++k) total += wide[k] * row[k];
    row += strip_width;
    return total;
  }

  int32_t wide[strip_width];  // A Cortex-M0 takes two instructions to load an int16.
};

#endif

#endif
