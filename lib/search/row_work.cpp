#include "search/row_work.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "simd/isa.hpp"

namespace lorank {
namespace {

// A row's largest int8 is 127, so a weight of 1 gives it a gain below this. The sums of that many
// rows then fit in an int32.
constexpr float most_gain = 1.0F / 126;
constexpr uint32_t most_pending = 8;
constexpr float fixed_one = 1 << 27;

}  // namespace

RowWork::RowWork(const Model& model, float* scratch)
    : model_(model),
      kernels_(row_kernels<TopKernels>(model.isa, model.rank)),
      scratch_{scratch, padded(model.rank)} {}

const float* RowWork::read(uint32_t side, uint32_t row) const {
  return read_row(model_, side, row, scratch_[2]);
}

float RowWork::dot(const float* a, const float* b) const {
  return kernels_.dot(a, b, scratch_.stride);
}

RowWork::DirectionSum::DirectionSum(const RowWork& work) : work_(work) {
  work.clear(work.result());
  if (is_microcontroller) work.clear(work.spare());
}

float RowWork::DirectionSum::add(uint32_t item, float weight) {
  const Model& model = work_.model_;
  const RowTable table = rows_of(model, LORANK_ITEMS);
  if (is_microcontroller && table.scales != nullptr && table.norms != nullptr &&
      model.overlay == nullptr) {
    const float gain = weight * table.scales[item] / table.norms[item];
    if (table.norms[item] > 0 && std::abs(gain) <= most_gain) {
      const auto factor = static_cast<int32_t>(gain * fixed_one + std::copysign(0.5F, gain));
      const int8_t* units = table.units(item);
      auto* sums = reinterpret_cast<int32_t*>(work_.spare());
      for (const int32_t* const end = sums + work_.scratch_.stride; sums != end;
           sums += 4, units += 4) {
        sums[0] += factor * units[0];
        sums[1] += factor * units[1];
        sums[2] += factor * units[2];
        sums[3] += factor * units[3];
      }
      if (++pending_ == most_pending) finish();
      return table.norms[item];
    }
  }
  const float* const row = work_.read(LORANK_ITEMS, item);
  const float length = work_.length(row);
  if (length > 0) work_.combine(weight / length, row, 1, work_.result());
  return length;
}

void RowWork::DirectionSum::finish() {
  if (!is_microcontroller || pending_ == 0) return;
  auto* const sums = reinterpret_cast<int32_t*>(work_.spare());
  for (uint32_t k = 0; k < work_.model_.rank; ++k) {
    work_.result()[k] += static_cast<float>(std::exchange(sums[k], 0)) * (1 / fixed_one);
  }
  pending_ = 0;
}

float RowWork::length(const float* row) const { return std::sqrt(dot(row, row)); }

void RowWork::clear(float* row) const { std::fill_n(row, scratch_.stride, 0.0F); }

void RowWork::combine(float a, const float* x, float b, float* y) const {
  kernels_.combine(a, x, b, y, scratch_.stride);
}

void RowWork::set_length(float* row, float wanted) const {
  constexpr float least_length = 1e-15F;
  const float now = length(row);
  combine(0, row, now > least_length ? wanted / now : 0, row);
}

const float* RowWork::finite_result() const {
  if (!(length(result()) <= LORANK_MAX_VALUE)) clear(result());
  return result();
}

}  // namespace lorank
