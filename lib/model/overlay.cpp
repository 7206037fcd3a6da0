#include "model/overlay.hpp"

#include <algorithm>
#include <cstring>

#include "core/arguments.hpp"
#include "core/logarithm.hpp"
#include "core/order.hpp"
#include "model/checksum.hpp"
#include "model/model.hpp"

namespace lorank {
namespace {

static_assert(sizeof(Overlay) <= LORANK_OVERLAY_SIZE(0, 0, 0, 0));

// ---- Changing an overlay ----

// Where a row comes, or would come, among a side's places.
uint32_t position_of(const Overlay& overlay, uint32_t side, uint32_t row) {
  const uint32_t* places = overlay.sides[side].places().in(&overlay);
  return lower_bound(overlay.sides[side].count, [&](uint32_t position) {
    return overlay.entry(side, places[position]).row < row;
  });
}

template <class Element>
void insert(Element* elements, uint32_t count, uint32_t position, Element element) {
  std::copy_backward(elements + position, elements + count, elements + count + 1);
  elements[position] = element;
}

uint32_t take_place(Overlay& overlay, uint32_t side, uint32_t row) {
  Overlay::Side& rows = overlay.sides[side];
  insert(rows.places().in(&overlay), rows.count, position_of(overlay, side, row), rows.count);
  rows.entries().in(&overlay)[rows.count] = {row, 0, {}, 0};
  return rows.count++;
}

// Gives a place an id, instead of any that it had.
void set_id(Overlay& overlay, uint32_t side, uint32_t place, lorank_text id) {
  Overlay::Side& rows = overlay.sides[side];
  OverlayEntry& entry = rows.entries().in(&overlay)[place];
  IndexEntry* index = rows.index().in(&overlay);
  if (entry.id_size > 0) {
    const auto is_old = [&](IndexEntry old) { return old.row == entry.row; };
    rows.added_count =
        static_cast<uint32_t>(std::remove_if(index, index + rows.added_count, is_old) - index);
  }
  const auto key = static_cast<uint32_t>(key_of(id));
  insert(index, rows.added_count, index_place(index, rows.added_count, key), {key, entry.row});
  ++rows.added_count;
  OverlayEntry named = {entry.row, id.size, {}, 0};
  std::memcpy(named.id, id.bytes, id.size);
  entry = named;
}

// `values` may lie at any alignment.
void set_vector(Overlay& overlay, uint32_t side, uint32_t place, const void* values,
                uint32_t user_count) {
  const Overlay::Side& rows = overlay.sides[side];
  rows.entries().in(&overlay)[place].user_count = user_count;
  float* vector = rows.vectors().in(&overlay) + size_t{place} * padded(overlay.rank);
  std::memmove(vector, values, overlay.rank * sizeof(float));
  rows.norms().in(&overlay)[place] = norm_of(vector, overlay.rank);
}

bool has_room_to_retire(const Overlay& overlay, uint32_t item) {
  if (overlay.find_place(LORANK_ITEMS, item) != LORANK_NONE) return true;
  uint32_t room = overlay.retired_capacity;
  for (uint32_t place = 0; room <= overlay.retired_count; ++place) {
    if (place == overlay.sides[LORANK_ITEMS].count) return false;
    room += overlay.retires(LORANK_ITEMS, overlay.entry(LORANK_ITEMS, place).row) ? 1 : 0;
  }
  return true;
}

void forget_retirement(Overlay& overlay, uint32_t item) {
  uint32_t* items = Overlay::retired_items().in(&overlay);
  overlay.retired_count =
      static_cast<uint32_t>(std::remove(items, items + overlay.retired_count, item) - items);
}

// A new place if there is one, so that a number keeps its meaning for as long as it can. A new id
// can also have that of an added item which has been retired.
uint32_t make_room(const Model& model, uint32_t side, uint32_t row) {
  Overlay& overlay = *model.overlay;
  const Overlay::Side& rows = overlay.sides[side];
  const uint32_t number = row == LORANK_NONE ? row_count(model, side) : row;
  if (rows.count < rows.capacity && number < LORANK_MAX_ROWS) {
    return take_place(overlay, side, number);
  }
  for (uint32_t place = 0; row == LORANK_NONE && place < rows.count; ++place) {
    const OverlayEntry& entry = overlay.entry(side, place);
    if (entry.id_size > 0 && overlay.retires(side, entry.row)) return place;
  }
  return LORANK_NONE;
}

Status check_new_id(lorank_text id, lorank_error* error) {
  return require(id.size >= 1 && id.size <= LORANK_OVERLAY_ID_BYTES,
                 "an added id must have from 1 to 40 bytes", error);
}

Status full(lorank_error* error) { return fail(error, LORANK_FULL, "the overlay is full"); }

Status check_attached(const Model* model, lorank_error* error) {
  LORANK_TRY(check_model(model, error));
  return require(model->overlay != nullptr, "the model has no overlay", error);
}

// ---- The saved form of docs/format.md, which may lie at any alignment ----

// Followed by `rank` floats and, from format 3, the number of users. With a size of 0, the id
// starts with one of the model's own rows.
struct SavedId {
  uint32_t size;
  char bytes[LORANK_OVERLAY_ID_BYTES];
};

// Followed by the retired items, and then by the rows of the items and of the users.
struct SavedHeader {
  static constexpr uint64_t expected_magic = 0x0A79616C766F6C89;  // "\x89lovlay\n"

