// Runs an evaluation in buffers of the measured sizes.
#pragma once

#include <array>

#include "model/served.hpp"

namespace served {

using Figures = std::array<double, 6>;

inline Figures figures(const lorank_metrics& m) {
  return {m.precision, m.recall, m.map, m.ndcg, m.mrr, m.auc};
}

inline void check_figures(const lorank_metrics& actual, const Figures& expected,
                          double tolerance = 1e-12) {
  for (size_t i = 0; i < expected.size(); ++i) {
    CHECK_MESSAGE(support::near(figures(actual)[i], expected[i], tolerance), i, ": ",
                  figures(actual)[i], " for ", expected[i]);
  }
}

inline lorank_evaluation evaluate(const lorank_evaluation_options& options,
                                  const lorank_evaluation_input& input,
                                  uint64_t budget = LORANK_UNTIL_FINISHED,
                                  const lorank_executor* executor = nullptr) {
  lorank_evaluation result;
  support::Buffer scratch;
  support::finish(lorank_evaluation_step, options, input, budget, result, scratch, executor);
  return result;
}

inline lorank_evaluation evaluate(const lorank_model& model, const support::Matrix& train,
                                  const support::Matrix& test, uint32_t cutoff,
                                  uint64_t budget = LORANK_UNTIL_FINISHED,
                                  const lorank_executor* executor = nullptr) {
  const lorank_matrix views[] = {train.view(), test.view()};
  return evaluate({sizeof(lorank_evaluation_options), cutoff, 0, 0},
                  {&model, views, views + 1, nullptr, nullptr}, budget, executor);
}

}  // namespace served
