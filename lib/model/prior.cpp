#include "model/prior.hpp"

#include <cfloat>
#include <cmath>
#include <iterator>

#include "core/random.hpp"
#include "kernels/top.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

// A prior is part of an items-only export, so each of its vectors must stand for a crowd. With
// fewer users than this there is none, and each direction needs this many more.
constexpr uint32_t users_per_vector = 32;

constexpr uint32_t most_users = 2048;  // More give no better lists.

// Power iteration is slow only to tell apart directions that hardly differ.
constexpr uint32_t iteration_count = 5;

// Training has fitted each user to their own items, which makes those look like better readings
// than a stranger's are. This factor on half_count was best on validation parts.
constexpr float stranger_noise = 1.3F;

// A direction with less than this share of its length left is rounding error.
constexpr float least_new_share = 1e-3F;

constexpr uint32_t users_per_unit = 8;

// Of the users' and their items' parts along a direction.
struct Moments {
  float users;
  float products;
  float items;
};

class Fit {
 public:
  Fit(const Model& model, const PriorSample::User* users, uint32_t count, float* floats)
      : model_(model),
        kernels_(row_kernels<TopKernels>(model.isa, model.rank)),
        users_(users),
        count_(count),
        width_(padded(model.rank)),
        spare_{floats, width_},
        prior_(spare_[2], model.rank),
        moments_(reinterpret_cast<Moments*>(prior_.mean_user + prior_size(model.rank))) {}

  void run(Steps& steps) const {
    const auto read_sample = [&](auto read) {
      steps.for_each(divide_up(count_, users_per_unit), users_per_unit, [&](uint32_t unit) {
        read(Range{unit * users_per_unit, std::min((unit + 1) * users_per_unit, count_)});
      });
    };
    read_sample([&](Range users) { add_to_means(users); });
    for (uint32_t number = 1; number < prior_directions && has_direction(number); ++number) {
      for (uint32_t round = 0; round < iteration_count; ++round)
        read_sample([&](Range users) { iterate(number, round == 0, users); });
    }
    read_sample([&](Range users) { add_to_gains(users); });
  }

 private:
  const float* user_row(uint32_t user) const {
    return read_row(model_, LORANK_USERS, users_[user].row, nullptr);
  }
  // At length 1, in the second spare row.
  const float* item_row(uint32_t item) const {
    const float* row = read_row(model_, LORANK_ITEMS, item, nullptr);
    std::fill_n(spare_[1], width_, 0.0F);
    add(1 / std::sqrt(dot(row, row) + FLT_MIN), row, spare_[1]);
    return spare_[1];
  }
  float dot(const float* a, const float* b) const { return kernels_.dot(a, b, width_); }
  void add(float factor, const float* row, float* sum) const {
    kernels_.combine(factor, row, 1, sum, width_);
  }

  // Takes out of a row its parts along the directions, and writes those.
  void split(float* row, float* parts) const {
    for (uint32_t direction = 0; direction < prior_directions; ++direction) {
      parts[direction] = dot(row, prior_.directions[direction]);
      add(-parts[direction], prior_.directions[direction], row);
    }
  }

  bool has_direction(uint32_t number) const { return number + 1 < count_ / users_per_vector; }

  // The first direction is the mean user's.
  void add_to_means(Range users) const {
    if (users.begin == 0) {
      std::fill_n(prior_.mean_user, prior_size(model_.rank), 0.0F);
      std::fill_n(moments_, prior_directions + 1, Moments{});
    }
    const float share = 1 / static_cast<float>(count_);
    for (uint32_t user = users.begin; user < users.end; ++user) {
      add(share, user_row(user), prior_.mean_user);
      for (const uint32_t item : users_[user].items) {
        add(share / std::size(users_->items), item_row(item), prior_.mean_item);
      }
    }
    if (users.end < count_ || !has_direction(0)) return;
    std::copy_n(prior_.mean_user, width_, spare_[0]);
    orthonormalise(spare_[0], prior_.directions[0]);
  }

  // The others are the users' principal directions across that, for which users count as unit
  // vectors, so that no direction is one user's alone.
  void iterate(uint32_t number, bool is_first_round, Range users) const {
    float* const direction = prior_.directions[number];
    float* const sum = spare_[0];
    if (users.begin == 0) {
      Random random(number);
      if (is_first_round)
        std::generate_n(direction, model_.rank, [&] { return random.signed_unit(); });
      std::fill_n(sum, width_, 0.0F);
    }
    for (uint32_t user = users.begin; user < users.end; ++user) {
      const float* row = user_row(user);
      add(dot(row, direction) / (dot(row, row) + FLT_MIN), row, sum);
    }
    if (users.end == count_) orthonormalise(sum, direction);
  }

