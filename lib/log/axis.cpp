#include "log/axis.hpp"

#include <algorithm>

#include "core/order.hpp"
#include "log/merge_sort.hpp"
#include "model/ids.hpp"

namespace lorank {
namespace {

// A number's value, or the first bytes of any other id after the `shared` that all of those have.
uint64_t sort_key(lorank_text id, uint32_t shared) {
  constexpr uint32_t most_digits = 18;
  constexpr uint64_t longer_number = uint64_t{1} << 62;
  constexpr uint64_t no_number = uint64_t{1} << 63;
  uint64_t key = 0;
  if (is_plain_decimal(id)) {
    if (id.size > most_digits) return longer_number;
    for (uint32_t place = 0; place < id.size; ++place) key = 10 * key + (id.bytes[place] - '0');
    return key;
  }
  for (size_t place = shared; place < shared + sizeof key; ++place) {
    key = key << 8 | (place < id.size ? static_cast<uint8_t>(id.bytes[place]) : 0);
  }
  return no_number | key >> 1;
}

// Calls visit(id) for each. They stay in every view, or a night without one would bring it back.
template <class Visit>
void for_each_retired(const Model& start, uint32_t side, Visit visit) {
  if (side != LORANK_ITEMS || start.kind == LORANK_PLSA) return;
  for (uint32_t item = 0; item < row_count(start, side); ++item) {
    if (is_retired(start, item)) visit(id_of(start, side, item));
  }
}

}  // namespace

uint64_t size_of_ids(const Model& start, uint32_t side) {
  const lorank_table& own = table_of(start, side);
  if (matched_count(start, side) == 0) return 0;
  return size_of(own.ids, own.count) +
         uint64_t{LORANK_OVERLAY_ID_BYTES} * (row_count(start, side) - own.count);
}

Axis::Axis(uint32_t side, const IdTable& table, const lorank_view_options& options,
           const Model& start, bool needs_scratch, Room& room)
    : side_(side),
      list_(side == LORANK_USERS ? options.rows : options.columns),
      adds_(options.add != 0) {
  uint32_t spared_count = list_.count;
  uint64_t byte_count = size_of(list_.ids, list_.count) + table.byte_count(side);
  for_each_retired(start, side, [&](lorank_text id) {
    ++spared_count;
    byte_count += id.size;
  });
  start_rows_ = {spared_count, spared_count + matched_count(start, side)};
  slots_ = {start_rows_.end, start_rows_.end + table.slot_count(side)};
  name_capacity_ = start_rows_.end + table.count(side);
  capacity_ = name_capacity_ - (adds_ ? 0 : start_rows_.size());

  const uint64_t start_bytes = size_of_ids(start, side);
  texts_ = {slots_.end, byte_count + start_bytes, room};
  numbers_ = room.take<uint32_t>(slots_.end);
  sorted_ = room.take<uint32_t>(name_capacity_);
  origins_ = room.take<uint32_t>(capacity_);
  scratch_ = room.take<uint32_t>(needs_scratch ? 3 : 0, capacity_);
  ids_ = {capacity_, byte_count + (adds_ ? start_bytes : 0), room};
}

void Axis::copy(const IdTable& table, const Model& start) {
  uint32_t origin = 0;
  texts_.begin();
  ids_.begin();
  for (; origin < list_.count; ++origin) texts_.write(origin, text_of(list_.ids, origin));
  for_each_retired(start, side_, [&](lorank_text id) { texts_.write(origin++, id); });
  for (uint32_t row = 0; row < start_rows_.size(); ++row)
    texts_.write(origin++, id_of(start, side_, row));
  for (uint32_t slot = 0; slot < slots_.size(); ++slot)
    texts_.write(origin++, [&](char* bytes) { return table.read(side_, slot, bytes); });
}

// Ids often start alike, as with "user_" or "https://", so the keys leave that prefix out.
void Axis::sort_names(Steps& steps, Name* names) {
  const uint32_t cost = texts_.cost();
  steps.for_each(slots_.end, cost, [&](uint32_t origin) {
    const lorank_text id = texts_[origin];
    numbers_[origin] = LORANK_NONE;
    if (id.size == 0) return;
    names[name_count_++].origin = origin;
    if (is_plain_decimal(id)) return;
    if (prefix_.bytes == nullptr) prefix_ = id;
    const char* const end = id.bytes + std::min(id.size, prefix_.size);
    prefix_.size =
        static_cast<uint32_t>(std::mismatch(id.bytes, end, prefix_.bytes).first - id.bytes);
  });
  steps.for_each(name_count_, cost, [&](uint32_t place) {
    names[place].key = sort_key(texts_[names[place].origin], prefix_.size);
  });
  steps.nest(1, [&](uint32_t) {
    merge_sort(steps, names, names + name_count_, name_count_, cost,
               [&](const Name& a, const Name& b) {
                 if (a.key != b.key) return a.key < b.key;
                 return comes_before(texts_[a.origin], texts_[b.origin]);
               });
  });
}

void Axis::add(uint32_t origin) {
  origins_[count_] = origin;
  numbers_[origin] = count_++;
}

void Axis::number(Steps& steps, void* sorting_room) {
  auto* const names = static_cast<Name*>(sorting_room);
  sort_names(steps, names);
  steps.for_each(list_.use == LORANK_ALSO ? 0 : list_.count, 1, [&](uint32_t at) { add(at); });
  steps.for_each(name_count_, texts_.cost(), [&](uint32_t place) {
    const uint32_t origin = sorted_[place] = names[place].origin;
    if (place > 0 && names[place - 1].key == names[place].key &&
        compare(texts_[sorted_[place - 1]], texts_[origin]) == 0) {
      numbers_[origin] = numbers_[sorted_[place - 1]];
      shared_count_ += slots_.holds(origin) && start_rows_.holds(sorted_[place - 1]) ? 1 : 0;
    } else {
      first_equal_ = place;
    }
    if (numbers_[origin] != LORANK_NONE || list_.use == LORANK_ONLY) return;
    if (start_rows_.holds(origin) && !adds_) return;
    add(origin);
    for (uint32_t at = first_equal_; at < place; ++at) numbers_[sorted_[at]] = numbers_[origin];
  });
}

void Axis::renumber(Steps& steps, uint32_t* old_numbers, uint32_t count) {
  uint32_t* const new_numbers = scratch(2);
  steps.for_each(count_, 1, [&](uint32_t number) { new_numbers[number] = LORANK_NONE; });
  steps.for_each(count, 1, [&](uint32_t number) {
    new_numbers[old_numbers[number]] = number;
    old_numbers[number] = origins_[old_numbers[number]];
  });
  steps.for_each(count, 1, [&](uint32_t number) { origins_[number] = old_numbers[number]; });
  steps.for_each(slots_.end, 1, [&](uint32_t origin) {
    if (numbers_[origin] != LORANK_NONE) numbers_[origin] = new_numbers[numbers_[origin]];
  });
  if (steps.once()) count_ = count;
}

uint32_t Axis::find(lorank_text id) const {
  const uint32_t place =
      lower_bound(name_count_, [&](uint32_t at) { return comes_before(texts_[sorted_[at]], id); });
  if (place == name_count_ || compare(texts_[sorted_[place]], id) != 0) return LORANK_NONE;
  return numbers_[sorted_[place]];
}

void Axis::write_ids(Steps& steps) const {
  steps.for_each(count_, texts_.cost(), [&](uint32_t number) { ids_.write(number, id(number)); });
}

}  // namespace lorank
