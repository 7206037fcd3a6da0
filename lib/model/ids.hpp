// The caller's names for rows, and the way from a name back to its row.
#pragma once

#include <cstdint>

#include "model/model.hpp"

namespace lorank {

// An index has one of these for each id, in rising order of `key`.
struct IndexEntry {
  uint32_t key;  // The low half of key_of(id).
  uint32_t row;
};

// Empty where there are no strings, or where the row's offsets are damaged.
lorank_text text_of(const lorank_strings& strings, uint32_t row);

// Below, at or above 0, as memcmp gives. Shorter texts come first.
int compare(lorank_text a, lorank_text b);

// The order of a view's ids: plain decimal numbers by value, and then the rest by their bytes.
bool is_plain_decimal(lorank_text id);
bool comes_before(lorank_text a, lorank_text b);

// For a row below row_count. It is empty for one of the model's own rows if that has no ids.
lorank_text id_of(const Model& model, uint32_t side, uint32_t row);

// A key stands for an id in saved state. A plain decimal number is its own key, so a row without an
// id has the key of the id that spells its number. Any other key is a hash, with the top bit set.
constexpr uint64_t hashed_key = uint64_t{1} << 63;

// A key has these bits clear.
constexpr uint64_t spare_key_bits = uint64_t{0xFFFF} << 47;

uint64_t key_of(lorank_text id);
uint64_t key_of(const Model& model, uint32_t side, uint32_t row);

// The row with that key, and with that id too if one is given; or else LORANK_NONE.
uint32_t find_row(const Model& model, uint32_t side, uint64_t key, const lorank_text* id = nullptr);

// Null unless the side has the ids that its image was written with.
inline const IndexEntry* id_index_of(const Model& model, uint32_t side) {
  const Own::Side& own = own_of(model).sides[side];
  return own.indexed_ids == table_of(model, side).ids.bytes ? own.id_index : nullptr;
}

// The first place in an index whose key is not below `key`.
uint32_t index_place(const IndexEntry* index, uint32_t count, uint32_t key);

}  // namespace lorank
