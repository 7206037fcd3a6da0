// A new row starts along the sum of the rows that it is known to go with, and then takes BPR's own
// steps against hard negatives. Its random numbers follow from the list alone.
#include "search/fold_in.hpp"

#include <algorithm>
#include <cmath>

#include "core/arguments.hpp"
#include "core/schedule.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

constexpr uint32_t group_size = 16;
constexpr uint32_t most_candidates = 64;

// A new row starts with about this score against a row that lies along it.
constexpr float start_score = 3;

// For factors that were imported, and so carry no settings.
constexpr uint32_t default_candidates = 16;
constexpr float default_weight_decay = 0.05F;

// Short lists take more passes, as they need about as many steps.
uint32_t pass_count(SparseRow list) { return std::clamp<uint32_t>(384 / count_held(list), 4, 16); }

// The steps shrink to nothing, and scale with the row so that they suit factors of any size. The
// other rows were not fitted to this one, so it does better with more decay than in training.
Step step_for(const Model& model, float row_length, uint32_t passes_left, uint32_t pass_count) {
  return {
      0.2F * row_length * static_cast<float>(passes_left) / static_cast<float>(pass_count),
      1.5F * (model.settings.candidates == 0 ? default_weight_decay : model.settings.weight_decay)};
}

}  // namespace

FoldIn::FoldIn(const Model& model, float* scratch)
    : model_(model),
      kernels_(kernels<FoldKernels>(model.isa)),
      scratch_{scratch, padded(model.rank)} {}

float FoldIn::dot(const float* a, const float* b) const {
  return kernels_.dot(a, b, scratch_.stride);
}

float FoldIn::length(const float* row) const { return std::sqrt(dot(row, row)); }

// Sets the result to the unit vector along the sum of the rows with a value above 0, and returns
// their mean length. Returns 0, with a result of zeros, if there is no such direction.
float FoldIn::sum_rows(uint32_t side, SparseRow rows, bool weighted) {
  float* const result = scratch_[result_row];
  std::fill_n(result, scratch_.stride, 0.0F);
  float weight_total = 0;
  float mean_length = 0;
  for (uint32_t entry = 0; entry < rows.size; ++entry) {
    if (!(rows.value(entry) > 0)) continue;
    const float weight = weighted ? rows.value(entry) : 1;
    const float share = weight / (weight_total += weight);
    const float* row = read_row(model_, side, rows.columns[entry], scratch_[known_row]);
    kernels_.combine(share, row, 1 - share, result, scratch_.stride);
    mean_length += share * (length(row) - mean_length);
  }
  const float result_length = length(result);
  if (!(result_length > 1e-15F && result_length < INFINITY)) {
    std::fill_n(result, scratch_.stride, 0.0F);
    return 0;
  }
  kernels_.combine(0, result, 1 / result_length, result, scratch_.stride);
  return mean_length;
}

// The highest-scoring of some random items that are not known, or null if all of them were. There
// are twice as many as in training, as there are far fewer steps.
const float* FoldIn::hardest_rival(const float* user, SparseRow known, Random& random) {
  const uint32_t trained =
      model_.settings.candidates == 0 ? default_candidates : model_.settings.candidates;
  uint32_t hardest = LORANK_NONE;
  float hardest_score = -INFINITY;
  for (uint32_t left = 2 * std::min(trained, most_candidates);
       left > 0 && model_.items.count > 0;) {
    uint32_t items[group_size];
    float scores[group_size];
    const uint32_t count = std::min(left, group_size);
    left -= count;
    for (uint32_t& item : items) item = random.below(model_.items.count);
    kernels_.score(user, scratch_.stride, model_.items, items, round_up(count, 4), scores);
    for (uint32_t i = 0; i < count; ++i) {
      if (!(scores[i] > hardest_score) || contains(known, items[i])) continue;
      hardest = items[i];
      hardest_score = scores[i];
    }
  }
  return hardest == LORANK_NONE ? nullptr
                                : read_row(model_, LORANK_ITEMS, hardest, scratch_[rival_row]);
}

// The liked item that comes `skip` likes into the history.
const float* FoldIn::liked_item(SparseRow history, uint32_t skip) {
  uint32_t entry = 0;
  while (!(history.value(entry) > 0) || skip-- > 0) ++entry;
  return read_row(model_, LORANK_ITEMS, history.columns[entry], scratch_[rival_row]);
}

const float* FoldIn::user(SparseRow history, bool weighted) {
  const size_t width = scratch_.stride;
  float* const user = scratch_[result_row];
  float* const direction = scratch_[direction_row];
  const float item_length = sum_rows(LORANK_ITEMS, history, weighted);
  if (item_length == 0) return user;
  const float start_length = start_score / item_length;
  kernels_.combine(0, user, start_length, user, width);

  float sum = 4 * item_length * item_length;
  const uint32_t passes = pass_count(history);
  uint32_t like_count = 0;
  float most_clicks = 0;
  for (uint32_t entry = 0; entry < history.size; ++entry) {
    like_count += history.value(entry) > 0 ? 1 : 0;
    most_clicks = std::max(most_clicks, std::abs(history.value(entry)));
  }
  for (uint32_t pass = 0; pass < passes; ++pass) {
    for (uint32_t entry = 0; entry < history.size; ++entry) {
      if (!history.holds(entry)) continue;
      // A liked item must beat a rival, and a disliked one must lose to a liked one.
      const bool liked = history.value(entry) > 0;
      Random random(pass, history.columns[entry]);
      const float* other = liked ? hardest_rival(user, history, random)
                                 : liked_item(history, random.below(like_count));
      if (other == nullptr) continue;
      const float sign = liked ? 1 : -1;
      std::copy_n(read_row(model_, LORANK_ITEMS, history.columns[entry], scratch_[known_row]),
                  width, direction);
      kernels_.combine(-sign, other, sign, direction, width);
      Step step = step_for(model_, start_length, passes - pass, passes);
      if (weighted) step.size *= std::sqrt(std::abs(history.value(entry)) / most_clicks);
      kernels_.descend(user, sum, direction, 0, width, step);
    }
  }
  return finite_result();
}

