// Vectors for a batch of new rows: users from their items, items from their users, and either from
// their neighbours.
#include <algorithm>
#include <cmath>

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

class NewRows : public Taste {
 public:
  using Taste::Taste;

  // `peers` starts as zeros.
  void survey(float* mean_user, Peers& peers) const {
    constexpr float items_per_group = 64;
    clear(mean_user);
    for_some_users([&](const float* user) { combine(1, user, 1, mean_user); });
    set_length(mean_user, 1);
    peers.mean_user = mean_user;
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
  }

  // Its users give a new item its direction, and its peers the length of each part.
  const float* item(SparseRow users, const Peers& peers) const {
    // No user has been trained to pass it over, so at its peers' full size it would take more than
    // their share of the lists. This gave it a fair one on validation parts.
    constexpr float length_share = 0.96F;
    if (mean_of(LORANK_USERS, users, false) == 0) return result();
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
    set_length(result(), length_share * mean_of(side, neighbours, true));
    return finite_result();
  }

 private:
  // Leaves the mean of some rows in the result, and returns their mean length.
  float mean_of(uint32_t side, SparseRow rows, bool weighted) const {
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

enum class Source { items, users, neighbours };

// Writes a vector for each row of a matrix whose columns are the model's rows of `column_side`.
Status write_rows(const Model* given, Source source, uint32_t column_side,
                  const lorank_matrix* matrix, float* vectors,
                  const lorank_workspace* given_workspace, lorank_error* error) {
  constexpr uint32_t rows_per_task = 16;
  lorank_workspace workspace;
  LORANK_TRY(check_ranking_model(given, error));
  LORANK_TRY(read_workspace(given_workspace, workspace, error));
  LORANK_TRY(check_counts(matrix, error));
  const Model& model = *given;
  const uint32_t count = matrix->row_count;
  LORANK_TRY(
      check_shape(*matrix, count, expected_count(model, column_side, matrix->column_count), error));
  LORANK_TRY(require(vectors != nullptr || count == 0, "the output is NULL", error));

  const size_t part_size =
      round_up(RowWork::scratch_rows * padded(model.rank), cache_line / sizeof(float));
  const uint32_t part_count = count > rows_per_task ? worker_count(workspace.executor) : 1;
  Arena arena(workspace.scratch);
  const Slot<float> mean_user = arena.take<float>(padded(model.rank));
  const Slot<float> part_slot = arena.take<float>(part_count, part_size);
  LORANK_TRY(arena.check(workspace.scratch_size, error));
  for (const Region output : {arena.region(), region_of(vectors, size_t{count} * model.rank)}) {
    LORANK_TRY(check_apart(output, model, error));
    LORANK_TRY(check_apart(output, *matrix, error));
  }
  LORANK_TRY(check_matrix(matrix, error));

  const Rows<float> parts = {part_slot.in(workspace.scratch), part_size};
  Peers peers = {};
  if (source == Source::users)
    NewRows(model, parts[0]).survey(mean_user.in(workspace.scratch), peers);
  const auto run_task = [&](uint32_t task, uint32_t worker) {
    const NewRows work(model, parts[worker]);
    const uint32_t end = std::min((task + 1) * rows_per_task, count);
    for (uint32_t row = task * rows_per_task; row < end; ++row) {
      const SparseRow entries = row_of(*matrix, row);
      const float* const vector = source == Source::items
                                      ? work.closed_form({{}, Events::of(entries)})
                                  : source == Source::users ? work.item(entries, peers)
                                                            : work.blend(column_side, entries);
      copy_floats(vector, model.rank, vectors + size_t{row} * model.rank);
    }
  };
  for_each_task(workspace.executor, divide_up(count, rows_per_task), run_task);
  return LORANK_OK;
}

}  // namespace
}  // namespace lorank

using namespace lorank;

int32_t lorank_model_fold(const lorank_model* model, uint32_t side,
                          const lorank_matrix* interactions, float* vectors,
                          const lorank_workspace* workspace, lorank_error* error) {
  LORANK_TRY(check_side(side, error));
  if (side == LORANK_USERS)
    return write_rows(model, Source::items, LORANK_ITEMS, interactions, vectors, workspace, error);
  return write_rows(model, Source::users, LORANK_USERS, interactions, vectors, workspace, error);
}

int32_t lorank_model_blend(const lorank_model* model, uint32_t side,
                           const lorank_matrix* neighbours, float* vectors,
                           const lorank_workspace* workspace, lorank_error* error) {
  LORANK_TRY(check_side(side, error));
  return write_rows(model, Source::neighbours, side, neighbours, vectors, workspace, error);
}
