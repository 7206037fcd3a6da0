// Users' events as plain containers, and as the library takes them.
#pragma once

#include "model/served.hpp"

namespace served {

struct Event {
  uint32_t item;
  bool joins = false;  // The basket of the event before it.
  float value = 1;
  double time = 0;
};
using Story = std::vector<Event>;  // Oldest first.

// For each event, the number of later baskets.
inline Ids ages_of(const Story& story) {
  Ids ages(story.size());
  for (size_t i = story.size(); i-- > 1;) ages[i - 1] = ages[i] + (story[i].joins ? 0 : 1);
  return ages;
}

inline Story joined(Story first, const Story& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The items whose last event was only seen, or was disliked.
inline Ids last_unliked(const Story& story) {
  Ids items;
  for (const Event& event : story) {
    items.erase(std::remove(items.begin(), items.end(), event.item), items.end());
    if (event.value <= 0) items.push_back(event.item);
  }
  return items;
}

// With repeats, baskets, and a few events that are only seen or are disliked.
inline Story random_story(uint32_t length, uint32_t item_count, lorank::Random& random) {
  Story story;
  for (uint32_t i = 0; i < length; ++i) {
    const bool repeats = i > 0 && random.below(4) == 0;
    const float values[] = {0, -1, 3, 1, 1, 1, 1, 1, 1, 1};
    story.push_back({repeats ? story[random.below(i)].item : random.below(item_count),
                     i > 0 && random.below(4) == 0, values[random.below(10)]});
  }
  return story;
}

struct Stories {
  std::vector<Story> rows;
  support::Matrix liked;
  support::Matrix seen;
  bool has_times = false;
  double half_life = 0;

  Stories(std::vector<Story> all, uint32_t item_count) : rows(std::move(all)) {
    for (const Story& story : rows) {
      Floats likes(item_count);
      Floats sightings(item_count);
      for (const Event& event : story) {
        likes[event.item] += std::max(event.value, 0.0F);
        sightings[event.item] = 1;
        events_.push_back(event.item | (event.joins ? LORANK_SAME_BASKET : 0));
        values_.push_back(event.value);
        times_.push_back(event.time);
        has_times = has_times || event.time != 0;
      }
      offsets_.push_back(static_cast<uint32_t>(events_.size()));
      liked.add_row(likes);
      seen.add_row(sightings);
    }
  }

  lorank_histories view() const {
    return {liked.row_count(), offsets_.back(), offsets_.data(),
            events_.data(),    values_.data(),  has_times ? times_.data() : nullptr,
            half_life};
  }

 private:
  Ids offsets_ = {0};
  Ids events_;
  Floats values_;
  std::vector<double> times_;
};

}  // namespace served
