// A recommender's metrics on test data, for train and evaluate.
#pragma once

#include <string>

#include "model.hpp"

namespace command {

// One side of a split. Its rows and columns start with the model's.
struct Part {
  lorank_matrix matrix;
  lorank_histories histories;
};

struct Evaluation : lorank_evaluation_options {
  Evaluation() : lorank_evaluation_options(sized<lorank_evaluation_options>()) {}
  void declare(Options& options);

  // A test item that the model lacks is a miss, and a test user whom it lacks is a visitor.
  void report(Session& session, const lorank_model& model, Part train, const Part& test,
              const std::string& test_name) const;
};

// Refuses a start that has learnt from `test`. The new model forgets what it held, so its own
// evaluation could not tell. `ids` names the rows and columns of both matrices.
void check_start(Session& session, const Model& start, const lorank_matrix& train,
                 const lorank_matrix& test, const View& ids, const std::string& test_name);

}  // namespace command
