#include "log/entries.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "log/merge_sort.hpp"

namespace lorank {
namespace {

// Returns where the sorted entries lie. In a short list each entry's place is the number of lower
// columns, which vectors count with no branch. A repeat leaves a place out, and needs a real sort.
const Entry* sort_list(Entry* entries, Entry* spare, uint32_t count) {
  constexpr uint32_t longest_counted = for_speed ? 64 : 0;
  if (count <= longest_counted) {
    int32_t columns[longest_counted + 1];
    std::fill_n(columns, longest_counted, INT32_MAX);
    for (uint32_t at = 0; at < count; ++at)
      columns[at] = static_cast<int32_t>(entries[at].column());
    uint32_t place_sum = 0;
    for (uint32_t at = 0; at < count; ++at) {
      uint32_t place = 0;
      for (uint32_t other = 0; other < round_up(count, 8); ++other)
        place += columns[other] < columns[at] ? 1 : 0;
      spare[place] = entries[at];
      place_sum += place;
    }
    if (2 * place_sum == count * (count - 1)) return spare;
  }
  merge_sort(entries, spare, count, std::less<>());
  return entries;
}

}  // namespace

Entries::Entries(uint32_t row_capacity, uint32_t capacity, void* memory, Arena& arena)
    : memory_(memory),
      row_capacity_(row_capacity),
      starts_(arena.take<uint32_t>(2, row_capacity + 1)),
      capacity_(capacity),
      entries_(arena.take<Entry>(2, capacity)),
      order_(arena.take<uint32_t>(2, row_capacity)),
      offsets_(arena.take<uint32_t>(3, row_capacity + 1)),
      columns_(arena.take<uint32_t>(capacity)),
      values_(arena.take<float>(capacity)),
      seen_columns_(arena.take<uint32_t>(capacity)) {}

void Entries::clear_lists() {
  std::fill_n(starts_.in(memory_), 2 * row_count_ + 1, 0);
  std::iota(order_.in(memory_), order_.in(memory_) + row_count_, 0);
}

// Turns each list's count into its start, which filling the list moves on to its end.
void Entries::start_lists() {
  uint32_t* const ends = starts_.in(memory_) + 1;
  for (uint32_t list = 0, start = 0; list < 2 * row_count_; ++list)
    start += std::exchange(ends[list], start);
}

// rewrite(begin, end, out) writes no more than it has read, and returns the end of what it wrote.
template <class Rewrite>
void Entries::rewrite_lists(Rewrite rewrite) {
  Entry* const entries = entries_.in(memory_);
  uint32_t* const ends = starts_.in(memory_) + 1;
  Entry* out = entries;
  for (uint32_t list = 0, start = 0; list < 2 * row_count_; ++list) {
    out = rewrite(entries + start, entries + ends[list], out);
    start = std::exchange(ends[list], static_cast<uint32_t>(out - entries));
  }
}

void Entries::add_up() {
  rewrite_lists([&](Entry* list, const Entry* list_end, Entry* out) {
    const auto count = static_cast<uint32_t>(list_end - list);
    if (count == 0) return out;
    const Entry* next = sort_list(list, entries_.in(memory_) + capacity_, count);
    const Entry* const end = next + count;
    while (next != end) {
      const uint32_t column = next->column();
      auto sum = static_cast<double>(next->value());
      while (++next != end && next->column() == column) sum += static_cast<double>(next->value());
      *out++ = Entry::of(column, static_cast<float>(sum));
    }
    return out;
  });
}

uint32_t Entries::count_rows(uint32_t* row_counts, uint32_t column_count) const {
  std::fill_n(row_counts, column_count, 0);
  uint32_t filled_count = 0;
  for (uint32_t row = 0; row < row_count_; ++row) {
    uint32_t is_filled = 0;
    std::for_each(begin(row), end(row), [&](Entry entry) {
      const uint32_t is_trained_on = entry.value() > 0 ? 1 : 0;
      row_counts[entry.column()] += is_trained_on;
      is_filled |= is_trained_on;
    });
    filled_count += is_filled;
  }
  return filled_count;
}

void Entries::renumber_columns(const uint32_t* new_numbers) {
  rewrite_lists([=](const Entry* next, const Entry* end, Entry* out) {
    for (; next != end; ++next) {
      const uint32_t column = new_numbers[next->column()];
      if (column != LORANK_NONE) *out++ = Entry::of(column, next->value());
    }
    return out;
  });
}

const uint32_t* Entries::order_by_content() {
  uint32_t* const order = order_.in(memory_);
  merge_sort(order, order + row_count_, row_count_, [&](uint32_t a, uint32_t b) {
    return std::lexicographical_compare(begin(a), end(a), begin(b), end(b));
  });
  return order;
}

// With `values`, this writes the entries that have one. Without, it writes them all.
lorank_matrix Entries::write_part(uint32_t first_list, lorank_matrix part, uint32_t* offsets,
                                  uint32_t* columns, float* values) const {
  uint32_t count = 0;
  offsets[0] = 0;
  for (uint32_t row = 0; row < row_count_; ++row) {
    const uint32_t list = first_list + order_.in(memory_)[row];
    std::for_each(begin(list), end(list), [&](Entry entry) {
      if (values != nullptr && entry.value() == 0) return;
      if (values != nullptr) values[count] = entry.value();
      columns[count++] = entry.column();
    });
    offsets[row + 1] = count;
  }
  return {part.row_count, part.column_count, count, offsets, columns, values};
}

void Entries::write(uint32_t column_count, lorank_dataset& dataset) const {
  const lorank_matrix shape = {row_count_, column_count, 0, nullptr, nullptr, nullptr};
  const Rows<uint32_t> offsets = {offsets_.in(memory_), row_capacity_ + 1};
  uint32_t* const columns = columns_.in(memory_);
  float* const values = values_.in(memory_);
  dataset.matrix = write_part(0, shape, offsets[0], columns, values);
  const uint32_t used = dataset.matrix.entry_count;
  dataset.held_out = write_part(row_count_, shape, offsets[1], columns + used, values + used);
  dataset.seen = dataset.matrix;
  dataset.seen.values = nullptr;
  if (begin(0) + used == begin(row_count_)) return;
  dataset.seen = write_part(0, shape, offsets[2], seen_columns_.in(memory_), nullptr);
}

}  // namespace lorank
