#include "core/top_k.hpp"

#include <utility>

namespace lorank {

Status check_list(const lorank_list* list, lorank_error* error) {
  return require(list != nullptr && list->counts != nullptr &&
                     (list->capacity == 0 || (list->rows != nullptr && list->scores != nullptr)),
                 "a list or one of its arrays is NULL", error);
}

// Worst first, a sorted list is a heap.
void TopK::resume(uint32_t count) {
  count_ = count;
  for (uint32_t low = 0; low + 1 < count; ++low) {
    std::swap(rows_[low], rows_[--count]);
    std::swap(scores_[low], scores_[count]);
  }
}

void TopK::offer(uint32_t row, float score) {
  if (!admits(row, score)) return;
  if (count_ == capacity_) return replace_worst(row, score);
  uint32_t place = count_++;
  while (place > 0 && !beats(row, score, (place - 1) / 2)) {
    const uint32_t parent = (place - 1) / 2;
    put(place, rows_[parent], scores_[parent]);
    place = parent;
  }
  put(place, row, score);
}

void TopK::replace_worst(uint32_t row, float score) {
  TopK heap = *this;  // A copy, which no store to the list can alias.
  uint32_t place = 0;
  for (uint32_t child = 1; child < heap.count_; child = 2 * place + 1) {
    if (child + 1 < heap.count_)
      child += heap.beats(heap.rows_[child], heap.scores_[child], child + 1) ? 1 : 0;
    if (!heap.beats(row, score, child)) break;
    heap.put(place, heap.rows_[child], heap.scores_[child]);
    place = child;
  }
  heap.put(place, row, score);
}

uint32_t TopK::finish() {
  const uint32_t count = count_;
  for (uint32_t place = count; place < capacity_; ++place) put(place, LORANK_NONE, -HUGE_VALF);
  while (count_ > 1) {
    const uint32_t row = rows_[--count_];
    const float score = scores_[count_];
    put(count_, rows_[0], scores_[0]);
    replace_worst(row, score);
  }
  return count;
}

}  // namespace lorank
