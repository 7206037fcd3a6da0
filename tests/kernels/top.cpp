// The loops of serving against float64.
#include "kernels/top.hpp"

#include "simd/isa.hpp"
#include "support/support.hpp"

using namespace lorank;

TEST_CASE("the dot product and the weighted sum of two rows match float64") {
  for (const uint32_t isa : support::isas()) {
    for (const uint32_t rank : support::ranks) {
      const uint32_t width = padded(rank);
      const auto x = support::random_rows(1, rank, width, 1);
      const auto y = support::random_rows(1, rank, width, 2);
      auto sum = y;
      kernels<TopKernels>(isa).combine(0.7F, x.data(), -2, sum.data(), width);
      double product = 0;
      for (size_t k = 0; k < width; ++k) {
        CHECK(support::near(sum[k], 0.7 * x[k] - 2.0 * y[k]));
        product += double{x[k]} * y[k];
      }
      CHECK(support::near(kernels<TopKernels>(isa).dot(x.data(), y.data(), width), product));
    }
  }
}

TEST_CASE("top-N scores the rows that it names, with their biases, in float32 and in int8") {
  const uint32_t rows[] = {4, 0, 2, 2, 1, 3, 0, 4, 1};
  const float scales[] = {0.5F, 2, 0.25F, 1, 4};
  const float biases[] = {-3, 0, 100, 0.5F, 7};
  for (const uint32_t rank : support::ranks) {
    const uint32_t stride = LORANK_PADDED(rank);
    auto query = support::random_rows(1, rank, stride, 2);
    std::vector<int16_t> query_units(stride);
    for (size_t k = 0; k < stride; ++k) {
      query_units[k] = static_cast<int16_t>(4096 * query[k]);
      query[k] = static_cast<float>(query_units[k]) / 4096;
    }
    const Probe probe = {query.data(), query_units.data(), nullptr, 1.0F / 4096, 0};
    auto floats = support::random_rows(5, rank, stride);
    std::vector<int8_t> units(floats.size());
    for (size_t i = 0; i < floats.size(); ++i) {
      units[i] = static_cast<int8_t>(127 * floats[i]);
      floats[i] = scales[i / stride] * static_cast<float>(units[i]);
    }
    for (const uint32_t isa : support::isas()) {
      for (const bool int8 : {false, true}) {
        RowTable table = {};
        table.stride = int8 ? stride : padded(rank);
        std::vector<float> packed;
        for (size_t i = 0; i < floats.size(); ++i) {
          if (i % stride < table.stride) packed.push_back(floats[i]);
        }
        table.rows = int8 ? static_cast<const void*>(units.data()) : packed.data();
        table.scales = int8 ? scales : nullptr;
        Candidates candidates;
        candidates.count = std::size(rows);
        std::copy_n(rows, candidates.count, candidates.rows);
        kernels<TopKernels>(isa).score(probe, table, biases, -HUGE_VALF, candidates);
        REQUIRE(candidates.count == std::size(rows));
        for (size_t i = 0; i < candidates.count; ++i) {
          double expected = biases[rows[i]];
          for (size_t k = 0; k < rank; ++k)
            expected += double{query[k]} * floats[rows[i] * stride + k];
          CHECK(support::near(candidates.scores[i], expected, 1e-3));
        }
      }
    }
  }
}
