#include "model/ids.hpp"

#include <algorithm>
#include <cstring>

#include "core/arguments.hpp"
#include "core/order.hpp"
#include "model/checksum.hpp"
#include "model/overlay.hpp"

namespace lorank {
namespace {

// Searches an index of `count` entries. Ids that the caller set have none, so all are tried.
uint32_t search_index(const Model& model, uint32_t side, const IndexEntry* index, uint32_t count,
                      uint64_t key, const lorank_text* id) {
  const auto short_key = static_cast<uint32_t>(key);
  for (uint32_t place = index == nullptr ? 0 : index_place(index, count, short_key); place < count;
       ++place) {
    const IndexEntry entry = index == nullptr ? IndexEntry{short_key, place} : index[place];
    if (entry.key != short_key || entry.row >= row_count(model, side)) break;
    const lorank_text stored = id_of(model, side, entry.row);
    if (id == nullptr ? key_of(stored) == key : compare(stored, *id) == 0) return entry.row;
  }
  return LORANK_NONE;
}

}  // namespace

lorank_text text_of(const lorank_strings& strings, uint32_t row) {
  if (strings.offsets == nullptr || strings.bytes == nullptr) return {"", 0};
  const uint32_t begin = strings.offsets[row];
  const uint32_t end = strings.offsets[row + 1];
  if (begin > end || end > strings.byte_count) return {"", 0};
  return {strings.bytes + begin, end - begin};
}

int compare(lorank_text a, lorank_text b) {
  if (a.size != b.size) return a.size < b.size ? -1 : 1;
  return a.size == 0 ? 0 : std::memcmp(a.bytes, b.bytes, a.size);
}

bool is_plain_decimal(lorank_text id) {
  const auto is_digit = [](char byte) { return byte >= '0' && byte <= '9'; };
  return (id.size == 1 || (id.size > 1 && id.bytes[0] != '0')) &&
         std::all_of(id.bytes, id.bytes + id.size, is_digit);
}

bool comes_before(lorank_text a, lorank_text b) {
  const bool is_number = is_plain_decimal(a);
  if (is_number != is_plain_decimal(b)) return is_number;
  if (is_number) return compare(a, b) < 0;
  const int order = std::memcmp(a.bytes, b.bytes, std::min(a.size, b.size));
  return order != 0 ? order < 0 : a.size < b.size;
}

uint64_t key_of(lorank_text id) {
  bool plain = id.size == 1 || (id.size > 1 && id.size <= 9 && id.bytes[0] != '0');
  uint32_t number = 0;
  for (uint32_t place = 0; plain && place < id.size; ++place) {
    const auto digit = static_cast<uint32_t>(id.bytes[place] - '0');
    plain = digit <= 9;
    number = 10 * number + digit;
  }
  return plain ? number : (checksum(id.bytes, id.size) & ~spare_key_bits) | hashed_key;
}

lorank_text id_of(const Model& model, uint32_t side, uint32_t row) {
  const lorank_table& own = table_of(model, side);
  if (row < own.count) return text_of(own.ids, row);
  return model.overlay->entry(side, model.overlay->find_place(side, row)).text();
}

uint64_t key_of(const Model& model, uint32_t side, uint32_t row) {
  const lorank_table& own = table_of(model, side);
  return row < own.count && own.ids.offsets == nullptr ? row : key_of(id_of(model, side, row));
}

uint32_t find_row(const Model& model, uint32_t side, uint64_t key, const lorank_text* id) {
  const lorank_table& own = table_of(model, side);
  uint32_t row = key < own.count ? static_cast<uint32_t>(key) : LORANK_NONE;
  if (own.ids.offsets != nullptr)
    row = search_index(model, side, id_index_of(model, side), own.count, key, id);
  if (row != LORANK_NONE || model.overlay == nullptr) return row;
  const Overlay::Side& added = model.overlay->sides[side];
  return search_index(model, side, added.index().in(model.overlay), added.added_count, key, id);
}

uint32_t index_place(const IndexEntry* index, uint32_t count, uint32_t key) {
  return lower_bound(count, [&](uint32_t place) { return index[place].key < key; });
}

}  // namespace lorank

using namespace lorank;

int32_t lorank_model_name(const lorank_model* given, uint32_t side, uint32_t row, lorank_text* id,
                          lorank_text* label, lorank_error* error) {
  LORANK_TRY(check_model(given, error));
  const Model& model = *given;
  LORANK_TRY(check_side(side, error));
  LORANK_TRY(check_in_range(model, side, row, error));
  const lorank_table& own = table_of(model, side);
  if (id != nullptr) *id = id_of(model, side, row);
  if (label != nullptr) *label = row < own.count ? text_of(own.labels, row) : lorank_text{"", 0};
  return LORANK_OK;
}

int32_t lorank_model_find(const lorank_model* given, uint32_t side, lorank_text id, uint32_t* row,
                          lorank_error* error) {
  LORANK_TRY(check_model(given, error));
  const Model& model = *given;
  LORANK_TRY(check_side(side, error));
  LORANK_TRY(require_all(error, row, id.size == 0 ? "" : id.bytes));
  const uint32_t found = find_row(model, side, key_of(id), &id);
  if (found == LORANK_NONE) return fail(error, LORANK_NOT_FOUND, "no row has that id");
  *row = found;
  return LORANK_OK;
}
