#include "model/model.hpp"

#include <algorithm>
#include <cmath>

#include "core/arguments.hpp"
#include "model/checksum.hpp"
#include "model/overlay.hpp"
#include "model/prior.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

bool is_overlay_of(const Overlay& overlay, const Model& model) {
  return overlay.signature == Overlay::expected_signature && overlay.model_id == model.id &&
         overlay.rank == model.rank && overlay.sides[LORANK_ITEMS].own_count == model.items.count &&
         overlay.sides[LORANK_USERS].own_count == model.users.count;
}

Status check_fields(const Model* model, lorank_error* error) {
  LORANK_TRY(check_sized(model, error));
  const Mix* const mix = mix_of(*model);
  LORANK_TRY(require(
      (model->overlay == nullptr || is_overlay_of(*model->overlay, *model)) &&
          (mix == nullptr || (mix == own_of(*model).mix && mix->item_count == model->items.count)),
      "the overlay or the mix is not this model's", error));
  return require(has_sound_settings(*model), "a model's kind, rank or setting is out of range",
                 error);
}

bool is_servable(const Model& model, uint32_t side) {
  const RowTable table = rows_of(model, side);
  return table_of(model, side).count == 0 ||
         (table.rows != nullptr && table.norms != nullptr &&
          table.stride == stride_for(model.rank, table.scales != nullptr));
}

Status check_table(const Model& model, uint32_t side, lorank_error* error) {
  const lorank_table& table = table_of(model, side);
  const uint32_t rank = model.rank;
  if (table.count > LORANK_MAX_ROWS) {
    return fail(error, LORANK_TOO_LARGE, "the limit is {} rows", LORANK_MAX_ROWS);
  }
  LORANK_TRY(require(table.count == 0 || (table.rows != nullptr && table.stride >= rank),
                     "a table has no rows, or a stride that misfits the rank", error));
  for (uint32_t row = 0; row < table.count; ++row) {
    if (table.scales == nullptr) {
      LORANK_TRY(check_factors(model, rows_of(model, side).floats(row), rank, row, error));
    } else {
      LORANK_TRY(check_factors(model, table.scales + row, 1, row, error));
    }
  }
  return LORANK_OK;
}

// Below 0 for an item that is in no list.
float item_norm(const Model& model, uint32_t item) {
  if (model.overlay != nullptr && model.overlay->retires(LORANK_ITEMS, item)) return retired_norm;
  const RowTable table = table_holding(model, LORANK_ITEMS, item);
  return table.norms == nullptr ? 0 : table.norms[item];
}

}  // namespace

Status check_model(const Model* model, lorank_error* error) {
  LORANK_TRY(check_fields(model, error));
  uint32_t isa = model->isa;
  LORANK_TRY(require(isa != LORANK_ISA_BEST && is_servable(*model, LORANK_ITEMS) &&
                         is_servable(*model, LORANK_USERS),
                     "the model is not from lorank_model_open or a view", error));
  return choose_isa(isa, error);
}

Status check_ranking_model(const Model* model, lorank_error* error) {
  LORANK_TRY(check_model(model, error));
  if (model->kind != LORANK_PLSA) return LORANK_OK;
  return fail(error, LORANK_WRONG_MODEL, "this is a topic model");
}

Status check_any_model(const Model* model, lorank_error* error) {
  LORANK_TRY(check_fields(model, error));
  LORANK_TRY(require(is_imported(*model) || is_servable(*model, LORANK_ITEMS),
                     "a table has no rows, or a stride that misfits the rank", error));
  LORANK_TRY(check_table(*model, LORANK_ITEMS, error));
  return check_table(*model, LORANK_USERS, error);
}

void finish_view(Model& model, float* norms) {
  model.items.stride = model.users.stride = padded(model.rank);
  float* next = norms;
  for (const uint32_t side : {LORANK_ITEMS, LORANK_USERS}) {
    own_of(model).sides[side].norms = next;
    for (uint32_t row = 0; row < table_of(model, side).count; ++row)
      *next++ = norm_of(rows_of(model, side).floats(row), model.rank);
  }
  // Nothing is known of an item that no one has and nothing has placed, so no list is to hold it.
  for (uint32_t item = 0; item < model.items.count; ++item) {
    if (norms[item] == 0 && model.popularity[item] == 0) norms[item] = unlisted_norm;
  }
  model.id = id_of_factors(model);
}

Status check_is_all_the_data(const Model& start, uint32_t entry_count, lorank_error* error) {
  double start_count = 0;
  for (uint32_t item = 0; item < start.items.count; ++item) {
    start_count += static_cast<double>(user_count_of(start, item));
  }
  if (!(start_count > 2.0 * entry_count)) return LORANK_OK;
  return fail(error, LORANK_WRONG_MODEL,
              "the data has {} entries and the start had {}: pass all the data, or use add",
              entry_count, std::min(start_count, double{LORANK_MAX_ENTRIES}));
}

bool has_sound_settings(const Model& model) {
  const auto in_range = [](float value) { return value >= 0 && value <= LORANK_MAX_VALUE; };
  return model.kind >= LORANK_BPR && model.kind <= LORANK_PLSA && model.rank >= 1 &&
         model.rank <= LORANK_MAX_RANK && in_range(model.document_prior) &&
         in_range(model.count_unit) && (model.kind != LORANK_PLSA || model.mix == nullptr) &&
         (model.stop_words.size == 0 || model.stop_words.bytes != nullptr);
}

