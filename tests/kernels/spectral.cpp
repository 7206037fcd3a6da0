#include "kernels/spectral.hpp"

#include "simd/isa.hpp"
#include "support/support.hpp"

using namespace lorank;
using support::near;
using support::random_rows;

TEST_CASE("a sparse product, through its recurrence, matches float64") {
  const support::Matrix matrix = support::planted(6, 20, 2, 0.5F, 0.1F);
  for (const uint32_t isa : support::isas()) {
    for (const uint32_t rank : support::ranks) {
      const uint32_t width = padded(rank);
      std::vector<float> table = random_rows(20, rank, width);
      std::vector<float> current = random_rows(6, rank, width, 2);
      const std::vector<float> previous = random_rows(6, rank, width, 3);
      std::vector<float> result = previous;
      kernels<SpectralKernels>(isa).multiply_sparse(matrix.view(), {1, 5}, {table.data(), width},
                                                    {2, -0.5F, -1}, {current.data(), width},
                                                    {result.data(), width});
      bool right = true;
      for (size_t at = 0; at < result.size(); ++at) {
        const size_t row = at / width;
        double expected = -0.5 * current[at] - previous[at];
        for (uint32_t entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
          expected +=
              2.0 * matrix.values[entry] * table[matrix.columns[entry] * width + at % width];
        }
        right &= near(result[at], row >= 1 && row < 5 ? expected : previous[at]);
      }
      CHECK(right);
    }
  }
}

TEST_CASE("a dense product matches float64, with its left side plain or transposed") {
  const std::vector<float> left = random_rows(16, 16, 16);
  for (const uint32_t isa : support::isas()) {
    for (const uint32_t rank : support::ranks) {
      for (const Strided view : {Strided{left.data(), 16, 1}, Strided{left.data(), 1, 16}}) {
        const uint32_t width = padded(rank);
        std::vector<float> table = random_rows(11, rank, width + 8, 2);
        const support::Buffer result(sizeof(float) * 16 * width);
        kernels<SpectralKernels>(isa).multiply_dense(view, {table.data(), width + 8}, 16, 11,
                                                     {result.as<float>(), width});
        bool right = true;
        for (size_t at = 0; at < 16 * width; ++at) {
          double expected = 0;
          for (size_t term = 0; term < 11; ++term) {
            expected += double{left[at / width * view.row_step + term * view.column_step]} *
                        table[term * (width + 8) + at % width];
          }
          right &= near(result.as<float>()[at], expected);
        }
        CHECK(right);
      }
    }
  }
}

TEST_CASE("fuzzy weights match float64, and ignore centres that are far away") {
  for (const uint32_t isa : support::isas()) {
    for (const uint32_t rank : support::ranks) {
      const uint32_t width = padded(rank);
      const double fuzzifier = rank % 2 == 0 ? 1.2 : 2;
      std::vector<float> distances = random_rows(strip_rows, rank, width);
      for (size_t at = 0; at < distances.size(); ++at) {
        distances[at] = at % width < rank ? distances[at] + 1.01F : 1e20F;
      }
      std::vector<float> weights = distances;
      weights[0] = -1e-7F;  // A point that is its centre, but for rounding.
      distances[0] = 1e-12F;
      kernels<SpectralKernels>(isa).weigh_memberships({weights.data(), width},
                                                      static_cast<float>(fuzzifier));
      const auto closeness = [&](size_t at) {
        return std::pow(distances[at], -1 / (fuzzifier - 1));
      };
      bool right = true;
      for (size_t start = 0; start < weights.size(); start += 7 * width) {
        double total = 0;
        for (size_t k = 0; k < rank; ++k) total += closeness(start + k);
        for (size_t at = start; at < start + width; ++at) {
          right &= near(weights[at], std::pow(closeness(at) / total, fuzzifier), 2e-5);
        }
      }
      CHECK(right);
    }
  }
}
