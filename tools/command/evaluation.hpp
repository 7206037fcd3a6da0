// A recommender's metrics on test data, for train and evaluate.
#pragma once

#include <string>

#include "library.hpp"
#include "report.hpp"
#include "session.hpp"

namespace command {

// One side of a split. Its rows and columns start with the model's.
struct Part {
  lorank_matrix matrix;
  lorank_histories histories;
};

class Evaluation {
 public:
  void declare(Options& options);
  [[nodiscard]] bool keeps_seen() const { return options_.keep_seen != 0; }
  [[nodiscard]] bool needs_order() const { return options_.each_basket != 0; }

  // A test item that the model lacks is a miss, and a test user whom it lacks is a visitor.
  void report(const Session& session, const lorank_model& model, Part train, const Part& test,
              const std::string& test_name, Report& report) const;

 private:
  lorank_evaluation_options options_ = sized<lorank_evaluation_options>();
};

}  // namespace command
