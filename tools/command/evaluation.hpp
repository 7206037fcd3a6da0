// A recommender's metrics on test data, for train and evaluate.
#pragma once

#include <cstdint>
#include <string>

#include "library.hpp"
#include "report.hpp"
#include "session.hpp"

namespace command {

// The rows and columns of both matrices start with the model's. A test item that the model lacks
// is a miss, and a test user whom it lacks is folded in.
struct Trial {
  lorank_matrix train;
  lorank_matrix test;
  std::string test_name;
  const float* recent = nullptr;  // For each item, if recent popularity is a baseline too.
};

class Evaluation {
 public:
  void declare(Options& options);
  void report(Session& session, const lorank_model& model, const Trial& trial,
              Report& report) const;

 private:
  uint32_t cutoff_ = 0;
};

}  // namespace command
