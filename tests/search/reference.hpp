// The whole score of docs/score.md in float64, for every item, with no search.
#pragma once

#include "model/mixed.hpp"

namespace served {

using Doubles = std::vector<double>;

// Whom a query is for.
struct Person {
  uint32_t user = LORANK_NONE;
  Story trained;
  Story fresh;
  bool keeps_seen = false;
  Floats vector = {};  // A visitor's, if they bring one.
};

class Reference {
 public:
  // The counts take in an overlay's rows.
  Reference(const lorank_model& model, uint32_t item_count, uint32_t user_count)
      : model_(model),
        mix_(mix_of(model)),
        rank_(model.rank),
        item_count_(item_count),
        items_(read(model, LORANK_ITEMS, item_count)),
        users_(read(model, LORANK_USERS, user_count)) {}

  Doubles scores(const Person& person) const {
    const Story story = joined(person.trained, person.fresh);
    Doubles scores(item_count_);
    if (story.empty() && !is_known(person)) {
      std::copy_n(model_.popularity, model_.items.count, scores.begin());
      return scores;
    }
    Doubles query = taste(person);
    if (liked_count(person) == 0) {
      for (uint32_t item = 0; item < item_count_; ++item) scores[item] = product(query, item);
      return scores;
    }
    const lorank_weights& weights = weights_for(person);
    for (double& value : query) value *= weights.taste;
    for (const Term& term : terms(person)) {
      add(term.lately, direction(term.item), query);
      add_links(term, scores);
    }
    const float* const biases = mix_.biases_for(question_of(person));
    const Doubles own = habits(person);
    for (uint32_t item = 0; item < item_count_; ++item) {
      scores[item] = product(query, item) + std::max(0.0, scores[item] + own[item]);
      if (biases != nullptr && item < model_.items.count) scores[item] += biases[item];
    }
    return scores;
  }

  // What the events of each liked item add to the score of `target`, and NaN for the other items.
  Doubles amounts(const Person& person, uint32_t target) const {
    const Story story = joined(person.trained, person.fresh);
    Doubles amounts(item_count_, NAN);
    Doubles bonuses = habits(person);
    for (const Term& term : terms(person)) add_links(term, bonuses);
    const bool has_bonus = bonuses[target] > 0;
    for (const Term& term : terms(person)) {
      Doubles moved(rank_);
      add(weights_for(person).taste, pull(term.item, evidence(story)), moved);
      add(term.lately, direction(term.item), moved);
      Doubles links(item_count_);
      add_links(term, links);
      if (std::isnan(amounts[term.item])) amounts[term.item] = 0;
      amounts[term.item] += product(moved, target) + (has_bonus ? links[target] : 0);
    }
    if (has_bonus) amounts[target] += habits(person)[target];
    return amounts;
  }

 private:
  // A liked event, and the weights of its direction and of its links' two strengths.
  struct Term {
    uint32_t item;
    uint32_t age;
    double lately = 0;
    double of_strength = 0;
    double of_closeness = 0;
  };

  static double faded(double rate, uint32_t age, uint32_t limit) {
    return age < limit ? std::pow(rate, age) : 0;
  }
  static double weight_of(const Event& event) {
    return event.value > 0 ? 1 : event.value < 0 ? -0.5 : 0;
  }
  static void add(double factor, const Doubles& term, Doubles& sum) {
    for (size_t k = 0; k < sum.size(); ++k) sum[k] += factor * term[k];
  }

  double product(const Doubles& vector, uint32_t item) const {
    double sum = 0;
    for (size_t k = 0; k < rank_; ++k) sum += vector[k] * items_[item * rank_ + k];
    return sum;
  }
  Doubles direction(uint32_t item) const {
    const float* const row = &items_[item * rank_];
    Doubles unit(row, row + rank_);
    const double length = std::sqrt(product(unit, item));
    for (double& value : unit) value /= length;
    return unit;
  }

