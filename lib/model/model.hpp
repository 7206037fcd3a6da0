// A model's rows, wherever they lie: in an image, a trainer, an overlay or the caller's own arrays.
//
// The caller's lorank_model stops at the ABI. read_model checks it and gives a Model, which the
// library only ever reads, and publish hands one back.
#pragma once

#include <cstdint>

#include "core/histories.hpp"
#include "core/matrix.hpp"
#include "core/rows.hpp"
#include "core/status.hpp"
#include "model/mix.hpp"

namespace lorank {

struct Overlay;

// What a topic model was trained with, as far as new documents need it.
struct FoldSettings {
  float document_prior;
  float count_unit;
};

// It has the layout of lorank_model, so that one is copied to the other whole.
struct Model {
  // The caller laid the items out. They then have no padding, norms or model id to rely on.
  bool imported;
  uint32_t kind;
  uint32_t rank;
  uint32_t isa;
  uint64_t id;
  lorank_table items;
  lorank_table users;
  const float* popularity;   // Null only if imported.
  const float* user_counts;  // This and the other arrays may be null.
  lorank_matrix seen;
  lorank_histories histories;
  const Mix* mix;
  Overlay* overlay;
  const void* sketch;
  const uint32_t* term_sources;
  const float* prior;
  FoldSettings settings;
  uint32_t tokens;
  uint32_t unused;
};

// A term's source is 0 if no document had it, a hash of the document if only one did, or this. A
// hash, and not a count, so that a document that is seen twice is still one.
constexpr uint32_t several_sources = 1;

// These stand in place of the norm of an item that is in no list: one of which nothing is known or
// may be told, and one that its owner has retired. As a search passes over rows that are too short
// to enter its list, it never meets them.
constexpr float unlisted_norm = -1;
constexpr float retired_norm = -2;

// int8 rows are padded with zeros to a multiple of this many bytes.
constexpr uint32_t int8_granule = 16;

constexpr uint32_t stride_for(uint32_t rank, bool int8) {
  return int8 ? round_up(rank, int8_granule) : padded(rank);
}

// ---- From the caller, and back ----

// A model from lorank_model_open or a view, in constant time.
[[nodiscard]] Status read_model(const lorank_model* given, Model& model, lorank_error* error);

// The same, for a model that is not a topic model.
[[nodiscard]] Status read_ranking_model(const lorank_model* given, Model& model,
                                        lorank_error* error);

// A model to copy from, which may also be imported. This checks every factor.
[[nodiscard]] Status read_any_model(const lorank_model* given, Model& model, lorank_error* error);

// For a model that has passed one of those.
Model model_of(const lorank_model& given);

[[nodiscard]] Status publish(const Model& model, lorank_model* given, lorank_error* error);

// Completes a trainer's model, whose tables are floats that lie padded(rank) apart. `norms`
// receives items.count + users.count floats.
void finish_view(Model& model, float* norms);

// Refuses a warm start on data that is clearly only a part of the start's.
[[nodiscard]] Status check_is_all_the_data(const Model& start, uint32_t entry_count,
                                           lorank_error* error);

// ---- Checks ----

bool has_sound_settings(const Model& model);
bool overlaps(Region region, const Model& model);

[[nodiscard]] Status check_side(uint32_t side, lorank_error* error);

// That `row` is below row_count.
[[nodiscard]] Status check_in_range(const Model& model, uint32_t side, uint32_t row,
                                    lorank_error* error);

// That no value is NaN or beyond LORANK_MAX_VALUE. `index` is for the error.
[[nodiscard]] Status check_vector(const float* vector, uint32_t rank, uint32_t index,
                                  lorank_error* error);

// That none is negative either.
[[nodiscard]] Status check_amounts(const float* values, uint32_t count, uint32_t index,
                                   lorank_error* error);

// One of those two, for values that a model is to keep: a topic model's are amounts.
[[nodiscard]] Status check_factors(const Model& model, const float* values, uint32_t count,
                                   uint32_t index, lorank_error* error);

// ---- Rows ----

// The model's own rows, without the overlay's.
inline const lorank_table& table_of(const Model& model, uint32_t side) {
  return side == LORANK_ITEMS ? model.items : model.users;
}

// With the overlay's rows.
uint32_t row_count(const Model& model, uint32_t side);

// The table that holds the vector of a row below row_count, which is the model's or the overlay's.
// Makes `row` its place there.
lorank_table table_holding(const Model& model, uint32_t side, uint32_t& row);

// Writes a row below row_count as `rank` floats, with no padding.
void copy_row(const Model& model, uint32_t side, uint32_t row, float* vector);

// A row below row_count as padded(rank) floats: in place where it is stored so, or else in
// `buffer`. A damaged image may hold any floats, NaN too.
inline const float* read_row(const Model& model, uint32_t side, uint32_t row, float* buffer) {
  const lorank_table& table = table_of(model, side);
  if (model.overlay == nullptr && table.scales == nullptr && !model.imported) {
    return static_cast<const float*>(table.rows) + size_t{row} * table.stride;
  }
  copy_row(model, side, row, buffer);
  for (uint32_t k = model.rank; k < padded(model.rank); ++k) buffer[k] = 0;
  return buffer;
}

// The users that an item was learnt from, or 0 where that is not known.
float user_count_of(const Model& model, uint32_t item);

// An added item's is its number of users. It is 0 where the caller gave none.
inline float popularity_of(const Model& model, uint32_t item) {
  if (item >= model.items.count) return user_count_of(model, item);
  return model.popularity != nullptr ? model.popularity[item] : 0;
}

// Whether an item may be in a list, and whether it is its owner who has said that it may not.
bool is_listed(const Model& model, uint32_t item);
bool is_retired(const Model& model, uint32_t item);

// A row's length, the same on every target. It uses doubles, so serving itself never calls it.
float norm_of(const float* vector, uint32_t rank);

// What a model's id is for a table of items.
uint64_t id_of_factors(const lorank_table& items, uint32_t rank);

}  // namespace lorank
