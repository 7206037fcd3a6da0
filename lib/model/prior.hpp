// What the users in training were like, from which a new user follows in closed form.
//
// Each of a user's items, scaled to length 1, is taken as a noisy linear reading q of their vector
// p. With m the mean user and c the mean reading, the best linear estimate from n readings is,
// along any one direction,
//
//     p = m + slope * n / (n + half_count) * (mean of the n readings - c)
//
//     slope = var(p) / cov(p, q)        half_count = 1.3 (var(q) var(p) / cov(p, q)^2 - 1)
//
// The mean user's direction and a few principal ones each have their own two numbers, and all other
// directions share a pair. That ranks within 1% of whole covariance matrices, and its size and time
// grow with the rank and not with its square.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/steps.hpp"
#include "model/model.hpp"

namespace lorank {

constexpr uint32_t prior_directions = 4;  // More rank no better.

// The floats of a prior, as a trainer and an image hold them. Unused directions are zeros.
template <class Float>
struct Prior {
  Prior(Float* floats, uint32_t rank)
      : mean_user(floats),
        mean_item(mean_user + padded(rank)),
        directions{mean_item + padded(rank), padded(rank)},
        slopes(directions[prior_directions]),
        half_counts(slopes + prior_directions + 1) {}

  Float* mean_user;
  Float* mean_item;
  Rows<Float> directions;  // Orthonormal.
  Float* slopes;           // For each direction, and then for the rest.
  Float* half_counts;      // Likewise.
};

constexpr uint32_t prior_size(uint32_t rank) {
  return (2 + prior_directions) * padded(rank) + 2 * (prior_directions + 1);
}

// A sample of a trainer's data, kept in its state so that every view can have a prior.
class PriorSample {
 public:
  void lay_out(Arena& state, uint32_t user_capacity, uint32_t rank);
  void draw(void* state, const lorank_matrix& interactions, const float* user_counts);
  // For a trainer's model.
  void fit(Steps& steps, void* state, const Model& model) const;
  // Null if there are too few users.
  const float* fitted(const void* state, uint32_t rank) const;

  struct User {
    uint32_t row;
    uint32_t items[4];
  };

 private:
  Slot<User> users_;
  Slot<float> floats_;  // The prior, after two rows to work in, and then the sums of its gains.
  uint32_t count_;
};

}  // namespace lorank
