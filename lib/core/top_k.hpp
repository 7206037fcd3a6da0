// The best rows so far, kept as a heap inside the caller's own list.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/status.hpp"

namespace lorank {

// That a list is there, and has its arrays.
[[nodiscard]] Status check_list(const lorank_list* list, lorank_error* error);

class Best {
 public:
  Best() = default;
  // List number `index` of `list`, emptied.
  Best(const lorank_list& list, size_t index)
      : rows_(list.rows + index * list.capacity),
        scores_(list.scores + index * list.capacity),
        capacity_(list.capacity) {}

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

 private:
  bool beats(uint32_t row, float score, uint32_t place) const {
    return score > scores_[place] || (score == scores_[place] && row < rows_[place]);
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