  // Makes a direction the part of a row that the other directions lack, at length 1.
  void orthonormalise(float* row, float* direction) const {
    const float whole = std::sqrt(dot(row, row));
    float parts[prior_directions];
    std::fill_n(direction, width_, 0.0F);
    split(row, parts);
    const float rest = std::sqrt(dot(row, row));
    if (rest > least_new_share * whole) add(1 / rest, row, direction);
  }

  // Where items tell nothing of their users, the slope stays 0.
  void add_to_gains(Range some) const {
    const auto centre = [&](const float* row, const float* mean, float* rest, float* parts) {
      if (row != rest) std::copy_n(row, width_, rest);
      add(-1, mean, rest);
      split(rest, parts);
    };
    float p[prior_directions];
    float q[prior_directions];
    for (uint32_t user = some.begin; user < some.end; ++user) {
      centre(user_row(user), prior_.mean_user, spare_[0], p);
      for (const uint32_t item : users_[user].items) {
        centre(item_row(item), prior_.mean_item, spare_[1], q);
        for (uint32_t part = 0; part <= prior_directions; ++part) {
          const bool is_rest = part == prior_directions;
          moments_[part].users += is_rest ? dot(spare_[0], spare_[0]) : p[part] * p[part];
          moments_[part].products += is_rest ? dot(spare_[0], spare_[1]) : p[part] * q[part];
          moments_[part].items += is_rest ? dot(spare_[1], spare_[1]) : q[part] * q[part];
        }
      }
    }
    for (uint32_t part = 0; some.end == count_ && part <= prior_directions; ++part) {
      const auto [users, products, items] = moments_[part];
      const float slope = users / products;
      const float half_count = stranger_noise * (slope * (items / products) - 1);
      if (!(slope > 0 && slope < LORANK_MAX_VALUE && half_count < LORANK_MAX_VALUE)) continue;
      prior_.slopes[part] = slope;
      prior_.half_counts[part] = std::max(half_count, 0.0F);
    }
  }

  const Model& model_;
  const TopKernels& kernels_;
  const PriorSample::User* users_;
  uint32_t count_;
  size_t width_;
  Rows<float> spare_;
  Prior<float> prior_;
  Moments* moments_;
};

}  // namespace

void PriorSample::lay_out(Arena& state, uint32_t user_capacity, uint32_t rank) {
  users_ = state.take<User>(std::min(user_capacity, most_users));
  floats_ = state.take<float>(2 * padded(rank) + prior_size(rank) +
                              (prior_directions + 1) * sizeof(Moments) / sizeof(float));
}

// An item of one user lies along that user, and says nothing of what a stranger's items tell.
void PriorSample::draw(void* state, const lorank_matrix& interactions, const float* user_counts) {
  Random random(0);
  uint32_t met = 0;
  for (uint32_t row = 0; row < interactions.row_count; ++row) {
    const SparseRow entries = row_of(interactions, row);
    const auto is_shared = [&](uint32_t entry) {
      return entries.holds(entry) && user_counts[entries.columns[entry]] > 1;
    };
    uint32_t first = 0;
    while (first < entries.size && !is_shared(first)) ++first;
    if (first == entries.size) continue;
    // Reservoir sampling.
    const uint32_t place = ++met <= most_users ? met - 1 : random.below(met);
    if (place >= most_users) continue;
    User& user = users_.in(state)[place];
    user.row = row;
    const uint32_t shift = random.below(entries.size);
    for (uint32_t i = 0; i < std::size(user.items); ++i) {
      uint32_t entry =
          (shift + even_part(entries.size, i, std::size(user.items)).begin) % entries.size;
      while (!is_shared(entry)) entry = (entry + 1) % entries.size;
      user.items[i] = entries.columns[entry];
    }
  }
  count_ = std::min(met, most_users);
}

void PriorSample::fit(Steps& steps, void* state, const Model& model) const {
  if (count_ >= users_per_vector)
    Fit(model, users_.in(state), count_, floats_.in(state)).run(steps);
}

const float* PriorSample::fitted(const void* state, uint32_t rank) const {
  return count_ < users_per_vector ? nullptr : floats_.in(state) + size_t{2} * padded(rank);
}

}  // namespace lorank
