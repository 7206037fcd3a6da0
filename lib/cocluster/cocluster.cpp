#include "cocluster/cocluster.hpp"

#include <algorithm>
#include <utility>

#include "simd/isa.hpp"

namespace lorank {
namespace {

constexpr uint32_t entries_per_block = 32768;
constexpr uint32_t most_blocks = 32;
constexpr uint32_t least_shared_entries = 100000;  // Below it, a phase is too short for threads.

size_t buffer_size(uint32_t width) { return size_t{width} * 2 * strip_rows; }

}  // namespace

CoclusterLayout::CoclusterLayout(const lorank_cocluster_options& options,
                                 const lorank_matrix& matrix, Arena& state, Arena& scratch)
    : columns_are_near(matrix.column_count < matrix.row_count),
      near(),
      far(),
      width(padded(options.cluster_count + std::max<uint32_t>(4U, options.cluster_count / 4))),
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
  heaps = scratch.take<uint64_t>(block_count, width);
  scratch_size = scratch.size();
}

Coclusterer::Coclusterer(const CoclusterLayout& layout, const lorank_cocluster_options& options,
                         const lorank_matrix& matrix, void* scratch)
    : layout_(layout), options_(options), tag_(matrix), passes_left_(options.pass_limit) {
  // The points have as many dimensions as there are clusters. The more there are, the more alike
  // the distances, and the lower the fuzzifier at which centres merge.
  if (options.fuzzifier == LORANK_AUTO) {
    options_.fuzzifier = 1 + 3 / static_cast<float>(std::max<uint32_t>(options.cluster_count, 15));
  }
  layout.near.memberships.clear(this);
  layout.far.memberships.clear(this);
  std::fill_n(layout.singular_values.in(this), options.cluster_count, 0.0F);
  std::fill(static_cast<char*>(scratch) + layout.weights.offset,
            static_cast<char*>(scratch) + layout.heaps.offset, 0);
  start_solver(matrix, scratch);
}

Coclusterer::Tables Coclusterer::tables(const lorank_matrix& matrix, void* scratch) const {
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
  return {kernels<SpectralKernels>(options_.isa),
          near,
          far,
          layout_.weights.in(scratch),
          points,
          {points[layout_.point_count], width},
          {layout_.operand.in(scratch), width},
          {layout_.squares.in(scratch), width}};
}

// sums += left^T x right, for `row_count` columns of `left`. Float32 sums stay one tile long.
void Coclusterer::add_products(const Tables& tables, const Tile& tile, Rows<float> left,
                               uint32_t row_count, Rows<float> right) const {
  const size_t width = layout_.width;
  for (size_t row = 0; row < row_count; row += strip_rows) {
    const uint32_t count = std::min(row_count - static_cast<uint32_t>(row), strip_rows);
    float* products = tile.buffer + strip_rows * width;
    tables.kernels.multiply_dense({left.data + row, 1, left.stride}, right, count, strip_rows,
                                  {products, width});
    for (size_t k = 0; k < count * width; ++k) {
      tile.sums[row * width + k] += static_cast<double>(products[k]);
    }
  }
}

Range Coclusterer::tiles_of_phase() const {
  const bool near_only = phase_ == Phase::multiply_near || phase_ == Phase::rotate;
  return {phase_ == Phase::multiply_far ? layout_.far.first_point / strip_rows : 0,
          (near_only ? layout_.far.first_point : layout_.point_count) / strip_rows};
}

