// The penalty that draws neighbouring items together, for edge weights W:
//
//     (lambda_f / 2) sum_ij W_ij |q_i - q_j|^2
//
// kernels/pull.inc takes the step. There are up to two graphs: the caller's, and
// one of each item's nearest by their users, which the ranker finds before its first epoch.
#pragma once

#include "graph/builder.hpp"
#include "kernels/pairwise.hpp"

namespace lorank {

// A graph's transpose, in the scratch.
struct BackEdges {
  void lay_out(uint32_t item_count, uint32_t edge_count, Arena& arena);
  Transposition of(const lorank_matrix& graph, void* scratch) const;

  Slot<uint32_t> offsets;
  Slot<uint32_t> columns;
  Slot<float> values;
};

// The graph from the interactions. The builder runs as a job inside the ranker's scratch.
class NeighbourGraph {
 public:
  // `counts` has the shape of the interactions, and room for the entries that are not zeros.
  void lay_out(const lorank_matrix& counts, uint32_t workers, Arena& arena);
  void start(const lorank_matrix& interactions, uint32_t isa, const lorank_workspace& workspace);

  // Returns true once the graph and its transpose are whole.
  bool build(const lorank_matrix& interactions, Budget& budget, const lorank_workspace& workspace);

  Transposition edges(void* scratch) const;
  double total_weight() const { return total_weight_; }

 private:
  GraphBuilder& builder(void* scratch) const;

  lorank_matrix counts_;
  uint32_t workers_;
  Slot<char> builder_state_;
  Slot<char> builder_scratch_;
  BackEdges back_;
  uint32_t next_unit_;
  double total_weight_;
};

struct Ranker;

// Epochs from one step on the graphs to the next, or 0 for never. The last epoch always has one.
// The ranker's own graph does as well with a double step every second epoch, in half the time.
inline uint32_t pull_interval(const lorank_ranker_options& options) {
  if (options.graph_weight > 0) return 1;
  return options.neighbour_weight > 0 ? 2 : 0;
}

// The step on the graphs, for up to max_pulled_items places among the active items. It goes to the
// scratch, and is copied back once all items have had theirs. Both return the work done.
uint32_t pull_items(Ranker& ranker, const lorank_matrix* given, Range places, float step_size,
                    void* scratch);
uint32_t copy_pulled(Ranker& ranker, Range places, void* scratch);

}  // namespace lorank
