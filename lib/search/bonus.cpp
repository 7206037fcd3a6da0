#include "search/bonus.hpp"

#include <algorithm>
#include <type_traits>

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
    term_count_ += walk.age < habit_age_ ? 1 : 0;
    if (walk.age >= link_age_) continue;
    latest_total += walk.latest_weight;
    total += walk.weight;
    const LinkRow links = mix_of(model)->links_from(walk.item);
    const auto count = static_cast<size_t>(links.end() - links.begin());
    prefetch(links.begin(), count * sizeof(Link));
    term_count_ += count;
  }
  if (latest_total > 0) latest_scale_ = 1 / latest_total;
  if (total > 0) scale_ = 1 / std::sqrt(total);
}

// Calls add(h, i, amount) for each link to these items.
template <class Add>
LORANK_ALWAYS_INLINE void Bonus::for_each_link(Range items, Add add) const {
  const float of_latest = weights_[part::latest_links] * latest_scale_;
  const float of_links = weights_[part::links] * scale_;
  const float of_close = weights_[part::close_links] * scale_;
  const bool skips_closeness = !has_fpu && of_close == 0;
  for (Walk walk(model_, history_); link_age_ > 0 && walk.next_liked(link_age_);) {
    const LinkRow links = mix_of(model_)->links_from(walk.item);
    const Link* link = links.begin();
    while (link != links.end() && link->item() < items.begin) ++link;
    const float of_strength = of_latest * walk.latest_weight + of_links * walk.weight;
    const float of_closeness = of_close * walk.weight;
    for (; link != links.end() && items.holds(link->item()); ++link) {
      const float amount = of_strength * link->strength();
      add(walk.item, link->item(),
          skips_closeness ? amount : amount + of_closeness * link->closeness());
    }
  }
}

// Calls add(walk) for each event of these items.
template <class Add>
LORANK_ALWAYS_INLINE void Bonus::for_each_habit(Range items, Add add) const {
  for (Walk walk(model_, history_); habit_age_ > 0 && walk.next_liked(habit_age_);) {
    if (items.holds(walk.item)) add(walk);
  }
}

float Bonus::habit_bonus(float latest_sum, float sum) const {
  return weights_[part::latest_habit] * latest_habit(latest_sum) +
         weights_[part::habit] * habit(sum);
}

LORANK_NEVER_INLINE void Bonus::add_habits(Tally& tally, Range items) const {
  const uint32_t latest_age = weights_[part::latest_habit] > 0 ? link_age_limit : 1;
  for_each_habit(items, [&](const Walk& walk) {
    Tally::Entry& entry = tally[walk.item];
    entry.sum += walk.habit_weight;
    if (walk.age >= latest_age) return;
    float* const sums = tally.more_sums(entry);
    sums[0] += walk.latest_habit_weight;
    if (walk.age == 0) sums[1] += weights_[part::again];
  });
  tally.fold_more_sums([&](float sum, float latest_sum, float again) {
    return habit_bonus(latest_sum, sum) + again;
  });
}

LORANK_NEVER_INLINE void Bonus::add_links(Tally& tally, Range items) const {
  // Where there are registers to spare, the compiler keeps a copy in them.
  std::conditional_t<is_microcontroller, Tally&, Tally> local = tally;
  for_each_link(items,
                [&](uint32_t /*from*/, uint32_t item, float amount) { local[item].sum += amount; });
  if (!is_microcontroller) tally = local;
}

void Bonus::add_up(Range items, const Tally& tally,
                   FunctionRef<void(Tally::Entry*, uint32_t)> take) const {
  const auto fill = [&](Tally& own, Range run) {
    add_habits(own, run);
    add_links(own, run);
  };
  const bool may_fall = weights_[part::again] < 0;
  tally.run(items, term_count_, fill, [&](Tally::Entry* entries, uint32_t count) {
    for (uint32_t i = 0; may_fall && i < count; ++i)
      entries[i].sum = std::max(0.0F, entries[i].sum);
    take(entries, count);
  });
}

bool Bonus::covers(uint32_t item) const {
  bool found = false;
  const auto note = [&](const auto&...) { found = true; };
  for_each_habit({item, item + 1}, note);
  for_each_link({item, item + 1}, note);
  return found;
}

void Bonus::share_out(uint32_t item, FunctionRef<void(uint32_t, float)> add) const {
  float own = 0, latest_sum = 0, sum = 0;
  for_each_habit({item, item + 1}, [&](const Walk& walk) {
    if (walk.age == 0) own += weights_[part::again];
    latest_sum += walk.latest_habit_weight;
    sum += walk.habit_weight;
  });
  own += habit_bonus(latest_sum, sum);
  float total = own;
  for_each_link({item, item + 1},
                [&](uint32_t /*from*/, uint32_t /*item*/, float amount) { total += amount; });
  if (!(total > 0)) return;
  if (sum > 0) add(item, own);
  for_each_link({item, item + 1},
                [&](uint32_t from, uint32_t /*item*/, float amount) { add(from, amount); });
}

}  // namespace lorank
