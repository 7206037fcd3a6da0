#include "log/row_events.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "log/entries.hpp"
#include "log/merge_sort.hpp"

namespace lorank {
namespace {

void sort_by_time(Steps& steps, Record* records, Record* spare, uint32_t count) {
  // A key is a time less the first one's, as a float, in bits that are in the order of its values.
  const auto key = [first = for_speed && count > 0 ? time_of(records->moment)
                                                   : 0](const Record& record) {
    const auto bits = bit_cast<uint32_t>(
        static_cast<float>(std::clamp(time_of(record.moment) - first, -1e38, 1e38)));
    return (bits >> 31 != 0 ? ~bits : bits | 1U << 31) >> 1;
  };
  sort_by_keys(steps, records, spare, count, key, [](const Record& a, const Record& b) {
    return a.moment != b.moment ? a.moment < b.moment : a.entry < b.entry;
  });
}

}  // namespace

void RowEvents::copy(const Log& log, Records copied) const {
  constexpr uint32_t lead = 16;  // Enough writes to fill the time that one waits for memory.
  uint32_t* const ends = slot_ends_;
  for (uint32_t slot = 0, start = 0; slot < log.ids.slot_count(LORANK_USERS); ++slot) {
    ends[slot] = start;
    start += log.ids.event_count(LORANK_USERS, slot);
  }
  const Event* const events = log.events.in(&log);
  const double* const times = log.notes.is_timed != 0 ? log.times.in(&log) : nullptr;
  for (const Range places : log.places()) {
    for (uint32_t place = places.begin; place < places.end; ++place) {
      if (place + lead < places.end) copied.prefetch_at(ends[events[place + lead].row]);
      const Event event = events[place];
      copied.set(ends[event.row]++, {times == nullptr ? moment_zero : moment_of(times[place]),
                                     Entry::of(event.column, event.value)});
    }
  }
}

void RowEvents::take_slot(Steps& steps, uint32_t slot, bool has_row, const uint32_t* columns,
                          Records copied, Records gathered) {
  const Range places = steps.take({slot == 0 ? 0 : slot_ends_[slot - 1], slot_ends_[slot]});
  uint32_t count = count_, low_count = 0, one_count = 0, event_count = 0;
  for (uint32_t place = places.begin; place < places.end; ++place) {
    const auto [moment, entry] = copied[place];
    if (entry.column() == LORANK_NONE) continue;
    const uint32_t column = columns[entry.column()];
    // Values are compared by their bits and only counted, as no branch could predict a rating.
    ++event_count;
    low_count += entry.bits == Entry::of(entry.column(), 0).bits ? 1 : 0;
    one_count += entry.bits == Entry::of(entry.column(), 1).bits ? 1 : 0;
    if (has_row && column != LORANK_NONE)
      gathered.set(count++, {moment, Entry::of(column, entry.value())});
  }
  have_values_ |= one_count < event_count;
  low_count_ += low_count;
  unmatched_count_ += event_count - (count - count_);
  count_ = count;
}

// From the last back. Among events with times, those that have none keep their order before all.
void RowEvents::take_user(Steps& steps, const Model& start, uint32_t user, const uint32_t* columns,
                          const Ages& ages, Records gathered) {
  const lorank_histories& histories = start.histories;
  const Range events = user < histories.row_count ? events_of(histories, user) : Range{};
  const bool has_events = events.size() > 0;
  const SparseRow items =
      has_events ? entries_of(as_matrix(histories), events) : row_of(start.seen, user);
  if (is_timed_ && steps.once(8)) {
    basket_time_ = ages.time_before_all();
    basket_gap_ = 1 + std::abs(basket_time_) * DBL_EPSILON;
  }
  steps.for_each(items.size, 3, [&](uint32_t from_end) {
    const uint32_t at = items.size - 1 - from_end;
    const uint32_t column = columns[item_of(items.columns[at])];
    const bool has_time = has_events && histories.times != nullptr;
    if (column != LORANK_NONE && (has_events || items.holds(at))) {
      const float value = items.value(at) > 0 ? items.value(at) : 0;
      const double time = has_time ? time_of(histories, events.begin + at) : basket_time_;
      gathered.set(count_++, {moment_of(time), Entry::of(column, marks_start_ ? -value : value)});
      have_values_ = have_values_ || value != 1;
    }
    if (has_events && !has_time && !joins_basket(items.columns[at])) basket_time_ -= basket_gap_;
  });
}

// The origins of one id follow one another, so a row's events come to lie together.
void RowEvents::gather(Steps& steps, const Axis& rows, const Axis& columns, const Model& start,
                       const Ages& ages, Records copied, Records gathered) {
  steps.for_each(rows.count(), 1, [&](uint32_t row) { ranges_[row] = {}; });
  steps.nest(rows.name_count(), [&](uint32_t place) {
    const uint32_t origin = rows.origin_at(place);
    const uint32_t row = rows.number_of(origin);
    const uint32_t user = origin - rows.start_rows().begin;
    const uint32_t first = count_;
    if (rows.slots().holds(origin)) {
      take_slot(steps, origin - rows.slots().begin, row != LORANK_NONE,
                columns.numbers_of(columns.slots()), copied, gathered);
    } else if (row != LORANK_NONE && user < start.seen.row_count) {
      take_user(steps, start, user, columns.numbers_of(columns.start_rows()), ages, gathered);
    }
    if (count_ > first) ranges_[row] = {first - ranges_[row].size(), count_};
  });
}

// A log that overlaps its start, as when a night's job is run twice, must not double their events.
// Of one time and column, the log's come first.
void RowEvents::drop_repeats(Steps& steps, Range& row, Record* records) {
  uint32_t& dropped = steps.note(2);
  if (steps.once()) last_of_log_ = {0, Entry::of(LORANK_NONE, 0)};
  const Range places = steps.take(row);
  for (uint32_t place = places.begin; place < places.end; ++place) {
    const auto [moment, entry] = records[place];
    if (!std::signbit(entry.value())) {
      last_of_log_ = records[place];
    } else if (moment == last_of_log_.moment && entry.column() == last_of_log_.entry.column()) {
      ++dropped;
      continue;
    }
    records[place - dropped] = {moment, Entry::of(entry.column(), std::abs(entry.value()))};
  }
  if (!steps.once()) return;
  row.end -= dropped;
  repeated_count_ += dropped;
}

// Only ratings that have no times are in an order that their arrival decides.
void RowEvents::sort(Steps& steps, uint32_t row_count, Records records, Records spare) {
  steps.nest(row_count, [&](uint32_t row) {
    const Range places = of(row);
    if (!is_timed_)
      return sort_entries(steps, records.entries() + places.begin, spare.entries(), places.size(),
                          /*by_value=*/false);
    sort_by_time(steps, records.whole() + places.begin, spare.whole(), places.size());
    if (marks_start_) drop_repeats(steps, ranges_[row], records.whole());
  });
}

}  // namespace lorank
