#include "model/id_index.hpp"

#include <algorithm>

#include "core/order.hpp"
#include "model/image.hpp"

namespace lorank {
namespace {

Status refuse_repeat(uint32_t row, uint32_t other, lorank_error* error) {
  return fail_at(error, LORANK_BAD_ARGUMENT, "row {} has the same id as row {}",
                 std::max(row, other), std::min(row, other));
}

// Ids are indexed as many at a time as there is room for, and each block meets all the later ones.
Status check_in_blocks(const lorank_table& table, IndexEntry* index, uint32_t block_size,
                       lorank_error* error) {
  for (uint32_t first = 0; first < table.count; first += block_size) {
    const Range block = {first, std::min(first + block_size, table.count)};
    LORANK_TRY(index_ids(table.ids, block, index, error));
    for (uint32_t row = block.end; row < table.count; ++row) {
      const lorank_text id = text_of(table.ids, row);
      const auto key = static_cast<uint32_t>(key_of(id));
      for (uint32_t place = index_place(index, block.size(), key);
           id.size > 0 && place < block.size() && index[place].key == key; ++place) {
        const uint32_t other = index[place].row;
        if (compare(text_of(table.ids, other), id) == 0) return refuse_repeat(row, other, error);
      }
    }
  }
  return LORANK_OK;
}

}  // namespace

Status index_ids(Steps& steps, IdAt id_at, Range rows, IndexEntry* index, lorank_error* error) {
  constexpr uint32_t cost_of_key = 8;
  Digits digits[2];
  steps.for_each(rows.size(), cost_of_key, [&](uint32_t place) {
    const uint32_t row = rows.begin + place;
    index[place] = {static_cast<uint32_t>(key_of(id_at(row, digits[0]))), row};
  });
  const auto before = [&](IndexEntry a, IndexEntry b) {
    if (a.key != b.key) return a.key < b.key;
    return compare(id_at(a.row, digits[0]), id_at(b.row, digits[1])) < 0;
  };
  heap_sort(steps, index, rows.size(), 1, before);
  const Range places = steps.take({0, rows.size()}, 2);
  for (uint32_t place = std::max<uint32_t>(places.begin, 1); place < places.end; ++place) {
    if (!before(index[place - 1], index[place]) && id_at(index[place].row, digits[0]).size > 0)
      return refuse_repeat(index[place - 1].row, index[place].row, error);
  }
  return LORANK_OK;
}

Status index_ids(const lorank_strings& ids, Range rows, IndexEntry* index, lorank_error* error) {
  Steps steps;
  return index_ids(
      steps, [&](uint32_t row, Digits&) { return text_of(ids, row); }, rows, index, error);
}

// The work is done in the largest of: the stack, what lies past an old image, and one of that
// image's own indexes, which can be made again.
Status check_ids_differ(const Model& model, uint32_t side_count, void* buffer, uint64_t buffer_size,
                        size_t room, lorank_error* error) {
  constexpr uint32_t on_stack = for_speed ? 2048 : 32;
  IndexEntry stack[on_stack];
  IndexEntry* index = stack;
  uint32_t block_size = on_stack;
  const uint32_t most_ids = std::max(model.items.count, model.users.count);
  const auto take_if_larger = [&](size_t offset, size_t most_entries) {
    const size_t count = std::min(most_entries, (room - std::min(offset, room)) / sizeof *index);
    if (count <= block_size || block_size >= most_ids) return false;
    index = Slot<IndexEntry>{offset}.in(buffer);
    block_size = static_cast<uint32_t>(count);
    return true;
  };
  Model old;
  const lorank_table* lender = nullptr;
  const bool holds_image = open_image(buffer, buffer_size, old, nullptr) == LORANK_OK;
  take_if_larger(holds_image ? static_cast<size_t>(load<ImageHeader>(buffer).size) : 0,
                 LORANK_MAX_ROWS);
  for (uint32_t side = LORANK_ITEMS; holds_image && side <= LORANK_USERS; ++side) {
    const size_t offset = ImageLayout(load<ImageHeader>(buffer)).sides[side].id_index.offset;
    if (offset != 0 && take_if_larger(offset, table_of(old, side).count))
      lender = &table_of(old, side);
  }

  Status status = LORANK_OK;
  for (uint32_t side = LORANK_ITEMS; side < side_count && status == LORANK_OK; ++side) {
    // Ids that have an index are known to differ, and an overlay checks its own as they come.
    const lorank_table& table = table_of(model, side);
    if (table.ids.offsets == nullptr || id_index_of(model, side) != nullptr) continue;
    status = check_in_blocks(table, index, block_size, error);
  }
  if (status != LORANK_OK && lender != nullptr) {
    static_cast<void>(index_ids(lender->ids, {0, lender->count}, index, nullptr));
  }
  return status;
}

}  // namespace lorank
