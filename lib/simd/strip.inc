// The int8 word of microcontrollers, which have registers for 16 values of a query and little else.
//
// A Strip holds those values. product_with gives their exact dot product with a row's.

constexpr size_t strip_width = 16;

#if defined(__ARM_FEATURE_MVE)

struct Strip {
  LORANK_ALWAYS_INLINE explicit Strip(const int16_t* query)
      : low(vldrhq_s16(query)), high(vldrhq_s16(query + 8)) {}

  // In assembly, as GCC spends two more instructions on the second address.
  LORANK_ALWAYS_INLINE int32_t product_with(const int8_t* row) const {
    int32_t total;
    int16x8_t part;
    asm("vldrb.s16 %q1, [%2]\n vmlav.s16 %0, %q3, %q1\n"
        "vldrb.s16 %q1, [%2, #8]\n vmlava.s16 %0, %q4, %q1"
        : "=&Te"(total), "=&w"(part)
        : "l"(row), "w"(low), "w"(high), "m"(*reinterpret_cast<const int8_t(*)[16]>(row)));
    return total;
  }

  int16x8_t low, high;
};

#elif defined(LORANK_HAS_DSP) && defined(LORANK_IN_SCALAR)

struct Strip {
  LORANK_ALWAYS_INLINE explicit Strip(const int16_t* query)
      : a(pairs_of(query)),
        b(pairs_of(query + 4)),
        c(pairs_of(query + 8)),
        d(pairs_of(query + 12)) {}

  LORANK_ALWAYS_INLINE int32_t product_with(const int8_t* row) const {
    const int32_t total = add_pair_products(b, row + 4, add_pair_products(a, row, 0));
    return add_pair_products(d, row + 12, add_pair_products(c, row + 8, total));
  }

  Pairs a, b, c, d;
};

#else

struct Strip {
  explicit Strip(const int16_t* query) { std::copy_n(query, strip_width, wide); }

  LORANK_ALWAYS_INLINE int32_t product_with(const int8_t* row) const {
    int32_t total = 0;
    LORANK_ALWAYS_UNROLL(16)
    for (size_t k = 0; k < strip_width; ++k) total += wide[k] * row[k];
    return total;
  }

  int32_t wide[strip_width];  // A Cortex-M0 takes two instructions to load an int16.
};

#endif
