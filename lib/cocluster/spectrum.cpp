// The top singular vectors of M = D_near^(-1/2) T D_far^(-1/2), as the eigenvectors of M M^T.
//
// This is subspace iteration on a block of vectors X, so it finds repeated values. A pass applies a
// Chebyshev polynomial in M M^T, which damps the eigenvalues below the block's and raises the rest,
// and then rotates X to the best vectors in its span (Rayleigh-Ritz).
#include <algorithm>
#include <cmath>
#include <utility>

#include "cocluster/cocluster.hpp"
#include "cocluster/eigen.hpp"
#include "core/random.hpp"
#include "core/transpose.hpp"

namespace lorank {
namespace {

// A filter may raise the first vector this far above the last, before float32 loses the last.
constexpr float growth_limit = 2000;
constexpr uint32_t degree_limit = 12;

// Writes (degree + smoothing x mean degree)^(-1/2) for each row, or 0 for an empty one.
void write_scales(const lorank_matrix& matrix, float smoothing, float* scales) {
  double total = 0;
  uint32_t filled_count = 0;
  for (uint32_t row = 0; row < matrix.row_count; ++row) {
    const double degree = sum_of(row_of(matrix, row));
    scales[row] = static_cast<float>(degree);
    total += degree;
    if (scales[row] > 0) ++filled_count;
  }
  const float added = smoothing * static_cast<float>(total) /
                      static_cast<float>(std::max<uint32_t>(filled_count, 1U));
  for (uint32_t row = 0; row < matrix.row_count; ++row) {
    if (scales[row] > 0) scales[row] = 1 / std::sqrt(scales[row] + added);
  }
}

// `values` may be the matrix's own.
void write_normalised(const lorank_matrix& matrix, const float* row_scales,
                      const float* column_scales, float* values) {
  for (uint32_t row = 0; row < matrix.row_count; ++row) {
    const SparseRow entries = row_of(matrix, row);
    for (uint32_t entry = 0; entry < entries.size; ++entry) {
      *values++ = entries.value(entry) * row_scales[row] * column_scales[entries.columns[entry]];
    }
  }
}

}  // namespace

void Coclusterer::start_solver(const lorank_matrix& matrix, void* scratch) const {
  const auto& rows = layout_.columns_are_near ? layout_.far : layout_.near;
  const auto& columns = layout_.columns_are_near ? layout_.near : layout_.far;
  const lorank_matrix transposed =
      transpose({matrix, layout_.transposed_offsets.in(scratch),
                 layout_.transposed_columns.in(scratch), columns.values.in(scratch)});
  float* scales = layout_.weights.in(scratch);
  float* row_scales = scales + rows.first_point;
  float* column_scales = scales + columns.first_point;
  write_scales(matrix, options.smoothing, row_scales);
  write_scales(transposed, options.smoothing, column_scales);
  write_normalised(matrix, row_scales, column_scales, rows.values.in(scratch));
  write_normalised(transposed, column_scales, row_scales, columns.values.in(scratch));

  Random random(options.seed);
  const Rows<float> vectors = {layout_.vectors.in(scratch), layout_.width};
  const uint32_t size = std::min(layout_.width, layout_.near.count);
  for (uint32_t row = 0; row < layout_.near.count; ++row) {
    for (uint32_t k = 1; k < size; ++k) vectors[row][k] = random.signed_unit();
    vectors[row][0] = 1 + random.unit();  // The first singular vector has one sign.
  }
}

void Coclusterer::solve(const Tables& tables) {
  until_settled([&] {
    steps.repeat([&](uint32_t /*done*/) { return steps_left_ > 0; },
                 [&] {
                   multiply(tables, layout_.far, false);
                   multiply(tables, layout_.near, false);
                   if (!steps.once()) return;
                   --steps_left_;
                   swapped_ = !swapped_;
                 });
    multiply(tables, layout_.far, true);
    if (steps.once())
      std::copy(tables.total[0], tables.total[layout_.width], tables.total[layout_.width]);
    multiply(tables, layout_.near, true);
    if (steps.once()) plan_filter(tables);
    sweep(tables, &layout_.near, [&](const Tile& tile) { return rotate(tables, tile), 0; });
    if (steps.once()) judge_vectors(tables);
  });
  // One more product gives the far vectors.
  if (steps.once()) swapped_ = false;
  steps.when(rank_ > 0, [&] { multiply(tables, layout_.far, false); });
}

// Far: Y = M^T X. Near: the next term of the filter or, at its end, M Y. There each also finds a
// side of the small problem, (Y^T Y) v = lambda (X^T X) v.
void Coclusterer::multiply(const Tables& tables, const Side& side, bool ends_filter) {
  const bool far = &side == &layout_.far;
  const lorank_matrix& matrix = far ? tables.far : tables.near;
  const Rows<float> newest = swapped_ ? tables.spare : tables.points;
  const Rows<float> older = swapped_ ? tables.points : tables.spare;
  const Rows<float> images = {tables.points[layout_.far.first_point], layout_.width};
  const Rows<float> own = far ? images : newest;
  const Recurrence plain = {1, 0, 0};
  const Recurrence chebyshev = {2 / radius_, -2 * middle_ / radius_, -1};
  sweep(tables, &side, [&](const Tile& tile) {
    tables.kernels.multiply_sparse(matrix, tile.rows, far ? newest : images,
                                   far || ends_filter ? plain : chebyshev, own,
                                   far ? images : older);
    const Rows<float> rows = {own[tile.rows.begin], layout_.width};
    if (ends_filter) add_products(tables, tile, rows, layout_.width, rows);
    return matrix.offsets[tile.rows.end] - matrix.offsets[tile.rows.begin];
  });
  if (!steps.once()) return;
  progress.update_count += matrix.entry_count;
  if (ends_filter) add_up_blocks(tables);
}

// Solves the small problem, and chooses the next filter from its eigenvalues.
void Coclusterer::plan_filter(const Tables& tables) {
  const size_t width = layout_.width;
  const uint32_t size = std::min(layout_.width, layout_.near.count);
  const Rows<double> ritz = {tables.total[width], width};
  const Rows<double> rotation = {tables.total[2 * width], width};
  solve_eigenproblem(ritz, tables.total, rotation, size);
  float first = 0;
  float last_wanted = 0;
  float last = 0;
  for (uint32_t k = 0; k < size; ++k) {
    for (uint32_t j = 0; j < size; ++j) tables.operand[j][k] = static_cast<float>(rotation[k][j]);
    last = std::clamp(static_cast<float>(ritz[k][k]), 0.0F, 1.0F);
    first = std::max(first, last);
    if (k >= options.cluster_count) continue;
    last_wanted = last;
    layout_.singular_values.in(this)[k] = std::sqrt(last);
  }

  // The damped interval covers 0 and stays clear of the wanted values, even if all are equal. It
  // is never so narrow that a single step passes the growth limit.
  const float edge = std::min(last, 0.95F * last_wanted);
  radius_ = std::max({edge / 2, first / 100, 1e-20F});
  middle_ = edge - radius_;
  const float top = (first - middle_) / radius_;
  // Early values are too low, so the degree rises only as they become sure.
  const uint32_t most_steps = std::min(1 + 2 * progress.pass_count, degree_limit - 1);
  float growth = top;
  for (float before = 1; steps_left_ < most_steps; ++steps_left_) {
    growth = 2 * top * growth - std::exchange(before, growth);
    if (growth > growth_limit) break;
  }
}

// Rotates X and M M^T X, measures how far each vector is from an eigenvector, and takes the
// filter's first step. The vectors end in `points` and that step in `spare`.
void Coclusterer::rotate(const Tables& tables, const Tile& tile) const {
  const size_t width = layout_.width;
  float* vectors = tables.points[tile.first_point];
  float* next = tables.spare[tile.first_point];
  float* rotated = tile.buffer;
  float* images = tile.buffer + strip_rows * width;
  tables.kernels.multiply_dense({swapped_ ? next : vectors, width, 1}, tables.operand, strip_rows,
                                layout_.width, {rotated, width});
  tables.kernels.multiply_dense({swapped_ ? vectors : next, width, 1}, tables.operand, strip_rows,
                                layout_.width, {images, width});
  const float* singular_values = layout_.singular_values.in(this);
  for (size_t start = 0; start < strip_rows * width; start += width) {
    for (uint32_t k = 0; k < options.cluster_count; ++k) {
      const float value = singular_values[k];
      const float residual = images[start + k] - value * value * rotated[start + k];
      tile.sums[k] += static_cast<double>(residual * residual);
    }
  }
  const float middle = middle_;
  const float scale = 1 / radius_;
  for (size_t k = 0; k < strip_rows * width; ++k) {
    vectors[k] = rotated[k];
    next[k] = (images[k] - middle * rotated[k]) * scale;
  }
}

void Coclusterer::judge_vectors(const Tables& tables) {
  add_up_blocks(tables);
  const float* singular_values = layout_.singular_values.in(this);
  const float first = singular_values[0];
  // A residual r leaves an error of about r^2 / gap in an eigenvalue.
  is_settled_ = progress.pass_count > 0;
  rank_ = 0;
  for (uint32_t k = 0; k < options.cluster_count; ++k) {
    const float scale = first * std::max(singular_values[k], first / 1000);
    is_settled_ &= std::sqrt(static_cast<float>(tables.total[0][k])) <= options.tolerance * scale;
    if (singular_values[k] > first / 1000) ++rank_;
  }
  swapped_ = true;
}

}  // namespace lorank
