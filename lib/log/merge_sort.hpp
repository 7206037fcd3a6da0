// A stable sort for long lists. Given room for a copy, it is several times as fast as heap_sort.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/compiler.hpp"
#include "core/steps.hpp"

namespace lorank {

// Writes some places of a pass that merges runs, of a power of 2, in pairs. `left_place` carries
// over how far a pair that was left half merged has come.
template <class Element, class Before>
void merge_runs(const Element* from, Element* to, size_t count, size_t run, Range places,
                uint32_t& left_place, Before before) {
  for (Element* out = to + places.begin; out != to + places.end;) {
    const auto place = static_cast<size_t>(out - to);
    const size_t start = place & ~(2 * run - 1);
    const size_t end = std::min(start + 2 * run, count);
    const Element* left = from + (place == start ? start : left_place);
    const Element* const left_end = from + std::min(start + run, count);
    const Element* right = left_end + (from + place - left);
    Element* const out_end = to + std::min<size_t>(end, places.end);
    while (out != out_end && left != left_end && right != from + end) {
      // Which side is next cannot be predicted, so no branch is taken on it.
      const bool takes_right = before(*right, *left);
      *out++ = takes_right ? *right : *left;
      right += takes_right;
      left += !takes_right;
    }
    while (out != out_end) *out++ = left != left_end ? *left++ : *right++;
    left_place = static_cast<uint32_t>(left - from);
  }
}

// For the body of Steps::nest, whose first two notes it uses. `cost` is that of a comparison.
template <class Element, class Before>
void merge_sort(Steps& steps, Element* elements, Element* spare, uint32_t count, uint32_t cost,
                Before before) {
  if (count < 2) return;
  uint32_t& is_mixed = steps.note(0);
  const Range pairs = steps.take({1, count}, cost);
  for (uint32_t next = pairs.begin; next < pairs.end && is_mixed == 0; ++next) {
    if (before(elements[next], elements[next - 1])) is_mixed = 1;
  }
  if (is_mixed == 0) return;

  constexpr size_t first_run = 8;  // Insertion is quicker than merging up to here.
  steps.for_each(count, 3 * cost, [&](size_t hole) {
    const Element moving = elements[hole];
    for (; hole % first_run != 0 && before(moving, elements[hole - 1]); --hole) {
      elements[hole] = elements[hole - 1];
    }
    elements[hole] = moving;
  });
  Element* from = elements;
  Element* to = spare;
  for (size_t run = first_run; run < count; run *= 2, std::swap(from, to))
    merge_runs(from, to, count, run, steps.take({0, count}, cost), steps.note(1), before);
  if (from != elements) steps.for_each(count, 1, [&](uint32_t at) { elements[at] = from[at]; });
}

// The same, for lists that are often short. `key` gives 31 bits that do not
// fall as the order rises. An element's place is then about the number of lower keys, which vectors
// count with no branch, and insertion settles the ties.
template <class Element, class Key, class Before>
void sort_by_keys(Steps& steps, Element* elements, Element* spare, uint32_t count, Key key,
                  Before before) {
  constexpr uint32_t longest = 96;
  if (!for_speed || count > longest) return merge_sort(steps, elements, spare, count, 1, before);
  if (!steps.once(count) || std::is_sorted(elements, elements + count, before)) return;
  int32_t keys[longest];
  uint8_t taken[longest] = {};
  std::fill_n(keys, longest, INT32_MAX);
  for (uint32_t at = 0; at < count; ++at) keys[at] = static_cast<int32_t>(key(elements[at]));
  for (uint32_t at = 0; at < count; ++at) {
    uint32_t place = 0;
    for (uint32_t other = 0; other < round_up(count, 16); ++other)
      place += keys[other] < keys[at] ? 1 : 0;
    spare[place + taken[place]++] = elements[at];
  }
  for (uint32_t at = 0; at < count; ++at) {
    uint32_t hole = at;
    for (; hole > 0 && before(spare[at], elements[hole - 1]); --hole)
      elements[hole] = elements[hole - 1];
    elements[hole] = spare[at];
  }
}

}  // namespace lorank
