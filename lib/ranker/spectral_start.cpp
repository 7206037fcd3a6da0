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
  Call(SpectralStart& start, Ranker& ranker, const lorank_matrix& data, void* scratch)
      : start_(start),
        ranker_(ranker),
        data_(data),
        scratch_(scratch),
        rank_(ranker.options.rank),
        width_(padded(rank_)),
        combine_(row_kernels<TopKernels>(ranker.options.isa, rank_).combine),
        multiply_(row_kernels<SpectralKernels>(ranker.options.isa, rank_).multiply_dense),
        users_(ranker.users()),
        items_{ranker.scratch.spare_items.in(scratch), width_},
        weights_(start.item_weights_.in(scratch)),
        gram_{start.gram_.in(scratch), width_},
        whitener_{gram_[width_], width_},
        squares_(start.squares_.in(scratch)) {}

  bool is_of_items() const {
    const Phase phase = start_.phase_;
    return phase == Phase::weigh_items || phase == Phase::clear_items ||
           phase == Phase::measure_items || phase == Phase::scale_items;
  }
  // Sums keep their order. So those over all the rows take one block, and in `spread` each block
  // goes through all the users for its own items.
  uint32_t block_count() const {
    const Phase phase = start_.phase_;
    if (phase == Phase::add_products || phase == Phase::eliminate || phase == Phase::measure_items)
      return 1;
    uint32_t count = row_block_count(is_of_items() ? ranker_.active.items : ranker_.active.users);
    if (phase != Phase::spread) return count;
    for (count = std::min(count, ranker_.worker_count); (count & (count - 1)) != 0;) --count;
    return count;
  }
  uint32_t row_count() const { return is_of_items() ? ranker_.active.items : ranker_.visit_count; }
  uint32_t strip_count() const { return divide_up(row_count(), strip_size); }
  uint32_t unit_count() const {
    if (start_.phase_ == Phase::eliminate) return rank_;
    return strip_count() * (start_.phase_ == Phase::spread ? block_count() : 1);
  }

  // Returns the work done.
  size_t run(uint32_t block, uint32_t unit) const {
    const Phase phase = start_.phase_;
    if (phase == Phase::eliminate) return eliminate(unit);
    uint32_t rows[strip_size];
    const uint32_t count = list_rows(unit % strip_count(), rows);
    if (phase == Phase::add_products || phase == Phase::whiten) return multiply(rows, count, block);
    if (phase == Phase::gather || phase == Phase::spread) return add_entries(rows, count, block);
    for (uint32_t i = 0; i < count; ++i) is_of_items() ? on_item(rows[i]) : scale_user(rows[i]);
    return strip_size;
  }

  // Returns whether there is more to do.
  bool advance() const {
    Phase& phase = start_.phase_;
    if (phase == Phase::scale_users) return false;
    const bool goes_round =
        phase == Phase::spread && ++start_.round_ < start_round_count(ranker_.active);
    phase = goes_round ? Phase::gather : static_cast<Phase>(static_cast<uint32_t>(phase) + 1);
    if (phase == Phase::add_products) std::fill(gram_[0], whitener_[width_], 0.0F);
    if (phase == Phase::measure_items) std::fill_n(squares_, width_, 0.0F);
    for (uint32_t k = 0; phase == Phase::scale_items && k < rank_; ++k) {
      squares_[k] = scale_for(first_item_square, ranker_.active.items) * inverse_root(squares_[k]);
    }
    for (uint32_t k = 0; phase == Phase::eliminate && k < rank_; ++k) {
      whitener_[k][k] = 1;
      squares_[k] = gram_[k][k];
    }
    return true;
  }

 private:
  // A user is listed at their first visit.
  uint32_t list_rows(uint32_t unit, uint32_t* rows) const {
    const RankerScratch& layout = ranker_.scratch;
    uint32_t count = 0;
    for (uint32_t place = unit * strip_size; place < std::min(row_count(), (unit + 1) * strip_size);
         ++place) {
      if (is_of_items()) {
        rows[count++] = layout.active_items.in(scratch_)[place];
      } else if (const Visit visit = layout.visits.in(scratch_)[place]; visit.piece == 0) {
        rows[count++] = visit.user;
      }
    }
    return count;
  }

  // For columns of length 1.
  float scale_for(float mean_square, uint32_t row_count) const {
    return std::sqrt(mean_square * static_cast<float>(row_count) / static_cast<float>(rank_));
  }

  void scale_user(uint32_t user) const {
    combine_(0, users_[user], scale_for(first_user_square, ranker_.active.users), users_[user],
             width_);
  }

  // Multiplies by some users' rows of X, or by their transpose.
  size_t add_entries(const uint32_t* users, uint32_t user_count, uint32_t block) const {
    const auto add_rows = kernels<PairwiseKernels>(ranker_.options.isa).add_rows;
    const bool gathers = start_.phase_ == Phase::gather;
    const uint32_t block_bits = gathers ? 0 : block_count() - 1;
    RowAdditions list;
    uint32_t count = 0;
    size_t work = strip_size;
    for (const uint32_t* user = users; user != users + user_count; ++user) {
      const SparseRow entries = row_of(data_, *user);
      float* const row = users_[*user];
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

  void on_item(uint32_t item) const {
    const float count = ranker_.tables.user_counts.in(&ranker_)[item] + 2;
    float* const row = items_[item];
    float* const own = ranker_.items()[item];
    switch (start_.phase_) {
      case Phase::weigh_items:
        weights_[item] = inverse_root(count * std::sqrt(count));
        std::copy_n(own, width_, row);
        break;
      case Phase::clear_items:
        std::fill_n(row, width_, 0.0F);
        break;
      case Phase::measure_items:
        for (uint32_t k = 0; k < rank_; ++k) squares_[k] += row[k] * row[k];
        break;
      default:
        for (uint32_t k = 0; k < rank_; ++k) own[k] = kept_share * own[k] + squares_[k] * row[k];
    }
  }

  // Adds some users' rows to P^T P, or whitens them.
  uint32_t multiply(const uint32_t* users, uint32_t count, uint32_t block) const {
    const Rows<float> strip = {start_.strips_.in(scratch_) + block * 2 * strip_size * width_,
                               width_};
    for (uint32_t i = 0; i < count; ++i) std::copy_n(users_[users[i]], width_, strip[i]);
    std::fill(strip[count], strip[strip_size], 0.0F);
    if (start_.phase_ == Phase::add_products) {
      float* const product = start_.product_.in(scratch_);
      multiply_({strip.data, 1, width_}, strip, width_, strip_size, {product, width_});
      combine_(1, product, 1, gram_.data, width_ * width_);
    } else {
      multiply_({strip.data, width_, 1}, whitener_, strip_size, rank_, {strip[strip_size], width_});
      for (uint32_t i = 0; i < count; ++i)
        std::copy_n(strip[strip_size + i], width_, users_[users[i]]);
    }
    return strip_size * rank_;
  }

  // A step of Gram and Schmidt, on P^T P in place of P: takes a column out of the later ones, and
  // brings it to length 1.
  uint32_t eliminate(uint32_t column) const {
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
    return rank_;
  }

  SpectralStart& start_;
  Ranker& ranker_;
  const lorank_matrix& data_;
  void* scratch_;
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

bool SpectralStart::run(Ranker& ranker, const lorank_matrix& data, Budget& budget,
                        const lorank_workspace& workspace) {
  const Call call(*this, ranker, data, workspace.scratch);
  const auto run_unit = [&](uint32_t block, uint32_t unit, uint32_t /*worker*/) {
    return call.run(block, unit);
  };
  while (!budget.exhausted()) {
    if (ranker.stage.run_evenly(call.block_count(), budget, workspace.executor,
                                {0, call.unit_count()}, run_unit) &&
        !call.advance())
      return true;
  }
  return false;
}

}  // namespace lorank
