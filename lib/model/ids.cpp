#include "model/ids.hpp"

#include <cstring>

#include "model/checksum.hpp"
#include "model/model.hpp"
#include "model/overlay.hpp"

namespace lorank {
namespace {

const IndexEntry* index_of(const lorank_table& table) {
  return reinterpret_cast<const IndexEntry*>(table.id_index);
}

uint32_t find_in(const lorank_table& table, uint64_t key, const lorank_text* id) {
  const auto short_key = static_cast<uint32_t>(key);
  if (table.ids.offsets == nullptr) return key < table.count ? short_key : LORANK_NONE;
  // Ids that the caller set on a view have no index, so all are tried.
  const IndexEntry* index = index_of(table);
  for (uint32_t place = index == nullptr ? 0 : index_place(table, short_key); place < table.count;
       ++place) {
    const IndexEntry entry = index == nullptr ? IndexEntry{short_key, place} : index[place];
    if (entry.key != short_key || entry.row >= table.count) break;
    const lorank_text stored = text_of(table.ids, entry.row);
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

uint64_t key_of(lorank_text id) {
  bool plain = id.size == 1 || (id.size > 1 && id.size <= 9 && id.bytes[0] != '0');
  uint32_t number = 0;
  for (uint32_t place = 0; plain && place < id.size; ++place) {
    const auto digit = static_cast<uint32_t>(id.bytes[place] - '0');
    plain = digit <= 9;
    number = 10 * number + digit;
  }
  return plain ? number : checksum(id.bytes, id.size) | uint64_t{1} << 63;
}

uint64_t key_of(const lorank_model& model, uint32_t side, uint32_t row) {
  const lorank_strings ids = table_holding(model, side, row).ids;
  return ids.offsets == nullptr ? row : key_of(text_of(ids, row));
}

uint32_t find_row(const lorank_model& model, uint32_t side, uint64_t key, const lorank_text* id) {
  const lorank_table& own = table_of(model, side);
  uint32_t row = find_in(own, key, id);
  if (row != LORANK_NONE || model.overlay == nullptr) return row;
  row = find_in(overlay_of(model)->table(side), key, id);
  return row == LORANK_NONE ? row : own.count + row;
}

// Not std::lower_bound, which may assume the order that a damaged index lacks.
uint32_t index_place(const lorank_table& table, uint32_t key) {
  Range search{0, table.count};
  while (search.begin < search.end) {
    const uint32_t middle = search.begin + search.size() / 2;
    if (index_of(table)[middle].key < key) {
      search.begin = middle + 1;
    } else {
      search.end = middle;
    }
  }
  return search.begin;
}

}  // namespace lorank
