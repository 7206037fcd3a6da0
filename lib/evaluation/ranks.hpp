// Where a model ranks each user's test items, among all the items that the user does not have.
//
// No ranking is ever sorted or stored. The scores of a user's test items are thresholds, and all
// that the metrics need is how many other items reach each threshold.
#pragma once

#include <cstdint>

#include "model/model.hpp"

namespace lorank {

struct Trial {
  const Model& model;
  const lorank_matrix& train;
  const lorank_matrix& test;
  uint32_t item_count;
  // A place for each entry of `test`. Those of one user are used from the front.
  float* thresholds;
  uint32_t* above;

  // A test entry is relevant unless it is a stored zero or is also in `train`.
  bool is_relevant(uint32_t user, uint32_t entry) const;
  // A relevant item is ranked if the model offers it, and otherwise is a miss.
  bool is_offered(uint32_t item) const;
  bool is_ranked(uint32_t user, uint32_t entry) const {
    return is_relevant(user, entry) && is_offered(test.columns[entry]);
  }
};

// Highest first.
void sort_thresholds(float* thresholds, uint32_t count);

// Counts a score at the highest threshold that it reaches, if any.
void tally(float score, const float* thresholds, uint32_t count, uint32_t* tallies);

// The users that one task ranks. They share the cost of packing the items.
constexpr uint32_t users_per_task = 192;

size_t rank_scratch_size(const Model& model);

// Sets `above` for up to users_per_task users: for each of their ranked items, from the best down,
// the number of other candidates that score at least as high.
void rank_users(const Trial& trial, Range users, void* scratch);

}  // namespace lorank
