// One user's events, wherever they lie: in a model, a query, a profile or a trainer's data.
#pragma once

#include <cstdint>

#include "core/histories.hpp"
#include "model/ids.hpp"

namespace lorank {

// Some events, oldest first, as in lorank_histories. A damaged image may name any item.
struct Events {
  const uint32_t* words;
  const float* values;
  const uint64_t* keys;  // A profile's: an overlay may have given an item's number to another.
  uint32_t size;
  bool is_one_basket;

  static Events of(SparseRow row) { return {row.columns, row.values, nullptr, row.size, true}; }
  static Events of(const lorank_histories& histories, Range events) {
    return {histories.events + events.begin,
            histories.values == nullptr ? nullptr : histories.values + events.begin, nullptr,
            events.size(), false};
  }

  // Whether an event's number is still that of its item.
  bool is_current(const Model& model, uint32_t event) const {
    const uint32_t item = item_of(words[event]);
    return item < model.items.count ||
           (item < row_count(model, LORANK_ITEMS) &&
            (keys == nullptr || keys[event] == key_of(model, LORANK_ITEMS, item)));
  }

  bool is_liked(uint32_t event) const { return values == nullptr || values[event] > 0; }

  // The newest event of this item, or LORANK_NONE.
  uint32_t last_of(const Model& model, uint32_t item) const;
};

struct History {
  Events trained;  // What the user's stored vector has learnt from.
  Events fresh;    // What came since: all of a visitor's.
};

// Goes through a history from its newest event, but for those that were only seen. An event's age
// is the number of later baskets.
class Walk {
 public:
  Walk(const Model& model, const History& history)
      : model_(model),
        history_(history),
        events_(&history.fresh),
        left_(history.fresh.size),
        is_ordered_(model.mix != nullptr && model.mix->is_ordered != 0) {}

  // Returns false at the end, and at an event of that age.
  bool next(uint32_t age_limit = UINT32_MAX);

  // The same, past dislikes too.
  bool next_liked(uint32_t age_limit = UINT32_MAX) {
    while (next(age_limit)) {
      if (is_liked) return true;
    }
    return false;
  }

  uint32_t item = 0;
  uint32_t age = 0;
  bool is_liked = false;
  float clicks = 1;  // That the event stands for. Only a profile's can be more than 1.

  // What the event weighs in each part that forgets: a rate to the power of its age.
  float latest_weight = 1;
  float weight = 1;
  float latest_habit_weight = 1;
  float habit_weight = 1;

 private:
  const Model& model_;
  const History& history_;
  const Events* events_;
  uint32_t left_;
  bool is_ordered_;
  bool ends_basket_ = false;
};

// From these ages on, an event weighs too little to be worth reading.
constexpr uint32_t latest_age_limit = 8;
constexpr uint32_t link_age_limit = 32;
constexpr uint32_t habit_age_limit = 256;

// Empty where the model has none for the user, or where its offsets are damaged.
SparseRow seen_by(const Model& model, uint32_t user);

// The user's own events or, where the model has none, `otherwise` as one basket.
Events events_by(const Model& model, uint32_t user, SparseRow otherwise);

}  // namespace lorank
