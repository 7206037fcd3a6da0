// One user's events, wherever they lie: in a model, a query, a profile or a trainer's data.
#pragma once

#include <cmath>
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
  LORANK_ALWAYS_INLINE bool is_current(const Model& model, uint32_t event) const {
    return item_of(words[event]) < model.items.count || is_current_addition(model, event);
  }
  bool is_current_addition(const Model& model, uint32_t event) const;

  // Floats above 0 are integers above 0, which a chip with no FPU compares far sooner.
  LORANK_ALWAYS_INLINE bool is_liked(uint32_t event) const {
    return values == nullptr || load<int32_t>(values + event) > 0;
  }

  // The newest event of this item, or LORANK_NONE.
  uint32_t last_of(const Model& model, uint32_t item) const;
};

struct History {
  Events trained;  // What the user's stored vector has learnt from.
  Events fresh;    // What came since: all of a visitor's.
};

// From these ages on, an event weighs too little to be worth reading.
constexpr uint32_t latest_age_limit = 8;
constexpr uint32_t link_age_limit = 32;
constexpr uint32_t habit_age_limit = 256;

// Goes through a history from its newest event, but for those that were only seen. An event's age
// is the number of later baskets.
class Walk {
 public:
  Walk(const Model& model, const History& history)
      : model_(model),
        history_(history),
        events_(&history.fresh),
        left_(history.fresh.size),
        is_ordered_(model.mix != nullptr && mix_of(model)->is_ordered != 0) {}

  // Returns false at the end, and at an event of that age.
  bool next(uint32_t age_limit = UINT32_MAX) { return advance(age_limit, false); }

  // The same, past dislikes too.
  bool next_liked(uint32_t age_limit = UINT32_MAX) { return advance(age_limit, true); }

  // The clicks that the event stands for. Only a profile's can be more than 1.
  float clicks() const { return events_->keys == nullptr ? 1 : std::abs(events_->values[left_]); }

  uint32_t item = 0;
  uint32_t age = 0;
  bool is_liked = false;

  // What the event weighs in each part that forgets: a rate to the power of its age.
  float latest_weight = 1;
  float weight = 1;
  float latest_habit_weight = 1;
  float habit_weight = 1;

 private:
  bool advance(uint32_t age_limit, bool wants_liked) {
    while (left_ > 0 || events_ == &history_.fresh) {
      if (left_ == 0) {
        events_ = &history_.trained;
        left_ = events_->size;
        continue;
      }
      if (ends_basket_) {
        if (++age >= age_limit) return false;
        latest_weight = age < latest_age_limit ? latest_weight * 0.5F : 0;
        weight = age < link_age_limit ? weight * 0.9F : 0;
        latest_habit_weight = age < link_age_limit ? latest_habit_weight * 0.8F : 0;
        habit_weight = age < habit_age_limit ? habit_weight * 0.98F : 0;
      }
      const uint32_t word = events_->words[--left_];
      ends_basket_ = is_ordered_ && (left_ == 0 || !(events_->is_one_basket || joins_basket(word)));
      item = item_of(word);
      is_liked = events_->is_liked(left_);
      const bool counts = is_liked || (!wants_liked && events_->values[left_] != 0);
      if (counts && events_->is_current(model_, left_)) return true;
    }
    return false;
  }

  const Model& model_;
  const History& history_;
  const Events* events_;
  uint32_t left_;
  bool is_ordered_;
  bool ends_basket_ = false;
};

// Empty where the model has none for the user, or where its offsets are damaged.
SparseRow seen_by(const Model& model, uint32_t user);

// The user's own events or, where the model has none, `otherwise` as one basket.
Events events_by(const Model& model, uint32_t user, SparseRow otherwise);

}  // namespace lorank
