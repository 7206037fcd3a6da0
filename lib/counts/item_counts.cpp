#include "counts/item_counts.hpp"

#include <algorithm>
#include <cmath>

namespace lorank {
namespace {

constexpr float halvings_in_all = 12;

void add(ItemCount::Recent& recent, float weight) {
  recent.sum += weight;
  recent.largest = std::max(recent.largest, weight);
}

}  // namespace

void ItemCounts::lay_out(uint32_t item_count, const lorank_histories& histories, Arena& scratch) {
  item_count_ = item_count;
  counts_ = scratch.take<ItemCount>(item_count);
  clock_.lay_out(histories.event_count, scratch);
}

void ItemCounts::start(Steps& steps, const lorank_histories& histories, void* scratch) {
  if (histories.times != nullptr) clock_.set(steps, histories, scratch);
  if (steps.once()) reset_present(histories, scratch);
}

void ItemCounts::set_present(double time, const void* scratch) {
  present_ = time;
  share_after_present_ = clock_.share_after(time, scratch);
}

void ItemCounts::reset_present(const lorank_histories& histories, const void* scratch) {
  if (histories.times != nullptr && histories.event_count > 0)
    set_present(clock_.time_before(0, scratch), scratch);
}

float ItemCounts::halvings_since(double time, const Past& past, const void* scratch) const {
  constexpr double most_halvings = 20;  // The latest trend then stays a normal float.
  if (time >= present_) return 0;
  if (const double half_life = past.histories.half_life; half_life > 0) {
    return static_cast<float>(std::min((present_ - time) / half_life, most_halvings));
  }
  return halvings_in_all * (clock_.share_after(time, scratch) - share_after_present_);
}

void ItemCounts::run(Steps& steps, const Past& past, void* scratch) const {
  steps.for_each(item_count_, 1, [&](uint32_t item) { counts_.in(scratch)[item] = {}; });
  steps.for_each(past.matrix.row_count,
                 [&](uint32_t user) { return count_user(user, past, scratch); });
}

uint32_t ItemCounts::count_user(uint32_t user, const Past& past, void* scratch) const {
  ItemCount* const counts = counts_.in(scratch);
  const SparseRow row = row_of(past.matrix, user);
  for (uint32_t entry = 0; entry < row.size; ++entry) {
    if (row.columns[entry] < item_count_)
      counts[row.columns[entry]].user_count += row.holds(entry) ? 1 : 0;
  }
  const lorank_histories& histories = past.histories;
  if (histories.times == nullptr) return 1 + row.size;

  constexpr float ln_2 = 0.6931472F;
  const Range events = past.own_events(user);
  float weight = 0;
  for (uint32_t event = events.end; event-- > events.begin;) {
    const double time = time_of(histories, event);
    if (event + 1 == events.end || time != time_of(histories, event + 1)) {
      weight = std::exp(-ln_2 * halvings_since(time, past, scratch));
    }
    const uint32_t item = item_of(histories.events[event]);
    if (item >= item_count_ || counts[item].last_user == user + 1) continue;
    if (!is_liked(histories, event) || !(past.is_ordered || contains(row, item))) continue;
    counts[item].last_user = user + 1;
    add(counts[item].trend, weight);
    add(counts[item].latest_trend, weight * weight * weight * weight * weight);
  }
  return 1 + row.size + events.size();
}

}  // namespace lorank
