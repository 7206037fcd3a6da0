#include "ranker/held_out.hpp"

#include <algorithm>

#include "ranker/defaults.hpp"

namespace lorank {
namespace {

uint32_t count_baskets(const lorank_histories& histories, uint32_t user) {
  const Range events = events_of(histories, user);
  uint32_t count = 0;
  for (uint32_t event = events.begin; event < events.end; ++count) {
    event = basket_end(histories, events, event);
  }
  return count;
}

// Up or down, so that the mean is right.
uint32_t round_at_random(float number, Random& random) {
  return static_cast<uint32_t>(number + random.unit());
}

}  // namespace

uint32_t HeldOut::most_cases(const lorank_matrix& matrix, const lorank_histories& histories) {
  const uint32_t count = std::max(matrix.entry_count, histories.event_count);
  if (count / least_events_per_case < least_cases) return 0;
  return std::clamp(count / events_per_case, std::min(count / least_events_per_case, few_cases),
                    enough_cases);
}

void HeldOut::lay_out(const lorank_matrix& matrix, const lorank_histories& histories,
                      Arena& scratch) {
  room_ = most_cases(matrix, histories);
  cases_ = scratch.take<Case>(room_);
  values_ = scratch.take<float>(matrix.entry_count);
  ends_ = scratch.take<uint32_t>(histories.row_count);
}

void HeldOut::start(uint64_t seed, bool has_clock, double since) {
  is_wanted_ = room_ > 0;
  has_clock_ = has_clock;
  is_by_time_ = since > -HUGE_VAL;
  // Far fewer cases than an earlier trial had would choose worse weights than it did.
  least_count_ = is_by_time_ ? std::max(least_cases, room_ / 2) : least_cases;
  cut_ = since;
  random_ = Random(seed, LORANK_NONE);
}

// Also copies the values, for some to be hidden.
void HeldOut::count(const Past& all, uint32_t user, void* scratch) {
  const SparseRow row = row_of(all.matrix, user);
  const uint32_t baskets = all.is_ordered ? count_baskets(all.histories, user) : count_held(row);
  user_count_ += baskets > 1 ? 1 : 0;
  basket_count_ += baskets;
  for (uint32_t entry = 0; entry < row.size; ++entry)
    values_.in(scratch)[all.matrix.offsets[user] + entry] = row.value(entry);
}

// Reservoir sampling, which shuffles as it goes.
void HeldOut::offer(Case one, void* scratch) {
  Case* const cases = cases_.in(scratch);
  const uint32_t place = random_.below(case_count_ + 1);
  if (case_count_ < room_) cases[case_count_] = place < case_count_ ? cases[place] : one;
  if (place < room_) cases[place] = one;
  ++case_count_;
}

void HeldOut::offer_late_baskets(const Past& all, uint32_t user, void* scratch) {
  const lorank_histories& histories = all.histories;
  Range kept = events_of(histories, user);
  while (kept.size() > 0 && time_of(histories, kept.end - 1) > cut_) {
    kept.end = basket_begin(histories, kept, kept.end - 1);
    if (kept.size() > 0) offer({user, kept.end}, scratch);
  }
  ends_.in(scratch)[user] = kept.end;
}

// Each user gives the same number, on average, and keeps half or more.
void HeldOut::offer_last_baskets(const Past& all, uint32_t user, void* scratch) {
  const lorank_histories& histories = all.histories;
  Range kept = events_of(histories, user);
  if (const uint32_t half = count_baskets(histories, user) / 2; half > 0) {
    const float each = static_cast<float>(std::min(room_, basket_count_ / least_events_per_case)) /
                       static_cast<float>(user_count_);
    for (uint32_t left = std::min(round_at_random(each, random_), half); left > 0; --left) {
      kept.end = basket_begin(histories, kept, kept.end - 1);
      offer({user, kept.end}, scratch);
    }
  }
  ends_.in(scratch)[user] = kept.end;
}

// An entry stays if any of its events does.
void HeldOut::hide_baskets(const Past& all, uint32_t user, void* scratch) const {
  const SparseRow row = row_of(all.matrix, user);
  float* const values = values_.in(scratch) + all.matrix.offsets[user];
  const Range events = events_of(all.histories, user);
  const uint32_t end = ends_.in(scratch)[user];
  for (uint32_t event = events.end; end < events.end && event-- > events.begin;) {
    const uint32_t item = item_of(all.histories.events[event]);
    const uint32_t entry = place_of(row, item);
    if (entry == row.size || row.columns[entry] != item || !is_liked(all.histories, event))
      continue;
    values[entry] = event < end ? row.value(entry) : 0;
  }
}

void HeldOut::hide_entries(const Past& all, uint32_t user, void* scratch) {
  const SparseRow row = row_of(all.matrix, user);
  uint32_t left = count_held(row);
  uint32_t wanted = std::min(divide_up(left, least_events_per_case), most_held_entries);
  for (uint32_t entry = 0; wanted > 0; ++entry) {
    if (!row.holds(entry) || random_.below(left--) >= wanted) continue;
    values_.in(scratch)[all.matrix.offsets[user] + entry] = 0;
    --wanted;
  }
}

void HeldOut::choose(Steps& steps, const Past& all, ItemCounts& counts, void* scratch) {
  if (!is_wanted_) return;
  const auto for_each_user = [&](auto visit) {
    steps.for_each(all.matrix.row_count, [&](uint32_t user) {
      visit(user);
      return 1 + row_of(all.matrix, user).size;
    });
  };
  if (has_clock_ && all.is_ordered) {
    if (steps.once()) cut_ = std::max(cut_, counts.clock().time_before(late_share, scratch));
    for_each_user([&](uint32_t user) { offer_late_baskets(all, user, scratch); });
  }
  for_each_user([&](uint32_t user) { count(all, user, scratch); });
  if (steps.once()) {
    is_by_time_ = is_by_time_ || case_count_ >= least_cases;
    if (!is_by_time_) case_count_ = 0;
    if (!all.is_ordered) room_ = std::min(room_, basket_count_ / least_events_per_case / 2);
  }
  steps.when(!is_by_time_, [&] {
    for_each_user([&](uint32_t user) {
      if (all.is_ordered) return offer_last_baskets(all, user, scratch);
      if (count_held(row_of(all.matrix, user)) > 1) offer({user, 0}, scratch);
    });
  });
  if (steps.once()) {
    case_count_ = std::min(case_count_, room_);
    if (case_count_ < least_count_) release();
    if (case_count_ > 0 && is_by_time_) counts.set_present(cut_, scratch);
  }
  steps.when(case_count_ > 0, [&] {
    for_each_user([&](uint32_t user) {
      if (all.is_ordered) return hide_baskets(all, user, scratch);
      if (user < case_count_) hide_entries(all, at(user, scratch).user, scratch);
    });
  });
}

Past HeldOut::kept(const Past& all, const void* scratch) const {
  Past past = all;
  if (case_count_ == 0) return past;
  past.matrix.values = values_.in(scratch);
  if (all.is_ordered) past.ends = ends_.in(scratch);
  return past;
}

}  // namespace lorank
