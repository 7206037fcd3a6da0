// Fuzzy c-means on the joint embedding.
//
// A point is its row of the singular vectors at length 1, followed by a 1; an empty point is all
// zeros. A product with a centre's column (-2 c, 1 + |c|^2) is then their squared distance, and a
// weighted sum of points carries its own total weight.
#include <algorithm>
#include <cmath>
#include <utility>

#include "cocluster/cocluster.hpp"

namespace lorank {
namespace {

constexpr float settled_movement = 5;     // Of the centres in a pass (RMS), in tolerances.
constexpr float least_membership = 0.1F;  // As a share of the point's largest.
constexpr float far_away = 1e20F;         // The distance to a centre that is only padding.

}  // namespace

void Coclusterer::cluster(const Tables& tables) {
  const auto on_points = [&](auto body) {
    sweep(tables, nullptr, [&](const Tile& tile) { return body(tile), 0; });
  };
  if (steps.once()) std::fill(tables.operand[0], tables.operand[layout_.width], 0.0F);
  on_points([&](const Tile& tile) { embed(tables, tile); });
  steps.nest(rank_, [&](uint32_t seed) {
    on_points([&](const Tile& tile) { find_farthest(tables, tile, seed); });
    if (steps.once()) add_seed(tables, seed);
  });
  if (steps.once()) place_centres(tables);
  until_settled([&] {
    on_points([&](const Tile& tile) {
      add_products(tables, tile, weigh(tables, tile), padded(rank_),
                   {tables.points[tile.first_point], layout_.width});
    });
    if (!steps.once()) return;
    add_up_blocks(tables);
    place_centres(tables);
  });
  on_points([&](const Tile& tile) { assign(tables, tile); });
  layout_.near.memberships.gather(steps, this);
  layout_.far.memberships.gather(steps, this);
}

// A point's weight becomes its squared length, for seeding.
void Coclusterer::embed(const Tables& tables, const Tile& tile) const {
  const bool far = &tile.side == &layout_.far;
  const Rows<float> points = {tables.points[tile.side.first_point], layout_.width};
  const float* singular_values = layout_.singular_values.in(this);
  for (uint32_t row = tile.rows.begin; row < tile.rows.end; ++row) {
    float* point = points[row];
    float& weight = tables.weights[tile.side.first_point + row];
    const float present = weight > 0 ? 1 : 0;
    weight = 0;
    for (uint32_t k = 0; k < rank_; ++k) {
      point[k] *= far ? present / singular_values[k] : present;
      weight += point[k] * point[k];
    }
    const float scale = 1 / std::sqrt(weight + 1e-37F);
    for (uint32_t k = 0; k < layout_.width; ++k) point[k] *= k < rank_ ? scale : 0;
    point[rank_] = present;
  }
}

// Seeds are the pivots of a QR factorisation: each is the point that reaches farthest out of the
// span of those before. This needs no restarts, as it cannot miss a direction. The operand's
// columns are an orthonormal basis of that span, and a block's sums hold its best reach and point.
void Coclusterer::find_farthest(const Tables& tables, const Tile& tile, uint32_t seed_count) const {
  const uint32_t newest = seed_count == 0 ? 0 : seed_count - 1;
  const Rows<float> products = {tile.buffer, row_granule};
  const uint32_t first_column = newest - newest % row_granule;
  tables.kernels.multiply_dense({tables.points[tile.first_point], layout_.width, 1},
                                {tables.operand.data + first_column, layout_.width}, strip_rows,
                                rank_, products);
  for (uint32_t row = 0; row < strip_rows; ++row) {
    const uint32_t point = tile.first_point + row;
    const float along = products[row][newest - first_column];
    float& covered = tables.points[point][rank_ + 1];
    covered += along * along;
    const auto reach = static_cast<double>(tables.weights[point] * (1 - covered));
    if (reach <= tile.sums[0]) continue;
    tile.sums[0] = reach;
    tile.sums[1] = point;
  }
}

void Coclusterer::add_seed(const Tables& tables, uint32_t newest) const {
  double* const block_sums = layout_.sums.in(tables.workspace.scratch);
  const size_t square = size_t{layout_.width} * layout_.width;
  const double* best = block_sums;
  for (size_t block = 1; block < layout_.block_count; ++block) {
    const double* sums = block_sums + block * square;
    if (sums[0] > best[0]) best = sums;
  }
  const float* point = tables.points[static_cast<uint32_t>(best[1])];
  std::copy_n(point, rank_ + 1, tables.total[newest]);
  std::fill_n(block_sums, layout_.block_count * square, 0.0);

  const Rows<float> basis = tables.operand;
  for (uint32_t k = 0; k < rank_; ++k) basis[k][newest] = point[k];
  for (uint32_t other = 0; other <= newest; ++other) {
    float along = 0;
    for (uint32_t k = 0; k < rank_; ++k) along += basis[k][other] * basis[k][newest];
    // The last round scales the new column by 1 / its length.
    if (other == newest) along = 1 - 1 / std::sqrt(along + 1e-12F);
    for (uint32_t k = 0; k < rank_; ++k) basis[k][newest] -= along * basis[k][other];
  }
}

// Each point's u^m for each cluster.
Rows<float> Coclusterer::weigh(const Tables& tables, const Tile& tile) const {
  const Rows<float> weights = {tile.buffer, padded(rank_)};
  tables.kernels.multiply_dense({tables.points[tile.first_point], layout_.width, 1}, tables.operand,
                                strip_rows, rank_ + 1, weights);
  tables.kernels.weigh_memberships(weights, options.fuzzifier);
  return weights;
}

// Moves each centre to the mean of the points, weighted by u^m.
void Coclusterer::place_centres(const Tables& tables) {
  const Rows<double> sums = tables.total;
  const Rows<float> centres = tables.operand;
  std::fill_n(centres[rank_], layout_.width, far_away);
  float movement = 0;
  for (uint32_t cluster = 0; cluster < rank_; ++cluster) {
    float squares = 1;
    for (uint32_t k = 0; k < rank_; ++k) {
      const float mean = static_cast<float>(sums[cluster][k]) /
                         (static_cast<float>(sums[cluster][rank_]) + 1e-37F);
      const float change = mean + std::exchange(centres[k][cluster], -2 * mean) / 2;
      squares += mean * mean;
      movement += change * change;
    }
    centres[rank_][cluster] = squares;
  }
  is_settled_ =
      std::sqrt(movement / static_cast<float>(rank_)) <= settled_movement * options.tolerance;
}

// Keeps each point's largest memberships, renormalised.
void Coclusterer::assign(const Tables& tables, const Tile& tile) {
  const Rows<float> weights = weigh(tables, tile);
  const float least_weight = std::pow(least_membership, options.fuzzifier);
  for (uint32_t row = 0; row < tile.rows.size(); ++row) {
    if (tables.points[tile.first_point + row][rank_] == 0) continue;
    const float* const own = weights[row];
    const float largest = *std::max_element(own, own + rank_);
    Shortlist best(tile.shortlist, layout_.membership_limit, 0);
    for (uint32_t cluster = 0; cluster < rank_; ++cluster) {
      if (own[cluster] >= least_weight * largest)
        best.offer(cluster, std::pow(own[cluster], 1 / options.fuzzifier));
    }
    const Neighbours kept = best.by_item();
    float total = 0;
    for (const Neighbour& membership : kept) total += membership.score;
    for (Neighbour& membership : kept) membership.score /= total;
    tile.side.memberships.put(this, tile.rows.begin + row, kept);
  }
}

}  // namespace lorank
