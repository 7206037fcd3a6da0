// One item's nearest neighbours (docs/graphs.md). Every kind of graph is one formula,
//
//     W_ij = sum_c g_ic g_jc sum_{f in c} x_if x_jf
//
// over rows x of length 1. Without co-clusters there is one c, and g is 1. With them, g_ic is item
// i's membership of c, or 1 in the hard form, divided by the length of the part of x_i that is in
// c. A user is in their own co-clusters, and any other feature is in all.
#pragma once

#include <cstdint>

#include "core/matrix.hpp"
#include "core/rows.hpp"
#include "graph/shortlist.hpp"
#include "kernels/top.hpp"

namespace lorank {

// What all searches read.
struct SearchTables {
  const TopKernels* kernels;
  uint32_t neighbour_count;
  uint32_t search_limit;
  bool newcomers;
  lorank_matrix queries;   // Sparse: x of each item or newcomer.
  Rows<float> dense_rows;  // Dense: x of the items, in the postings' order, then of the newcomers.
  const uint32_t* places;  // Of each item there.
  // An inverted index: the items that have each sparse feature, or that are nearest to each pivot,
  // which is one of the items. Those make its cell.
  lorank_matrix postings;
  SparseRow pivots;
  const lorank_matrix* item_clusters;  // Null: there are none.
  const lorank_matrix* user_clusters;  // Null: features are in every cluster.
  Rows<float> gains;                   // Clusters x items: g.

  uint32_t item_count() const { return postings.column_count; }
  bool is_in(uint32_t feature, uint32_t cluster) const;
};

// What one worker writes. Each array but the last has a place for every item.
struct SearchScratch {
  float* sums;  // All zero between searches.
  uint32_t* items;
  Neighbour* shortlists;
};

// The most cells that a dense search opens. It is three times the usual, as cells differ in size.
constexpr uint32_t probed_cells = 96;

// Where common features were cut short, this many candidates for each neighbour get their exact
// scores.
constexpr uint32_t rescored_per_neighbour = 4;

constexpr uint32_t shortlists_size(uint32_t neighbour_count) {
  return 2 * (rescored_per_neighbour * neighbour_count + probed_cells);
}

class NeighbourSearch {
 public:
  NeighbourSearch(const SearchTables& tables, const SearchScratch& own, uint32_t row);

  // Both give the neighbours by rising item.
  Neighbours run_sparse();
  Neighbours run_dense();
  // The `count` pivots that are nearest to the dense row, nearest first.
  Neighbours find_pivots(uint32_t count);

  size_t work() const { return work_; }

 private:
  enum class Walk { accumulate, complete };

  void walk_features(Walk walk);
  void accumulate(SparseRow postings, Range window, float weight, const float* gains);
  void complete(SparseRow postings, Range window, float weight, const float* gains);
  Range window_of(SparseRow postings, uint32_t limit) const;
  float shared_gain(uint32_t item) const;
  template <class PlaceAt, class Take>
  void score_dense(Range numbers, PlaceAt place_at, float least, Take take);

  const SearchTables& tables_;
  const SearchScratch& own_;
  uint32_t row_;
  uint32_t anchor_;  // The item itself, or for a newcomer an arbitrary one.
  uint32_t self_;    // The item itself, or LORANK_NONE.
  uint32_t met_count_ = 0;
  Neighbours candidates_ = {};
  bool cut_short_ = false;
  size_t work_ = 1;
};

}  // namespace lorank
