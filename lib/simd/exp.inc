// e^x = 2^n e^r, where n is the integer nearest to x / ln 2. It is 0 below -88 and infinite above
// 88.4. Highway and plain C++ share it, as firmware has no room for libm's.
LORANK_INLINE Floats exp(Floats x) {
  x = if_less(x, splat(-88), splat(-88), if_less(splat(89), x, splat(89), x));
  // Adding 1.5 * 2^23 rounds to an integer, and leaves 2^n's exponent field in the low bits.
  const Floats power = shift_to_exponent(mul_add(x, splat(1.44269504F), splat(0x1.8p23F + 127)));
  // Subtracting that constant again would not give n with x87's wider registers, or where the
  // compiler may reorder sums.
  const Floats n = exponent_of(power);
  // ln 2 comes in two parts, so that the first product is exact.
  const Floats r = mul_add(n, splat(-1.42860677e-6F), mul_add(n, splat(-0.693145752F), x));
  // Taylor's series to r^6, in pairs of terms to shorten the chain of multiplications.
  const Floats square = mul(r, r);
  Floats series = mul_add(square, splat(1.F / 720), mul_add(r, splat(1.F / 120), splat(1.F / 24)));
  series = mul_add(square, series, mul_add(r, splat(1.F / 6), splat(0.5F)));
  return mul(power, mul_add(square, series, add(r, splat(1))));
}
