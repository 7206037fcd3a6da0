#include "model/model.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstring>

#include "core/arguments.hpp"
#include "kernels/top.hpp"
#include "model/checksum.hpp"
#include "model/overlay.hpp"
#include "model/prior.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

// An image keeps its index just after its ids. If the caller has set other ids, it is not theirs.
void drop_stale_index(lorank_table& table) {
  const uintptr_t after_ids =
      reinterpret_cast<uintptr_t>(table.ids.bytes) + round_up(table.ids.byte_count, cache_line);
  if (reinterpret_cast<uintptr_t>(table.id_index) != after_ids) table.id_index = nullptr;
}

bool is_overlay_of(const Overlay& overlay, const Model& model) {
  return overlay.signature == Overlay::expected_signature && overlay.model_id == model.id &&
         overlay.rank == model.rank && overlay.sides[LORANK_ITEMS].own_count == model.items.count &&
         overlay.sides[LORANK_USERS].own_count == model.users.count;
}

static_assert(sizeof(Model) == sizeof(lorank_model) &&
              offsetof(Model, id) == offsetof(lorank_model, id) &&
              offsetof(Model, user_counts) == offsetof(lorank_model, user_counts) &&
              offsetof(Model, mix) == offsetof(lorank_model, mix) &&
              offsetof(Model, tokens) == offsetof(lorank_model, tokens));

Status read_fields(const lorank_model* given, Model& model, lorank_error* error) {
  model = {};
  LORANK_TRY(check_sized(given, error));
  std::memcpy(&model, given, given->size);
  model.imported = model.items.count > 0 && model.items.norms == nullptr;
  model.unused = 0;
  drop_stale_index(model.items);
  drop_stale_index(model.users);
  LORANK_TRY(require((model.overlay == nullptr || is_overlay_of(*model.overlay, model)) &&
                         (model.mix == nullptr || model.mix->item_count == model.items.count),
                     "the overlay or the mix is not this model's", error));
  return require(has_sound_settings(model), "a model's kind, rank or setting is out of range",
                 error);
}

bool is_servable(const lorank_table& table, uint32_t rank) {
  return table.count == 0 || (table.rows != nullptr && table.norms != nullptr &&
                              table.stride == stride_for(rank, table.scales != nullptr));
}

Status check_table(const Model& model, const lorank_table& table, lorank_error* error) {
  const uint32_t rank = model.rank;
  if (table.count > LORANK_MAX_ROWS) {
    return fail(error, LORANK_TOO_LARGE, "the limit is {} rows", LORANK_MAX_ROWS);
  }
  LORANK_TRY(require(table.count == 0 || (table.rows != nullptr && table.stride >= rank),
                     "a table has no rows, or a stride that misfits the rank", error));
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

// An array whose length is a field of the Model. A table of these takes firmware half the code that
// a test of each would.
struct CountedArray {
  uint16_t pointer;  // This and the next are offsets in the Model.
  uint16_t count;
  uint8_t bytes_each;
  uint8_t extra_count;
};

#define LORANK_ARRAY(pointer, count, extra_count) \
  { offsetof(Model, pointer), offsetof(Model, count), sizeof *Model{}.pointer, extra_count }
constexpr CountedArray counted_arrays[] = {
    LORANK_ARRAY(items.scales, items.count, 0),
    LORANK_ARRAY(items.norms, items.count, 0),
    LORANK_ARRAY(items.ids.offsets, items.count, 1),
    LORANK_ARRAY(items.ids.bytes, items.ids.byte_count, 0),
    LORANK_ARRAY(items.labels.offsets, items.count, 1),
    LORANK_ARRAY(items.labels.bytes, items.labels.byte_count, 0),
    LORANK_ARRAY(users.scales, users.count, 0),
    LORANK_ARRAY(users.norms, users.count, 0),
    LORANK_ARRAY(users.ids.offsets, users.count, 1),
    LORANK_ARRAY(users.ids.bytes, users.ids.byte_count, 0),
    LORANK_ARRAY(users.labels.offsets, users.count, 1),
    LORANK_ARRAY(users.labels.bytes, users.labels.byte_count, 0),
    LORANK_ARRAY(popularity, items.count, 0),
    LORANK_ARRAY(user_counts, items.count, 0),
    LORANK_ARRAY(term_sources, items.count, 0),
    LORANK_ARRAY(seen.offsets, seen.row_count, 1),
    LORANK_ARRAY(seen.columns, seen.entry_count, 0),
    LORANK_ARRAY(seen.values, seen.entry_count, 0),
    LORANK_ARRAY(histories.offsets, histories.row_count, 1),
    LORANK_ARRAY(histories.events, histories.event_count, 0),
    LORANK_ARRAY(histories.values, histories.event_count, 0),
    LORANK_ARRAY(histories.times, histories.event_count, 0),
};
#undef LORANK_ARRAY

// Below 0 for an item that is in no list.
float item_norm(const Model& model, uint32_t item) {
  if (model.overlay != nullptr && contains(model.overlay->retired(), item)) return retired_norm;
  const lorank_table table = table_holding(model, LORANK_ITEMS, item);
  return model.imported ? 0 : table.norms[item];
}

}  // namespace

