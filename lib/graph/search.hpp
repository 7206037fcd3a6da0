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

namespace lorank {

// What all searches read.
struct Catalogue {
  const NeighbourKernels* kernels;
  uint32_t neighbour_count;
  uint32_t search_limit;
  bool newcomers;
  lorank_matrix queries;   // Sparse: x of each item or newcomer.
  Rows<float> dense_rows;  // Dense: x of the items, then of the newcomers.
  // An inverted index: the items that have each sparse feature, or that are nearest to each dense
  // cell's pivot.
  lorank_matrix postings;
  Rows<float> rows_by_cell;  // Dense: x again in the postings' order, so that a cell is one run.
  Rows<float> pivots;
  const lorank_matrix* item_clusters;  // Null: there are none.
  const lorank_matrix* user_clusters;  // Null: features are in every cluster.
  Rows<float> gains;                   // Clusters x items: g.

  uint32_t item_count() const { return postings.column_count; }
  bool is_in(uint32_t feature, uint32_t cluster) const;
};

// What one worker writes. Each array but the heap has a place for every item.
struct SearchScratch {
  float* sums;  // All zero between searches.
  uint32_t* items;
  float* scores;
  Neighbour* heap;
};

// The most cells that a dense search opens. It is three times the usual, as cells differ in size.
constexpr uint32_t probed_cells = 96;

// Where common features were cut short, this many candidates for each neighbour get their exact
// scores.
constexpr uint32_t rescored_per_neighbour = 4;

constexpr uint32_t heap_size(uint32_t neighbour_count) {
  return rescored_per_neighbour * neighbour_count + probed_cells;
}

class NeighbourSearch {
 public:
  NeighbourSearch(const Catalogue& catalogue, const SearchScratch& own, uint32_t row);

  // Both leave the neighbours in found(), by rising item.
  void run_sparse();
  void run_dense();
  // Leaves the `count` cells whose pivots are nearest in found(), nearest first.
  void find_cells(const float* query, uint32_t count);

  const Shortlist& found() const { return found_; }
  size_t work() const { return work_; }

 private:
  enum class Walk { accumulate, complete };

  void walk_features(Walk walk);
  void accumulate(SparseRow postings, Range window, float weight, const float* gains);
  void complete(SparseRow postings, Range window, float weight, const float* gains);
  Range window_of(SparseRow postings, uint32_t limit) const;
  void list(const uint32_t* items, uint32_t count);
  void keep(uint32_t limit, Order order);

  const Catalogue& catalogue_;
  const SearchScratch& own_;
  uint32_t row_;
  uint32_t anchor_;  // The item itself, or for a newcomer an arbitrary one.
  uint32_t self_;    // The item itself, or LORANK_NONE.
  Shortlist found_;
  bool cut_short_ = false;
  size_t work_ = 1;
};

}  // namespace lorank
