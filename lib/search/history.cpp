#include "search/history.hpp"

namespace lorank {
namespace {

SparseRow sound_row(const lorank_matrix& matrix, uint32_t row) {
  if (matrix.offsets == nullptr || matrix.columns == nullptr || row >= matrix.row_count) return {};
  const Range entries{matrix.offsets[row], matrix.offsets[row + 1]};
  if (entries.begin > entries.end || entries.end > matrix.entry_count) return {};
  return entries_of(matrix, entries);
}

}  // namespace

bool Events::is_current_addition(const Model& model, uint32_t event) const {
  const uint32_t item = item_of(words[event]);
  return item < row_count(model, LORANK_ITEMS) &&
         (keys == nullptr || keys[event] == key_of(model, LORANK_ITEMS, item));
}

uint32_t Events::last_of(const Model& model, uint32_t item) const {
  // Shifting a word drops its basket's bit. Four are passed over at once.
  const auto is_other = [&](uint32_t word) { return word << 2 != item << 2; };
  static_assert(LORANK_SAME_BASKET == 1 << 30);
  for (const uint32_t* word = words + size; word != words;) {
    while (word - words > 4 && is_other(word[-1]) && is_other(word[-2]) && is_other(word[-3]) &&
           is_other(word[-4]))
      word -= 4;
    const auto event = static_cast<uint32_t>(--word - words);
    if (item_of(*word) == item && is_current(model, event)) return event;
  }
  return LORANK_NONE;
}

SparseRow seen_by(const Model& model, uint32_t user) { return sound_row(model.seen, user); }

Events events_by(const Model& model, uint32_t user, SparseRow otherwise) {
  const SparseRow own = sound_row(as_matrix(model.histories), user);
  if (own.size == 0) return Events::of(otherwise);
  return {own.columns, own.values, nullptr, own.size, false};
}

}  // namespace lorank
