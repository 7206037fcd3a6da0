#include "search/row_work.hpp"

#include <algorithm>
#include <cmath>

#include "simd/isa.hpp"

namespace lorank {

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
