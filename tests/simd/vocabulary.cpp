#include <cstdio>

#include "core/random.hpp"
#include "support/support.hpp"

namespace lorank {

enum class Word { add, sub, mul, div, mul_add, min, max, abs, sqrt, exp, log, if_less };

struct Reductions {
  float sum;
  float largest;
  uint32_t at_least;
  uint32_t chosen;  // By if_bit, from the top bit of 0xA5C30000 down.
  float sums[4];
};

struct Vocabulary {
  void (*apply)(Word word, const float* a, const float* b, float* out, size_t width);
  Reductions (*reduce)(const float* values);
  void (*round_to_int8)(const float* values, int8_t* out, size_t width);
  void (*multiply_quads)(bool vnni, const int8_t* small, const int8_t* any, float* out);
  size_t (*lane_count)();
};

}  // namespace lorank

#define LORANK_FAMILY Vocabulary
#define LORANK_FAMILY_SOURCE "simd/words.inc"
#include "simd/each_target.hpp"

using lorank::kernels;
using lorank::Vocabulary;
using lorank::Word;

namespace {

double reference(Word word, double x, double y) {
  const double results[] = {x + y,
                            x - y,
                            x * y,
                            x / y,
                            x * y + 3,
                            std::min(x, y),
                            std::max(x, y),
                            std::abs(x),
                            std::sqrt(std::abs(x)),
                            std::exp(x),
                            std::log(std::abs(x)),
                            x < y ? 1.0 : 2.0};
  return results[static_cast<int>(word)];
}

bool is_close(float actual, double expected) {
  return std::abs(actual - expected) <= 5e-7 * std::abs(expected);
}

// One word on a span of equal values.
float apply(uint32_t isa, Word word, float x, float y = 1) {
  const std::vector<float> a(8, x);
  const std::vector<float> b(8, y);
  float out[8];
  kernels<Vocabulary>(isa).apply(word, a.data(), b.data(), out, 8);
  return out[7];
}

}  // namespace

// The CI jobs hold the printed line against the target that they meant to build.
TEST_CASE("the best instruction set comes first, and one that cannot run is refused") {
  lorank_library library;
  REQUIRE(lorank_library_describe(&library, nullptr) == LORANK_OK);
  uint32_t best = LORANK_ISA_BEST;
  CHECK(lorank::choose_isa(best, nullptr) == LORANK_OK);
  CHECK(best == library.isas[0]);
  std::printf("target: %s %s x%u\n", library.back_end, library.isa_names[0],
              static_cast<unsigned>(kernels<Vocabulary>(best).lane_count()));

  const auto isas = support::isas();
  for (uint32_t isa = LORANK_ISA_SCALAR; isa <= lorank::last_isa + 1; ++isa) {
    const bool runs = std::count(isas.begin(), isas.end(), isa) == 1;
    uint32_t chosen = isa;
    CHECK(lorank::choose_isa(chosen, nullptr) == (runs ? LORANK_OK : LORANK_UNSUPPORTED));
    CHECK(chosen == isa);
  }
}

TEST_CASE("each word matches float64 in every lane, and stays inside its span") {
  for (const uint32_t isa : support::isas()) {
    for (const uint32_t width : {8, 16, 24, 200}) {
      const auto a = support::random_rows(1, width, width, 1);
      const auto b = support::random_rows(1, width, width, 2);
      for (int number = 0; number <= static_cast<int>(Word::if_less); ++number) {
        INFO("isa ", isa, ", word ", number);
        const auto word = static_cast<Word>(number);
        const support::Buffer out(width * sizeof(float));
        kernels<Vocabulary>(isa).apply(word, a.data(), b.data(), out.as<float>(), width);
        for (uint32_t k = 0; k < width; ++k) {
          CHECK(is_close(out.as<float>()[k], reference(word, a[k], b[k])));
        }
      }
    }
  }
}

