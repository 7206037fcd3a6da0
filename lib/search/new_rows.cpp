// Vectors for a batch of new rows: users from their items, items from their users, and either from
// their neighbours.
#include <algorithm>
#include <cmath>
#include <optional>

#include "core/arguments.hpp"
#include "core/schedule.hpp"
#include "search/taste.hpp"

namespace lorank {
namespace {

// What trained items are like, by their number of users. The part of an item that lies along the
// mean user sets how well everyone scores it, and the rest sets whom it is for.
struct Peers {
  // Of the items that have from 2^n up to 2^(n + 1) users.
  struct Group {
    float count;
    float log_users;  // These three are means.
    float along;
    float across;
  };

  Group groups[32];
  const float* mean_user;  // Of length 1, or zeros.

  // Between the two nearest groups that have items.
  Group at(float log_users) const {
    const Group* below = nullptr;
    for (const Group& group : groups) {
      if (group.count == 0) continue;
      if (group.log_users >= log_users) {
        if (below == nullptr) return group;
        const float share = (log_users - below->log_users) / (group.log_users - below->log_users);
        return {1, log_users, below->along + share * (group.along - below->along),
                below->across + share * (group.across - below->across)};
      }
      below = &group;
    }
    return below == nullptr ? Group{} : *below;
  }
};

class NewRows : RowWork {
 public:
  using RowWork::RowWork;

  Peers survey(float* mean_user) const {
    constexpr float items_per_group = 64;
    clear(mean_user);
    for_some_users([&](const float* user) { combine(1, user, 1, mean_user); });
    set_length(mean_user, 1);
    Peers peers = {{}, mean_user};
    for (uint32_t item = 0; item < model_.items.count; ++item) {
      const float users =
          std::min(std::max(1.0F, model_.user_counts != nullptr ? model_.user_counts[item]
                                                                : popularity_of(model_, item)),
                   1e9F);
      uint32_t doublings = 0;
      while (static_cast<uint32_t>(users) >> doublings > 1) ++doublings;
      Peers::Group& group = peers.groups[doublings];
      if (group.count == items_per_group || !(rows_of(model_, LORANK_ITEMS).norms[item] > 0))
        continue;
      std::copy_n(read(LORANK_ITEMS, item), scratch_.stride, result());
      const float share = 1 / ++group.count;
      group.log_users += share * (std::log(users) - group.log_users);
      group.along += share * (take_out(mean_user, result()) - group.along);
      group.across += share * (length(result()) - group.across);
    }
    return peers;
  }

  // Its users give a new item its direction, and its peers the length of each part.
  const float* item(SparseRow users, const Peers& peers) const {
    // No user has been trained to pass it over, so at its peers' full size it would take more than
    // their share of the lists. This gave it a fair one on validation parts.
    constexpr float length_share = 0.96F;
    if (add_up(LORANK_USERS, users, false) == 0) return result();
    take_out(peers.mean_user, result());
    for (int round = 0; round < 2; ++round) damp_common_tastes(peers.mean_user);
    const Peers::Group typical = peers.at(std::log(static_cast<float>(count_held(users))));
    set_length(result(), length_share * typical.across);
    combine(length_share * typical.along, peers.mean_user, 1, result());
    return finite_result();
  }

  // A plain mean is shorter than its parts, and would lose to them in every list. At their full
  // length it would beat them, being the more typical.
  const float* blend(uint32_t side, SparseRow neighbours) const {
    constexpr float length_share = 0.85F;
    set_length(result(), length_share * add_up(side, neighbours, true));
    return finite_result();
  }

 private:
  // Leaves the mean of some rows in the result, and returns their mean length.
  float add_up(uint32_t side, SparseRow rows, bool weighted) const {
    float weight_total = 0;
    float mean_length = 0;
    clear(result());
    for (uint32_t entry = 0; entry < rows.size; ++entry) {
      if (!rows.holds(entry)) continue;
      const float weight = weighted ? rows.value(entry) : 1;
      const float share = weight / (weight_total += weight);
      const float* row = read(side, rows.columns[entry]);
      combine(share, row, 1 - share, result());
      mean_length += share * (length(row) - mean_length);
    }
    return mean_length;
  }

  template <class Visit>
  void for_some_users(Visit visit) const {
    constexpr uint32_t sample_size = 1024;  // A quarter of this cost 0.3% of NDCG.
    const uint32_t count = model_.users.count;
    for (uint32_t user = 0; user < count; user += divide_up(count, sample_size)) {
      visit(read(LORANK_USERS, user));
    }
  }

  // Takes out of a row its part along a unit vector, and returns that.
  float take_out(const float* direction, float* row) const {
    const float part = dot(row, direction);
    combine(-part, direction, 1, row);
    return part;
  }

