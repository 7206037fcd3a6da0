#include "log/timeline.hpp"

namespace lorank {

void Timeline::write_row(Steps& steps, Records records, Range places, uint32_t row, bool held_out) {
  Part& part = parts_[held_out];
  if (has_ratings_) {
    const Range some = steps.take(places);
    for (uint32_t place = some.begin; place < some.end; ++place)
      latest_[records[place].entry.column()] = place;
  }
  const uint32_t first = held_out ? parts_[0].count : 0;
  const uint32_t row_start = first + part.offsets[row];
  uint32_t out = first + part.count;
  const Range some = steps.take(places);
  for (uint32_t place = some.begin; place < some.end; ++place) {
    const auto [moment, entry] = records[place];
    if (has_ratings_ && latest_[entry.column()] != place) continue;
    const bool joins = out > row_start && moment == last_moment_;
    events_[out] = entry.column() | (joins ? LORANK_SAME_BASKET : 0);
    if (is_timed_) times_[out] = time_of(moment);
    values_[out++] = entry.value();
    part.has_values |= entry.value() != 1;
    last_moment_ = moment;
  }
  part.offsets[row + 1] = part.count = out - first;
}

void Timeline::write(Steps& steps, const RowEvents& events, uint32_t row_count, const Ages& ages,
                     Records records, void* memory) {
  events_ = static_cast<uint32_t*>(memory);
  values_ = Slot<float>{sizeof(uint32_t) * capacity_}.in(memory);
  times_ = is_timed_ ? Slot<double>{sizeof(Entry) * capacity_}.in(memory) : nullptr;
  for (const bool held_out : {false, true}) {
    parts_[held_out].offsets[0] = 0;
    steps.nest(row_count, [&](uint32_t row) {
      const Range all = events.of(row);
      const uint32_t cut =
          is_timed_ ? all.begin + ages.kept_count(records.whole() + all.begin, all.size())
                    : all.end;
      write_row(steps, records, held_out ? Range{cut, all.end} : Range{all.begin, cut}, row,
                held_out);
      steps.spend(2);
    });
  }
}

void Timeline::write_entries(Steps& steps, const Ages& ages, Entry* entries) const {
  constexpr uint32_t cost_of_decay = 16;  // Where doubles are worked out in software.
  const uint32_t decayed_count = is_timed_ && ages.decay() ? parts_[0].count : 0;
  steps.for_each(parts_[0].count + parts_[1].count, decayed_count > 0 ? cost_of_decay : 1,
                 [&](uint32_t at) {
                   const float value =
                       at < decayed_count ? ages.decayed(values_[at], times_[at]) : values_[at];
                   entries[at] = Entry::of(item_of(events_[at]), value);
                 });
}

lorank_histories Timeline::histories(uint32_t row_count, bool held_out) const {
  const Part& part = parts_[held_out];
  const uint32_t first = held_out ? parts_[0].count : 0;
  return {row_count,
          part.count,
          part.offsets,
          events_ + first,
          part.has_values ? values_ + first : nullptr,
          is_timed_ ? times_ + first : nullptr,
          0};
}

}  // namespace lorank
