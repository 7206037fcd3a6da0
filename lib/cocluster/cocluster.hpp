// Spectral co-clustering. For a matrix T with degrees D, rows A and columns B are embedded
// together:
//
//     minimise  sum T_ui |A_u / sqrt(D_uu) - B_i / sqrt(D_ii)|^2        with orthonormal columns
//
// spectrum.cpp finds the singular vectors that solve this, and means.cpp clusters them.
//
// The side of the matrix with fewer rows or columns is called near, and the other far. Together
// they are the points. Every sweep goes over tiles of points, and may then add up what its blocks
// saw.
#pragma once

#include <cstdint>

#include "core/job.hpp"
#include "graph/shortlist.hpp"
#include "kernels/spectral.hpp"

namespace lorank {

// The sizes of a job, which follow from the options and the counts, and where its arrays lie.
struct CoclusterLayout {
  CoclusterLayout() = default;
  CoclusterLayout(const lorank_cocluster_options& options, const lorank_matrix& matrix,
                  Arena& state, Arena& scratch);

  struct Side {
    uint32_t count;
    uint32_t first_point;   // Each side starts on a tile, and is padded with empty points.
    Slot<float> values;     // Of the normalised matrix that has this side as its rows.
    ShortRows memberships;  // In the state.
  };

  bool columns_are_near;
  Side near;
  Side far;
  uint32_t point_count;
  uint32_t width;  // Of the solver's tables: more vectors than clusters, to converge sooner.
  uint32_t membership_limit;
  uint32_t block_count;

  Slot<float> singular_values;  // In the state.
  Slot<uint32_t> transposed_offsets;
  Slot<uint32_t> transposed_columns;
  Slot<float> weights;   // For each point; 0 if it is empty.
  Slot<float> vectors;   // A row for each point, then a second row for each near point.
  Slot<float> operand;   // Width x width: what a sweep multiplies its tiles by.
  Slot<double> squares;  // Three of width x width.
  Slot<float> tiles;     // For each block.
  Slot<double> sums;
  Slot<Neighbour> shortlists;
};

class Coclusterer : public Job {
 public:
  static constexpr uint32_t expected_signature = 0x4C434F43;  // "COCL"

  using Options = lorank_cocluster_options;
  static constexpr Options defaults = {sizeof(Options),    /*cluster_count=*/10,
                                       /*seed=*/0,         /*membership_limit=*/3,
                                       /*pass_limit=*/100, /*tolerance=*/3e-3F,
                                       /*smoothing=*/0.5F, /*fuzzifier=*/LORANK_AUTO,
                                       LORANK_ISA_BEST};

  using Input = OneMatrix;

  Options options;

  Status check(const Input& input, lorank_error* error);
  void lay_out(const Input& input, Arena& state, Arena& scratch) {
    layout_ = CoclusterLayout(options, *input.matrix, state, scratch);
  }
  void start(const Input& input, const lorank_workspace& workspace);
  Status step(const Input& input, const lorank_workspace& workspace, lorank_error* error);
  lorank_clusters view() const;

 private:
  // The scratch, as one step sees it.
  struct Tables {
    const lorank_workspace& workspace;
    const SpectralKernels& kernels;
    lorank_matrix near;  // Normalised, near x far.
    lorank_matrix far;   // Its transpose.
    float* weights;
    Rows<float> points;  // The near vectors, then the far ones.
    Rows<float> spare;   // Near vectors again.
    Rows<float> operand;
    Rows<double> total;  // The blocks' sums added up, and two more squares after it.
  };

  // One unit of work, and what its block may write.
  struct Tile {
    uint32_t first_point;
    const CoclusterLayout::Side& side;
    Range rows;     // Of that side.
    float* buffer;  // Room for two tiles.
    double* sums;   // Width x width; zero when a sweep starts.
    Neighbour* shortlist;
  };

  using Side = CoclusterLayout::Side;

  Tables tables(const lorank_matrix& matrix, const lorank_workspace& workspace) const;
  // Over the points of one side or, if that is null, of both. The body returns its extra work.
  void sweep(const Tables& tables, const Side* side, FunctionRef<uint32_t(const Tile&)> body);
  void add_up_blocks(const Tables& tables) const;
  // Runs passes until one sets `is_settled_`, or to the limit.
  template <class Pass>
  void until_settled(Pass pass) {
    if (steps.once()) is_settled_ = false;
    steps.repeat([&](uint32_t done) { return !is_settled_ && done < options.pass_limit; },
                 [&] {
                   pass();
                   if (!steps.once()) return;
                   ++progress.pass_count;
                   steps.end_pass();
                 });
    if (steps.once()) converged_ &= is_settled_;
  }
  void add_products(const Tables& tables, const Tile& tile, Rows<float> left, uint32_t left_width,
                    Rows<float> right) const;

  // spectrum.cpp
  void start_solver(const lorank_matrix& matrix, void* scratch) const;
  void solve(const Tables& tables);
  void multiply(const Tables& tables, const Side& side, bool ends_filter);
  void plan_filter(const Tables& tables);
  void rotate(const Tables& tables, const Tile& tile) const;
  void judge_vectors(const Tables& tables);

  // means.cpp
  void cluster(const Tables& tables);
  void embed(const Tables& tables, const Tile& tile) const;
  void find_farthest(const Tables& tables, const Tile& tile, uint32_t seed_count) const;
  void add_seed(const Tables& tables, uint32_t newest) const;
  Rows<float> weigh(const Tables& tables, const Tile& tile) const;
  void place_centres(const Tables& tables);
  void assign(const Tables& tables, const Tile& tile);

  CoclusterLayout layout_;
  bool is_settled_ = false;
  bool converged_ = true;

  uint32_t steps_left_ = 0;  // Of the Chebyshev filter.
  bool swapped_ = false;     // The newest near vectors are the spare ones.
  float middle_ = 0;         // Of the eigenvalues that the filter damps.
  float radius_ = 1;
  uint32_t rank_ = 0;  // The singular values that are not 0: the clusters in use.
};

}  // namespace lorank
