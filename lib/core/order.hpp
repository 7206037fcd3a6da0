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

template <class Element, class Before>
void heap_sort(Element* elements, size_t count, Before before) {
  // First each parent sinks into its heap. Then the root goes to the end, and what was there sinks.
  for (size_t parent = count / 2; count > 1;) {
    if (parent > 0) {
      --parent;
    } else {
      std::swap(elements[0], elements[--count]);
    }
    const Element sinking = elements[parent];
    size_t hole = parent;
    for (size_t child = 2 * hole + 1; child < count; child = 2 * hole + 1) {
      if (child + 1 < count) child += before(elements[child], elements[child + 1]) ? 1 : 0;
      if (!before(sinking, elements[child])) break;
      elements[hole] = elements[child];
      hole = child;
    }
    elements[hole] = sinking;
  }
}

}  // namespace lorank
