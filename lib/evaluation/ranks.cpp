#include "evaluation/ranks.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <functional>
#include <numeric>

#include "core/arena.hpp"
#include "core/order.hpp"
#include "kernels/tile.hpp"
#include "model/model.hpp"
#include "search/fold_in.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

// Items are packed a chunk at a time, and scored for a strip of users at a time, so that the scores
// are counted while they are in the first cache.
constexpr uint32_t chunk_size = 256;
constexpr uint32_t strip_size = 2 * tile_rows;
static_assert(chunk_size % max_panel_width == 0 && users_per_task % strip_size == 0);

// Two values after the factors make the product follow top-N. The first is an item's popularity,
// and 1 for a user of zeros. The second is minus infinity for an item not on offer, and always 1.
constexpr uint32_t extra_depth = 2;

struct User {
  uint32_t row;
  uint32_t threshold_count;
  uint32_t next_train;  // The first entries past the chunks that are done.
  uint32_t next_test;
};

struct Layout {
  Layout(const Model& model, const void* scratch)
      : arena(scratch),
        users(arena.take<User>(users_per_task)),
        vectors(arena.take<float>(users_per_task, model.rank + extra_depth)),
        panels(arena.take<float>(chunk_size, model.rank + extra_depth)),
        scores(arena.take<float>(strip_size, chunk_size)),
        row(arena.take<float>(FoldIn::scratch_rows, padded(model.rank))) {}

  Arena arena;
  Slot<User> users;
  Slot<float> vectors;
  Slot<float> panels;
  Slot<float> scores;
  Slot<float> row;  // To read one into, or to fold a user in.
};

class Task {
 public:
  Task(const Trial& trial, const Layout& layout, void* scratch)
      : trial_(trial),
        kernels_(kernels<TileKernels>(trial.model.isa)),
        width_(kernels_.panel_width()),
        rank_(trial.model.rank),
        depth_(rank_ + extra_depth),
        users_(layout.users.in(scratch)),
        vectors_{layout.vectors.in(scratch), depth_},
        panels_(layout.panels.in(scratch)),
        scores_{layout.scores.in(scratch), chunk_size},
        row_(layout.row.in(scratch)) {}

  void run(Range rows) {
    std::fill_n(vectors_[0], users_per_task * depth_, 0.0F);
    std::fill_n(panels_, width_ * depth_, 0.0F);
    uint32_t count = 0;
    for (uint32_t row = rows.begin; row < rows.end; ++row) {
      users_[count] = {row, 0, trial_.train.offsets[row], trial_.test.offsets[row]};
      if (start(users_[count], vectors_[count])) ++count;
    }
    for (uint32_t first = 0; count > 0 && first < trial_.item_count; first += chunk_size) {
      rank_chunk(first, count);
    }
    for (uint32_t index = 0; index < count; ++index) {
      const User& user = users_[index];
      if (has_many_thresholds(user))
        std::partial_sum(above(user), above(user) + user.threshold_count, above(user));
    }
  }

 private:
  float* thresholds(const User& user) const {
    return trial_.thresholds + trial_.test.offsets[user.row];
  }
  uint32_t* above(const User& user) const { return trial_.above + trial_.test.offsets[user.row]; }

  // With many, searching the thresholds for each score beats comparing each with every score. A
  // binary search costs about as much as this many vector comparisons.
  static constexpr uint32_t comparisons_per_search = 12;
  bool has_many_thresholds(const User& user) const {
    return user.threshold_count > comparisons_per_search * width_;
  }

  void read_user(uint32_t row, float* vector) {
    const Model& model = trial_.model;
    std::copy_n(row < row_count(model, LORANK_USERS)
                    ? read_row(model, LORANK_USERS, row, row_)
                    : FoldIn(model, row_).user(row_of(trial_.train, row)),
                rank_, vector);
    vector[rank_] = std::all_of(vector, vector + rank_, [](float x) { return x == 0; }) ? 1 : 0;
    vector[rank_ + 1] = 1;
  }

  void pack(uint32_t item, float* column) {
    const bool offered = trial_.is_offered(item);
    const float* row = offered ? read_row(trial_.model, LORANK_ITEMS, item, row_) : nullptr;
    for (size_t k = 0; k < rank_; ++k) column[k * width_] = offered ? row[k] : 0;
    column[rank_ * width_] = popularity_of(trial_.model, item);
    column[(rank_ + 1) * width_] = offered ? 0 : -HUGE_VALF;
  }