TEST_CASE("the words hold at the ends of their ranges") {
  for (const uint32_t isa : support::isas()) {
    INFO("isa ", isa);
    for (const float x : {1e-30F, 1e-10F, 1e10F, 1e30F}) {
      CHECK(is_close(apply(isa, Word::log, x), std::log(double{x})));
      CHECK(is_close(apply(isa, Word::sqrt, x), std::sqrt(double{x})));
      CHECK(is_close(apply(isa, Word::div, 3, x), 3 / double{x}));
      CHECK(apply(isa, Word::div, 0, x) == 0);
    }
    for (const float x : {-80.0F, 0.0F, 80.0F}) {
      CHECK(is_close(apply(isa, Word::exp, x), std::exp(double{x})));
    }
    CHECK(apply(isa, Word::exp, -1e30F) == 0);
    CHECK(std::isinf(apply(isa, Word::exp, 1e30F)));
    CHECK(std::isnan(apply(isa, Word::exp, NAN)));
    CHECK(apply(isa, Word::sqrt, 0) == 0);
  }
}

TEST_CASE("sums, maxima and comparisons see every lane") {
  for (const uint32_t isa : support::isas()) {
    const size_t lanes = kernels<Vocabulary>(isa).lane_count();
    for (uint32_t seed = 0; seed < 64; ++seed) {
      INFO("isa ", isa, ", seed ", seed);
      auto values = support::random_rows(4, 16, 16, seed);
      for (float& value : values) value = std::round(8 * value) - 9;  // Exact sums, and ties.
      float sums[4] = {};
      uint32_t at_least = 0;
      for (size_t i = 0; i < 4 * lanes; ++i) sums[i / lanes] += values[i];
      for (size_t i = 0; i < lanes; ++i) at_least |= uint32_t{values[i] >= values[lanes + i]} << i;

      const auto result = kernels<Vocabulary>(isa).reduce(values.data());
      CHECK(result.sum == sums[0]);
      CHECK(result.largest == *std::max_element(values.data(), values.data() + lanes));
      CHECK(result.at_least == at_least);
      CHECK(result.chosen == (0xC3A5 & ((1U << lanes) - 1)));
      CHECK(std::equal(sums, sums + 4, result.sums));
    }
  }
}

TEST_CASE("floats round to the nearest int8, and stay inside their span") {
  for (const uint32_t isa : support::isas()) {
    for (const uint32_t width : {8, 16, 24, 200}) {
      INFO("isa ", isa, ", width ", width);
      auto values = support::random_rows(1, width, width, 3);
      for (float& value : values) value *= 127;
      const support::Buffer out(width);
      kernels<Vocabulary>(isa).round_to_int8(values.data(), out.as<int8_t>(), width);
      for (uint32_t k = 0; k < width; ++k) CHECK(out.as<int8_t>()[k] == std::lrint(values[k]));
    }
  }
}

TEST_CASE("products of quads are exact, with VNNI and without, up to the ends of their range") {
  for (const uint32_t isa : support::isas()) {
    const size_t lanes = kernels<Vocabulary>(isa).lane_count();
    for (uint32_t seed = 0; seed < 32; ++seed) {
      INFO("isa ", isa, ", seed ", seed);
      lorank::Random random(seed);
      int8_t small[64];
      int8_t any[64];
      for (size_t i = 0; i < 64; ++i) {
        small[i] = static_cast<int8_t>(seed < 2 ? 127 : random.below(128));
        any[i] = static_cast<int8_t>(seed < 2 ? 127 + seed : random.below(256));
      }
      for (const bool vnni : {false, lorank::cpu_has_vnni()}) {
        float totals[16];
        kernels<Vocabulary>(isa).multiply_quads(vnni, small, any, totals);
        for (size_t i = 0; i < 4 * lanes; ++i) {
          totals[i / 4] -= static_cast<float>((small[i] + small[i % 4]) * any[i]);
        }
        CHECK(std::all_of(totals, totals + lanes, [](float rest) { return rest == 0; }));
      }
    }
  }
}