  bool is_known(const Person& person) const {
    if (person.user == LORANK_NONE) return false;
    const float* const row = &users_[person.user * rank_];
    return dot(row, row, model_.rank) > 0;
  }
  static size_t liked_count(const Person& person) {
    const Story story = joined(person.trained, person.fresh);
    return std::count_if(story.begin(), story.end(), [](Event event) { return event.value > 0; });
  }
  uint32_t question_of(const Person& person) const {
    return (is_known(person) ? 0 : liked_count(person) > 4 ? 2 : 4) + (person.keeps_seen ? 1 : 0);
  }
  const lorank_weights& weights_for(const Person& person) const {
    const lorank_weights* const pairs[] = {model_.mix->known, model_.mix->visitor,
                                           model_.mix->newcomer};
    return pairs[question_of(person) / 2][question_of(person) % 2];
  }

  static double evidence(const Story& story) {
    double sum = 0;
    for (const Event& event : story) sum += std::abs(weight_of(event));
    return sum;
  }
  // How far one of `count` events moves the closed form. The prior's directions are the first axes.
  Doubles pull(uint32_t item, double count) const {
    const lorank::Prior<const float> prior(lorank::own_of(model_).prior, model_.rank);
    Doubles moved = direction(item);
    for (size_t k = 0; k < rank_; ++k) {
      const size_t part = std::min<size_t>(k, lorank::prior_directions);
      moved[k] =
          (moved[k] - prior.mean_item[k]) * prior.slopes[part] / (count + prior.half_counts[part]);
    }
    return moved;
  }
  Doubles closed_form(const Story& story) const {
    const double count = evidence(story);
    Doubles vector(lorank::own_of(model_).prior,
                   lorank::own_of(model_).prior + rank_);  // The mean user.
    for (const Event& event : story) add(weight_of(event), pull(event.item, count), vector);
    return vector;
  }
  Doubles taste(const Person& person) const {
    if (!person.vector.empty()) return {person.vector.begin(), person.vector.end()};
    Doubles vector = closed_form(joined(person.trained, person.fresh));
    if (!is_known(person)) return vector;
    add(-1, closed_form(person.trained), vector);
    for (size_t k = 0; k < rank_; ++k) vector[k] += users_[person.user * rank_ + k];
    return vector;
  }

  std::vector<Term> terms(const Person& person) const {
    const Story story = joined(person.trained, person.fresh);
    const Ids ages = mix_.is_ordered != 0 ? ages_of(story) : Ids(story.size());
    std::vector<Term> all;
    double latest_total = 0;
    double total = 0;
    for (size_t i = 0; i < story.size(); ++i) {
      if (!(story[i].value > 0)) continue;
      all.push_back({story[i].item, ages[i]});
      latest_total += faded(0.5, ages[i], 8);
      total += faded(0.9, ages[i], 32);
    }
    const lorank_weights& weights = weights_for(person);
    for (Term& term : all) {
      const double latest = term.age < 8 ? std::pow(0.5, term.age) / latest_total : 0;
      const double longer = term.age < 32 ? std::pow(0.9, term.age) / std::sqrt(total) : 0;
      term.lately = weights.lately * latest;
      term.of_strength = weights.latest_links * latest + weights.links * longer;
      term.of_closeness = weights.close_links * longer;
    }
    return all;
  }
  void add_links(const Term& term, Doubles& scores) const {
    for (const lorank::Link& link : mix_.links_from(term.item)) {
      scores[link.item()] +=
          term.of_strength * link.strength() + term.of_closeness * link.closeness();
    }
  }
  Doubles habits(const Person& person) const {
    Doubles latest(item_count_);
    Doubles sums(item_count_);
    Doubles last(item_count_);
    for (const Term& term : terms(person)) {
      last[term.item] += term.age == 0 ? 1 : 0;
      latest[term.item] += faded(0.8, term.age, 32);
      sums[term.item] += faded(0.98, term.age, 256);
    }
    const lorank_weights& weights = weights_for(person);
    for (uint32_t item = 0; item < item_count_; ++item) {
      if (sums[item] == 0) continue;
      sums[item] = weights.latest_habit * std::sqrt(latest[item]) +
                   weights.habit * std::log1p(sums[item]) + weights.again * last[item];
    }
    return sums;
  }

  const lorank_model& model_;
  const lorank::Mix& mix_;
  size_t rank_;
  uint32_t item_count_;
  Floats items_;
  Floats users_;
};

}  // namespace served