  uint64_t magic;
  uint64_t checksum;
  uint32_t version;
  uint32_t rank;
  uint64_t model_id;
  uint32_t model_item_count;
  uint32_t retired_count;
  uint32_t counts[2];

  uint32_t row_count() const { return counts[0] + counts[1]; }
  uint32_t side_of(uint32_t row) const { return row < counts[0] ? LORANK_ITEMS : LORANK_USERS; }
  uint64_t retired_offset(uint32_t place) const {
    return sizeof(SavedHeader) + uint64_t{place} * sizeof(uint32_t);
  }
  size_t user_count_offset() const { return sizeof(SavedId) + rank * sizeof(float); }
  uint64_t row_offset(uint64_t row) const {
    return retired_offset(retired_count) +
           row * (user_count_offset() + (version >= 3 ? sizeof(uint32_t) : 0));
  }
  uint64_t size() const { return row_offset(uint64_t{counts[0]} + counts[1]); }
};

Status damaged(lorank_error* error) {
  return fail(error, LORANK_CORRUPT, "the saved overlay is damaged");
}

Status of_another_model(lorank_error* error) {
  return fail(error, LORANK_WRONG_MODEL, "the overlay was saved against another model");
}

Status read_saved_header(const char* saved, uint64_t size, const Model& model, SavedHeader& header,
                         lorank_error* error) {
  LORANK_TRY(load_header(saved, size, "this is not a saved overlay", header, error));
  if (header.rank > LORANK_MAX_RANK || header.size() > size ||
      !is_sealed(saved, static_cast<size_t>(header.size()))) {
    return damaged(error);
  }
  const bool matches = header.model_id == model.id && header.rank == model.rank &&
                       header.model_item_count == model.items.count;
  return matches ? LORANK_OK : of_another_model(error);
}

// A checksum shows only that the bytes are as someone wrote them. Counts the model's own items that
// are retired and have no place.
Status check_saved_rows(const char* saved, const SavedHeader& header, const Model& model,
                        uint32_t& placeless_count, lorank_error* error) {
  const auto retired_at = [&](uint32_t place) {
    return load<uint32_t>(saved + header.retired_offset(place));
  };
  const auto count_retired_below = [&](uint32_t item) {
    return lower_bound(header.retired_count, [&](uint32_t at) { return retired_at(at) < item; });
  };
  for (uint32_t place = 1; place < header.retired_count; ++place) {
    if (retired_at(place - 1) >= retired_at(place)) return damaged(error);
  }
  placeless_count = count_retired_below(model.items.count);
  uint32_t item_count = model.items.count;
  for (uint32_t place = 0, least_own = 0; place < header.row_count(); ++place) {
    const uint32_t side = header.side_of(place);
    const char* row = saved + header.row_offset(place);
    const auto id = load<SavedId>(row);
    if (place == header.counts[0]) least_own = 0;
    if (id.size == 0) {
      const auto own = load<uint32_t>(id.bytes);
      if (own < least_own) return damaged(error);
      if (own >= table_of(model, side).count) return of_another_model(error);
      least_own = own + 1;
      if (side == LORANK_ITEMS)
        placeless_count -= count_retired_below(own + 1) - count_retired_below(own);
    } else {
      const lorank_text text = {id.bytes, id.size};
      LORANK_TRY(check_new_id(text, error));
      if (find_row(model, side, key_of(text), &text) != LORANK_NONE) return of_another_model(error);
      item_count += side == LORANK_ITEMS ? 1 : 0;
    }
    for (size_t k = 0; k < model.rank; ++k) {
      const auto value = load<float>(row + sizeof id + k * sizeof(float));
      if (check_factors(model, &value, 1, place, nullptr) != LORANK_OK) return damaged(error);
    }
  }
  return count_retired_below(item_count) == header.retired_count ? LORANK_OK : damaged(error);
}

void restore(const char* saved, const SavedHeader& header, Overlay& overlay) {
  for (uint32_t number = 0; number < header.row_count(); ++number) {
    const uint32_t side = header.side_of(number);
    const char* row = saved + header.row_offset(number);
    const auto id = load<SavedId>(row);
    const Overlay::Side& rows = overlay.sides[side];
    const uint32_t place = take_place(
        overlay, side, id.size == 0 ? load<uint32_t>(id.bytes) : rows.own_count + rows.added_count);
    if (id.size > 0) set_id(overlay, side, place, {id.bytes, id.size});
    set_vector(overlay, side, place, row + sizeof id,
               header.version >= 3 ? load<uint32_t>(row + header.user_count_offset()) : 0);
  }
  overlay.retired_count = header.retired_count;
  std::memcpy(Overlay::retired_items().in(&overlay), saved + header.retired_offset(0),
              header.retired_count * sizeof(uint32_t));
}

// In the order of their numbers.
void save_rows(const Overlay& overlay, const SavedHeader& header, char* out) {
  for (uint32_t number = 0; number < header.row_count(); ++number) {
    const uint32_t side = header.side_of(number);
    const Overlay::Side& rows = overlay.sides[side];
    const uint32_t place =
        rows.places().in(&overlay)[side == LORANK_ITEMS ? number : number - header.counts[0]];
    const OverlayEntry& entry = overlay.entry(side, place);
    SavedId id = {entry.id_size, {}};
    std::memcpy(id.bytes, entry.id, sizeof id.bytes);
    if (id.size == 0) std::memcpy(id.bytes, &entry.row, sizeof entry.row);
    char* row = out + header.row_offset(number);
    std::memcpy(row, &id, sizeof id);
    std::memcpy(row + sizeof id, rows.vectors().in(&overlay) + size_t{place} * padded(overlay.rank),
                overlay.rank * sizeof(float));
    std::memcpy(row + header.user_count_offset(), &entry.user_count, sizeof entry.user_count);
  }
}

}  // namespace

uint32_t Overlay::find_place(uint32_t side, uint32_t row) const {
  const uint32_t position = position_of(*this, side, row);
  if (position == sides[side].count) return LORANK_NONE;
  const uint32_t place = sides[side].places().in(this)[position];
  return entry(side, place).row == row ? place : LORANK_NONE;
}

float added_bias_of(const Model& model, uint32_t question, uint32_t item) {
  const float users = user_count_of(model, item);
  const Overlay::Bias& bias = model.overlay->biases[question];
  return users > 0 ? std::min(bias.base + bias.slope * log_one_plus(users), most_bias) : 0;
}

Status open_overlay(lorank_overlay* buffer, uint64_t size, lorank_model* given,
                    const lorank_overlay_options* given_options, const void* saved,
                    uint64_t saved_size, Model& model, lorank_error* error) {
  lorank_overlay_options options{};
  LORANK_TRY(read_sized(given, model, error));
  LORANK_TRY(read_sized(given_options, options, error));
  model.overlay = nullptr;  // An earlier one may be gone.
  LORANK_TRY(check_model(&model, error));

  const uint32_t capacities[] = {options.item_capacity, options.user_capacity};
  const uint64_t needed = LORANK_OVERLAY_SIZE(model.rank, uint64_t{capacities[0]}, capacities[1],
                                              uint64_t{options.retired_capacity});
  const Region region = {buffer, static_cast<size_t>(needed)};
  if (std::max(capacities[0], capacities[1]) > LORANK_MAX_OVERLAY_ROWS || needed != region.size) {
    return fail(error, LORANK_TOO_LARGE, "an overlay is limited to {} rows a side, and by memory",
                LORANK_MAX_OVERLAY_ROWS);
  }
  LORANK_TRY(check_buffer(buffer, size, region.size, buffer_alignment, error));
  LORANK_TRY(check_apart(region, model, error));
  const auto* bytes = static_cast<const char*>(saved);
  SavedHeader header{};
  if (saved != nullptr) {
    uint32_t placeless_count = 0;
    LORANK_TRY(read_saved_header(bytes, saved_size, model, header, error));
    LORANK_TRY(check_apart(region, Region{saved, static_cast<size_t>(header.size())}, error));
    LORANK_TRY(check_saved_rows(bytes, header, model, placeless_count, error));
    if (header.counts[0] > capacities[0] || header.counts[1] > capacities[1] ||
        placeless_count > options.retired_capacity) {
      return fail(error, LORANK_FULL, "the saved overlay has {} items, {} users and {} retired",
                  header.counts[0], header.counts[1], header.retired_count);
    }
  }

  std::memset(buffer, 0, region.size);
  Overlay& overlay = *buffer;
  overlay = {Overlay::expected_signature, model.rank, model.id, 0,
             options.retired_capacity,    {},         {}};
  size_t offset = sizeof overlay +
                  (size_t{options.retired_capacity} + options.item_capacity) * sizeof(uint32_t);
  for (uint32_t side = LORANK_ITEMS; side <= LORANK_USERS; ++side) {
    overlay.sides[side] = {table_of(model, side).count, 0, 0, capacities[side], offset};
    offset = overlay.end_of(side);
  }
  if (saved != nullptr) restore(bytes, header, overlay);
  given->overlay = buffer;
  return LORANK_OK;
}

}  // namespace lorank