  // Training turns an item away from the tastes that many people share, as it is their negative.
  // This is a short step that way: against the users' covariance times the result.
  void damp_common_tastes(const float* mean_user) const {
    constexpr float damping = 0.3F;
    clear(spare());
    for_some_users([&](const float* user) { combine(dot(user, result()), user, 1, spare()); });
    take_out(mean_user, spare());
    set_length(spare(), 1);
    combine(-damping * dot(result(), spare()), spare(), 1, result());
  }
};

// One call that writes a vector for each row of a matrix whose columns are rows of `column_side`.
class Batch {
 public:
  Batch(const lorank_matrix* matrix, float* vectors) : matrix_(matrix), vectors_(vectors) {}

  Status open(const lorank_model* given_model, uint32_t column_side, const lorank_workspace* given,
              lorank_error* error) {
    LORANK_TRY(check_ranking_model(given_model, error));
    model = *given_model;
    LORANK_TRY(read_workspace(given, workspace_, error));
    LORANK_TRY(check_counts(matrix_, error));
    const uint32_t count = matrix_->row_count;
    // The matrix may stop before the overlay's rows.
    const uint32_t columns = std::clamp(matrix_->column_count, table_of(model, column_side).count,
                                        row_count(model, column_side));
    LORANK_TRY(check_shape(*matrix_, count, columns, error));
    LORANK_TRY(require(vectors_ != nullptr || count == 0, "the output is NULL", error));

    Arena& arena = arena_.emplace(workspace_.scratch);
    shared_row_ = arena.take<float>(padded(model.rank));
    parts_ = arena.take<float>(count > rows_per_task ? worker_count(workspace_.executor) : 1,
                               part_size());
    LORANK_TRY(arena.check(workspace_.scratch_size, error));
    for (const Region output : {arena.region(), region_of(vectors_, size_t{count} * model.rank)}) {
      LORANK_TRY(check_apart(output, model, error));
      LORANK_TRY(check_apart(output, *matrix_, error));
    }
    return check_matrix(matrix_, error);
  }

  float* shared_row() const { return shared_row_.in(workspace_.scratch); }
  float* scratch(uint32_t worker) const {
    return parts_.in(workspace_.scratch) + worker * part_size();
  }

  void run(FunctionRef<const float*(float* scratch, SparseRow row)> make) const {
    const uint32_t count = matrix_->row_count;
    for_each_task(workspace_.executor, divide_up(count, rows_per_task),
                  [&](uint32_t task, uint32_t worker) {
                    const uint32_t end = std::min((task + 1) * rows_per_task, count);
                    for (uint32_t row = task * rows_per_task; row < end; ++row) {
                      std::copy_n(make(scratch(worker), row_of(*matrix_, row)), model.rank,
                                  vectors_ + size_t{row} * model.rank);
                    }
                  });
  }

  Model model;

 private:
  static constexpr uint32_t rows_per_task = 16;

  size_t part_size() const {
    return round_up(RowWork::scratch_rows * padded(model.rank), cache_line / sizeof(float));
  }

  const lorank_matrix* matrix_;
  float* vectors_;
  lorank_workspace workspace_;
  std::optional<Arena> arena_;
  Slot<float> shared_row_;
  Slot<float> parts_;
};

}  // namespace
}  // namespace lorank

using namespace lorank;

int32_t lorank_model_fold(const lorank_model* model, uint32_t side,
                          const lorank_matrix* interactions, float* vectors,
                          const lorank_workspace* workspace, lorank_error* error) {
  Batch batch(interactions, vectors);
  LORANK_TRY(check_side(side, error));
  LORANK_TRY(
      batch.open(model, side == LORANK_USERS ? LORANK_ITEMS : LORANK_USERS, workspace, error));
  if (side == LORANK_USERS) {
    batch.run([&](float* scratch, SparseRow row) {
      return Taste(batch.model, scratch).closed_form({{}, Events::of(row)});
    });
    return LORANK_OK;
  }
  const Peers peers = NewRows(batch.model, batch.scratch(0)).survey(batch.shared_row());
  batch.run([&](float* scratch, SparseRow row) {
    return NewRows(batch.model, scratch).item(row, peers);
  });
  return LORANK_OK;
}

int32_t lorank_model_blend(const lorank_model* model, uint32_t side,
                           const lorank_matrix* neighbours, float* vectors,
                           const lorank_workspace* workspace, lorank_error* error) {
  Batch batch(neighbours, vectors);
  LORANK_TRY(check_side(side, error));
  LORANK_TRY(batch.open(model, side, workspace, error));
  batch.run([&](float* scratch, SparseRow row) {
    return NewRows(batch.model, scratch).blend(side, row);
  });
  return LORANK_OK;
}