bool overlaps(Region region, const Model& model) {
  const auto meets = [&](const auto* array, size_t count) {
    return overlaps(region, region_of(array, count));
  };
  for (uint32_t side = LORANK_ITEMS; side <= LORANK_USERS; ++side) {
    const lorank_table& table = table_of(model, side);
    const RowTable rows = rows_of(model, side);
    if (meets(bytes_of(rows).data, table.count * bytes_of(rows).stride) ||
        meets(rows.scales, table.count) || meets(rows.norms, table.count))
      return true;
    for (const lorank_strings* names : {&table.ids, &table.labels}) {
      if (meets(names->offsets, table.count + 1) || meets(names->bytes, names->byte_count))
        return true;
    }
  }
  const Own& own = own_of(model);
  const Mix* const mix = mix_of(model);
  return meets(model.popularity, model.items.count) ||
         meets(model.user_counts, model.items.count) || overlaps(region, model.seen) ||
         overlaps(region, model.histories) || meets(own.term_sources, model.items.count) ||
         meets(own.topic_sizes, model.rank) || meets(own.prior, prior_size(model.rank)) ||
         meets(model.stop_words.bytes, model.stop_words.size) ||
         (mix != nullptr && overlaps(region, Region{mix, static_cast<size_t>(mix->size())})) ||
         (model.overlay != nullptr && overlaps(region, model.overlay->region()));
}

Status check_side(uint32_t side, lorank_error* error) {
  return require(side <= LORANK_USERS, "side is neither items nor users", error);
}

Status check_in_range(const Model& model, uint32_t side, uint32_t row, lorank_error* error) {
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

Status check_factors(const Model& model, const float* values, uint32_t count, uint32_t index,
                     lorank_error* error) {
  return (model.kind == LORANK_PLSA ? check_amounts : check_vector)(values, count, index, error);
}

uint32_t row_count(const Model& model, uint32_t side) {
  const Overlay* overlay = model.overlay;
  return table_of(model, side).count + (overlay == nullptr ? 0 : overlay->sides[side].added_count);
}

RowTable table_holding(const Model& model, uint32_t side, uint32_t& row) {
  const uint32_t place =
      model.overlay == nullptr ? LORANK_NONE : model.overlay->find_place(side, row);
  if (place == LORANK_NONE) return rows_of(model, side);
  row = place;
  return model.overlay->table(side);
}

void copy_row(const Model& model, uint32_t side, uint32_t row, float* vector) {
  const RowTable table = table_holding(model, side, row);
  const uint32_t rank = model.rank;
  if (table.scales == nullptr) return copy_floats(table.floats(row), rank, vector);
  const int8_t* __restrict units = table.units(row);
  const float scale = table.scales[row];
  for (size_t k = 0; k < rank; ++k) vector[k] = scale * static_cast<float>(units[k]);
}

float user_count_of(const Model& model, uint32_t item) {
  const Overlay* const overlay = model.overlay;
  const uint32_t place = overlay == nullptr ? LORANK_NONE : overlay->find_place(LORANK_ITEMS, item);
  if (place != LORANK_NONE) {
    return static_cast<float>(overlay->entry(LORANK_ITEMS, place).user_count);
  }
  return item < model.items.count && model.user_counts != nullptr ? model.user_counts[item] : 0;
}

bool is_listed(const Model& model, uint32_t item) { return !(item_norm(model, item) < 0); }

// Formats 1 and 2 have one mark for both kinds, but only a retired item has a vector.
bool is_retired(const Model& model, uint32_t item) {
  const float norm = item_norm(model, item);
  if (norm != unlisted_norm) return norm < 0;
  const RowTable table = table_holding(model, LORANK_ITEMS, item);
  for (uint32_t k = 0; k < model.rank; ++k) {
    if (table.scales == nullptr ? table.floats(item)[k] != 0 : table.units(item)[k] != 0)
      return true;
  }
  return false;
}

uint64_t id_of_factors(const Model& model) {
  const RowTable items = rows_of(model, LORANK_ITEMS);
  const size_t element_size = items.scales == nullptr ? sizeof(float) : 1;
  uint64_t id = model.rank;
  for (uint32_t row = 0; row < model.items.count; ++row) {
    id = checksum(bytes_of(items)[row], model.rank * element_size, id);
    if (items.scales != nullptr) id = checksum(items.scales + row, sizeof(float), id);
  }
  return id;
}

}  // namespace lorank

using namespace lorank;

int32_t lorank_model_read(const lorank_model* given, uint32_t side, uint32_t first, uint32_t count,
                          float* vectors, lorank_error* error) {
  LORANK_TRY(check_model(given, error));
  const Model& model = *given;
  LORANK_TRY(check_side(side, error));
  if (count == 0) return LORANK_OK;
  LORANK_TRY(require_all(error, vectors));
  LORANK_TRY(check_in_range(model, side, first, error));
  LORANK_TRY(
      check_in_range(model, side, first + std::min<uint32_t>(count - 1, LORANK_MAX_ROWS), error));
  const Rows<float> out{vectors, model.rank};
  for (uint32_t row = 0; row < count; ++row) copy_row(model, side, first + row, out[row]);
  return LORANK_OK;
}
