#include "cocluster/cocluster.hpp"

#include <algorithm>
#include <utility>

#include "simd/isa.hpp"

namespace lorank {
namespace {

constexpr uint32_t entries_per_block = 32768;
constexpr uint32_t most_blocks = 32;
constexpr uint32_t least_shared_entries = 100000;  // Below it, a sweep is too short for threads.

size_t buffer_size(uint32_t width) { return size_t{width} * 2 * strip_rows; }

// The solver converges sooner with more vectors than are wanted: a quarter more, and at least 4.
uint32_t solver_width(uint32_t cluster_count) {
  return padded(cluster_count + std::max<uint32_t>(4U, cluster_count / 4));
}

// The points have as many dimensions as there are clusters. The more there are, the more alike the
// distances, and the lower the fuzzifier at which centres merge. This is 1.2 up to 15 clusters.
float default_fuzzifier(uint32_t cluster_count) {
  return 1 + 3 / static_cast<float>(std::max<uint32_t>(cluster_count, 15));
}

}  // namespace

CoclusterLayout::CoclusterLayout(const lorank_cocluster_options& options,
                                 const lorank_matrix& matrix, Arena& state, Arena& scratch)
    : columns_are_near(matrix.column_count < matrix.row_count),
      near(),
      far(),
      width(solver_width(options.cluster_count)),
      membership_limit(std::min(options.membership_limit, options.cluster_count)) {
  near.count = std::min(matrix.row_count, matrix.column_count);
  far.count = std::max(matrix.row_count, matrix.column_count);
  point_count = 0;
  for (Side* side : {&near, &far}) {
    side->first_point = point_count;
    point_count += round_up(side->count, strip_rows);
    side->values = scratch.take<float>(matrix.entry_count);
    side->memberships = ShortRows(state, side->count, options.cluster_count, membership_limit);
  }
  // The second bound keeps the blocks' own sums smaller than the vectors.
  block_count = 1 + std::min({matrix.entry_count / entries_per_block, point_count / (4 * width),
                              most_blocks - 1});
  if (matrix.entry_count < least_shared_entries) block_count = 1;

  singular_values = state.take<float>(options.cluster_count);
  transposed_offsets = scratch.take<uint32_t>(matrix.column_count + 1);
  transposed_columns = scratch.take<uint32_t>(matrix.entry_count);
  weights = scratch.take<float>(point_count);
  vectors = scratch.take<float>(point_count + far.first_point, width);
  operand = scratch.take<float>(width, width);
  squares = scratch.take<double>(3 * size_t{width}, width);
  tiles = scratch.take<float>(block_count, buffer_size(width));
  sums = scratch.take<double>(size_t{block_count} * width, width);
  shortlists = scratch.take<Neighbour>(block_count, size_t{2} * width);
}

// Each comparison fails for a NaN.
Status Coclusterer::check(const Input& input, lorank_error* error) {
  LORANK_TRY(require(options.cluster_count - 1 < LORANK_MAX_CLUSTERS,
                     "cluster_count must be 1 to 256", error));
  LORANK_TRY(require(options.membership_limit > 0 && options.pass_limit > 0,
                     "membership_limit and pass_limit must be above 0", error));
  LORANK_TRY(require(options.tolerance >= 0 && options.smoothing >= 0 && options.smoothing <= 100,
                     "tolerance must be 0 or more, and smoothing 0 to 100", error));
  LORANK_TRY(
      require(options.fuzzifier == LORANK_AUTO || (options.fuzzifier > 1 && options.fuzzifier <= 4),
              "fuzzifier must be above 1, up to 4", error));
  LORANK_TRY(choose_isa(options.isa, error));
  const uint32_t kept = std::min(options.membership_limit, options.cluster_count);
  if (std::max(input.matrix->row_count, input.matrix->column_count) <= LORANK_MAX_ENTRIES / kept) {
    return LORANK_OK;
  }
  return fail(error, LORANK_TOO_LARGE, "the limit is {} memberships", LORANK_MAX_ENTRIES);
}

void Coclusterer::start(const Input& input, const lorank_workspace& workspace) {
  if (options.fuzzifier == LORANK_AUTO)
    options.fuzzifier = default_fuzzifier(options.cluster_count);
  progress.pass_limit = options.pass_limit > UINT32_MAX / 2 ? UINT32_MAX : 2 * options.pass_limit;
  progress.block_count = layout_.block_count;
  layout_.near.memberships.clear(this);
  layout_.far.memberships.clear(this);
  std::fill_n(layout_.singular_values.in(this), options.cluster_count, 0.0F);

  void* scratch = workspace.scratch;
  const size_t width = layout_.width;
  std::fill_n(layout_.weights.in(scratch), layout_.point_count, 0.0F);
  std::fill_n(layout_.vectors.in(scratch), (layout_.point_count + layout_.far.first_point) * width,
              0.0F);
  std::fill_n(layout_.operand.in(scratch), width * width, 0.0F);
  std::fill_n(layout_.squares.in(scratch), 3 * width * width, 0.0);
  std::fill_n(layout_.tiles.in(scratch), layout_.block_count * buffer_size(layout_.width), 0.0F);
  std::fill_n(layout_.sums.in(scratch), layout_.block_count * width * width, 0.0);
  start_solver(*input.matrix, scratch);
}

Coclusterer::Tables Coclusterer::tables(const lorank_matrix& matrix,
                                        const lorank_workspace& workspace) const {
  void* const scratch = workspace.scratch;
  lorank_matrix near = matrix;
  lorank_matrix far = {matrix.column_count,
                       matrix.row_count,
                       matrix.entry_count,
                       layout_.transposed_offsets.in(scratch),
                       layout_.transposed_columns.in(scratch),
                       nullptr};
  if (layout_.columns_are_near) std::swap(near, far);
  near.values = layout_.near.values.in(scratch);
  far.values = layout_.far.values.in(scratch);
  const size_t width = layout_.width;
  const Rows<float> points = {layout_.vectors.in(scratch), width};
  return {workspace,
          row_kernels<SpectralKernels>(options.isa, layout_.width),
          near,
          far,
          layout_.weights.in(scratch),
          points,
          {points[layout_.point_count], width},
          {layout_.operand.in(scratch), width},
          {layout_.squares.in(scratch), width}};
}

// sums += left^T x right, for `left_width` columns of `left`. Float32 sums stay one tile long.
void Coclusterer::add_products(const Tables& tables, const Tile& tile, Rows<float> left,
                               uint32_t left_width, Rows<float> right) const {
  const size_t width = layout_.width;
  for (size_t row = 0; row < left_width; row += strip_rows) {
    const uint32_t count = std::min(left_width - static_cast<uint32_t>(row), strip_rows);
    float* products = tile.buffer + strip_rows * width;
    tables.kernels.multiply_dense({left.data + row, 1, left.stride}, right, count, strip_rows,
                                  {products, width});
    for (size_t k = 0; k < count * width; ++k) {
      tile.sums[row * width + k] += static_cast<double>(products[k]);
    }
  }
}

void Coclusterer::sweep(const Tables& tables, const Side* side,
                        FunctionRef<uint32_t(const Tile&)> body) {
  void* const scratch = tables.workspace.scratch;
  const size_t width = layout_.width;
  const uint32_t begin = side == nullptr ? 0 : side->first_point;
  const uint32_t count = divide_up(side == nullptr ? layout_.point_count : side->count, strip_rows);
  steps.evenly(tables.workspace.executor, layout_.block_count, count, 1, [&](const Unit& unit) {
    const uint32_t first_point = begin + unit.rows.begin * strip_rows;
    const Side& own = first_point < layout_.far.first_point ? layout_.near : layout_.far;
    const uint32_t first_row = first_point - own.first_point;
    return strip_rows + body({first_point,
                              own,
                              {first_row, std::min(first_row + strip_rows, own.count)},
                              layout_.tiles.in(scratch) + unit.block * buffer_size(layout_.width),
                              layout_.sums.in(scratch) + unit.block * width * width,
                              layout_.shortlists.in(scratch) + unit.block * width * 2});
  });
}

// Into the first square of the total. It leaves their sums at zero.
void Coclusterer::add_up_blocks(const Tables& tables) const {
  const size_t square = size_t{layout_.width} * layout_.width;
  double* sums = layout_.sums.in(tables.workspace.scratch);
  std::fill_n(tables.total.data, square, 0.0);
  for (uint32_t block = 0; block < layout_.block_count; ++block, sums += square) {
    for (size_t k = 0; k < square; ++k) tables.total.data[k] += std::exchange(sums[k], 0.0);
  }
}

Status Coclusterer::step(const Input& input, const lorank_workspace& workspace,
                         lorank_error* /*error*/) {
  const Tables arrays = tables(*input.matrix, workspace);
  solve(arrays);
  steps.when(rank_ > 0, [&] { cluster(arrays); });
  progress.finished = steps.are_done() ? 1 : 0;
  progress.converged = converged_ ? progress.finished : 0;
  progress.objective = view().loss;
  return LORANK_OK;
}

// With orthonormal A and B, the loss expands to |A|^2 + |B|^2 - 2 trace(A^T M B).
lorank_clusters Coclusterer::view() const {
  lorank_clusters result = {layout_.near.memberships.view(this), layout_.far.memberships.view(this),
                            layout_.singular_values.in(this), 0};
  if (layout_.columns_are_near) std::swap(result.rows, result.columns);
  for (uint32_t cluster = 0; cluster < std::min(options.cluster_count, layout_.near.count);
       ++cluster) {
    result.loss += static_cast<double>(2 - 2 * result.singular_values[cluster]);
  }
  return result;
}

}  // namespace lorank

