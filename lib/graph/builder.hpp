// The job that finds every item's nearest neighbours and gathers them into a sparse matrix.
#pragma once

#include <cstdint>

#include "core/arena.hpp"
#include "core/matrix.hpp"
#include "core/schedule.hpp"
#include "graph/search.hpp"
#include "graph/short_rows.hpp"

namespace lorank {

constexpr lorank_graph_options graph_defaults = {
    /*size=*/0, /*neighbour_count=*/10, /*tf_idf=*/1,
    /*soft=*/1, /*search_limit=*/2048,  LORANK_ISA_BEST};

inline bool is_dense(const lorank_matrix& matrix) {
  return matrix.offsets == nullptr && matrix.columns == nullptr;
}

// The sizes of a job, which follow from the options and the counts, and where its arrays lie.
struct GraphLayout {
  // `dense_features` is told, not read, as measuring may look only at the counts.
  GraphLayout(const lorank_graph_options& options, const lorank_graph_input& input,
              bool dense_features, uint32_t workers, Arena& state, Arena& scratch);

  bool dense;
  uint32_t item_count;
  uint32_t row_count;   // Items or newcomers.
  uint32_t list_count;  // Of the holders: features, users or cells.
  uint32_t neighbour_count;
  uint32_t search_limit;
  uint32_t worker_count;
  uint32_t width;      // Of a dense row; 1 for sparse ones.
  uint32_t desk_size;  // Of each of a worker's arrays.

  ShortRows result;  // In the state.

  Slot<uint32_t> row_offsets;  // Each item's users or its cell.
  Slot<uint32_t> row_columns;
  Slot<float> row_values;  // x, sparse or dense.
  Slot<uint32_t> holder_offsets;
  Slot<uint32_t> holder_items;
  Slot<float> holder_values;
  Slot<float> list_values;  // Each feature's rarity, or each cell's pivot.
  Slot<float> gains;
  Slot<float> sums;  // Each worker's desk.
  Slot<uint32_t> items;
  Slot<float> scores;
  Slot<uint64_t> heaps;
  size_t scratch_size;
};

class GraphBuilder {
 public:
  static constexpr uint32_t expected_signature = 0x48505247;  // "GRPH"
  uint32_t signature = expected_signature;

  // Everything has been checked, and the options name an instruction set.
  GraphBuilder(const GraphLayout& layout, const lorank_graph_options& options,
               const lorank_graph_input& input, void* scratch);

  [[nodiscard]] Status step(const lorank_graph_input& input, Budget budget,
                            const lorank_workspace& workspace, lorank_error* error);
  bool finished() const { return phase_ == Phase::finished; }
  lorank_progress progress() const;
  lorank_matrix graph() const { return layout_.result.view(this); }

 private:
  enum class Phase : uint32_t { find_cells, search, gather, finished };

  void index_sparse(const lorank_graph_input& input, bool tf_idf, void* scratch) const;
  void copy_dense_row(size_t item, Slot<float> table, size_t row, void* scratch) const;
  void index_dense(const lorank_graph_input& input, void* scratch) const;
  void index_cells(void* scratch) const;
  Catalogue catalogue(const lorank_graph_input& input, void* scratch) const;
  size_t visit(const Catalogue& catalogue, uint32_t place, uint32_t worker, void* scratch);
  uint32_t block_count() const;

  GraphLayout layout_;
  uint32_t isa_;
  uint32_t source_;  // Which of the inputs were given.
  MatrixTag tags_[3];
  Phase phase_;
  Stage stage_{};
};

}  // namespace lorank
