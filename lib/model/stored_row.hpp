// A model's row as an image stores it, in floats or in int8.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "model/model.hpp"
#include "model/pages.hpp"

namespace lorank {

class StoredRow {
 public:
  StoredRow(const Model& model, uint32_t side, uint32_t row, bool int8)
      : rank_(model.rank), int8_(int8) {
    const RowTable table = table_holding(model, side, row);
    if (table.scales != nullptr) {
      units_ = table.units(row);
      scale_ = table.scales[row];
      return;
    }
    floats_ = table.floats(row);
    float largest = 0;
    for (uint32_t k = 0; int8 && k < rank_; ++k) largest = std::max(largest, std::abs(floats_[k]));
    scale_ = as_stored(largest / 127);
  }

  float scale() const { return scale_; }

  // As a float image has it.
  float operator[](uint32_t k) const {
    return floats_ != nullptr ? floats_[k] : as_stored(scale_ * static_cast<float>(units_[k]));
  }

  float norm() const {
    if (!int8_) return norm_of(*this, rank_);
    int32_t squares = 0;
    for (uint32_t k = 0; k < rank_; ++k) squares += unit(k) * unit(k);
    return std::abs(scale_) * std::sqrt(static_cast<float>(squares));
  }

  // Without its padding.
  void put(Writer& out) const {
    if (!int8_ && floats_ != nullptr) return out.put(floats_, rank_ * sizeof(float));
    for (uint32_t k = 0; k < rank_; ++k) int8_ ? out.put(unit(k)) : out.put((*this)[k]);
  }

 private:
  int8_t unit(uint32_t k) const {
    if (floats_ == nullptr) return units_[k];
    if (!(scale_ > 0)) return 0;
    const float exact = std::clamp(floats_[k] / scale_, -127.0F, 127.0F);
    return static_cast<int8_t>(exact + std::copysign(0.5F, exact));
  }

  uint32_t rank_;
  bool int8_;
  const float* floats_ = nullptr;  // One of these two is the model's row.
  const int8_t* units_ = nullptr;
  float scale_;
};

}  // namespace lorank
