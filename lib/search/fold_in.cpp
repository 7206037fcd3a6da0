// A new user starts at the closed form of model/prior.hpp, or with no prior along the sum of their
// items. Then they take BPR's own steps, whose random numbers follow from the history alone.
#include "search/fold_in.hpp"

#include <algorithm>
#include <cmath>

#include "model/prior.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

// With no prior, a new user starts with about this score for an item that lies along them.
constexpr float start_score = 3;

// A dislike says less about a taste than a like does.
constexpr float dislike_weight = 0.5F;

// For factors that were imported, and so carry no settings.
constexpr uint32_t default_candidates = 16;
constexpr float default_weight_decay = 0.05F;

// A negative is the hardest of twice as many candidates as in training, as there are far fewer
// steps.
constexpr uint32_t most_candidates = 128;

// Short histories take more passes, as they need about as many steps.
constexpr uint32_t step_goal = 384;
constexpr uint32_t least_passes = 4;
constexpr uint32_t most_passes = 16;

// The first step's size, as a share of the start's length. Steps shrink to nothing from there.
constexpr float first_step = 0.2F;

// The items were not fitted to this user, who does better with more decay than in training.
constexpr float extra_decay = 1.5F;

// AdaGrad's sum starts as if there had been a few steps, in squared lengths of an item.
constexpr float first_squares = 4;

// From the closed form, steps gain only on longer histories, and more so on the large, sparse
// catalogues that are trained with many candidates. These were chosen on validation parts.
constexpr uint32_t least_history = 4;
constexpr float half_history = 15;
constexpr float full_step_candidates = 100;

// The item rows that those steps may read, which rise with the rank. The least suit a
// microcontroller, and past the most there is under 1% to gain.
constexpr uint32_t least_rows = 1024;
constexpr uint32_t most_rows = 32768;
constexpr uint32_t rows_per_step = 8;  // It takes as long as scoring that many.

}  // namespace

RowWork::RowWork(const Model& model, float* scratch)
    : model_(model),
      kernels_(row_kernels<FoldKernels>(model.isa, model.rank)),
      scratch_{scratch, padded(model.rank)} {}

const float* RowWork::read(uint32_t side, uint32_t row) const {
  return read_row(model_, side, row, scratch_[2]);
}

float RowWork::dot(const float* a, const float* b) const {
  return kernels_.dot(a, b, scratch_.stride);
}

float RowWork::length(const float* row) const { return std::sqrt(dot(row, row)); }

void RowWork::clear(float* row) const { std::fill_n(row, scratch_.stride, 0.0F); }

void RowWork::combine(float a, const float* x, float b, float* y) const {
  kernels_.combine(a, x, b, y, scratch_.stride);
}

void RowWork::set_length(float* row, float wanted) const {
  constexpr float least_length = 1e-15F;
  const float now = length(row);
  combine(0, row, now > least_length ? wanted / now : 0, row);
}

const float* RowWork::finite_result() const {
  if (!(length(result()) <= LORANK_MAX_VALUE)) clear(result());
  return result();
}

const float* FoldIn::user(SparseRow history, bool weighted) const {
  const Evidence evidence = add_up(history, weighted);
  if (evidence.count == 0) return result();
  if (model_.prior != nullptr) {
    estimate(evidence);
  } else if (evidence.signed_weight > -evidence.weight) {
    set_length(result(), start_score / evidence.mean_length);
  } else {
    clear(result());  // Dislikes alone give no place to start from.
    return result();
  }
  descend(history, weighted, evidence);
  return finite_result();
}

// Copies an entry's item to the spare row, and returns its weight: negative for a dislike, and 0 if
// it has no vector. Each further click on an item counts for less than the last.
float FoldIn::read_entry(SparseRow history, uint32_t entry, bool weighted) const {
  const float value = history.value(entry);
  copy_floats(read(LORANK_ITEMS, history.columns[entry]), scratch_.stride, spare());
  if (value == 0 || !(dot(spare(), spare()) > 0)) return 0;
  return std::copysign(weighted ? std::sqrt(std::abs(value)) : 1, value);
}

// Leaves the weighted sum of the items in the result.
FoldIn::Evidence FoldIn::add_up(SparseRow history, bool weighted) const {
  Evidence evidence = {};
  clear(result());
  for (uint32_t entry = 0; entry < history.size; ++entry) {
    float weight = read_entry(history, entry, weighted);
    if (weight == 0) continue;
    evidence.most_weight = std::max(evidence.most_weight, std::abs(weight));
    if (weight < 0) weight *= dislike_weight;
    const float item_length = length(spare());
    combine(model_.prior == nullptr ? weight : weight / item_length, spare(), 1, result());
    evidence.weight += std::abs(weight);
    evidence.signed_weight += weight;
    evidence.mean_length +=
        (item_length - evidence.mean_length) / static_cast<float>(++evidence.count);
  }
  return evidence;
}

