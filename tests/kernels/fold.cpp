// Fold-in's scores against float64. Its step is tested with the trainer's, in ranking/.
#include "kernels/fold.hpp"

#include "core/rows.hpp"
#include "simd/isa.hpp"
#include "support/support.hpp"

using namespace lorank;

TEST_CASE("fold-in scores the rows that it names, in float32 and in int8") {
  const uint32_t rows[] = {4, 0, 2, 2, 1, 3, 0, 4};
  const float scales[] = {0.5F, 2, 0.25F, 1, 4};
  for (const uint32_t rank : support::ranks) {
    const uint32_t stride = round_up(rank, 16);
    const auto vector = support::random_rows(1, rank, stride, 2);
    auto floats = support::random_rows(5, rank, stride);
    std::vector<int8_t> units(floats.size());
    for (size_t i = 0; i < floats.size(); ++i) {
      units[i] = static_cast<int8_t>(127 * floats[i]);
      floats[i] = scales[i / stride] * static_cast<float>(units[i]);
    }
    for (const uint32_t isa : support::isas()) {
      for (const bool int8 : {false, true}) {
        lorank_table table = {};
        table.stride = stride;
        table.rows = int8 ? static_cast<const void*>(units.data()) : floats.data();
        table.scales = int8 ? scales : nullptr;
        float scores[8];
        kernels<FoldKernels>(isa).score(vector.data(), padded(rank), table, rows, 8, scores);
        for (size_t i = 0; i < 8; ++i) {
          double expected = 0;
          for (size_t k = 0; k < rank; ++k)
            expected += double{vector[k]} * floats[rows[i] * stride + k];
          CHECK(support::near(scores[i], expected, 1e-3));
        }
      }
    }
  }
}
