#include "model/model.hpp"

#include <algorithm>
#include <cmath>

#include "core/doubles.hpp"
#include "kernels/top.hpp"
#include "model/checksum.hpp"
#include "model/overlay.hpp"

namespace lorank {
namespace {

Status check_settings(const lorank_model* model, lorank_error* error) {
  LORANK_TRY(require(model != nullptr && model->size == sizeof *model,
                     "a model is NULL or has the wrong size field", error));
  const Overlay* overlay = overlay_of(*model);
  LORANK_TRY(require(
      overlay == nullptr || (overlay->signature == Overlay::expected_signature &&
                             overlay->model_id == model->id && overlay->rank == model->rank),
      "the overlay is not this model's", error));
  return require(has_sound_settings(*model), "a model's kind, rank or setting is out of range",
                 error);
}

bool is_servable(const lorank_table& table, uint32_t rank) {
  return table.count == 0 || (table.rows != nullptr && table.norms != nullptr &&
                              table.stride == stride_for(rank, table.scales != nullptr));
}

Status check_table(const lorank_model& model, const lorank_table& table, lorank_error* error) {
  const uint32_t rank = model.rank;
  if (table.count > LORANK_MAX_ROWS) {
    return fail(error, LORANK_TOO_LARGE, "the limit is {} rows", LORANK_MAX_ROWS);
  }
  const bool usable = table.norms != nullptr
                          ? is_servable(table, rank)
                          : table.count == 0 || (table.rows != nullptr && table.stride >= rank);
  LORANK_TRY(require(usable, "a table has no rows, or a stride that misfits the rank", error));
  for (uint32_t row = 0; row < table.count; ++row) {
    if (table.scales == nullptr) {
      const float* vector = static_cast<const float*>(table.rows) + size_t{row} * table.stride;
      LORANK_TRY(check_factors(model, vector, rank, row, error));
    } else {
      LORANK_TRY(check_factors(model, table.scales + row, 1, row, error));
    }
  }
  return LORANK_OK;
}

}  // namespace

void finish_view(lorank_model& model, float* norms) {
  for (lorank_table* table : {&model.items, &model.users}) {
    table->stride = padded(model.rank);
    table->norms = norms;
    const Rows<const float> rows{static_cast<const float*>(table->rows), table->stride};
    for (uint32_t row = 0; row < table->count; ++row) *norms++ = norm_of(rows[row], model.rank);
  }
  model.id = id_of_factors(model.items, model.rank);
}

bool has_sound_settings(const lorank_model& model) {
  const auto in_range = [](float value) { return value >= 0 && value <= LORANK_MAX_VALUE; };
  return model.kind >= LORANK_BPR && model.kind <= LORANK_PLSA && model.rank >= 1 &&
         model.rank <= LORANK_MAX_RANK && in_range(model.weight_decay) &&
         in_range(model.document_prior);
}

Status check_servable(const lorank_model* model, lorank_error* error) {
  LORANK_TRY(check_settings(model, error));
  return require(model->isa != LORANK_ISA_BEST && is_servable(model->items, model->rank) &&
                     is_servable(model->users, model->rank),
                 "the model is not from lorank_model_open or a view", error);
}

Status check_readable(const lorank_model* model, lorank_error* error) {
  LORANK_TRY(check_settings(model, error));
  LORANK_TRY(check_table(*model, model->items, error));
  return check_table(*model, model->users, error);
}

Status check_side(uint32_t side, lorank_error* error) {
  return require(side <= LORANK_USERS, "side is neither items nor users", error);
}

Status check_in_range(const lorank_model& model, uint32_t side, uint32_t row, lorank_error* error) {
  const uint32_t count = row_count(model, side);
  if (row < count) return LORANK_OK;
  return fail_at(error, LORANK_BAD_ARGUMENT,
                 side == LORANK_ITEMS ? "item {} is not among the model's {}"
                                      : "user {} is not among the model's {}",
                 row, count);
}

Status check_vector(const float* vector, uint32_t rank, uint32_t index, lorank_error* error) {
  uint32_t faults = 0;
  for (uint32_t k = 0; k < rank; ++k) faults += std::abs(vector[k]) <= LORANK_MAX_VALUE ? 0 : 1;
  if (faults == 0) return LORANK_OK;
  return fail_at(error, LORANK_BAD_ARGUMENT, "vector {} has a NaN or a value over 1e15", index);
}

Status check_amounts(const float* values, uint32_t count, uint32_t index, lorank_error* error) {
  LORANK_TRY(check_vector(values, count, index, error));
  for (uint32_t k = 0; k < count; ++k) {
    if (values[k] < 0)
      return fail_at(error, LORANK_BAD_ARGUMENT, "vector {} has a negative value", index);
  }
  return LORANK_OK;
}

Status check_factors(const lorank_model& model, const float* values, uint32_t count, uint32_t index,
                     lorank_error* error) {
  return (model.kind == LORANK_PLSA ? check_amounts : check_vector)(values, count, index, error);
}

uint32_t row_count(const lorank_model& model, uint32_t side) {
  const Overlay* overlay = overlay_of(model);
  return table_of(model, side).count + (overlay == nullptr ? 0 : overlay->sides[side].count);
}

lorank_table table_holding(const lorank_model& model, uint32_t side, uint32_t& row) {
  const lorank_table& own = table_of(model, side);
  if (row < own.count) return own;
  row -= own.count;
  return overlay_of(model)->table(side);
}

void copy_row(const lorank_model& model, uint32_t side, uint32_t row, float* vector) {
  const lorank_table table = table_holding(model, side, row);
  const size_t start = size_t{row} * table.stride;
  const uint32_t rank = model.rank;
  if (table.scales == nullptr) {
    std::copy_n(static_cast<const float*>(table.rows) + start, rank, vector);
    return;
  }
  const int8_t* __restrict units = static_cast<const int8_t*>(table.rows) + start;
  const float scale = table.scales[row];
  for (size_t k = 0; k < rank; ++k) vector[k] = scale * static_cast<float>(units[k]);
}

bool is_retired(const lorank_model& model, uint32_t item) {
  const lorank_table& items = model.items;
  if (item < items.count && items.norms != nullptr && items.norms[item] < 0) return true;
  return model.overlay != nullptr && contains(overlay_of(model)->retired(), item);
}

// The square of a float is exact in a double, so a fused multiply-add changes nothing.
float norm_of(const float* vector, uint32_t rank) {
  double sum = 0;
  for (uint32_t k = 0; k < rank; ++k) {
    const auto value = static_cast<double>(vector[k]);
    sum += value * value;
  }
  return static_cast<float>(square_root(sum));
}

uint64_t id_of_factors(const lorank_table& items, uint32_t rank) {
  const size_t element_size = items.scales == nullptr ? sizeof(float) : 1;
  const Rows<const char> rows = bytes_of(items);
  uint64_t id = rank;
  for (uint32_t row = 0; row < items.count; ++row) {
    id = checksum(rows[row], rank * element_size, id);
    if (items.scales != nullptr) id = checksum(items.scales + row, sizeof(float), id);
  }
  return id;
}

}  // namespace lorank
