#include "search/taste.hpp"

#include <algorithm>
#include <cmath>

#include "model/prior.hpp"

namespace lorank {
namespace {

// With no prior, a visitor has about this score for an item that lies along them.
constexpr float plain_score = 3;

// A dislike says less about a taste than a like does.
constexpr float dislike_weight = 0.5F;

float weight_of(const Walk& walk) {
  const float clicks = walk.clicks();
  return (walk.is_liked ? 1 : -dislike_weight) * (clicks == 1 ? 1 : std::sqrt(clicks));
}

}  // namespace

// Leaves the weighted sum of the items, each at length 1, in the result.
Taste::Evidence Taste::add_up(const History& history) const {
  Evidence evidence = {};
  DirectionSum sum(*this);
  for (Walk walk(model_, history); walk.next();) {
    const float weight = weight_of(walk);
    const float item_length = sum.add(walk.item, weight);
    if (!(item_length > 0)) continue;
    evidence.weight += std::abs(weight);
    evidence.signed_weight += weight;
    evidence.length_sum += std::abs(weight) * item_length;
  }
  sum.finish();
  return evidence;
}

// Multiplies the result by the symmetric matrix that takes a sum of items to a user. With no prior,
// that only sets the sum's length, and dislikes alone give no place to start from.
void Taste::apply_gains(const Evidence& evidence, float sum_length) const {
  if (own_of(model_).prior == nullptr) {
    const bool has_direction = evidence.signed_weight > -evidence.weight && sum_length > 0;
    const float gain = plain_score * evidence.weight / evidence.length_sum / sum_length;
    return combine(0, result(), has_direction ? gain : 0, result());
  }
  const Prior<const float> prior(own_of(model_).prior, model_.rank);
  const auto gain = [&](uint32_t part) {
    return prior.slopes[part] / (evidence.weight + prior.half_counts[part]);
  };
  const float rest_gain = gain(prior_directions);
  clear(spare());
  for (uint32_t part = 0; part < prior_directions; ++part) {
    const float* direction = prior.directions[part];
    combine((gain(part) - rest_gain) * dot(result(), direction), direction, 1, spare());
  }
  combine(1, spare(), rest_gain, result());
}

const float* Taste::closed_form(const History& history) const {
  const Evidence evidence = add_up(history);
  if (evidence.weight == 0) return result();
  if (own_of(model_).prior == nullptr) {
    apply_gains(evidence, length(result()));
  } else {
    const Prior<const float> prior(own_of(model_).prior, model_.rank);
    combine(-evidence.signed_weight, prior.mean_item, 1, result());
    apply_gains(evidence, 0);
    combine(1, prior.mean_user, 1, result());
  }
  return finite_result();
}

const float* Taste::lately(const History& history) const {
  float total = 0;
  DirectionSum sum(*this);
  for (Walk walk(model_, history); walk.next_liked(latest_age_limit);) {
    sum.add(walk.item, walk.latest_weight);
    total += walk.latest_weight;
  }
  sum.finish();
  if (total > 0) combine(0, result(), 1 / total, result());
  return finite_result();
}

Scoring Taste::read_subject(const Subject& subject, float* vector) const {
  const History& history = subject.history;
  const auto is_zero = [&] {
    uint32_t k = 0;
    while (k < model_.rank && vector[k] == 0) ++k;
    return k == model_.rank;
  };
  clear(vector);
  if (subject.user != LORANK_NONE) copy_row(model_, LORANK_USERS, subject.user, vector);
  const bool is_visitor = is_zero();
  if (subject.vector != nullptr) {
    copy_floats(subject.vector, model_.rank, vector);
  } else if (history.fresh.size > 0 || subject.user == LORANK_NONE ||
             (is_visitor && model_.mix != nullptr)) {
    combine(1, closed_form(history), 1, vector);
    if (!is_visitor) combine(-1, closed_form({history.trained, {}}), 1, vector);
  }
  if (is_zero()) return {nullptr, model_.popularity, LORANK_NONE};
  const Mix* const mix = mix_of(model_);
  uint32_t liked_count = 0;
  for (Walk walk(model_, history);
       mix != nullptr && liked_count <= newcomer_events && walk.next_liked();) {
    ++liked_count;
  }
  const Asker asker = !is_visitor                     ? Asker::known
                      : liked_count > newcomer_events ? Asker::visitor
                                                      : Asker::newcomer;
  const uint32_t question = question_for(asker, subject.keeps_seen);
  // The weights rest on a history. With none, the vector is all there is.
  if (liked_count == 0) return {nullptr, nullptr, question};
  return {&mix->weights[question], mix->biases_for(question), question};
}

Scoring Taste::write_query(const Subject& subject, float* query) const {
  const Scoring scoring = read_subject(subject, query);
  if (const Weights* const weights = scoring.weights) {
    const float recent = (*weights)[part::lately];
    combine(recent, recent == 0 ? query : lately(subject.history), (*weights)[part::taste], query);
  }
  return scoring;
}

// A stored vector is shared out as the closed form would be.
void Taste::share_out(const History& history, const Weights* weights, const float* target,
                      FunctionRef<void(uint32_t, float)> add) const {
  const Evidence evidence = add_up(history);
  const float sum_length = length(result());
  copy_floats(target, scratch_.stride, result());
  if (evidence.weight > 0) apply_gains(evidence, sum_length);
  float usual = 0;
  if (own_of(model_).prior != nullptr) {
    usual = dot(Prior<const float>(own_of(model_).prior, model_.rank).mean_item, result());
  }
  float latest_total = 0;
  for (Walk walk(model_, history); walk.next_liked(latest_age_limit);) {
    latest_total += walk.latest_weight;
  }
  const float taste = weights == nullptr ? 1 : (*weights)[part::taste];
  const float recent =
      weights == nullptr || latest_total == 0 ? 0 : (*weights)[part::lately] / latest_total;
  for (Walk walk(model_, history); walk.next_liked();) {
    const float* const row = read(LORANK_ITEMS, walk.item);
    const float item_length = length(row);
    add(walk.item, !(item_length > 0)
                       ? 0
                       : taste * weight_of(walk) * (dot(row, result()) / item_length - usual) +
                             recent * walk.latest_weight * dot(row, target) / item_length);
  }
}

}  // namespace lorank
