// The vector of a query. With u(h) item h's vector at length 1, it is
//
//     taste x p  +  lately x (the mean of u(h), by 0.5^age)
//
// where p is the user's stored vector or, for a visitor, the closed form of model/prior.hpp. Fresh
// events move a stored vector as far as they move that closed form. The time follows the length of
// the history, and not the size of the model.
#pragma once

#include <cstdint>

#include "core/schedule.hpp"
#include "model/overlay.hpp"
#include "search/history.hpp"
#include "search/row_work.hpp"

namespace lorank {

// Whom a query is for.
struct Subject {
  uint32_t user;        // One of the model's, or LORANK_NONE.
  const float* vector;  // For a visitor, `rank` floats that stand for the closed form; or null.
  History history;
  bool keeps_seen;
};

// How a subject's items are scored, beyond the dot product.
struct Scoring {
  const Weights* weights;  // Null if there is no mix, or the subject has no history.
  const float* biases;     // For each of the model's own items, or null.
  uint32_t question;       // LORANK_NONE: nothing is known, and the biases are the popularity.

  // For any item, added or not.
  float bias_of(const Model& model, uint32_t item) const {
    if (question == LORANK_NONE) return popularity_of(model, item);
    if (item < model.items.count) return biases != nullptr ? biases[item] : 0;
    return weights != nullptr ? added_bias_of(model, question, item) : 0;
  }
};

class Taste : public RowWork {
 public:
  using RowWork::RowWork;

  // These two return padded(rank) floats in the scratch, which are zeros if the history tells
  // nothing, and hold until the next call.
  const float* closed_form(const History& history) const;
  const float* lately(const History& history) const;

  // Writes p, as padded(rank) floats, and says which of the mix's questions is asked.
  Scoring read_subject(const Subject& subject, float* vector) const;

  // The same, but writes the whole query.
  Scoring write_query(const Subject& subject, float* query) const;

  // Calls add(h, amount) with what each liked event adds to the query's product with `target`,
  // which is padded(rank) floats outside the scratch.
  void share_out(const History& history, const Weights* weights, const float* target,
                 FunctionRef<void(uint32_t item, float amount)> add) const;

 private:
  // Of the items that have a vector.
  struct Evidence {
    float weight;
    float signed_weight;
    float length_sum;
  };

  Evidence add_up(const History& history) const;
  void apply_gains(const Evidence& evidence, float sum_length) const;
};

}  // namespace lorank
