// The penalty that draws neighbouring items together, for edge weights W:
//
//     (lambda_f / 2) sum_ij W_ij |q_i - q_j|^2
//
// kernels/pull.inc takes the step. There are up to two graphs: the caller's, and
// one of each item's closest links, which the ranker counts before its first epoch.
#pragma once

#include "counts/links.hpp"
#include "kernels/pairwise.hpp"

namespace lorank {

// A graph's arrays, in the scratch.
struct EdgeArrays {
  void lay_out(uint32_t item_count, uint32_t edge_count, Arena& arena);
  // For the transpose of that graph.
  Transposition of(const lorank_matrix& graph, void* scratch) const;

  Slot<uint32_t> offsets;
  Slot<uint32_t> columns;
  Slot<float> values;
};

struct Ranker;

// The graph from the interactions: the first few of each item's links, with their cosines.
class NeighbourGraph {
 public:
  // A ranker that has no mix has links counted for this alone.
  void lay_out(const lorank_matrix& interactions, bool counts_links, uint32_t workers,
               Arena& arena);

  void find(Ranker& ranker, const lorank_matrix& interactions, const lorank_workspace& workspace);

  Transposition edges(void* scratch) const;
  // What makes the edges of that many items add up to 1 for each, in the mean.
  float unit(uint32_t item_count) const {
    return total_weight_ > 0 ? static_cast<float>(item_count) / total_weight_ : 0;
  }

 private:
  void choose(const Mix& mix, uint32_t item, void* scratch);

  uint32_t item_count_;
  uint32_t link_count_;
  bool counts_links_;
  float total_weight_;
  LinkCounter links_;
  Slot<Mix> mix_;
  EdgeArrays forth_;
  EdgeArrays back_;
};

// Averages the items' first rows with their neighbours' several times, and brings them to length 1.
void smooth_items(Ranker& ranker, const lorank_matrix* given, const lorank_workspace& workspace);

// The step on the graphs, if one is due after the last epoch.
void pull_items(Ranker& ranker, const lorank_matrix* given, const lorank_workspace& workspace);

}  // namespace lorank
