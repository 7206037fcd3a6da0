#include "ranker/weight_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ranker/defaults.hpp"

namespace lorank {
namespace {

// Each solution is also drawn towards the last, which keeps Newton's first steps from overshooting.
constexpr float damping = 0.1F;

// The links' strengths follow the data. The other parts are on the scale of a score, and a larger
// weight would only magnify noise, as in the factors of a few users.
constexpr float most_link_weight = 1e6F;
constexpr float most_weight = 8;
constexpr float most_bias_weight = 2;

// Taste is what chose the lists. It stays even where it tells nothing within them, though it need
// not rise from where it began.
constexpr float least_taste = 0.25F;

bool is_link(uint32_t number) {
  return number >= part::latest_links && number <= part::close_links;
}

float most_for(uint32_t number) {
  if (number >= part::popularity) return most_bias_weight;
  return is_link(number) ? most_link_weight : most_weight;
}

float least_for(uint32_t number, const Weights& first) {
  if (number == part::taste) return std::min(least_taste, first[part::taste]);
  return number == part::again || number == part::popularity ? -most_for(number) : 0;
}

using Square = float[part::count][part::count];

// Inverts a positive definite matrix in place, by Gauss and Jordan.
void invert(Square& matrix) {
  for (uint32_t pivot = 0; pivot < part::count; ++pivot) {
    const float scale = 1 / matrix[pivot][pivot];
    matrix[pivot][pivot] = 1;
    for (float& value : matrix[pivot]) value *= scale;
    for (uint32_t row = 0; row < part::count; ++row) {
      if (row == pivot) continue;
      const float factor = std::exchange(matrix[row][pivot], 0.0F);
      for (uint32_t k = 0; k < part::count; ++k) matrix[row][k] -= factor * matrix[pivot][k];
    }
  }
}

float curvature_of(const Evidence& evidence, uint32_t a, uint32_t b) {
  return evidence.curvatures[std::max(a, b)][std::min(a, b)];
}

}  // namespace

void Evidence::add(const Weights& weights, Rows<float> parts, const float* wanted, uint32_t count,
                   float* spare) {
  float* const chances = spare;
  std::fill_n(chances, count, 0.0F);
  for (uint32_t number = 0; number < part::count; ++number) {
    for (uint32_t i = 0; i < count; ++i) chances[i] += weights[number] * parts[number][i];
  }
  const float best = *std::max_element(chances, chances + count);
  float total = 0;
  for (uint32_t i = 0; i < count; ++i) total += chances[i] = std::exp(chances[i] - best);
  if (!(total >= 1)) return;  // Factors that have diverged.
  float wanted_total = 0;
  for (uint32_t i = 0; i < count; ++i) {
    chances[i] /= total;
    wanted_total += wanted[i];
    foreseen += wanted[i] * chances[i];
  }
  weight += wanted_total;
  uint32_t varying = 0;
  for (uint32_t a = 0; a < part::count; ++a) {
    float* const values = parts[a];
    // A part that is the same for every item must give exact zeros, and not rounding's noise.
    for (uint32_t i = count; i-- > 0;) values[i] -= values[0];
    if (std::all_of(values, values + count, [](float value) { return value == 0; })) continue;
    varying |= 1U << a;
    float mean = 0;
    for (uint32_t i = 0; i < count; ++i) mean += chances[i] * values[i];
    for (uint32_t i = 0; i < count; ++i) slopes[a] += wanted[i] * (values[i] -= mean);
    for (uint32_t b = 0; b <= a; ++b) {
      if ((varying >> b & 1) == 0) continue;
      float covariance = 0;
      for (uint32_t i = 0; i < count; ++i) covariance += chances[i] * values[i] * parts[b][i];
      curvatures[a][b] += wanted_total * covariance;
    }
  }
}

void Evidence::add(const Evidence& other) {
  weight += other.weight;
  foreseen += other.foreseen;
  for (uint32_t a = 0; a < part::count; ++a) {
    slopes[a] += other.slopes[a];
    for (uint32_t b = 0; b <= a; ++b) curvatures[a][b] += other.curvatures[a][b];
  }
}

void WeightFit::start(const Weights& first, bool were_chosen, uint32_t usable, float history_size,
                      bool doubts_popularity) {
  doubts_popularity_ = doubts_popularity;
  history_size_ = history_size;
  first_ = first;
  first_cases_ = were_chosen ? chosen_cases : usual_cases;
  usable_ = usable;
  sum_ = {};
}

void WeightFit::add(const Evidence& evidence, const Weights& weights) {
  sum_.add(evidence);
  for (uint32_t a = 0; a < part::count; ++a) {
    for (uint32_t b = 0; b < part::count; ++b)
      sum_.slopes[a] += curvature_of(evidence, a, b) * weights[b];
  }
}

void WeightFit::fade() {
  constexpr float share = 0.3F;
  sum_.weight *= share;
  sum_.foreseen *= share;
  for (uint32_t a = 0; a < part::count; ++a) {
    sum_.slopes[a] *= share;
    for (float& curvature : sum_.curvatures[a]) curvature *= share;
  }
}

float WeightFit::needed_gain(uint32_t number) const {
  const bool is_doubted = doubts_popularity_ && number == part::popularity;
  const float cost = is_link(number) || is_doubted ? 1 + history_size_ / items_per_cost : 1;
  const float chance =
      is_doubted ? 2 * chance_gain : std::min(chance_gain, most_needed_gain * sum_.weight);
  return std::max(least_gain * cost * sum_.weight, chance);
}

bool WeightFit::keeps_links(Weights weights, float benefit) const {
  solve(weights, true, benefit);
  return weights.has_links();
}

void WeightFit::drop_weak_links(Weights& weights) {
  // Until their price is more than chance, there is little to save.
  if (least_gain * history_size_ / items_per_cost * sum_.weight < chance_gain) return;
  if (keeps_links(weights, 1)) return;
  for (uint32_t number = part::latest_links; is_link(number); ++number) {
    usable_ &= ~(1U << number);
    weights[number] = 0;
  }
}

bool WeightFit::has_enough(const Weights& weights) const {
  float wanted = 0;
  for (uint32_t left = usable_; left != 0; left &= left - 1) wanted += cases_per_part;
  return sum_.weight >= wanted && keeps_links(weights, 1) == keeps_links(weights, -1);
}

// Each part is measured in its own spread, so that no unit matters. One at a time, a part that
// would leave its range stays at the end of it, and one that gains too little goes.
void WeightFit::solve(Weights& weights, bool may_prune, float benefit) const {
  if (!(sum_.weight > 0)) return;
  // Where most cases are foreseen the likelihood is nearly flat, which says nothing of how far it
  // would fall without a part.
  const bool prunes = may_prune && sum_.foreseen < sum_.weight / 2;
  const float first_share = first_cases_ / sum_.weight;
  const float last_share = prunes ? 0 : damping;
  float spreads[part::count];
  uint32_t free = 0;
  for (uint32_t a = 0; a < part::count; ++a) {
    spreads[a] = std::sqrt(sum_.curvatures[a][a]);
    if ((usable_ >> a & 1) != 0 && spreads[a] > 1 / most_link_weight) free |= 1U << a;
  }
  const auto is_free = [&](uint32_t a) { return (free >> a & 1) != 0; };
  // The trends offset popularity and share its row of biases, so to drop one would save nothing.
  const auto may_drop = [has_trend = is_free(part::latest_trend)](uint32_t a) {
    return a != part::taste && !(has_trend && a >= part::popularity);
  };
  Weights best = weights;
  for (;;) {
    Square matrix = {};
    float pulls[part::count] = {};
    for (uint32_t a = 0; a < part::count; ++a) {
      for (uint32_t b = 0; is_free(a) && b < part::count; ++b) {
        const float curvature = curvature_of(sum_, a, b) / spreads[a];
        if (is_free(b)) matrix[a][b] = curvature / spreads[b];
        if (!is_free(b)) pulls[a] -= curvature * best[b];
      }
      matrix[a][a] = 1 + first_share + last_share;
      if (!is_free(a)) continue;
      pulls[a] += sum_.slopes[a] / spreads[a] +
                  (first_share * first_[a] + last_share * weights[a]) * spreads[a];
    }
    invert(matrix);
    uint32_t weakest = LORANK_NONE;
    float least = 0;
    float fixed = 0;
    for (uint32_t a = 0; a < part::count; ++a) {
      if (!is_free(a)) continue;
      best[a] = std::inner_product(pulls, pulls + part::count, matrix[a], 0.0F) / spreads[a];
      if (std::isnan(best[a])) return;
      const float allowed = std::clamp(best[a], least_for(a, first_), most_for(a));
      const float end = allowed != best[a] ? allowed : std::max(0.0F, least_for(a, first_));
      const float distance = (best[a] - end) * spreads[a];
      const float gain = distance * distance / matrix[a][a] / 2;
      const float root = std::max(0.0F, std::sqrt(gain) + benefit);
      // Those that are out of range come first, the furthest before the others.
      const float worth = allowed != best[a]      ? -1 - gain
                          : prunes && may_drop(a) ? root * root / needed_gain(a) - 1
                                                  : 0;
      if (worth >= least) continue;
      least = worth;
      weakest = a;
      fixed = end;
    }
    if (weakest == LORANK_NONE) break;
    free &= ~(1U << weakest);
    best[weakest] = fixed;
  }
  weights = best;
}

}  // namespace lorank
