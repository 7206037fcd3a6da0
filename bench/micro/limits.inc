LORANK_INLINE void advance(Floats& a, Floats& b, Floats& c, Floats factor) {
  a = mul_add(a, factor, factor);
  b = mul_add(b, factor, factor);
  c = mul_add(c, factor, factor);
}

// Twelve chains cover the latency of two multipliers.
size_t multiply_add(size_t round_count, float& sink) {
  const Floats factor = splat(sink > 0 ? 0.5F : 0.25F);
  Floats a = splat(1), b = splat(2), c = splat(3), d = splat(4), e = splat(5), f = splat(6);
  Floats g = splat(7), h = splat(8), i = splat(9), j = splat(10), k = splat(11), l = splat(12);
  for (size_t round = 0; round < round_count; ++round) {
    advance(a, b, c, factor);
    advance(d, e, f, factor);
    advance(g, h, i, factor);
    advance(j, k, l, factor);
  }
  sink = sum(add(add(mul_add(a, b, c), mul_add(d, e, f)), add(mul_add(g, h, i), mul_add(j, k, l))));
  return round_count * 12 * 2 * lanes();
}

float read(const float* values, size_t count) {
  Floats a = zero(), b = zero(), c = zero(), d = zero();
  for (size_t i = 0; i + 4 * lanes() <= count; i += 4 * lanes()) {
    a = add(a, load(values + i));
    b = add(b, load(values + i + lanes()));
    c = add(c, load(values + i + 2 * lanes()));
    d = add(d, load(values + i + 3 * lanes()));
  }
  return sum(add(add(a, b), add(c, d)));
}

constexpr LimitKernels table = {multiply_add, read};
