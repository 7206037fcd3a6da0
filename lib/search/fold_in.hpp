// Vectors for new users and items, on a model that is only read.
#pragma once

#include <cstdint>

#include "core/matrix.hpp"
#include "core/random.hpp"
#include "core/rows.hpp"
#include "kernels/fold.hpp"
#include "model/model.hpp"

namespace lorank {

// Each result is padded(rank) floats in the scratch, and holds until the next call. The time
// follows the length of the list, and not the size of the model.
class FoldIn {
 public:
  static constexpr uint32_t scratch_rows = 4;

  // `scratch` has scratch_rows x padded(rank) floats.
  FoldIn(const Model& model, float* scratch);

  // From rising items. A negative value marks a dislike. With nothing liked, the result is zeros.
  // If `weighted`, the values count clicks; otherwise only their signs matter.
  const float* user(SparseRow history, bool weighted = false);

  // From the users who have it.
  const float* item(SparseRow users);

  // From weighted neighbours on one side.
  const float* blend(uint32_t side, SparseRow neighbours);

 private:
  // What the scratch's rows are for.
  enum : uint32_t { result_row, known_row, rival_row, direction_row };

  float dot(const float* a, const float* b) const;
  float length(const float* row) const;
  const float* finite_result();
  float sum_rows(uint32_t side, SparseRow rows, bool weighted);
  const float* hardest_rival(const float* user, SparseRow known, Random& random);
  const float* liked_item(SparseRow history, uint32_t skip);

  const Model& model_;
  const FoldKernels& kernels_;
  Rows<float> scratch_;
};

}  // namespace lorank
