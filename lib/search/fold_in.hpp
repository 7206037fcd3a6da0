// A new user's vector, on a model that is only read.
#pragma once

#include <cstdint>

#include "core/matrix.hpp"
#include "core/random.hpp"
#include "core/rows.hpp"
#include "kernels/fold.hpp"
#include "model/model.hpp"

namespace lorank {

// Arithmetic on a few rows of scratch, of which the first holds the result.
class RowWork {
 public:
  static constexpr uint32_t scratch_rows = 3;

  // `scratch` has scratch_rows x padded(rank) floats.
  RowWork(const Model& model, float* scratch);

 protected:
  float* result() const { return scratch_[0]; }
  float* spare() const { return scratch_[1]; }
  // It holds until the next read.
  const float* read(uint32_t side, uint32_t row) const;

  float dot(const float* a, const float* b) const;
  float length(const float* row) const;
  void clear(float* row) const;
  // y = a x + b y.
  void combine(float a, const float* x, float b, float* y) const;
  // Makes a row `wanted` long, or zeros if it has no direction.
  void set_length(float* row, float wanted) const;
  // A damaged image, or factors near the limits, must not leave a vector that a query would refuse.
  const float* finite_result() const;

  const Model& model_;
  const FoldKernels& kernels_;
  Rows<float> scratch_;
};

// The time follows the length of the history, and not the size of the model.
class FoldIn : RowWork {
 public:
  using RowWork::RowWork;
  using RowWork::scratch_rows;

  // From rising items. A negative value marks a dislike. If `weighted`, the values count clicks;
  // otherwise only their signs matter. Returns padded(rank) floats in the scratch, which are zeros
  // if the history tells nothing.
  const float* user(SparseRow history, bool weighted = false) const;

 private:
  // Of the items that have a vector.
  struct Evidence {
    uint32_t count;
    float weight;
    float most_weight;
    float signed_weight;
    float mean_length;
  };

  struct Plan {
    uint32_t passes;
    uint32_t candidates;
    uint32_t steps_per_negative;
    Step step;
  };

  float read_entry(SparseRow history, uint32_t entry, bool weighted) const;
  Plan plan_for(const Evidence& evidence) const;
  Evidence add_up(SparseRow history, bool weighted) const;
  void estimate(const Evidence& evidence) const;
  void descend(SparseRow history, bool weighted, const Evidence& evidence) const;
  uint32_t hardest_negative(SparseRow known, uint32_t candidates, Random& random) const;
};

}  // namespace lorank
