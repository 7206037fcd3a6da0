// The training loops of BPR and CLiMF, and the step of the item graph.
//
// The loops walk a minibatch: one flat list of triples that spans several users. No branch is then
// mispredicted at the end of each user, and rows can be fetched well ahead.
#pragma once

#include <cstdint>
#include <limits>
#include <utility>

#include "core/matrix.hpp"
#include "core/rows.hpp"
#include "kernels/step.hpp"

namespace lorank {

constexpr uint32_t max_candidates = 1024;

// Each has a bit of ItemState::owners.
constexpr uint32_t max_minibatch_users = 32;

// The kernels use this many elements past the end of a list.
constexpr uint32_t list_slack = 64;

// A run of candidates serves at most this many triples, whose users fill the widest vector.
constexpr uint32_t panel_users = 16;

// The int8 rows that choose_negatives needs room for: the panel, and the minibatch's users.
constexpr uint32_t int8_user_rows = panel_users + max_minibatch_users;

struct Triple {
  uint32_t member;  // Which of the minibatch's users.
  uint32_t positive;
  uint32_t negative;
  float weight;  // 0: the triple does nothing.
};

// A few users, and a triple for each of their items, user by user.
struct Minibatch {
  uint32_t user_count;
  uint32_t users[max_minibatch_users];
  uint32_t ends[max_minibatch_users];  // Of each user's triples.
  Triple* triples;
  uint32_t triple_count;
};

// Side by side, so that one cache line serves them all.
struct ItemState {
  float squares;      // AdaGrad's sum.
  uint32_t owners;    // Bit m is set while member m of the minibatch is known to have the item.
  float shadow_unit;  // What one unit of its row in the shadow is worth.
};

struct Factors {
  Rows<float> users;
  Rows<float> items;
  float* user_squares;
  ItemState* item_states;
  Rows<int8_t> shadow;  // The items in 7 bits, to score candidates. Null with one candidate.
};

// Items in a random order. Negatives are taken from it in turn, so each is uniform.
struct NegativeSampler {
  const uint32_t* items;  // `size` of them, then the first `candidates + list_slack` again.
  uint32_t size;
  uint32_t position;
};

struct ClimfForm {
  float weight;           // Of all the slopes.
  bool per_item;          // Divide each user's sum over pairs by their number of items.
  uint32_t sample_shift;  // Picks the sample, for a user with very many items.
};

struct WeightedGraph {
  lorank_matrix edges;
  float weight;
};

// The caller's and the ranker's own, and the transpose of each.
constexpr uint32_t max_graphs = 4;
constexpr uint32_t max_pulled_items = 32;  // In one call.

// target += weight source, for rows that lie anywhere. A flat list lets them be fetched well ahead.
struct RowAdditions {
  static constexpr uint32_t capacity = for_speed ? 256 : 16;

  const float* sources[capacity];
  float* targets[capacity];
  float weights[capacity];
};

struct PairwiseKernels {
  static constexpr uint32_t widest_for_avx2 = 8;  // For write_shadow. See row_kernels.

  // Brings these items' rows of the shadow up to date.
  void (*write_shadow)(const Factors& factors, const uint32_t* items, uint32_t count);

  // Gives each triple the hardest of `candidates` items that its user lacks, or weight 0 if a
  // bounded search finds none. A negative that a user gets several times weighs less. Returns how
  // many triples got one. `spare` is room for int8_user_rows.
  uint32_t (*choose_negatives)(const Factors& factors, Minibatch& batch, NegativeSampler& sampler,
                               uint32_t candidates, int8_t* spare);

  // A step of stochastic gradient descent for each triple, which also rewrites its negative's
  // shadow. `extra_slopes`, if any, are added to the positives' slopes. Returns the weighted mean
  // of the triples' -log s(x).
  float (*descend)(const Factors& factors, Minibatch& batch, const float* extra_slopes, Step step);

  // CLiMF's c for each triple's positive. Returns the sum of the weighted -log s(f). Both arrays
  // have a float for each triple, and list_slack more.
  float (*climf_slopes)(const Factors& factors, const Minibatch& batch, ClimfForm form,
                        float* slopes, float* spare);

  // A step of gradient ascent on published CLiMF, for each user. `gradient` is room for one row.
  void (*climf_ascend)(const Factors& factors, const Minibatch& batch, const float* slopes,
                       Step step, float* gradient);

  // For each item i of `chosen`, with its value for h, writes a row of `results`:
  //
  //     (q_i + h sum_j W_ij q_j) / (1 + h sum_j W_ij)
  //
  // W is the weighted sum of the graphs, without its diagonal. Returns the number of edges.
  uint32_t (*pull)(Rows<float> items, SparseRow chosen, const WeightedGraph* graphs,
                   uint32_t graph_count, float* results);

  // Makes the first `count`, in order.
  void (*add_rows)(const RowAdditions& additions, uint32_t count, size_t width);
};

}  // namespace lorank
