#include "search/bonus.hpp"

#include <algorithm>
#include <utility>

namespace lorank {

Bonus::Bonus(const Model& model, const Weights& weights, const History& history)
    : model_(model),
      weights_(weights),
      history_(history),
      link_age_(weights[part::links] > 0 || weights[part::close_links] > 0 ? link_age_limit
                : weights[part::latest_links] > 0                          ? latest_age_limit
                                                                           : 0),
      habit_age_(weights[part::habit] > 0          ? habit_age_limit
                 : weights[part::latest_habit] > 0 ? link_age_limit
                 : weights[part::again] != 0       ? 1
                                                   : 0) {
  float latest_total = 0;
  float total = 0;
  const uint32_t oldest = std::max(link_age_, habit_age_);
  for (Walk walk(model, history); oldest > 0 && walk.next_liked(oldest);) {
    latest_total += walk.latest_weight;
    total += walk.weight;
    term_count_ += walk.age < habit_age_ ? 1 : 0;
    if (walk.age >= link_age_) continue;
    const LinkRow links = model.mix->links_from(walk.item);
    const auto count = static_cast<size_t>(links.end() - links.begin());
    prefetch(links.begin(), count * sizeof(Link));
    term_count_ += count;
  }
  if (latest_total > 0) latest_scale_ = 1 / latest_total;
  if (total > 0) scale_ = 1 / std::sqrt(total);
}

// Calls add_link(h, i, amount) and add_habit(walk), for the terms of these items.
template <class AddLink, class AddHabit>
LORANK_ALWAYS_INLINE void Bonus::for_each_term(Range items, AddLink add_link,
                                               AddHabit add_habit) const {
  const uint32_t oldest = std::max(link_age_, habit_age_);
  uint32_t age = LORANK_NONE;
  float of_strength = 0, of_closeness = 0;
  for (Walk walk(model_, history_); oldest > 0 && walk.next_liked(oldest);) {
    if (walk.age < habit_age_ && items.holds(walk.item)) add_habit(walk);
    if (walk.age >= link_age_) continue;
    if (std::exchange(age, walk.age) != walk.age) {
      of_strength =
          weights_[part::latest_links] * latest_share(walk) + weights_[part::links] * share(walk);
      of_closeness = weights_[part::close_links] * share(walk);
    }
    const LinkRow links = model_.mix->links_from(walk.item);
    const Link* link = links.begin();
    if (items.begin > 0) {
      link += lower_bound(static_cast<uint32_t>(links.end() - link),
                          [&](uint32_t place) { return link[place].item() < items.begin; });
    }
    for (; link != links.end() && items.holds(link->item()); ++link) {
      add_link(walk.item, link->item(),
               of_strength * link->strength() + of_closeness * link->closeness());
    }
  }
}

float Bonus::habit_bonus(float latest_sum, float sum) const {
  return weights_[part::latest_habit] * latest_habit(latest_sum) +
         weights_[part::habit] * habit(sum);
}

void Bonus::add_up(Range items, Tally& tally,
                   FunctionRef<void(Tally::Entry*, uint32_t)> take) const {
  const auto fill = [&](Range run) {
    Tally local = tally;  // Which the compiler can keep in registers.
    for_each_term(
        run, [&](uint32_t /*from*/, uint32_t item, float amount) { local[item].sum += amount; },
        [&](const Walk& walk) {
          Tally::Entry& entry = local[walk.item];
          entry.latest_habit += walk.latest_habit_weight;
          entry.habit += walk.habit_weight;
          if (walk.age == 0) entry.sum += weights_[part::again];
        });
    tally = local;
  };
  tally.run(items, term_count_, fill, [&](Tally::Entry* entries, uint32_t count) {
    for (Tally::Entry* entry = entries; habit_age_ > 0 && entry != entries + count; ++entry) {
      if (entry->habit > 0)
        entry->sum = std::max(0.0F, entry->sum + habit_bonus(entry->latest_habit, entry->habit));
    }
    take(entries, count);
  });
}

bool Bonus::covers(uint32_t item) const {
  bool found = false;
  const auto note = [&](const auto&...) { found = true; };
  for_each_term({item, item + 1}, note, note);
  return found;
}

void Bonus::share_out(uint32_t item, FunctionRef<void(uint32_t, float)> add) const {
  const auto share = [&](FunctionRef<void(uint32_t, float)> take) {
    float latest_sum = 0;
    float sum = 0;
    for_each_term(
        {item, item + 1},
        [&](uint32_t from, uint32_t /*item*/, float amount) { take(from, amount); },
        [&](const Walk& walk) {
          latest_sum += walk.latest_habit_weight;
          sum += walk.habit_weight;
          if (walk.age == 0) take(item, weights_[part::again]);
        });
    if (sum > 0) take(item, habit_bonus(latest_sum, sum));
  };
  float total = 0;
  share([&](uint32_t /*from*/, float amount) { total += amount; });
  if (total > 0) share(add);
}

}  // namespace lorank
