// A model's rows, wherever they lie: in an image, a trainer, an overlay or the caller's own arrays.
#pragma once

#include <cstdint>

#include "core/matrix.hpp"
#include "core/rows.hpp"
#include "core/status.hpp"

namespace lorank {

// int8 rows are padded with zeros to a multiple of this many bytes.
constexpr uint32_t int8_granule = 16;

constexpr uint32_t stride_for(uint32_t rank, bool int8) {
  return int8 ? round_up(rank, int8_granule) : padded(rank);
}

// Completes a trainer's view, given its kind, rank, chosen isa, and the count and rows of both
// tables: floats, padded(rank) apart. `norms` receives items.count + users.count floats.
void finish_view(lorank_model& model, float* norms);

// The kind and rank, and the settings for fold-in.
bool has_sound_settings(const lorank_model& model);

// In constant time: the model came from lorank_model_open or a view. It may be null.
[[nodiscard]] Status check_servable(const lorank_model* model, lorank_error* error);

// The same, or else filled in by the caller as for an import. Reads every factor. After it,
// row_count and read_row are safe, but `popularity` may be null and there may be no norms or isa.
[[nodiscard]] Status check_readable(const lorank_model* model, lorank_error* error);

[[nodiscard]] Status check_side(uint32_t side, lorank_error* error);

// That `row` is below row_count.
[[nodiscard]] Status check_in_range(const lorank_model& model, uint32_t side, uint32_t row,
                                    lorank_error* error);

// That no value is NaN or beyond LORANK_MAX_VALUE. `index` is for the error.
[[nodiscard]] Status check_vector(const float* vector, uint32_t rank, uint32_t index,
                                  lorank_error* error);

// That none is negative either.
[[nodiscard]] Status check_amounts(const float* values, uint32_t count, uint32_t index,
                                   lorank_error* error);

// One of those two, for values that a model is to keep: a topic model's are amounts.
[[nodiscard]] Status check_factors(const lorank_model& model, const float* values, uint32_t count,
                                   uint32_t index, lorank_error* error);

// For whoever is filling a table in, as its pointers are const.
template <class Element>
Element* writable(const Element* array) {
  return const_cast<Element*>(array);
}

// The model's own rows, without the overlay's.
inline const lorank_table& table_of(const lorank_model& model, uint32_t side) {
  return side == LORANK_ITEMS ? model.items : model.users;
}

// With the overlay's rows.
uint32_t row_count(const lorank_model& model, uint32_t side);

// The table that holds a row below row_count, the model's or the overlay's. Makes `row` its own.
lorank_table table_holding(const lorank_model& model, uint32_t side, uint32_t& row);

// Writes a row below row_count as `rank` floats, with no padding.
void copy_row(const lorank_model& model, uint32_t side, uint32_t row, float* vector);

// A row below row_count as padded(rank) floats: in place where it is stored so, or else in
// `buffer`. A damaged image may hold any floats, NaN too.
inline const float* read_row(const lorank_model& model, uint32_t side, uint32_t row,
                             float* buffer) {
  const lorank_table& table = table_of(model, side);
  // Only the library's own tables, which have norms, are sure to be padded with zeros.
  if (row < table.count && table.scales == nullptr && table.norms != nullptr) {
    return static_cast<const float*>(table.rows) + size_t{row} * table.stride;
  }
  copy_row(model, side, row, buffer);
  for (uint32_t k = model.rank; k < padded(model.rank); ++k) buffer[k] = 0;
  return buffer;
}

// 0 for an added item, and where the caller gave none.
inline float popularity_of(const lorank_model& model, uint32_t item) {
  return item < model.items.count && model.popularity != nullptr ? model.popularity[item] : 0;
}

// An image marks a retired item by this in place of its norm.
constexpr float retired_norm = -1;

bool is_retired(const lorank_model& model, uint32_t item);

// A row's length, the same on every target. It uses doubles, so serving itself never calls it.
float norm_of(const float* vector, uint32_t rank);

// What lorank_model::id is for a table of items.
uint64_t id_of_factors(const lorank_table& items, uint32_t rank);

}  // namespace lorank
