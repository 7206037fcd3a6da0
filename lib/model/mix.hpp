// What a recommender adds to its factors (docs/score.md): the weights of the score's parts, a bias
// for each item, and the links between items. They lie together, in a trainer and in an image.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "core/arena.hpp"
#include "core/matrix.hpp"
#include "model/checksum.hpp"

namespace lorank {

// The fields of lorank_weights, by number.
namespace part {
enum : uint32_t {
  taste,  // These two make the query's vector,
  lately,
  latest_links,  // these six its bonuses,
  links,
  close_links,
  latest_habit,
  habit,
  again,
  popularity,  // and these three the biases.
  trend,
  latest_trend,
  count
};
}  // namespace part

struct Weights {
  float values[part::count];

  float operator[](uint32_t number) const { return values[number]; }
  float& operator[](uint32_t number) { return values[number]; }
  bool has_links() const {
    return values[part::latest_links] > 0 || values[part::links] > 0 ||
           values[part::close_links] > 0;
  }
};

enum class Asker : uint32_t { known, visitor, newcomer };

// A newcomer is a visitor with at most this many events.
constexpr uint32_t newcomer_events = 4;

// Each has weights of its own, in the order of lorank_mix.
constexpr uint32_t question_count = 6;
constexpr uint32_t question_for(Asker asker, bool keeps_seen) {
  return 2 * static_cast<uint32_t>(asker) + (keeps_seen ? 1 : 0);
}
constexpr Asker asker_of(uint32_t question) { return static_cast<Asker>(question / 2); }
constexpr bool keeps_seen(uint32_t question) { return question % 2 != 0; }

// No bias that a trainer makes is further from 0.
constexpr float most_bias = 256;

// From one item to another. Each strength is the upper half of a float.
struct Link {
  static constexpr uint32_t one_user = 1U << 31;

  uint32_t bits;  // The other item, plus `one_user` if no more than that made the link.
  uint16_t halves[2];

  static Link of(uint32_t item, bool is_of_one_user, float strength, float closeness) {
    const auto half = [](float value) {
      return static_cast<uint16_t>(load<uint32_t>(&value) >> 16);
    };
    return {item | (is_of_one_user ? one_user : 0), {half(strength), half(closeness)}};
  }
  uint32_t item() const { return bits % one_user; }
  bool is_of_one_user() const { return bits >= one_user; }
  float strength() const { return widened(halves[0]); }
  float closeness() const { return widened(halves[1]); }

 private:
  static float widened(uint16_t half) {
    const uint32_t whole = uint32_t{half} << 16;
    return load<float>(&whole);
  }
};

// An item's links, by rising item.
struct LinkRow {
  const Link* first;
  const Link* last;

  const Link* begin() const { return first; }
  const Link* end() const { return last; }
};

// Followed by the biases, by where each item's links begin, and by the links.
struct Mix {
  Weights weights[question_count];
  uint32_t bias_rows[question_count];  // Which biases each question has, or LORANK_NONE.
  uint32_t is_ordered;                 // Otherwise any history is one basket.
  uint32_t item_count;
  uint32_t bias_row_count;
  uint32_t link_count;  // That there is room for. With none, there are no offsets either.
  // What the weights were chosen on, for a warm start to judge them by: its entries, or 0 if they
  // are the usual ones, and a bit for each part that the data allowed.
  uint32_t entry_count;
  uint32_t usable_parts;
  // The bytes of a double: a warm start may hold out what came after this time. Zeros: unknown.
  uint32_t last_time[2];

  // With nothing but room for links.
  static Mix of_links(uint32_t item_count, uint32_t link_count, bool is_ordered) {
    return {{}, {}, is_ordered ? 1U : 0U, item_count, 0, link_count, 0, 0, {}};
  }

  // In 64 bits, which no counts can overflow.
  static constexpr uint64_t size_for(uint32_t item_count, uint32_t bias_row_count,
                                     uint32_t link_count);
  uint64_t size() const { return size_for(item_count, bias_row_count, link_count); }

  Slot<float> bias_row(uint32_t row) const {
    return {sizeof(Mix) + size_t{row} * item_count * sizeof(float)};
  }
  Slot<uint32_t> link_offsets() const { return {bias_row(bias_row_count).offset}; }
  Slot<Link> links() const { return {link_offsets().offset + (item_count + 1) * sizeof(uint32_t)}; }

  // A trainer has room for links even if no question has a use for them, and then counts none.
  bool has_links() const {
    return link_count > 0 && std::any_of(weights, weights + question_count,
                                         [](const Weights& own) { return own.has_links(); });
  }

  // Null if there are none.
  const float* biases_for(uint32_t question) const {
    return bias_rows[question] < bias_row_count ? bias_row(bias_rows[question]).in(this) : nullptr;
  }

  // Empty for an added item, and where the offsets are damaged.
  LinkRow links_from(uint32_t item) const {
    if (link_count == 0 || item >= item_count) return {};
    const uint32_t* const offset = link_offsets().in(this) + item;
    if (offset[0] > offset[1] || offset[1] > link_count) return {};
    return {links().in(this) + offset[0], links().in(this) + offset[1]};
  }
};
static_assert(sizeof(Mix::weights) == sizeof(lorank_mix) && sizeof(Mix) == 320);

constexpr uint64_t Mix::size_for(uint32_t item_count, uint32_t bias_row_count,
                                 uint32_t link_count) {
  const uint64_t link_words = link_count == 0 ? 0 : uint64_t{2} * link_count + item_count + 1;
  return sizeof(Mix) + sizeof(uint32_t) * (uint64_t{bias_row_count} * item_count + link_words);
}

// Room for a mix and all that follows it.
inline Slot<Mix> take_mix(Arena& arena, uint32_t item_count, uint32_t bias_row_count,
                          uint32_t link_count) {
  const uint64_t words = Mix::size_for(item_count, bias_row_count, link_count) / sizeof(uint32_t);
  return {arena.take<uint32_t>(words > SIZE_MAX ? SIZE_MAX : static_cast<size_t>(words)).offset};
}

}  // namespace lorank
