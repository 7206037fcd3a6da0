// The weights of one question's parts, from held-out events.
//
// A case is a short list of the best items under the weights so far. If an item that the user went
// on to have is in it, the softmax of the scores over the list should favour that item. The list
// does not depend on which item that was, so this likelihood is not biased by how the list was
// chosen. It is concave. Each round of cases adds its quadratic approximation to those of the
// earlier rounds, and the weights go to the top of the sum, so no case is stored.
#pragma once

#include <cstdint>

#include "core/rows.hpp"
#include "model/mix.hpp"

namespace lorank {

// The slope and curvature of the likelihood of some cases.
struct Evidence {
  float weight;
  float foreseen;  // The weight times the mean chance that the wanted items were given.
  float slopes[part::count];
  float curvatures[part::count][part::count];  // Only the lower triangle is used.

  // `parts` has each part's value for each of the list's items, and `wanted` what each of those
  // weighs as an item to favour. `spare` has a float for each.
  void add(const Weights& weights, Rows<float> parts, const float* wanted, uint32_t count,
           float* spare);
  // That of other cases, at the same weights.
  void add(const Evidence& other);
};

class WeightFit {
 public:
  // Parts whose bit is clear in `usable` keep their first weight. A query reads the links of about
  // `history_size` items. The first weights count for more if an earlier trial chose them. A
  // doubted part must gain as much as links must, and well over chance however few the cases.
  void start(const Weights& first, bool were_chosen, uint32_t usable, float history_size,
             bool doubts_popularity);

  // Takes in evidence that was gathered at these weights.
  void add(const Evidence& evidence, const Weights& weights);
  // Counts what has been taken in for less, as it was gathered at weights that were far off.
  void fade();

  // The links are most of a case's cost, so they go as soon as it is clear that they gain too
  // little.
  void drop_weak_links(Weights& weights);
  // Whether more cases would hardly change the weights, or the choice to keep the links.
  bool has_enough(const Weights& weights) const;
  // Moves the weights to the best. After the last round, a part that gains too little gets none.
  void solve(Weights& weights, bool is_last) const { solve(weights, is_last, 0); }

  uint32_t usable() const { return usable_; }

 private:
  // `benefit` is that of the doubt: it is added to the root of each part's gain, which chance moves
  // by about 0.7.
  void solve(Weights& weights, bool may_prune, float benefit) const;
  bool keeps_links(Weights weights, float benefit) const;
  float needed_gain(uint32_t number) const;

  Weights first_;
  float first_cases_;  // What they count for.
  uint32_t usable_;
  float history_size_;
  bool doubts_popularity_;
  Evidence sum_;  // Its slopes are those at weights of 0.
};

}  // namespace lorank
