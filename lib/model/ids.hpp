// The caller's names for rows, and the way from a name back to its row.
#pragma once

#include <cstdint>

#include "lorank.h"

namespace lorank {

// A table's id_index has one of these for each row, in rising order of `key`.
struct IndexEntry {
  uint32_t key;  // The low half of key_of(id).
  uint32_t row;
};

// Empty where there are no strings, or where the row's offsets are damaged.
lorank_text text_of(const lorank_strings& strings, uint32_t row);

// Below, at or above 0, as memcmp gives. Shorter texts come first.
int compare(lorank_text a, lorank_text b);

// Stands for an id in saved state. A plain decimal number is its own key, so a row without an id
// has the key of the id that spells its number.
uint64_t key_of(lorank_text id);

// For a row below row_count.
uint64_t key_of(const lorank_model& model, uint32_t side, uint32_t row);

// The row with that key, and with that id too if one is given; or else LORANK_NONE.
uint32_t find_row(const lorank_model& model, uint32_t side, uint64_t key,
                  const lorank_text* id = nullptr);

// The first place in a table's index whose key is not below `key`.
uint32_t index_place(const lorank_table& table, uint32_t key);

}  // namespace lorank
