#include "log/entries.hpp"

#include <algorithm>
#include <utility>

#include "log/merge_sort.hpp"
#include "model/checksum.hpp"

namespace lorank {

void sort_entries(Steps& steps, Entry* entries, Entry* spare, uint32_t count, bool by_value) {
  const uint64_t compared = by_value ? UINT64_MAX : Entry::of(UINT32_MAX, 0).bits;
  sort_by_keys(
      steps, entries, spare, count, [](Entry entry) { return entry.column(); },
      [=](Entry a, Entry b) { return (a.bits & compared) < (b.bits & compared); });
}

void Entries::add_up_list(Steps& steps, Range places) {
  Entry* const given = spare_.entries + places.begin;
  const uint32_t size = places.size();
  sort_entries(steps, given, lists_.entries + count_, size, /*by_value=*/true);

  Entry* out = lists_.entries + count_;
  steps.for_each(size, 2, [&](uint32_t at) {
    const Entry entry = given[at];
    if (at + 1 < size && given[at + 1].column() == entry.column()) {
      sum_ += static_cast<double>(entry.value());
    } else if (at > 0 && given[at - 1].column() == entry.column()) {
      const double sum = std::exchange(sum_, 0) + static_cast<double>(entry.value());
      *out++ = Entry::of(entry.column(), static_cast<float>(sum));
    } else {
      *out++ = entry;
    }
  });
  count_ = static_cast<uint32_t>(out - lists_.entries);
}

void Entries::add_up(Steps& steps, uint32_t row_count,
                     FunctionRef<Range(uint32_t row, bool held_out)> places_of) {
  if (steps.once()) {
    row_count_ = row_count;
    lists_.offsets[0] = spare_.offsets[0] = 0;
  }
  steps.nest(2 * row_count, [&](uint32_t list) {
    const Range places = places_of(list < row_count ? list : list - row_count, list >= row_count);
    if (places.size() > 0) add_up_list(steps, places);
    lists_.offsets[list + 1] = count_;
  });
}

void Entries::count_rows(Steps& steps, uint32_t* row_counts, uint32_t& filled_count) const {
  steps.nest(row_count_, [&](uint32_t row) {
    uint32_t& is_filled = steps.note(0);
    const Range places = steps.take(list_at(row));
    std::for_each(lists_.entries + places.begin, lists_.entries + places.end, [&](Entry entry) {
      const uint32_t is_trained_on = entry.value() > 0 ? 1 : 0;
      row_counts[entry.column()] += is_trained_on;
      is_filled |= is_trained_on;
    });
    if (steps.once()) filled_count += is_filled;
  });
}

void Entries::sort_by_content(Steps& steps, uint32_t* order, uint32_t* spare) const {
  const auto start = [&](uint32_t row) { return lists_.entries + lists_.offsets[row]; };
  steps.for_each(row_count_, 1, [&](uint32_t row) { order[row] = row; });
  steps.nest(1, [&](uint32_t) {
    merge_sort(steps, order, spare, row_count_, 4, [&](uint32_t a, uint32_t b) {
      return std::lexicographical_compare(start(a), start(a + 1), start(b), start(b + 1));
    });
  });
}

void Entries::rearrange(Steps& steps, const uint32_t* order, const uint32_t* new_numbers) {
  steps.nest(2 * row_count_, [&](uint32_t list) {
    if (steps.once()) spare_.offsets[list + 1] = spare_.offsets[list];
    const uint32_t first = list < row_count_ ? 0 : row_count_;
    const Range places = steps.take(list_at(order == nullptr ? list : first + order[list - first]));
    uint32_t end = spare_.offsets[list + 1];
    std::for_each(lists_.entries + places.begin, lists_.entries + places.end, [&](Entry entry) {
      const uint32_t column = new_numbers == nullptr ? entry.column() : new_numbers[entry.column()];
      if (column != LORANK_NONE) spare_.entries[end++] = Entry::of(column, entry.value());
    });
    spare_.offsets[list + 1] = end;
  });
  if (steps.once()) std::swap(lists_, spare_);
}

// Where `seen` has more entries than the matrix, its columns then take the place of the lists.
void Entries::write(Steps& steps) {
  if (steps.once()) count_ = offsets(true)[0] = 0;
  for (const bool held_out : {false, true}) {
    steps.nest(row_count_, [&](uint32_t row) {
      const Range places = steps.take(list_at(held_out ? row_count_ + row : row));
      uint32_t end = count_;
      std::for_each(lists_.entries + places.begin, lists_.entries + places.end,
                    [&end, columns = columns(), values = values()](Entry entry) {
                      if (entry.value() == 0) return;
                      columns[end] = entry.column();
                      values[end++] = entry.value();
                    });
      count_ = end;
      offsets(held_out)[row + 1] = end - (held_out ? trained_count() : 0);
    });
  }
  steps.nest(1, [&](uint32_t) {
    steps.for_each(seen_count() == trained_count() ? 0 : seen_count(), 1, [&](uint32_t at) {
      seen_columns()[at] = load<Entry>(lists_.entries + at).column();
    });
  });
}

void Entries::set_matrices(uint32_t column_count, lorank_dataset& dataset) const {
  const uint32_t used = trained_count();
  dataset.matrix = {row_count_, column_count, used, offsets(false), columns(), values()};
  dataset.held_out = {row_count_,    column_count,     count_ - used,
                      offsets(true), columns() + used, values() + used};
  dataset.seen = {row_count_,
                  column_count,
                  seen_count(),
                  lists_.offsets,
                  seen_count() == used ? columns() : seen_columns(),
                  nullptr};
}

}  // namespace lorank
