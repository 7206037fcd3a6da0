// Searching and sorting. The standard algorithms recurse, or may assume an order that damaged data
// lacks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace lorank {

// Binary search: the first place below `count` where is_before(place) is false, or else `count`.
// Which half that lies in cannot be predicted, so this takes no branch on it.
template <class IsBefore>
uint32_t lower_bound(uint32_t count, IsBefore is_before) {
  if (count == 0) return 0;
  uint32_t first = 0;
  for (; count > 1; count -= count / 2) first += is_before(first + count / 2) ? count / 2 : 0;
  return first + (is_before(first) ? 1 : 0);
}

// A heap sort is this many moves, each of logarithmic time, which a budget can stop between.
constexpr size_t heap_move_count(size_t count) { return count < 2 ? 0 : count / 2 + count - 1; }

// First each parent sinks into its heap. Then the root goes to the end, and what was there sinks.
template <class Element, class Before>
void heap_move(Element* elements, size_t count, size_t move, Before before) {
  size_t hole = 0;
  if (move < count / 2) {
    hole = count / 2 - 1 - move;
  } else {
    count = heap_move_count(count) - move;
    std::swap(elements[0], elements[count]);
  }
  const Element sinking = elements[hole];
  for (size_t child = 2 * hole + 1; child < count; child = 2 * hole + 1) {
    if (child + 1 < count) child += before(elements[child], elements[child + 1]) ? 1 : 0;
    if (!before(sinking, elements[child])) break;
    elements[hole] = elements[child];
    hole = child;
  }
  elements[hole] = sinking;
}

template <class Element, class Before>
void heap_sort(Element* elements, size_t count, Before before) {
  for (size_t move = 0; move < heap_move_count(count); ++move)
    heap_move(elements, count, move, before);
}

}  // namespace lorank