size_t Coclusterer::visit(const Tables& tables, uint32_t tile_index, uint32_t block,
                          void* scratch) {
  const uint32_t first_point = tile_index * strip_rows;
  const auto& side = first_point < layout_.far.first_point ? layout_.near : layout_.far;
  const uint32_t first_row = first_point - side.first_point;
  const size_t width = layout_.width;
  const Tile tile = {first_point,
                     side,
                     {first_row, std::min(first_row + strip_rows, side.count)},
                     layout_.tiles.in(scratch) + block * buffer_size(layout_.width),
                     layout_.sums.in(scratch) + block * width * width,
                     layout_.heaps.in(scratch) + block * width};
  switch (phase_) {
    case Phase::multiply_far:
    case Phase::multiply_near:
      return strip_rows + multiply(tables, tile);
    case Phase::rotate:
      rotate(tables, tile);
      break;
    case Phase::embed:
      embed(tables, tile);
      break;
    case Phase::seed:
      find_farthest(tables, tile);
      break;
    case Phase::move_centres:
      add_products(tables, tile, weigh(tables, tile), padded(rank_),
                   {tables.points[first_point], width});
      break;
    case Phase::assign:
      assign(tables, tile);
      break;
    default:
      for (uint32_t row = tile.rows.begin; row < tile.rows.end; ++row) {
        side.memberships.gather(this, row);
      }
  }
  return strip_rows;
}

void Coclusterer::end_phase(const Tables& tables, void* scratch) {
  const size_t square = size_t{layout_.width} * layout_.width;
  double* sums = layout_.sums.in(scratch);
  if (phase_ == Phase::seed) {
    add_seed(tables, sums);
    std::fill_n(sums, layout_.block_count * square, 0.0);
    return;
  }
  std::fill_n(tables.total.data, square, 0.0);
  for (uint32_t block = 0; block < layout_.block_count; ++block, sums += square) {
    for (size_t k = 0; k < square; ++k) tables.total.data[k] += std::exchange(sums[k], 0.0);
  }
  if (phase_ <= Phase::multiply_near) {
    end_multiply(tables);
  } else if (phase_ == Phase::rotate) {
    end_rotate(tables);
  } else if (phase_ == Phase::move_centres) {
    place_centres(tables, tables.total);
  } else {
    phase_ = static_cast<Phase>(static_cast<uint32_t>(phase_) + 1);
  }
}

Status Coclusterer::step(const lorank_matrix* matrix, Budget budget,
                         const lorank_workspace& workspace, lorank_error* error) {
  if (finished()) return LORANK_OK;
  LORANK_TRY(tag_.check(matrix, error));
  LORANK_TRY(check_scratch(workspace, layout_.scratch_size, error));
  const Tables seen = tables(*matrix, workspace.scratch);
  while (!finished() && !budget.exhausted()) {
    const uint32_t blocks = phase_ == Phase::gather ? 1 : layout_.block_count;
    const bool done = stage_.run_evenly(blocks, budget, workspace.executor, tiles_of_phase(),
                                        [&](uint32_t block, uint32_t tile, uint32_t /*worker*/) {
                                          return visit(seen, tile, block, workspace.scratch);
                                        });
    if (!done) continue;
    const uint32_t passes_before = pass_count_;
    end_phase(seen, workspace.scratch);
    if (pass_count_ != passes_before) budget.end_pass();
  }
  return LORANK_OK;
}

lorank_progress Coclusterer::progress() const {
  return {finished() ? 1U : 0U,
          finished() && converged_ ? 1U : 0U,
          pass_count_,
          options_.pass_limit > UINT32_MAX / 2 ? UINT32_MAX : 2 * options_.pass_limit,
          layout_.block_count,
          0,
          update_count_,
          clusters().loss};
}

// With orthonormal A and B, the loss expands to |A|^2 + |B|^2 - 2 trace(A^T M B).
lorank_clusters Coclusterer::clusters() const {
  lorank_clusters result = {layout_.near.memberships.view(this), layout_.far.memberships.view(this),
                            layout_.singular_values.in(this), 0};
  if (layout_.columns_are_near) std::swap(result.rows, result.columns);
  for (uint32_t cluster = 0; cluster < std::min(options_.cluster_count, layout_.near.count);
       ++cluster) {
    result.loss += static_cast<double>(2 - 2 * result.singular_values[cluster]);
  }
  return result;
}

}  // namespace lorank
