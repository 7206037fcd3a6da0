// A recommender's metrics on test data, for train and evaluate.
#pragma once

#include <cstdint>

#include "lorank.h"
#include "readers/dataset.hpp"
#include "report.hpp"
#include "session.hpp"

namespace command {

class Evaluation {
 public:
  void declare(Options& options);

  // The rows and columns of `train` start with the model's, and `test` is matched to them by id.
  // A test item that the model lacks is a miss. A test user whom it lacks is folded in.
  void report(Session& session, const lorank_model& model, const Dataset& train,
              const Dataset& test, Report& report) const;

 private:
  uint32_t cutoff_ = 0;
};

}  // namespace command
