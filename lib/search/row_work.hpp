// Arithmetic on a few rows of scratch, of which the first holds the result.
#pragma once

#include <cstdint>

#include "core/rows.hpp"
#include "kernels/top.hpp"
#include "model/model.hpp"

namespace lorank {

class RowWork {
 public:
  static constexpr uint32_t scratch_rows = 3;

  // `scratch` has scratch_rows x padded(rank) floats.
  RowWork(const Model& model, float* scratch);

  // It holds until the next read.
  const float* read(uint32_t side, uint32_t row) const;
  float dot(const float* a, const float* b) const;

 protected:
  float* result() const { return scratch_[0]; }
  float* spare() const { return scratch_[1]; }

  // Adds items, each at length 1 times a weight, to a result that it first clears.
  // A microcontroller adds int8 rows in fixed point, in the spare row.
  class DirectionSum {
   public:
    explicit DirectionSum(const RowWork& work);
    // Returns the item's length. One of length 0 adds nothing.
    float add(uint32_t item, float weight);
    void finish();

   private:
    const RowWork& work_;
    uint32_t pending_ = 0;  // Rows in the fixed-point sum.
  };

  float length(const float* row) const;
  void clear(float* row) const;
  // y = a x + b y.
  void combine(float a, const float* x, float b, float* y) const;
  // Makes a row `wanted` long, or zeros if it has no direction.
  void set_length(float* row, float wanted) const;
  // A damaged image, or factors near the limits, must not leave a vector that a query would refuse.
  const float* finite_result() const;

  const Model& model_;
  const TopKernels& kernels_;
  Rows<float> scratch_;
};

}  // namespace lorank
