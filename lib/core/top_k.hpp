// The k best rows so far, kept as a heap inside the list that will hold them. Of equal scores, the
// lower row wins.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/status.hpp"

namespace lorank {

// That a list is there, and has its arrays.
[[nodiscard]] Status check_list(const lorank_list* list, lorank_error* error);

class TopK {
 public:
  TopK() = default;
  TopK(uint32_t* rows, float* scores, uint32_t capacity)
      : rows_(rows), scores_(scores), capacity_(capacity) {}
  // List number `index` of `list`, emptied.
  TopK(const lorank_list& list, size_t index)
      : TopK(list.rows + index * list.capacity, list.scores + index * list.capacity,
             list.capacity) {}

  // Takes up the first `count` places, as finish() left them.
  void resume(uint32_t count);

  // No row with a lower score can enter.
  float threshold() const { return count_ < capacity_ || count_ == 0 ? -HUGE_VALF : scores_[0]; }

  // Whether offer() would keep the row.
  bool admits(uint32_t row, float score) const {
    return count_ < capacity_ || (count_ > 0 && beats(row, score, 0));
  }

  // Rows may come in any order. The score must not be NaN.
  void offer(uint32_t row, float score);

  // Sorts and pads the list as lorank_list says, and returns its count.
  uint32_t finish();

  uint32_t count() const { return count_; }
  bool holds(uint32_t row) const { return std::count(rows_, rows_ + count_, row) != 0; }

  uint32_t row(uint32_t place) const { return rows_[place]; }
  float& score(uint32_t place) { return scores_[place]; }

 private:
  bool beats(uint32_t row, float score, uint32_t place) const {
    // Neither comparison can be predicted, so no branch is taken on them.
    return static_cast<int>(score > scores_[place]) + static_cast<int>(score >= scores_[place]) +
               static_cast<int>(row < rows_[place]) >=
           2;
  }
  void put(uint32_t place, uint32_t row, float score) {
    rows_[place] = row;
    scores_[place] = score;
  }
  void replace_worst(uint32_t row, float score);

  // The worst is at place 0.
  uint32_t* rows_ = nullptr;
  float* scores_ = nullptr;
  uint32_t capacity_ = 0;
  uint32_t count_ = 0;
};

}  // namespace lorank
