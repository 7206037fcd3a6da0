#include "core/random.hpp"
#include "kernels/top.hpp"
#include "simd/isa.hpp"
#include "support/support.hpp"

using lorank::Random;

namespace {

// From 2^-reach to 2^reach.
float any_size(Random& random, int reach) {
  return std::ldexp(1 + random.unit(), static_cast<int>(random.below(2 * reach)) - reach);
}

}  // namespace

TEST_CASE("the bound in integers keeps a score that reaches the threshold, and few that do not") {
  Random random(1);
  uint32_t wrongly_refused = 0, wrongly_kept = 0;
  for (uint32_t trial = 0; trial < 20000; ++trial) {
    const uint32_t width = 16 << random.below(7);
    const int reach = trial % 2 == 0 ? 3 : 40;
    const auto most = static_cast<int32_t>(8191 * 128 * width);
    const int32_t total = (static_cast<int32_t>(random.below(2 * most + 1)) - most) >> trial % 5;
    const float unit = any_size(random, reach) / most, scale = any_size(random, reach);
    const float bias = any_size(random, reach) * (static_cast<float>(random.below(3)) - 1);
    const float product = static_cast<float>(total) * unit * scale;
    const auto may_reach = [&](float threshold) {
      return lorank::IntegerBound(unit, width, threshold).may_reach(total, scale, bias);
    };
    wrongly_refused += may_reach(product + bias) && may_reach(-HUGE_VALF) ? 0 : 1;
    const float beyond =
        std::max(product, 0.0F) + std::abs(bias) * 1.01F + unit * scale * most / 100;
    wrongly_kept += may_reach(beyond) ? 1 : 0;
    const lorank::IntegerBound exact(unit, width, product + bias);
    wrongly_refused += total <= exact.hopeless_total(scale, std::max(bias, 0.0F)) ? 1 : 0;
    const lorank::IntegerBound far(unit, width, beyond + unit * scale * most / 8);
    wrongly_kept += total <= far.hopeless_total(scale, bias) || total > most / 2 ? 0 : 1;
  }
  CHECK(wrongly_refused == 0);
  CHECK(wrongly_kept == 0);
}

TEST_CASE("a scan of int8 rows keeps every listed row that reaches the threshold, and few others") {
  constexpr uint32_t count = 1203;
  for (const uint32_t isa : support::isas()) {
    for (const uint32_t width : {16, 48, 64, 80}) {
      INFO("isa ", isa, ", width ", width);
      Random random(width);
      std::vector<int8_t> values(size_t{count} * width);
      std::vector<int16_t> units(width);
      std::vector<float> scales(count), norms(count), biases(count), scores(count);
      for (int8_t& value : values) value = static_cast<int8_t>(random.below(256));
      for (int16_t& unit : units) unit = static_cast<int16_t>(random.below(16383) - 8191);
      for (uint32_t row = 0; row < count; ++row) {
        // The first rows are so short that their norms rule them out.
        scales[row] = (0.5F + random.unit()) * (row < 300 ? 1e-6F : 1e-2F);
        norms[row] = row % 7 == 0 ? -1 : 128 * scales[row] * std::sqrt(static_cast<float>(width));
        biases[row] = random.unit() - 0.5F;
        int32_t total = 0;
        for (uint32_t k = 0; k < width; ++k) total += units[k] * values[row * width + k];
        scores[row] = static_cast<float>(total) * 1e-4F * scales[row] + biases[row];
      }
      std::vector<float> sorted = scores;
      std::sort(sorted.begin(), sorted.end());
      const float threshold = (sorted[count - 100] + sorted[count - 101]) / 2;

      const lorank::RowTable table = {values.data(), scales.data(), norms.data(), width};
      const lorank::Reach reach = {threshold, std::sqrt(static_cast<float>(width)), biases.data()};
      std::vector<bool> is_kept(count);
      lorank::Candidates candidates;
      bool asks_norms = false;
      for (lorank::Range rows = {0, count}; rows.begin < rows.end;) {
        lorank::kernels<lorank::TopKernels>(isa).scan({nullptr, units.data(), nullptr, 1e-4F, 0},
                                                      table, reach, rows, asks_norms, candidates);
        for (uint32_t i = 0; i < candidates.count; ++i) is_kept[candidates.rows[i]] = true;
      }
      for (uint32_t row = 0; row < count; ++row) {
        if (norms[row] < 0 || scores[row] >= threshold) CHECK(is_kept[row] == (norms[row] >= 0));
      }
      CHECK(std::count(is_kept.begin(), is_kept.end(), true) < 120);
    }
  }
}