Status read_model(const lorank_model* given, Model& model, lorank_error* error) {
  LORANK_TRY(read_fields(given, model, error));
  LORANK_TRY(require(model.isa != LORANK_ISA_BEST && is_servable(model.items, model.rank) &&
                         is_servable(model.users, model.rank),
                     "the model is not from lorank_model_open or a view", error));
  return choose_isa(model.isa, error);
}

Status read_ranking_model(const lorank_model* given, Model& model, lorank_error* error) {
  LORANK_TRY(read_model(given, model, error));
  if (model.kind != LORANK_PLSA) return LORANK_OK;
  return fail(error, LORANK_WRONG_MODEL, "this is a topic model");
}

Status read_any_model(const lorank_model* given, Model& model, lorank_error* error) {
  LORANK_TRY(read_fields(given, model, error));
  LORANK_TRY(require(model.imported || is_servable(model.items, model.rank),
                     "a table has no rows, or a stride that misfits the rank", error));
  LORANK_TRY(check_table(model, model.items, error));
  return check_table(model, model.users, error);
}

Model model_of(const lorank_model& given) {
  Model model;
  static_cast<void>(read_fields(&given, model, nullptr));
  return model;
}

Status publish(const Model& model, lorank_model* given, lorank_error* error) {
  LORANK_TRY(check_sized(given, error));
  const uint32_t size = given->size;
  std::memcpy(given, &model, size);
  given->size = size;
  return LORANK_OK;
}

void finish_view(Model& model, float* norms) {
  float* next = norms;
  for (lorank_table* table : {&model.items, &model.users}) {
    table->stride = padded(model.rank);
    table->norms = next;
    const Rows<const float> rows{static_cast<const float*>(table->rows), table->stride};
    for (uint32_t row = 0; row < table->count; ++row) *next++ = norm_of(rows[row], model.rank);
  }
  // Nothing is known of an item that no one has and nothing has placed, so no list is to hold it.
  for (uint32_t item = 0; item < model.items.count; ++item) {
    if (norms[item] == 0 && model.popularity[item] == 0) norms[item] = unlisted_norm;
  }
  model.id = id_of_factors(model.items, model.rank);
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
  const FoldSettings& settings = model.settings;
  return model.kind >= LORANK_BPR && model.kind <= LORANK_PLSA && model.rank >= 1 &&
         model.rank <= LORANK_MAX_RANK && in_range(settings.document_prior) &&
         in_range(settings.count_unit) && (model.kind != LORANK_PLSA || model.mix == nullptr);
}

bool overlaps(Region region, const Model& model) {
  const auto meets = [&](const void* array, size_t size) {
    return array != nullptr && overlaps(region, Region{array, size});
  };
  const auto* const fields = reinterpret_cast<const char*>(&model);
  for (const CountedArray& array : counted_arrays) {
    const size_t count = size_t{load<uint32_t>(fields + array.count)} + array.extra_count;
    if (meets(load<const void*>(fields + array.pointer), count * array.bytes_each)) return true;
  }
  return meets(model.items.rows, model.items.count * bytes_of(model.items).stride) ||
         meets(model.users.rows, model.users.count * bytes_of(model.users).stride) ||
         meets(model.prior, prior_size(model.kind, model.rank) * sizeof(float)) ||
         (model.mix != nullptr && meets(model.mix, static_cast<size_t>(model.mix->size()))) ||
         (model.overlay != nullptr && meets(model.overlay, model.overlay->region().size));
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

lorank_table table_holding(const Model& model, uint32_t side, uint32_t& row) {
  const uint32_t place =
      model.overlay == nullptr ? LORANK_NONE : model.overlay->find_place(side, row);
  if (place == LORANK_NONE) return table_of(model, side);
  row = place;
  return model.overlay->table(side);
}

void copy_row(const Model& model, uint32_t side, uint32_t row, float* vector) {
  const lorank_table table = table_holding(model, side, row);
  const size_t start = size_t{row} * table.stride;
  const uint32_t rank = model.rank;
  if (table.scales == nullptr) {
    copy_floats(static_cast<const float*>(table.rows) + start, rank, vector);
    return;
  }
  const int8_t* __restrict units = static_cast<const int8_t*>(table.rows) + start;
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

// Formats 1 and 2 have one mark for both kinds, but only a retired item has users.
bool is_retired(const Model& model, uint32_t item) {
  const float norm = item_norm(model, item);
  return norm == retired_norm || (norm < 0 && user_count_of(model, item) > 0);
}

// The square of a float is exact in a double, so a fused multiply-add changes nothing.
float norm_of(const float* vector, uint32_t rank) {
  double sum = 0;
  for (uint32_t k = 0; k < rank; ++k) {
    const auto value = static_cast<double>(vector[k]);
    sum += value * value;
  }
  return static_cast<float>(std::sqrt(sum));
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

using namespace lorank;

int32_t lorank_model_read(const lorank_model* given, uint32_t side, uint32_t first, uint32_t count,
                          float* vectors, lorank_error* error) {
  Model model;
  LORANK_TRY(read_model(given, model, error));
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