// Turns the sum of the items into the closed form.
void FoldIn::estimate(const Evidence& evidence) const {
  const Prior<const float> prior(model_.prior, model_.rank);
  const auto gain = [&](uint32_t part) {
    return prior.slopes[part] / (evidence.weight + prior.half_counts[part]);
  };
  combine(-evidence.signed_weight, prior.mean_item, 1, result());
  const float rest_gain = gain(prior_directions);
  copy_floats(prior.mean_user, scratch_.stride, spare());
  for (uint32_t part = 0; part < prior_directions; ++part) {
    const float* direction = prior.directions[part];
    combine((gain(part) - rest_gain) * dot(result(), direction), direction, 1, spare());
  }
  combine(1, spare(), rest_gain, result());
}

FoldIn::Plan FoldIn::plan_for(const Evidence& evidence) const {
  const FoldSettings& settings = model_.settings;
  const bool is_trained = settings.candidates != 0;
  const uint32_t trained_candidates = is_trained ? settings.candidates : default_candidates;
  Plan plan;
  plan.candidates = 2 * std::min(trained_candidates, most_candidates / 2);
  plan.step = {first_step * start_score / evidence.mean_length,
               extra_decay * (is_trained ? settings.weight_decay : default_weight_decay)};
  plan.passes = std::clamp(step_goal / evidence.count, least_passes, most_passes);
  uint32_t budget = UINT32_MAX;
  if (model_.prior != nullptr) {
    budget = evidence.count < least_history
                 ? 0
                 : std::clamp(model_.rank * model_.rank * model_.rank / 4, least_rows, most_rows);
    plan.step.size *= evidence.weight / (evidence.weight + half_history) *
                      (static_cast<float>(plan.candidates) / full_step_candidates);
  }
  if (model_.fold_budget != 0) budget = std::min(budget, model_.fold_budget);
  // Half of the budget is for the steps, and half for finding negatives.
  const uint32_t negatives = budget / 2 / plan.candidates;
  plan.passes =
      negatives == 0 ? 0 : std::min(plan.passes, budget / 2 / rows_per_step / evidence.count);
  plan.steps_per_negative = plan.passes * evidence.count / (negatives + 1) + 1;
  return plan;
}

// A liked item must beat a negative, and a disliked one must lose to it.
void FoldIn::descend(SparseRow history, bool weighted, const Evidence& evidence) const {
  const Plan plan = plan_for(evidence);
  float squares = first_squares * evidence.mean_length * evidence.mean_length;
  uint32_t negative = LORANK_NONE;
  for (uint32_t pass = 0, steps = 0; pass < plan.passes; ++pass) {
    for (uint32_t entry = 0; entry < history.size; ++entry) {
      const float weight = read_entry(history, entry, weighted) / evidence.most_weight;
      if (weight == 0) continue;
      Random random(pass, history.columns[entry]);
      if (steps++ % plan.steps_per_negative == 0)
        negative = hardest_negative(history, plan.candidates, random);
      if (negative == LORANK_NONE) continue;
      const float sign = weight > 0 ? 1 : -1;
      combine(-sign, read(LORANK_ITEMS, negative), sign, spare());
      const float left = static_cast<float>(plan.passes - pass) / static_cast<float>(plan.passes);
      kernels_.descend(result(), squares, spare(), scratch_.stride,
                       {plan.step.size * left * std::abs(weight), plan.step.weight_decay});
    }
  }
}

// The highest-scoring of some random items that are not known, or LORANK_NONE if all of them were.
uint32_t FoldIn::hardest_negative(SparseRow known, uint32_t candidates, Random& random) const {
  constexpr uint32_t group_size = for_speed ? 16 : 4;
  uint32_t hardest = LORANK_NONE;
  float hardest_score = -INFINITY;
  while (candidates > 0 && model_.items.count > 0) {
    uint32_t items[group_size];
    float scores[group_size];
    const uint32_t count = std::min(round_up(candidates, 4), group_size);
    candidates -= std::min(count, candidates);
    for (uint32_t i = 0; i < count; ++i) items[i] = random.below(model_.items.count);
    kernels_.score(result(), scratch_.stride, model_.items, items, count, scores);
    for (uint32_t i = 0; i < count; ++i) {
      if (!(scores[i] > hardest_score) || contains(known, items[i])) continue;
      hardest = items[i];
      hardest_score = scores[i];
    }
  }
  return hardest;
}

}  // namespace lorank