  // The thresholds come from the same kernel as all other scores, so that ties are ties. Returns
  // whether there are any.
  bool start(User& user, float* vector) {
    uint32_t* items = above(user);  // Until the counting begins.
    for (uint32_t entry = user.next_test; entry < trial_.test.offsets[user.row + 1]; ++entry) {
      if (trial_.is_ranked(user.row, entry))
        items[user.threshold_count++] = trial_.test.columns[entry];
    }
    if (user.threshold_count == 0) return false;
    read_user(user.row, vector);
    for (uint32_t first = 0; first < user.threshold_count; first += width_) {
      const uint32_t size = std::min(width_, user.threshold_count - first);
      for (uint32_t i = 0; i < size; ++i) pack(items[first + i], panels_ + i);
      kernels_.multiply(panels_, depth_, {vector, 0}, tile_rows, scores_);
      // A damaged model may give NaN, which cannot be sorted.
      for (uint32_t i = 0; i < size; ++i)
        thresholds(user)[first + i] = std::max(-FLT_MAX, scores_[0][i]);
    }
    sort_thresholds(thresholds(user), user.threshold_count);
    std::fill_n(above(user), user.threshold_count, 0);
    return true;
  }

  void rank_chunk(uint32_t first_item, uint32_t user_count) {
    const uint32_t size = round_up(std::min(chunk_size, trial_.item_count - first_item), width_);
    for (uint32_t i = 0; i < size; ++i) {
      pack(first_item + i, panels_ + (i - i % width_) * depth_ + i % width_);
    }
    for (uint32_t first = 0; first < user_count; first += strip_size) {
      const uint32_t count = std::min(strip_size, user_count - first);
      for (uint32_t i = 0; i < size; i += width_) {
        kernels_.multiply(panels_ + i * depth_, depth_, {vectors_[first], depth_},
                          round_up(count, tile_rows), {scores_[0] + i, chunk_size});
      }
      for (uint32_t i = 0; i < count; ++i) {
        count_scores(users_[first + i], {first_item, first_item + size}, scores_[i]);
      }
    }
  }

  static void leave_out(const lorank_matrix& matrix, uint32_t row, uint32_t& entry, Range items,
                        float* scores) {
    const SparseRow all = entries_of(matrix, {0, matrix.entry_count});
    for (; entry < matrix.offsets[row + 1] && all.columns[entry] < items.end; ++entry) {
      if (all.holds(entry)) scores[all.columns[entry] - items.begin] = -HUGE_VALF;
    }
  }

  void count_scores(User& user, Range items, float* scores) {
    leave_out(trial_.train, user.row, user.next_train, items, scores);
    leave_out(trial_.test, user.row, user.next_test, items, scores);
    if (has_many_thresholds(user)) {
      for (uint32_t i = 0; i < items.size(); ++i) {
        tally(scores[i], thresholds(user), user.threshold_count, above(user));
      }
    } else {
      kernels_.count_not_below(scores, items.size(), thresholds(user), user.threshold_count,
                               above(user));
    }
  }

  const Trial& trial_;
  const TileKernels& kernels_;
  uint32_t width_;
  size_t rank_;
  size_t depth_;
  User* users_;
  Rows<float> vectors_;
  float* panels_;
  Rows<float> scores_;
  float* row_;
};

}  // namespace

bool Trial::is_relevant(uint32_t user, uint32_t entry) const {
  return entries_of(test, {0, test.entry_count}).holds(entry) &&
         !contains(row_of(train, user), test.columns[entry]);
}

bool Trial::is_offered(uint32_t item) const {
  return item < item_count && !is_retired(model, item);
}

void sort_thresholds(float* thresholds, uint32_t count) {
  heap_sort(thresholds, count, std::greater<>());
}

void tally(float score, const float* thresholds, uint32_t count, uint32_t* tallies) {
  const uint32_t reached = lower_bound(count, [&](uint32_t at) { return thresholds[at] > score; });
  if (reached < count) ++tallies[reached];
}

size_t rank_scratch_size(const Model& model) { return Layout(model, nullptr).arena.size(); }

void rank_users(const Trial& trial, Range users, void* scratch) {
  Layout layout(trial.model, scratch);
  layout.arena.claim();
  Task(trial, layout, scratch).run(users);
}

}  // namespace lorank