using namespace lorank;

int32_t lorank_cocluster_defaults(lorank_cocluster_options* options, uint32_t size,
                                  lorank_error* error) {
  return write_sized(Coclusterer::defaults, options, size, error);
}

int32_t lorank_cocluster_measure(const lorank_cocluster_options* options,
                                 const lorank_matrix* matrix, uint32_t worker_count,
                                 lorank_sizes* sizes, lorank_error* error) {
  return measure_job<Coclusterer>(options, {matrix}, worker_count, sizes, error);
}

int32_t lorank_cocluster_init(lorank_cocluster* cocluster, uint64_t state_size,
                              const lorank_cocluster_options* options, const lorank_matrix* matrix,
                              const lorank_workspace* workspace, lorank_error* error) {
  return init_job<Coclusterer>(cocluster, state_size, options, {matrix}, workspace, error);
}

int32_t lorank_cocluster_step(lorank_cocluster* cocluster, const lorank_matrix* matrix,
                              uint64_t budget, const lorank_workspace* workspace,
                              lorank_progress* progress, lorank_error* error) {
  return step_job<Coclusterer>(cocluster, {matrix}, budget, workspace, progress, error);
}

int32_t lorank_cocluster_view(const lorank_cocluster* cocluster, lorank_clusters* clusters,
                              lorank_error* error) {
  return view_finished_job<Coclusterer>(cocluster, clusters, error);
}
