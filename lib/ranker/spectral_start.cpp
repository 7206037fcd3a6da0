#include "ranker/spectral_start.hpp"

#include <cfloat>
#include <cmath>

#include "kernels/spectral.hpp"
#include "kernels/top.hpp"
#include "ranker/ranker.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

constexpr uint32_t strip_size = 16;  // The rows of a unit.

// A column with less than this share of its square left is rounding error.
constexpr float least_new_share = 1e-4F;

float inverse_root(float value) { return value > FLT_MIN ? 1 / std::sqrt(value) : 0; }

}  // namespace

// The work of one call. Q lies where the graphs' step has its spare rows.
class SpectralStart::Call {
 public:
  Call(const SpectralStart& start, Ranker& ranker, const lorank_matrix& data,
       const lorank_workspace& workspace)
      : start_(start),
        ranker_(ranker),
        steps_(ranker.steps),
        data_(data),
        scratch_(workspace.scratch),
        executor_(workspace.executor),
        rank_(ranker.options.rank),
        width_(padded(rank_)),
        combine_(row_kernels<TopKernels>(ranker.options.isa, rank_).combine),
        multiply_(row_kernels<SpectralKernels>(ranker.options.isa, rank_).multiply_dense),
        users_(ranker.users()),
        items_{ranker.scratch.spare_items.in(scratch_), width_},
        weights_(start.item_weights_.in(scratch_)),
        gram_{start.gram_.in(scratch_), width_},
        whitener_{gram_[width_], width_},
        squares_(start.squares_.in(scratch_)) {}

  // Sums keep their order, so those over all the rows take one block.
  void run() const {
    const DataSize& active = ranker_.active;
    const uint32_t item_blocks = row_block_count(active.items);
    const uint32_t user_blocks = row_block_count(active.users);
    for_each_item(item_blocks, [&](uint32_t item) {
      const float count = ranker_.tables.user_counts.in(&ranker_)[item] + 2;
      weights_[item] = inverse_root(count * std::sqrt(count));
      std::copy_n(ranker_.items()[item], width_, items_[item]);
    });
    steps_.nest(start_round_count(active), [&](uint32_t /*round*/) {
      on_users(user_blocks, [&](const Unit& unit) { return add_entries(unit, true, 0); });
      orthonormalise(user_blocks);
      for_each_item(item_blocks, [&](uint32_t item) { std::fill_n(items_[item], width_, 0.0F); });
      spread(user_blocks);
    });
    scale_items(item_blocks);
    const float scale = scale_for(first_user_square, active.users);
    on_users(user_blocks, [&](const Unit& unit) {
      for (const uint32_t user : users_of(unit))
        combine_(0, users_[user], scale, users_[user], width_);
      return strip_size;
    });
  }

 private:
  struct Users {
    uint32_t rows[strip_size];
    uint32_t count;

    const uint32_t* begin() const { return rows; }
    const uint32_t* end() const { return rows + count; }
  };

  // A unit's rows are visits, and a user is listed at their first.
  Users users_of(const Unit& unit) const {
    Users users = {};
    for (uint32_t place = unit.rows.begin; place < unit.rows.end; ++place) {
      const Visit visit = ranker_.scratch.visits.in(scratch_)[place];
      if (visit.piece == 0) users.rows[users.count++] = visit.user;
    }
    return users;
  }

  void on_users(uint32_t block_count, Schedule::RunUnit run_unit) const {
    steps_.evenly(executor_, block_count, ranker_.visit_count, strip_size, run_unit);
  }

  template <class Body>
  void for_each_item(uint32_t block_count, Body body) const {
    steps_.evenly(executor_, block_count, ranker_.active.items, strip_size, [&](const Unit& unit) {
      for (uint32_t place = unit.rows.begin; place < unit.rows.end; ++place)
        body(ranker_.scratch.active_items.in(scratch_)[place]);
      return strip_size;
    });
  }

  void orthonormalise(uint32_t block_count) const {
    if (steps_.once()) std::fill(gram_[0], whitener_[width_], 0.0F);
    on_users(1, [&](const Unit& unit) { return add_products(unit); });
    steps_.for_each(rank_, 1, [&](uint32_t k) {
      whitener_[k][k] = 1;
      squares_[k] = gram_[k][k];
    });
    steps_.for_each(rank_, rank_, [&](uint32_t column) { eliminate(column); });
    on_users(block_count, [&](const Unit& unit) { return whiten(unit); });
  }

  // Each block goes through all the users, for the items whose low bits are its number.
  void spread(uint32_t most_blocks) const {
    uint32_t count = std::min(most_blocks, ranker_.worker_count);
    while ((count & (count - 1)) != 0) --count;
    const auto all = [&](uint32_t /*block*/) { return Range{0, ranker_.visit_count}; };
    steps_.in_blocks(executor_, count, all, strip_size,
                     [&](const Unit& unit) { return add_entries(unit, false, count - 1); });
  }

