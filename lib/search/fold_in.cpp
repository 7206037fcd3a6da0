// A new row starts along the sum of the rows that it is known to go with, and then takes BPR's own
// steps against hard negatives. Its random numbers follow from the list alone.
#include "search/fold_in.hpp"

#include <algorithm>
#include <cmath>

#include "model/model.hpp"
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
Step step_for(const lorank_model& model, float row_length, uint32_t passes_left,
              uint32_t pass_count) {
  return {0.2F * row_length * static_cast<float>(passes_left) / static_cast<float>(pass_count),
          1.5F * (model.candidates == 0 ? default_weight_decay : model.weight_decay)};
}

}  // namespace

Status check_ranking_model(const lorank_model* model, lorank_error* error) {
  LORANK_TRY(check_servable(model, error));
  if (model->kind != LORANK_PLSA) return LORANK_OK;
  return fail(error, LORANK_WRONG_MODEL, "this is a topic model");
}

Folder::Folder(const lorank_model& model, float* scratch)
    : model_(model),
      kernels_(kernels<FoldKernels>(model.isa)),
      scratch_{scratch, padded(model.rank)} {}

float Folder::dot(const float* a, const float* b) const {
  return kernels_.dot(a, b, scratch_.stride);
}

float Folder::length(const float* row) const { return std::sqrt(dot(row, row)); }

float Folder::cosine(uint32_t first_item, uint32_t second_item) {
  const float* first = read_row(model_, LORANK_ITEMS, first_item, scratch_[known_row]);
  const float* second = read_row(model_, LORANK_ITEMS, second_item, scratch_[rival_row]);
  const float cosine = dot(first, second) / length(first) / length(second);
  return std::isfinite(cosine) ? cosine : 0;
}

// Sets the result to the unit vector along the sum of the rows with a value above 0, and returns
// their mean length. Returns 0, with a result of zeros, if there is no such direction.
float Folder::sum_rows(uint32_t side, SparseRow rows, bool weighted) {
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
const float* Folder::hardest_rival(const float* user, SparseRow known, Random& random) {
  const uint32_t trained = model_.candidates == 0 ? default_candidates : model_.candidates;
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
const float* Folder::liked_item(SparseRow history, uint32_t skip) {
  uint32_t entry = 0;
  while (!(history.value(entry) > 0) || skip-- > 0) ++entry;
  return read_row(model_, LORANK_ITEMS, history.columns[entry], scratch_[rival_row]);
}

const float* Folder::user(SparseRow history) {
  const size_t width = scratch_.stride;
  float* const user = scratch_[result_row];
  float* const direction = scratch_[direction_row];
  const float item_length = sum_rows(LORANK_ITEMS, history, false);
  if (item_length == 0) return user;
  const float start_length = start_score / item_length;
  kernels_.combine(0, user, start_length, user, width);

  float sum = 4 * item_length * item_length;
  const uint32_t passes = pass_count(history);
  uint32_t like_count = 0;
  for (uint32_t entry = 0; entry < history.size; ++entry)
    like_count += history.value(entry) > 0 ? 1 : 0;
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
      kernels_.descend(user, sum, direction, 0, width,
                       step_for(model_, start_length, passes - pass, passes));
    }
  }
  return finite_result();
}

const float* Folder::item(SparseRow users) {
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
const float* Folder::blend(uint32_t side, SparseRow neighbours) {
  float* const result = scratch_[result_row];
  kernels_.combine(0, result, 0.85F * sum_rows(side, neighbours, true), result, scratch_.stride);
  return finite_result();
}

// A damaged image, or factors near the limits, must not leave a vector that a query would refuse.
const float* Folder::finite_result() {
  float* const result = scratch_[result_row];
  if (!(length(result) <= LORANK_MAX_VALUE)) std::fill_n(result, scratch_.stride, 0.0F);
  return result;
}

}  // namespace lorank
