// The information curve: PLSA at each of several ranks, scored on tokens that it did not see.
#pragma once

#include <cstdint>

#include "core/arena.hpp"
#include "core/matrix.hpp"

namespace lorank {

// The start of the caller's state buffer.
struct Curve {
  static constexpr uint32_t expected_signature = 0x5543524C;  // "LRCU"

  uint32_t signature;
  lorank_plsa_options options;
  MatrixTag tag;
  bool ranks_are_given;
  bool fitting;      // The scratch holds a trainer for the next point.
  uint32_t attempt;  // At the next point; the best on the kept tokens counts.
  double mutual_information;
  double held_margin;        // The held-out likelihood per token under the kept term frequencies.
  lorank_progress progress;  // Its passes are points.

  Slot<lorank_curve_point> points;  // In the state.

  // In the scratch. The work area serves the trainer, and between fits the scores.
  size_t scratch_size;
  size_t trainer_size;
  size_t work_size;
  Slot<float> kept;
  Slot<float> held;
  Slot<char> trainer;
  Slot<char> work;
};

[[nodiscard]] Status measure_curve(const lorank_plsa_options& options,
                                   const lorank_curve_input& input, lorank_sizes& sizes,
                                   lorank_error* error);

[[nodiscard]] Status init_curve(void* buffer, uint64_t state_size,
                                const lorank_plsa_options& options, const lorank_curve_input& input,
                                const lorank_workspace& workspace, lorank_error* error);

[[nodiscard]] Status step_curve(Curve& curve, const lorank_matrix* counts, uint64_t work_limit,
                                const lorank_workspace& workspace, lorank_error* error);

// The points so far.
lorank_curve_result result_of(const Curve& curve);

}  // namespace lorank
