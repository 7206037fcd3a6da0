// Each word of the vocabulary, over a span.
#include "simd/int8.inc"

void apply(Word word, const float* a, const float* b, float* out, size_t width) {
  for (size_t k = 0; k < width; k += lanes()) {
    const Floats x = load(a + k, width - k);
    const Floats y = load(b + k, width - k);
    Floats z = zero();
    if (word == Word::add) z = add(x, y);
    if (word == Word::sub) z = sub(x, y);
    if (word == Word::mul) z = mul(x, y);
    if (word == Word::div) z = div(x, y);
    if (word == Word::mul_add) z = mul_add(x, y, splat(3));
    if (word == Word::min) z = min(x, y);
    if (word == Word::max) z = max(x, y);
    if (word == Word::abs) z = abs(x);
    if (word == Word::sqrt) z = sqrt(abs(x));
    if (word == Word::exp) z = exp(x);
    if (word == Word::log) z = log(abs(x));
    if (word == Word::if_less) z = if_less(x, y, splat(1), splat(2));
    store(z, out + k, width - k);
  }
}

// Over four whole vectors, which lie one after another.
Reductions reduce(const float* values) {
  const Floats first = load(values);
  const Floats second = load(values + lanes());
  Reductions result = {sum(first), largest(first), lanes_at_least(first, second), 0, {}};
  uint32_t masks[max_lanes];
  for (size_t i = 0; i < max_lanes; ++i) masks[i] = 1U << (31 - i);
  result.chosen = lanes_at_least(if_bit(0xA5C30000, masks, splat(1), zero()), splat(1));
  store_sums(first, second, load(values + 2 * lanes()), load(values + 3 * lanes()), result.sums);
  return result;
}

void round_to_int8(const float* values, int8_t* out, size_t width) {
  for (size_t k = 0; k < width; k += lanes()) {
    store_as_int8(load(values + k, width - k), out + k, width - k);
  }
}

// Each lane's quad of `any` meets its own quad of `small`, and then the first.
template <bool vnni>
void multiply_quads_with(const int8_t* small, const int8_t* any, float* out) {
  const Totals own = add_quad_products<vnni>(load_quads(small), load_quads(any), no_totals());
  store(to_floats(add_quad_products<vnni>(splat_quad(small), load_quads(any), own)), out);
}

void multiply_quads(bool vnni, const int8_t* small, const int8_t* any, float* out) {
  if (vnni) return multiply_quads_with<target_isa == LORANK_ISA_AVX512>(small, any, out);
  multiply_quads_with<false>(small, any, out);
}

size_t lane_count() { return lanes(); }

constexpr Vocabulary table = {apply, reduce, round_to_int8, multiply_quads, lane_count};