const float* FoldIn::item(SparseRow users) {
  const size_t width = scratch_.stride;
  float* const item = scratch_[result_row];
  const float user_length = sum_rows(LORANK_USERS, users, false);
  if (user_length == 0) return item;
  const float start_length = start_score / user_length;
  kernels_.combine(0, item, start_length, item, width);

  float sum = 4 * user_length * user_length;
  const uint32_t passes = pass_count(users);
  for (uint32_t pass = 0; pass < passes; ++pass) {
    const Step step = step_for(model_, start_length, passes - pass, passes);
    for (uint32_t entry = 0; entry < users.size; ++entry) {
      if (!users.holds(entry)) continue;
      Random random(pass, users.columns[entry]);
      const float* user = read_row(model_, LORANK_USERS, users.columns[entry], scratch_[known_row]);
      const float* rival = hardest_rival(user, {}, random);
      if (rival != nullptr) kernels_.descend(item, sum, user, -dot(user, rival), width, step);
    }
  }
  // A trained item is also held back by being others' negative, which leaves it about this long.
  kernels_.combine(0, item, 0.7F, item, width);
  return finite_result();
}

// A plain mean is shorter than its parts, and would lose to them in every list. At their full
// length it would beat them, being the more typical.
const float* FoldIn::blend(uint32_t side, SparseRow neighbours) {
  float* const result = scratch_[result_row];
  kernels_.combine(0, result, 0.85F * sum_rows(side, neighbours, true), result, scratch_.stride);
  return finite_result();
}

// A damaged image, or factors near the limits, must not leave a vector that a query would refuse.
const float* FoldIn::finite_result() {
  float* const result = scratch_[result_row];
  if (!(length(result) <= LORANK_MAX_VALUE)) std::fill_n(result, scratch_.stride, 0.0F);
  return result;
}

}  // namespace lorank

using namespace lorank;

namespace {

using Make = FunctionRef<const float*(FoldIn& fold_in, SparseRow row)>;

// Writes make(fold_in, row) for each row of a matrix whose columns are rows of `column_side`.
Status make_vectors(const lorank_model* given_model, uint32_t column_side,
                    const lorank_matrix* matrix, float* vectors, const lorank_workspace* given,
                    lorank_error* error, Make make) {
  constexpr uint32_t rows_per_task = 16;
  lorank_workspace workspace;
  Model model;
  LORANK_TRY(read_ranking_model(given_model, model, error));
  LORANK_TRY(read_workspace(given, workspace, error));
  LORANK_TRY(check_counts(matrix, error));
  // The matrix may stop before the overlay's rows.
  const uint32_t columns = std::clamp(matrix->column_count, table_of(model, column_side).count,
                                      row_count(model, column_side));
  LORANK_TRY(check_shape(*matrix, matrix->row_count, columns, error));
  LORANK_TRY(require(vectors != nullptr || matrix->row_count == 0, "the output is NULL", error));

  const uint32_t task_count = divide_up(matrix->row_count, rows_per_task);
  const size_t part_size = FoldIn::scratch_rows * padded(model.rank);
  Arena arena(workspace.scratch);
  const auto parts =
      arena.take<float>(task_count > 1 ? worker_count(workspace.executor) : 1, part_size);
  LORANK_TRY(arena.check(workspace.scratch_size, error));
  for (const Region output :
       {arena.region(), region_of(vectors, size_t{matrix->row_count} * model.rank)}) {
    LORANK_TRY(check_apart(output, model, error));
    LORANK_TRY(check_apart(output, *matrix, error));
  }
  LORANK_TRY(check_matrix(matrix, error));

  for_each_task(workspace.executor, task_count, [&](uint32_t task, uint32_t worker) {
    FoldIn fold_in(model, parts.in(workspace.scratch) + worker * part_size);
    const uint32_t end = std::min((task + 1) * rows_per_task, matrix->row_count);
    for (uint32_t row = task * rows_per_task; row < end; ++row) {
      std::copy_n(make(fold_in, row_of(*matrix, row)), model.rank,
                  vectors + size_t{row} * model.rank);
    }
  });
  return LORANK_OK;
}

}  // namespace

int32_t lorank_model_fold(const lorank_model* model, uint32_t side,
                          const lorank_matrix* interactions, float* vectors,
                          const lorank_workspace* workspace, lorank_error* error) {
  LORANK_TRY(check_side(side, error));
  const bool users = side == LORANK_USERS;
  return make_vectors(model, users ? LORANK_ITEMS : LORANK_USERS, interactions, vectors, workspace,
                      error, [&](FoldIn& fold_in, SparseRow row) {
                        return users ? fold_in.user(row) : fold_in.item(row);
                      });
}

int32_t lorank_model_blend(const lorank_model* model, uint32_t side,
                           const lorank_matrix* neighbours, float* vectors,
                           const lorank_workspace* workspace, lorank_error* error) {
  LORANK_TRY(check_side(side, error));
  return make_vectors(model, side, neighbours, vectors, workspace, error,
                      [&](FoldIn& fold_in, SparseRow row) { return fold_in.blend(side, row); });
}
