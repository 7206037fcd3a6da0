// The job that finds every item's nearest neighbours and gathers them into a sparse matrix.
#pragma once

#include <cstdint>

#include "core/job.hpp"
#include "core/transpose.hpp"
#include "graph/search.hpp"
#include "graph/shortlist.hpp"

namespace lorank {

// The sizes of a job, which follow from the options and the counts, and where its arrays lie.
struct GraphLayout {
  void lay_out(const lorank_graph_options& options, const lorank_graph_input& input, bool dense,
               uint32_t workers, Arena& state, Arena& scratch);

  uint32_t item_count;
  uint32_t row_count;   // Items or newcomers.
  uint32_t list_count;  // Of the postings: features, users or, for cells, items.
  uint32_t pivot_count;
  uint32_t neighbour_count;
  uint32_t search_limit;
  uint32_t width;        // Of a dense row; 1 for sparse ones.
  uint32_t worker_size;  // Of each of a worker's arrays.

  ShortRows result;  // In the state.

  // Each item's users or its pivot. The offsets of one pivot each are also the places of the dense
  // rows, and go on being those once the rows have moved.
  Slot<uint32_t> row_offsets;
  Slot<uint32_t> row_columns;
  Slot<float> row_values;  // x, sparse or dense.
  Slot<uint32_t> posting_offsets;
  Slot<uint32_t> posting_items;
  Slot<float> posting_values;
  Slot<float> rarities;
  Slot<uint32_t> pivots;
  Slot<float> gains;
  Slot<float> sums;  // Each worker's scratch.
  Slot<uint32_t> items;
  Slot<Neighbour> shortlists;
};

class GraphBuilder : public Job {
 public:
  static constexpr uint32_t expected_signature = 0x48505247;  // "GRPH"

  using Options = lorank_graph_options;
  static constexpr Options defaults = {sizeof(Options), /*neighbour_count=*/10, /*tf_idf=*/1,
                                       /*soft=*/1,      /*search_limit=*/2048,  LORANK_ISA_BEST,
                                       /*sharp=*/0};

  struct Input : lorank_graph_input {
    Matrices matrices() const;
    // Which of the inputs those are.
    uint32_t form() const { return (features != nullptr ? 1 : 0) | (newcomers != nullptr ? 2 : 0); }
  };

  Options options;

  Status check(const Input& input, lorank_error* error);
  void lay_out(const Input& input, Arena& state, Arena& scratch);
  static Status check_entries(const lorank_matrix& matrix, lorank_error* error);
  Status inspect(const Input& input, const Buffers& buffers, lorank_error* error);
  void start(const Input& input, const lorank_workspace& workspace);
  Status step(const Input& input, const lorank_workspace& workspace, lorank_error* error);
  lorank_matrix view() const { return layout_.result.view(this); }

 private:
  void index_sparse(const lorank_graph_input& input, bool tf_idf, void* scratch) const;
  void index_dense(const lorank_graph_input& input, void* scratch) const;
  SearchTables search_tables(const lorank_graph_input& input, void* scratch) const;
  size_t move_row(const lorank_matrix& features, uint32_t place, void* scratch) const;
  SearchScratch scratch_of(uint32_t worker, void* scratch) const;
  void sort_into_cells(const Input& input, const lorank_workspace& workspace);
  void search(const Input& input, const lorank_workspace& workspace);

  GraphLayout layout_;
  bool inspected_;
  uint32_t form_;
  bool dense_;
};

}  // namespace lorank