using namespace lorank;

int32_t lorank_overlay_add(lorank_model* given, uint32_t side, lorank_text id, const float* vector,
                           uint32_t user_count, uint32_t* row, lorank_error* error) {
  LORANK_TRY(check_attached(given, error));
  const Model& model = *given;
  LORANK_TRY(check_side(side, error));
  LORANK_TRY(require_all(error, id.bytes, vector));
  LORANK_TRY(check_factors(model, vector, model.rank, 0, error));
  Overlay& overlay = *model.overlay;
  const uint32_t known = find_row(model, side, key_of(id), &id);
  if (known == LORANK_NONE) LORANK_TRY(check_new_id(id, error));
  uint32_t place = overlay.find_place(side, known);
  if (place == LORANK_NONE) place = make_room(model, side, known);
  if (place == LORANK_NONE) return full(error);

  const uint32_t number = overlay.entry(side, place).row;
  if (known == LORANK_NONE) set_id(overlay, side, place, id);
  if (overlay.retires(side, number)) forget_retirement(overlay, number);
  set_vector(overlay, side, place, vector, user_count);
  if (row != nullptr) *row = number;
  return LORANK_OK;
}

int32_t lorank_overlay_retire(lorank_model* given, uint32_t item, lorank_error* error) {
  LORANK_TRY(check_attached(given, error));
  const Model& model = *given;
  LORANK_TRY(check_in_range(model, LORANK_ITEMS, item, error));
  Overlay& overlay = *model.overlay;
  if (is_retired(model, item)) return LORANK_OK;
  if (!has_room_to_retire(overlay, item)) return full(error);
  const uint32_t position = place_of(overlay.retired(), item);
  insert(Overlay::retired_items().in(&overlay), overlay.retired_count++, position, item);
  return LORANK_OK;
}

int32_t lorank_overlay_save(const lorank_overlay* handle, void* bytes, uint64_t size,
                            uint64_t* written, lorank_error* error) {
  const Overlay* overlay = nullptr;
  LORANK_TRY(open_handle(handle, overlay, error));
  LORANK_TRY(require_all(error, written));
  const SavedHeader header = {
      SavedHeader::expected_magic, 0,
      LORANK_FORMAT_VERSION,       overlay->rank,
      overlay->model_id,           overlay->sides[LORANK_ITEMS].own_count,
      overlay->retired_count,      {overlay->sides[0].count, overlay->sides[1].count}};
  const auto needed = static_cast<size_t>(header.size());
  LORANK_TRY(check_buffer(bytes, size, needed, 1, error));
  LORANK_TRY(check_apart({bytes, needed}, overlay->region(), error));
  auto* out = static_cast<char*>(bytes);
  std::memcpy(out, &header, sizeof header);
  std::memcpy(out + sizeof header, overlay->retired().columns,
              header.retired_count * sizeof(uint32_t));
  save_rows(*overlay, header, out);
  seal(out, needed);
  *written = needed;
  return LORANK_OK;
}
