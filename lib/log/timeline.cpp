#include "log/timeline.hpp"

#include "log/merge_sort.hpp"

namespace lorank {

Timeline::Timeline(uint32_t row_capacity, uint32_t column_capacity, uint32_t capacity, void* memory,
                   Arena& arena)
    : memory_(memory),
      row_capacity_(row_capacity),
      capacity_(capacity),
      starts_(arena.take<uint32_t>(row_capacity + 1)),
      offsets_(arena.take<uint32_t>(2, row_capacity + 1)),
      latest_(arena.take<uint32_t>(column_capacity)),
      written_(arena.take<Record>(capacity)) {}

// Only ratings that have no times are in an order that their arrival decides.
void Timeline::sort_rows(bool keeps_arrival) {
  const uint32_t* const starts = starts_.in(memory_);
  for (uint32_t row = 0; row < row_count_; ++row) {
    merge_sort(records_ + starts[row], written_.in(memory_), starts[row + 1] - starts[row],
               [=](const Record& a, const Record& b) {
                 if (a.time != b.time) return a.time < b.time;
                 return a.column != b.column ? a.column < b.column
                                             : !keeps_arrival && a.value < b.value;
               });
  }
}

Range Timeline::part_of(uint32_t row, bool held_out, bool holds_each, const Ages& ages) const {
  const Range all = {starts_.in(memory_)[row], starts_.in(memory_)[row + 1]};
  const auto is_held = [&](double time) {
    if (!holds_each) return ages.is_held_out(time);
    return time == records_[all.end - 1].time && time != records_[all.begin].time;
  };
  uint32_t cut = all.end;
  while (cut > all.begin && is_held(records_[cut - 1].time)) --cut;
  return held_out ? Range{cut, all.end} : Range{all.begin, cut};
}

lorank_histories Timeline::write_part(bool has_ratings, uint32_t* offsets,
                                      FunctionRef<Range(uint32_t)> part) {
  const Slot<double> all_times = {written_.offset};
  const Slot<uint32_t> all_events = {all_times.offset + size_t{capacity_} * sizeof(double)};
  const Slot<float> all_values = {all_events.offset + size_t{capacity_} * sizeof(uint32_t)};
  double* const times = all_times.in(memory_) + written_count_;
  uint32_t* const events = all_events.in(memory_) + written_count_;
  float* const values = all_values.in(memory_) + written_count_;
  uint32_t* const latest = latest_.in(memory_);
  uint32_t count = 0;
  bool has_values = false;
  offsets[0] = 0;
  for (uint32_t row = 0; row < row_count_; ++row) {
    const Range places = part(row);
    for (uint32_t place = places.begin; has_ratings && place < places.end; ++place) {
      latest[records_[place].column] = place;
    }
    for (uint32_t place = places.begin; place < places.end; ++place) {
      const auto [time, column, value] = records_[place];
      if (has_ratings && latest[column] != place) continue;
      const bool joins = count > offsets[row] && times[count - 1] == time;
      events[count] = column | (joins ? LORANK_SAME_BASKET : 0);
      times[count] = time + 0.0;  // Minus zero is the same time as zero.
      values[count++] = value;
      has_values = has_values || value != 1;
    }
    offsets[row + 1] = count;
  }
  written_count_ += count;
  return {row_count_, count, offsets, events, has_values ? values : nullptr, times, 0};
}

void Timeline::write(const Log& log, const lorank_view_options& options, const Ages& ages,
                     lorank_dataset& dataset) {
  sort_rows(log.has_ratings() && log.notes.is_timed == 0);
  for (const bool held_out : {false, true}) {
    (held_out ? dataset.held_out_histories : dataset.histories) = write_part(
        log.has_ratings(), offsets_.in(memory_) + (held_out ? row_capacity_ + 1 : 0),
        [&](uint32_t row) { return part_of(row, held_out, options.hold_out_each != 0, ages); });
  }
}

}  // namespace lorank
