#include "log/axis.hpp"

#include <algorithm>
#include <cstring>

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

}  // namespace

uint64_t size_of(const lorank_strings& strings, uint32_t count) {
  uint64_t size = 0;
  for (uint32_t row = 0; row < count; ++row) size += text_of(strings, row).size;
  return size;
}

uint64_t size_of_ids(const Model& model, uint32_t side) {
  const lorank_table& own = table_of(model, side);
  return size_of(own.ids, own.count) +
         uint64_t{LORANK_OVERLAY_ID_BYTES} * (row_count(model, side) - own.count);
}

Axis::Axis(const IdTable& table, uint32_t side, const lorank_id_list& list, const Model& model,
           bool adds, void* memory, Arena& arena)
    : table_(table),
      side_(side),
      list_(list),
      model_(model),
      adds_(adds),
      model_count_(row_count(model, side)),
      given_count_(count_given()),
      memory_(memory),
      log_ids_(table.slot_count(side), table.byte_count(side), arena),
      ids_(capacity(),
           table.byte_count(side) + size_of(list.ids, list.count) + size_of_ids(model, side),
           arena),
      names_(arena.take<Name>(capacity())),
      spare_names_(arena.take<Name>(capacity())),
      numbers_(arena.take<uint32_t>(origin_count())),
      origins_(arena.take<uint32_t>(capacity())),
      new_numbers_(arena.take<uint32_t>(capacity())) {}

uint32_t Axis::count_given() const {
  uint32_t count = 0;
  for (uint32_t row = 0; row < model_count_; ++row) count += gives(row) ? 1 : 0;
  return count;
}

lorank_text Axis::text(uint32_t origin) const {
  if (origin < list_.count) return text_of(list_.ids, origin);
  const uint32_t first_row = origin_count() - model_count_;
  if (origin >= first_row) {
    return gives(origin - first_row) ? id_of(model_, side_, origin - first_row)
                                     : lorank_text{"", 0};
  }
  const uint32_t* const start = log_ids_.offsets.in(memory_) + (origin - list_.count);
  return {log_ids_.bytes.in(memory_) + start[0], start[1] - start[0]};
}

void Axis::copy_log_ids() const {
  uint32_t* const starts = log_ids_.offsets.in(memory_);
  starts[0] = 0;
  for (uint32_t slot = 0; slot < table_.slot_count(side_); ++slot) {
    starts[slot + 1] =
        starts[slot] + table_.read(side_, slot, log_ids_.bytes.in(memory_) + starts[slot]);
  }
}

void Axis::sort_names() {
  Name* const names = names_.in(memory_);
  lorank_text shared = {nullptr, 0};  // Ids often start alike, as with "user_" or "https://".
  for (uint32_t origin = 0; origin < origin_count(); ++origin) {
    const lorank_text id = text(origin);
    if (id.size == 0) continue;
    names[name_count_++].origin = origin;
    if (is_plain_decimal(id)) continue;
    if (shared.bytes == nullptr) shared = id;
    const char* const end = id.bytes + std::min(id.size, shared.size);
    shared.size =
        static_cast<uint32_t>(std::mismatch(id.bytes, end, shared.bytes).first - id.bytes);
  }
  for (uint32_t place = 0; place < name_count_; ++place) {
    names[place].key = sort_key(text(names[place].origin), shared.size);
  }
  merge_sort(names, spare_names_.in(memory_), name_count_, [&](const Name& a, const Name& b) {
    return a.key != b.key ? a.key < b.key : comes_before(text(a.origin), text(b.origin));
  });
}

void Axis::number() {
  copy_log_ids();
  sort_names();
  uint32_t* const numbers = numbers_.in(memory_);
  const auto add = [&](uint32_t origin) {
    origins_.in(memory_)[count_] = origin;
    numbers[origin] = count_++;
  };
  std::fill_n(numbers, origin_count(), LORANK_NONE);
  while (list_.use != LORANK_ALSO && count_ < list_.count) add(count_);

  const Name* const names = names_.in(memory_);
  for (const Name* name = names; name != names + name_count_; ++name) {
    if (name != names && name[-1].key == name->key &&
        compare(text(name[-1].origin), text(name->origin)) == 0) {
      numbers[name->origin] = numbers[name[-1].origin];
    } else if (numbers[name->origin] == LORANK_NONE && list_.use != LORANK_ONLY) {
      add(name->origin);
    }
  }
}

const uint32_t* Axis::renumber(const uint32_t* old_numbers, uint32_t count) {
  uint32_t* const origins = origins_.in(memory_);
  uint32_t* const numbers = numbers_.in(memory_);
  uint32_t* const new_numbers = new_numbers_.in(memory_);
  for (uint32_t number = 0; number < count; ++number)
    new_numbers[number] = origins[old_numbers[number]];
  std::copy_n(new_numbers, count, origins);

  std::fill_n(new_numbers, count_, LORANK_NONE);
  for (uint32_t number = 0; number < count; ++number) new_numbers[old_numbers[number]] = number;
  for (uint32_t origin = 0; origin < origin_count(); ++origin) {
    if (numbers[origin] != LORANK_NONE) numbers[origin] = new_numbers[numbers[origin]];
  }
  count_ = count;
  return new_numbers;
}

uint32_t Axis::find(lorank_text id) const {
  const Name* const names = names_.in(memory_);
  const uint32_t place = lower_bound(
      name_count_, [&](uint32_t at) { return comes_before(text(names[at].origin), id); });
  if (place == name_count_ || compare(text(names[place].origin), id) != 0) return LORANK_NONE;
  return numbers_.in(memory_)[names[place].origin];
}

lorank_strings Axis::write_ids() const {
  return ids_.write(memory_, count_, [&](uint32_t number) { return id(number); });
}

}  // namespace lorank
