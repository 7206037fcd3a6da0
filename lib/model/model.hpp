// A model's rows, wherever they lie: in an image, a trainer, an overlay or the caller's own arrays.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/histories.hpp"
#include "core/matrix.hpp"
#include "core/rows.hpp"
#include "core/status.hpp"
#include "kernels/top.hpp"
#include "model/mix.hpp"

namespace lorank {

using Model = lorank_model;

struct IndexEntry;

// What lies in a model's `opaque` words. Any pointer may be null.
struct Own {
  struct Side {
    const float* norms;  // Each row's length.
    const IndexEntry* id_index;
    const char* indexed_ids;  // The bytes of the ids that it is of, as the caller may set others.
  };

  Side sides[2];
  const Mix* mix;  // The only one that the model's own field may point to.
  const void* sketch;
  const float* prior;            // A recommender's: see prior.hpp.
  const float* topic_sizes;      // Each topic's share of the tokens.
  const uint32_t* term_sources;  // For each term: see several_sources.
};
static_assert(sizeof(Own) <= sizeof(Model::opaque));

inline const Own& own_of(const Model& model) { return *Slot<Own>{}.in(model.opaque); }
inline Own& own_of(Model& model) { return *Slot<Own>{}.in(model.opaque); }

// Null if there is none, or the caller has taken it away.
inline const Mix* mix_of(const Model& model) { return reinterpret_cast<const Mix*>(model.mix); }
inline void set_mix(Model& model, const Mix* mix) {
  model.mix = reinterpret_cast<const lorank_mix*>(mix);
  own_of(model).mix = mix;
}

// The caller laid the items out. They then have no padding, norms or model id to rely on.
inline bool is_imported(const Model& model) {
  return model.items.count > 0 && own_of(model).sides[LORANK_ITEMS].norms == nullptr;
}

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

// That a model is from lorank_model_open or a view, in constant time.
[[nodiscard]] Status check_model(const Model* model, lorank_error* error);

// The same, and that it is not a topic model.
[[nodiscard]] Status check_ranking_model(const Model* model, lorank_error* error);

// For a model to copy from, which may also be imported. This checks every factor.
[[nodiscard]] Status check_any_model(const Model* model, lorank_error* error);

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

inline RowTable rows_of(const Model& model, uint32_t side) {
  const lorank_table& table = table_of(model, side);
  return {table.rows, table.scales, own_of(model).sides[side].norms, table.stride};
}

// With the overlay's rows.
uint32_t row_count(const Model& model, uint32_t side);

// Data about a side has all of its own rows, and may stop before any of the overlay's. This is the
// count that is expected of data that has `count`.
inline uint32_t expected_count(const Model& model, uint32_t side, uint32_t count) {
  return std::clamp(count, table_of(model, side).count, row_count(model, side));
}

// The table that holds the vector of a row below row_count, which is the model's or the overlay's.
// Makes `row` its place there.
RowTable table_holding(const Model& model, uint32_t side, uint32_t& row);

// Writes a row below row_count as `rank` floats, with no padding.
void copy_row(const Model& model, uint32_t side, uint32_t row, float* vector);

// A row below row_count as padded(rank) floats: in place where it is stored so, or else in
// `buffer`. A damaged image may hold any floats, NaN too.
inline const float* read_row(const Model& model, uint32_t side, uint32_t row, float* buffer) {
  const RowTable table = rows_of(model, side);
  if (model.overlay == nullptr && table.scales == nullptr && !is_imported(model))
    return table.floats(row);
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

// A row's length. It is the same on every target, as the square of a float is exact in a double,
// fused or not. Serving itself uses no doubles, and so never calls it.
template <class Row>
float norm_of(const Row& row, uint32_t rank) {
  double sum = 0;
  for (uint32_t k = 0; k < rank; ++k)
    sum += static_cast<double>(row[k]) * static_cast<double>(row[k]);
  return static_cast<float>(std::sqrt(sum));
}

// What a model's id is for the items that it has now.
uint64_t id_of_factors(const Model& model);

}  // namespace lorank
