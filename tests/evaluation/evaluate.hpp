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
  lorank_sizes sizes;
  const uint32_t workers = executor == nullptr ? 1 : executor->worker_count;
  REQUIRE(lorank_evaluator_measure(&options, &input, workers, &sizes, nullptr) == LORANK_OK);
  const support::Buffer state(sizes.state);
  const support::Buffer scratch(sizes.scratch);
  auto* const job = state.as<lorank_evaluator>();
  const lorank_workspace workspace = scratch.workspace(executor);
  REQUIRE(lorank_evaluator_init(job, state.size(), &options, &input, &workspace, nullptr) == 0);
  for (lorank_progress progress = {}; progress.finished == 0;) {
    REQUIRE(lorank_evaluator_step(job, &input, budget, &workspace, &progress, nullptr) == 0);
  }
  lorank_evaluation result;
  REQUIRE(lorank_evaluator_view(job, &result, nullptr) == LORANK_OK);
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
