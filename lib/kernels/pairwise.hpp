// The training loops of BPR and CLiMF, and the step of the item graph.
//
// The loops walk one flat list of triples that spans several users. Their trip counts are then
// fixed, so no branch is mispredicted at the end of each user, and rows can be fetched well ahead.
#pragma once

#include <cstdint>
#include <limits>

#include "core/matrix.hpp"
#include "core/rows.hpp"
#include "kernels/step.hpp"

namespace lorank {

constexpr uint32_t max_candidates = 1024;
constexpr uint32_t max_visitors = 32;

// The kernels use this many elements past the end of a list.
constexpr uint32_t list_slack = 32;

struct Triple {
  uint32_t visitor;
  uint32_t positive;
  uint32_t negative;
  float weight;  // 0: the triple does nothing.
};

// Side by side, so that one cache line serves both.
struct ItemState {
  float squares;    // AdaGrad's sum.
  uint32_t owners;  // Bit v is set while visitor v is known to have the item.
};

// A few users, and a triple for each of their items, user by user.
struct Visit {
  uint32_t visitor_count;
  uint32_t users[max_visitors];
  uint32_t ends[max_visitors];  // Of each visitor's triples.
  Triple* triples;
  uint32_t triple_count;
};

// Items in a random order. Negatives are taken from it in turn, so each is uniform.
struct Ring {
  const uint32_t* items;  // `size` of them, then the first `candidates + list_slack` again.
  uint32_t size;
  uint32_t position;
};

struct Factors {
  Rows<float> users;
  Rows<float> items;
  float* user_squares;
  ItemState* item_states;
};

struct ClimfForm {
  float weight;           // Of all the slopes.
  bool per_item;          // Divide each user's sum over pairs by their number of items.
  uint32_t sample_shift;  // Picks the sample, for a user with very many items.
};

// A run of candidates serves at most this many triples, which are scored together.
constexpr uint32_t seat_count = 16;

struct PairwiseKernels {
  // Gives each triple the hardest of `candidates` items that its user lacks, or weight 0 if a
  // bounded search finds none. A negative that a user gets several times weighs less. Returns how
  // many triples got one. `panel` is room for seat_count rows.
  uint32_t (*choose_negatives)(const Factors& factors, Visit& visit, Ring& ring,
                               uint32_t candidates, float* panel);

  // A step of stochastic gradient descent for each triple. `own_slopes`, if any, are those of
  // climf_slopes. Returns the weighted mean of the triples' -log s(x).
  float (*descend)(const Factors& factors, Visit& visit, const float* own_slopes, Step step);

  // CLiMF's c for each triple's positive. Returns the sum of the weighted -log s(f). Both arrays
  // have a float for each triple, and list_slack more.
  float (*climf_slopes)(const Factors& factors, const Visit& visit, ClimfForm form, float* slopes,
                        float* spare);

  // A step of gradient ascent on published CLiMF, for each visitor. `gradient` is room for one row.
  void (*climf_ascend)(const Factors& factors, const Visit& visit, const float* slopes, Step step,
                       float* gradient);

  // result = (q_i + h sum_j W_ij q_j) / (1 + h sum_j W_ij), for W the mean of two rows.
  void (*pull)(Rows<float> items, uint32_t item, SparseRow forth, SparseRow back, float h,
               float* result);
};

}  // namespace lorank
