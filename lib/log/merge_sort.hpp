// A stable sort for long lists. Given room for a copy, it is several times as fast as heap_sort.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

namespace lorank {

template <class Element, class Before>
void merge_sort(Element* elements, Element* spare, size_t count, Before before) {
  if (std::is_sorted(elements, elements + count, before)) return;
  constexpr size_t first_run = 8;  // Insertion is quicker than merging up to here.
  for (size_t next = 1; next < count; ++next) {
    const Element moving = elements[next];
    size_t hole = next;
    for (; hole % first_run != 0 && before(moving, elements[hole - 1]); --hole) {
      elements[hole] = elements[hole - 1];
    }
    elements[hole] = moving;
  }
  Element* from = elements;
  Element* to = spare;
  for (size_t run = first_run; run < count; run *= 2, std::swap(from, to)) {
    for (size_t start = 0; start < count; start += 2 * run) {
      const Element* left = from + start;
      const Element* const left_end = from + std::min(start + run, count);
      const Element* right = left_end;
      const Element* const right_end = from + std::min(start + 2 * run, count);
      Element* out = to + start;
      while (left != left_end && right != right_end) {
        // Which side is next cannot be predicted, so no branch is taken on it.
        const bool takes_right = before(*right, *left);
        *out++ = takes_right ? *right : *left;
        right += takes_right;
        left += !takes_right;
      }
      std::copy(right, right_end, std::copy(left, left_end, out));
    }
  }
  if (from != elements) std::copy_n(from, count, elements);
}

}  // namespace lorank
