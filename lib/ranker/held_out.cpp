#include "ranker/held_out.hpp"

#include <algorithm>

namespace lorank {
namespace {

// Fewer cases than the first choose worse weights than the usual ones, and more than the second
// choose no better.
constexpr uint32_t least_cases = 24;
constexpr uint32_t enough_cases = 4096;

// So that the factors hardly miss what is held out, there is a case for this many events. Small
// data needs a larger share, until it has a few cases.
constexpr uint32_t events_per_case = 64;
constexpr uint32_t least_events_per_case = 8;
constexpr uint32_t few_cases = 256;

constexpr uint32_t most_held_entries = 2;  // Of one user, where there is no order.

constexpr float late_share = 0.05F;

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

// Reservoir sampling, which shuffles as it goes.
void HeldOut::offer(Case one, Random& random, void* scratch) {
  Case* const cases = cases_.in(scratch);
  const uint32_t place = random.below(case_count_ + 1);
  if (case_count_ < room_) cases[case_count_] = place < case_count_ ? cases[place] : one;
  if (place < room_) cases[place] = one;
  ++case_count_;
}

void HeldOut::choose_entries(const Past& all, Random& random, void* scratch) {
  const lorank_matrix& matrix = all.matrix;
  float* const values = values_.in(scratch);
  const SparseRow entries = entries_of(matrix, {0, matrix.entry_count});
  for (uint32_t entry = 0; entry < entries.size; ++entry) values[entry] = entries.value(entry);
  room_ = std::min(room_, count_held(entries) / least_events_per_case / most_held_entries);
  for (uint32_t user = 0; user < matrix.row_count; ++user) {
    if (count_held(row_of(matrix, user)) > 1) offer({user, 0}, random, scratch);
  }
  for (uint32_t number = 0; number < std::min(case_count_, room_); ++number) {
    const uint32_t user = at(number, scratch).user;
    const SparseRow row = row_of(matrix, user);
    uint32_t left = count_held(row);
    uint32_t wanted = std::min(divide_up(left, least_events_per_case), most_held_entries);
    for (uint32_t entry = 0; wanted > 0; ++entry) {
      if (!row.holds(entry) || random.below(left--) >= wanted) continue;
      values[matrix.offsets[user] + entry] = 0;
      --wanted;
    }
  }
}

// Each user gives the same number, on average, and keeps half or more.
void HeldOut::choose_last_baskets(const Past& all, Random& random, void* scratch) {
  const lorank_histories& histories = all.histories;
  uint32_t user_count = 0;
  uint32_t basket_count = 0;
  for (uint32_t user = 0; user < histories.row_count; ++user) {
    const uint32_t count = count_baskets(histories, user);
    user_count += count > 1 ? 1 : 0;
    basket_count += count;
  }
  const float each = static_cast<float>(std::min(room_, basket_count / least_events_per_case)) /
                     static_cast<float>(user_count);
  for (uint32_t user = 0; user < histories.row_count; ++user) {
    Range kept = events_of(histories, user);
    const uint32_t half = count_baskets(histories, user) / 2;
    for (uint32_t left = half == 0 ? 0 : std::min(round_at_random(each, random), half); left > 0;
         --left) {
      kept.end = basket_begin(histories, kept, kept.end - 1);
      offer({user, kept.end}, random, scratch);
    }
    ends_.in(scratch)[user] = kept.end;
  }
}

void HeldOut::choose_by_time(const Past& all, double cut, Random& random, void* scratch) {
  const lorank_histories& histories = all.histories;
  for (uint32_t user = 0; user < histories.row_count; ++user) {
    Range kept = events_of(histories, user);
    while (kept.size() > 0 && time_of(histories, kept.end - 1) > cut) {
      kept.end = basket_begin(histories, kept, kept.end - 1);
      if (kept.size() > 0) offer({user, kept.end}, random, scratch);
    }
    ends_.in(scratch)[user] = kept.end;
  }
}

// An entry stays if any of its events does.
void HeldOut::hide_entries(const Past& all, void* scratch) const {
  for (uint32_t user = 0; user < all.matrix.row_count; ++user) {
    const SparseRow row = row_of(all.matrix, user);
    float* const values = values_.in(scratch) + all.matrix.offsets[user];
    for (uint32_t entry = 0; entry < row.size; ++entry) values[entry] = row.value(entry);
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
}

void HeldOut::choose(const Past& all, ItemCounts& counts, uint64_t seed, void* scratch) {
  if (room_ == 0) return;
  Random random(seed, LORANK_NONE);
  if (!all.is_ordered) {
    choose_entries(all, random, scratch);
  } else if (shares_a_clock(all.histories)) {
    const double cut = counts.clock().time_before(late_share, scratch);
    choose_by_time(all, cut, random, scratch);
    counts.set_present(cut);
  }
  if (all.is_ordered && case_count_ < least_cases) {
    case_count_ = 0;
    choose_last_baskets(all, random, scratch);
  }
  case_count_ = std::min(case_count_, room_);
  if (case_count_ < least_cases) return release();
  if (all.is_ordered) hide_entries(all, scratch);
}

Past HeldOut::kept(const Past& all, const void* scratch) const {
  Past past = all;
  if (case_count_ == 0) return past;
  past.matrix.values = values_.in(scratch);
  if (all.is_ordered) past.ends = ends_.in(scratch);
  return past;
}

}  // namespace lorank
