// A heap sort, as std::sort recurses and the standard heap algorithms are twice this size.
#pragma once

#include <cstddef>
#include <utility>

namespace lorank {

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
