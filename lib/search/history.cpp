#include "search/history.hpp"

#include <cmath>

namespace lorank {
namespace {

SparseRow sound_row(const lorank_matrix& matrix, uint32_t row) {
  if (matrix.offsets == nullptr || matrix.columns == nullptr || row >= matrix.row_count) return {};
  const Range entries{matrix.offsets[row], matrix.offsets[row + 1]};
  if (entries.begin > entries.end || entries.end > matrix.entry_count) return {};
  return entries_of(matrix, entries);
}

}  // namespace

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

bool Walk::next(uint32_t age_limit) {
  while (left_ > 0 || events_ == &history_.fresh) {
    if (left_ == 0) {
      events_ = &history_.trained;
      left_ = events_->size;
      continue;
    }
    if (ends_basket_) {
      if (++age >= age_limit) return false;
      latest_weight *= age < latest_age_limit ? 0.5F : 0;
      weight *= age < link_age_limit ? 0.9F : 0;
      latest_habit_weight *= age < link_age_limit ? 0.8F : 0;
      habit_weight *= age < habit_age_limit ? 0.98F : 0;
    }
    const uint32_t word = events_->words[--left_];
    ends_basket_ = is_ordered_ && (left_ == 0 || !(events_->is_one_basket || joins_basket(word)));
    const float value = events_->values == nullptr ? 1 : events_->values[left_];
    if (value == 0 || !events_->is_current(model_, left_)) continue;
    item = item_of(word);
    is_liked = value > 0;
    clicks = events_->keys == nullptr ? 1 : std::abs(value);
    return true;
  }
  return false;
}

SparseRow seen_by(const Model& model, uint32_t user) { return sound_row(model.seen, user); }

Events events_by(const Model& model, uint32_t user, SparseRow otherwise) {
  const SparseRow own = sound_row(as_matrix(model.histories), user);
  if (own.size == 0) return Events::of(otherwise);
  return {own.columns, own.values, nullptr, own.size, false};
}

}  // namespace lorank