  void scale_items(uint32_t block_count) const {
    if (steps_.once()) std::fill_n(squares_, width_, 0.0F);
    for_each_item(1, [&](uint32_t item) {
      for (uint32_t k = 0; k < rank_; ++k) squares_[k] += items_[item][k] * items_[item][k];
    });
    steps_.for_each(rank_, 1, [&](uint32_t k) {
      squares_[k] = scale_for(first_item_square, ranker_.active.items) * inverse_root(squares_[k]);
    });
    for_each_item(block_count, [&](uint32_t item) {
      float* const own = ranker_.items()[item];
      for (uint32_t k = 0; k < rank_; ++k)
        own[k] = kept_share * own[k] + squares_[k] * items_[item][k];
    });
  }

  // For columns of length 1.
  float scale_for(float mean_square, uint32_t row_count) const {
    return std::sqrt(mean_square * static_cast<float>(row_count) / static_cast<float>(rank_));
  }

  // Multiplies by some users' rows of X, which gathers, or by their transpose.
  size_t add_entries(const Unit& unit, bool gathers, uint32_t block_bits) const {
    const auto add_rows = kernels<PairwiseKernels>(ranker_.options.isa).add_rows;
    const uint32_t block = unit.block;
    RowAdditions list;
    uint32_t count = 0;
    size_t work = strip_size;
    for (const uint32_t user : users_of(unit)) {
      const SparseRow entries = row_of(data_, user);
      float* const row = users_[user];
      if (gathers) std::fill_n(row, width_, 0.0F);
      const float weight = inverse_root(static_cast<float>(count_held(entries) + 2));
      for (uint32_t entry = 0; entry < entries.size; ++entry) {
        const uint32_t item = entries.columns[entry];
        list.sources[count] = gathers ? items_[item] : row;
        list.targets[count] = gathers ? row : items_[item];
        list.weights[count] = gathers ? weight * weights_[item] : weight;
        count += static_cast<uint32_t>(entries.holds(entry)) &
                 static_cast<uint32_t>(((item ^ block) & block_bits) == 0);
        if (count == RowAdditions::capacity) add_rows(list, std::exchange(count, 0), width_);
      }
      work += entries.size;
    }
    if (count > 0) add_rows(list, count, width_);
    return work;
  }

  // Their rows, side by side in a block's room.
  Rows<float> strip_of(const Users& users, uint32_t block) const {
    const Rows<float> strip = {start_.strips_.in(scratch_) + block * 2 * strip_size * width_,
                               width_};
    for (uint32_t i = 0; i < users.count; ++i) std::copy_n(users_[users.rows[i]], width_, strip[i]);
    std::fill(strip[users.count], strip[strip_size], 0.0F);
    return strip;
  }

  // To P^T P.
  uint32_t add_products(const Unit& unit) const {
    const Rows<float> strip = strip_of(users_of(unit), unit.block);
    float* const product = start_.product_.in(scratch_);
    multiply_({strip.data, 1, width_}, strip, width_, strip_size, {product, width_});
    combine_(1, product, 1, gram_.data, width_ * width_);
    return strip_size * rank_;
  }

  uint32_t whiten(const Unit& unit) const {
    const Users users = users_of(unit);
    const Rows<float> strip = strip_of(users, unit.block);
    multiply_({strip.data, width_, 1}, whitener_, strip_size, rank_, {strip[strip_size], width_});
    for (uint32_t i = 0; i < users.count; ++i)
      std::copy_n(strip[strip_size + i], width_, users_[users.rows[i]]);
    return strip_size * rank_;
  }

  // A step of Gram and Schmidt, on P^T P in place of P: takes a column out of the later ones, and
  // brings it to length 1.
  void eliminate(uint32_t column) const {
    float* const shares = gram_[column];
    const float left = shares[column];
    const bool is_new = left > least_new_share * squares_[column] + FLT_MIN;
    combine_(0, shares, is_new ? 1 / left : 0, shares, width_);
    std::fill_n(shares, column + 1, 0.0F);
    for (uint32_t k = 0; k < rank_; ++k) {
      float* const row = k > column ? gram_[k] : whitener_[k];
      combine_(-row[column], shares, 1, row, width_);
      row[column] *= is_new ? inverse_root(left) : 0;
    }
  }

  const SpectralStart& start_;
  Ranker& ranker_;
  Schedule& steps_;
  const lorank_matrix& data_;
  void* scratch_;
  const lorank_executor* executor_;
  uint32_t rank_;
  uint32_t width_;
  decltype(TopKernels::combine) combine_;
  decltype(SpectralKernels::multiply_dense) multiply_;
  Rows<float> users_;
  Rows<float> items_;
  float* weights_;
  Rows<float> gram_;
  Rows<float> whitener_;
  float* squares_;
};

void SpectralStart::lay_out(uint32_t rank, uint32_t user_count, uint32_t item_count,
                            Arena& scratch) {
  const uint32_t width = padded(rank);
  item_weights_ = scratch.take<float>(item_count);
  gram_ = scratch.take<float>(2 * width, width);
  product_ = scratch.take<float>(width, width);
  squares_ = scratch.take<float>(width);
  strips_ = scratch.take<float>(row_block_count(user_count) * 2 * strip_size, width);
}

void SpectralStart::run(Ranker& ranker, const lorank_matrix& data,
                        const lorank_workspace& workspace) const {
  Call(*this, ranker, data, workspace).run();
}

}  // namespace lorank
