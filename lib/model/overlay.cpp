#include "model/overlay.hpp"

#include <algorithm>
#include <cstring>

#include "model/checksum.hpp"
#include "model/ids.hpp"
#include "model/model.hpp"

namespace lorank {
namespace {

struct SavedId {
  uint32_t size;
  char bytes[LORANK_OVERLAY_ID_BYTES];
};

// The saved form of docs/format.md: this header, the retired items, and then each added item and
// user as a SavedId followed by `rank` floats. It may lie at any alignment.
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

  size_t row_size() const { return sizeof(SavedId) + size_t{rank} * sizeof(float); }
  // For counts that are known to fit in memory.
  size_t rows_start() const { return sizeof(SavedHeader) + retired_count * sizeof(uint32_t); }
  uint64_t size() const {
    return sizeof(SavedHeader) + uint64_t{retired_count} * sizeof(uint32_t) +
           (uint64_t{counts[0]} + counts[1]) * row_size();
  }
};

template <class Value>
Value value_at(const char* bytes) {
  Value value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

lorank_text id_at(const char* saved_row) {
  return {saved_row + offsetof(SavedId, bytes), value_at<uint32_t>(saved_row)};
}

float* vector_of(const lorank_table& table, uint32_t row) {
  return static_cast<float*>(writable(table.rows)) + size_t{row} * table.stride;
}

void set_vector(Overlay& overlay, uint32_t side, uint32_t row, const void* values) {
  const lorank_table table = overlay.table(side);
  float* vector = vector_of(table, row);
  std::memmove(vector, values, overlay.rank * sizeof(float));
  std::fill(vector + overlay.rank, vector + table.stride, 0.0F);
  writable(table.norms)[row] = norm_of(vector, overlay.rank);
}

void append(Overlay& overlay, uint32_t side, lorank_text id, const void* values) {
  const lorank_table table = overlay.table(side);
  const uint32_t row = table.count;
  set_vector(overlay, side, row, values);
  std::memmove(writable(table.ids.bytes) + table.ids.byte_count, id.bytes, id.size);
  writable(table.ids.offsets)[row + 1] = table.ids.byte_count + id.size;
  const auto key = static_cast<uint32_t>(key_of(id));
  auto* index = reinterpret_cast<IndexEntry*>(writable(table.id_index));
  const uint32_t place = index_place(table, key);
  std::copy_backward(index + place, index + row, index + row + 1);
  index[place] = {key, row};
  ++overlay.sides[side].count;
}

Status check_id(const lorank_model& model, uint32_t side, lorank_text id, uint32_t& row,
                lorank_error* error) {
  LORANK_TRY(require(id.size >= 1 && id.size <= LORANK_OVERLAY_ID_BYTES,
                     "an added id must have from 1 to 40 bytes", error));
  row = find_row(model, side, key_of(id), &id);
  if (row >= table_of(model, side).count) return LORANK_OK;
  return fail_at(error, LORANK_BAD_ARGUMENT, "the model's own row {} has that id", row);
}

Status full(lorank_error* error) { return fail(error, LORANK_FULL, "the overlay is full"); }

Status damaged(lorank_error* error) {
  return fail(error, LORANK_CORRUPT, "the saved overlay is damaged");
}

Status read_saved_header(const char* saved, uint64_t size, const lorank_model& model,
                         SavedHeader& header, lorank_error* error) {
  if (size < sizeof header) return damaged(error);
  std::memcpy(&header, saved, sizeof header);
  if (header.magic != SavedHeader::expected_magic) return damaged(error);
  LORANK_TRY(check_version(header.version, error));
  if (header.rank > LORANK_MAX_RANK || header.size() > size ||
      !is_sealed(saved, static_cast<size_t>(header.size()))) {
    return damaged(error);
  }
  if (header.model_id == model.id && header.rank == model.rank &&
      header.model_item_count == model.items.count) {
    return LORANK_OK;
  }
  return fail(error, LORANK_WRONG_MODEL, "the overlay was saved against another model");
}

// A checksum shows only that the bytes are as someone wrote them.
Status check_saved_rows(const char* saved, const SavedHeader& header, const lorank_model& model,
                        lorank_error* error) {
  uint32_t least = 0;
  for (size_t place = 0; place < header.retired_count; ++place) {
    const auto item = value_at<uint32_t>(saved + sizeof header + place * sizeof(uint32_t));
    if (item < least || item >= model.items.count + header.counts[0]) return damaged(error);
    least = item + 1;
  }
  const char* next = saved + header.rows_start();
  for (uint32_t place = 0; place < header.counts[0] + header.counts[1];
       ++place, next += header.row_size()) {
    const uint32_t side = place < header.counts[0] ? LORANK_ITEMS : LORANK_USERS;
    uint32_t row = 0;
    LORANK_TRY(check_id(model, side, id_at(next), row, error));
    for (size_t k = 0; k < model.rank; ++k) {
      const auto value = value_at<float>(next + sizeof(SavedId) + k * sizeof(float));
      if (check_factors(model, &value, 1, place, nullptr) != LORANK_OK) return damaged(error);
    }
  }
  return LORANK_OK;
}

void load(const char* saved, const SavedHeader& header, Overlay& overlay) {
  overlay.retired_count = header.retired_count;
  std::memcpy(writable(overlay.retired().columns), saved + sizeof header,
              header.retired_count * sizeof(uint32_t));
  const char* next = saved + header.rows_start();
  for (uint32_t place = 0; place < header.counts[0] + header.counts[1];
       ++place, next += header.row_size()) {
    append(overlay, place < header.counts[0] ? LORANK_ITEMS : LORANK_USERS, id_at(next),
           next + sizeof(SavedId));
  }
}

}  // namespace

lorank_table Overlay::table(uint32_t side) const {
  const size_t capacity = sides[side].capacity;
  lorank_table added{};
  added.count = sides[side].count;
  added.stride = padded(rank);
  const float* rows = Slot<float>{sides[side].offset}.in(this);
  added.rows = rows;
  added.norms = rows + capacity * added.stride;
  added.id_index = reinterpret_cast<const uint32_t*>(added.norms + capacity);
  added.ids.offsets = added.id_index + 2 * capacity;
  added.ids.bytes = reinterpret_cast<const char*>(added.ids.offsets + capacity + 1);
  added.ids.byte_count = added.ids.offsets[added.count];
  return added;
}

Status open_overlay(void* buffer, uint64_t size, const lorank_model& model,
                    const lorank_overlay_options& options, const void* saved, uint64_t saved_size,
                    lorank_error* error) {
  const uint32_t capacities[] = {options.item_capacity, options.user_capacity};
  const uint64_t needed = LORANK_OVERLAY_SIZE(model.rank, uint64_t{capacities[0]}, capacities[1],
                                              uint64_t{options.retired_capacity});
  if (std::max(capacities[0], capacities[1]) > LORANK_MAX_OVERLAY_ROWS ||
      needed != static_cast<size_t>(needed)) {
    return fail(error, LORANK_TOO_LARGE, "an overlay is limited to {} rows a side, and by memory",
                LORANK_MAX_OVERLAY_ROWS);
  }
  LORANK_TRY(check_buffer(buffer, size, static_cast<size_t>(needed), buffer_alignment, error));
  const auto* bytes = static_cast<const char*>(saved);
  SavedHeader header{};
  if (saved != nullptr) {
    LORANK_TRY(read_saved_header(bytes, saved_size, model, header, error));
    if (header.counts[0] > capacities[0] || header.counts[1] > capacities[1] ||
        header.retired_count > options.retired_capacity) {
      return fail(error, LORANK_FULL, "the saved overlay has {} items, {} users and {} retired",
                  header.counts[0], header.counts[1], header.retired_count);
    }
    LORANK_TRY(check_saved_rows(bytes, header, model, error));
  }

  std::memset(buffer, 0, static_cast<size_t>(needed));
  Overlay& overlay = *static_cast<Overlay*>(buffer);
  overlay = {Overlay::expected_signature, model.rank, model.id, model.items.count, 0,
             options.retired_capacity,    {}};
  size_t offset = sizeof overlay + size_t{options.retired_capacity} * sizeof(uint32_t);
  for (uint32_t side = LORANK_ITEMS; side <= LORANK_USERS; ++side) {
    overlay.sides[side] = {0, capacities[side], offset};
    const char* end = overlay.table(side).ids.bytes + capacities[side] * LORANK_OVERLAY_ID_BYTES;
    offset = static_cast<size_t>(end - static_cast<char*>(buffer));
  }
  if (saved != nullptr) load(bytes, header, overlay);
  return LORANK_OK;
}

Status add_row(const lorank_model& model, uint32_t side, lorank_text id, const float* vector,
               uint32_t& row, lorank_error* error) {
  Overlay& overlay = *overlay_of(model);
  uint32_t known = 0;
  LORANK_TRY(check_id(model, side, id, known, error));
  LORANK_TRY(check_factors(model, vector, model.rank, 0, error));
  if (known != LORANK_NONE) {
    set_vector(overlay, side, known - table_of(model, side).count, vector);
    row = known;
    return LORANK_OK;
  }
  const uint32_t count = row_count(model, side);
  if (overlay.sides[side].count == overlay.sides[side].capacity || count >= LORANK_MAX_ROWS) {
    return full(error);
  }
  append(overlay, side, id, vector);
  row = count;
  return LORANK_OK;
}

Status retire_item(const lorank_model& model, uint32_t item, lorank_error* error) {
  Overlay& overlay = *overlay_of(model);
  LORANK_TRY(check_in_range(model, LORANK_ITEMS, item, error));
  if (is_retired(model, item)) return LORANK_OK;
  if (overlay.retired_count == overlay.retired_capacity) return full(error);
  uint32_t* retired = writable(overlay.retired().columns);
  uint32_t place = overlay.retired_count++;
  for (; place > 0 && retired[place - 1] > item; --place) retired[place] = retired[place - 1];
  retired[place] = item;
  return LORANK_OK;
}

Status save_overlay(const Overlay& overlay, void* buffer, uint64_t size, uint64_t& written,
                    lorank_error* error) {
  SavedHeader header = {SavedHeader::expected_magic,
                        0,
                        LORANK_FORMAT_VERSION,
                        overlay.rank,
                        overlay.model_id,
                        overlay.model_item_count,
                        overlay.retired_count,
                        {overlay.sides[0].count, overlay.sides[1].count}};
  const auto needed = static_cast<size_t>(header.size());
  LORANK_TRY(check_buffer(buffer, size, needed, 1, error));
  auto* bytes = static_cast<char*>(buffer);
  std::memcpy(bytes, &header, sizeof header);
  std::memcpy(bytes + sizeof header, overlay.retired().columns,
              overlay.retired_count * sizeof(uint32_t));
  char* next = bytes + header.rows_start();
  for (uint32_t side = LORANK_ITEMS; side <= LORANK_USERS; ++side) {
    const lorank_table table = overlay.table(side);
    for (uint32_t row = 0; row < table.count; ++row, next += header.row_size()) {
      const lorank_text text = text_of(table.ids, row);
      std::memset(next, 0, sizeof(SavedId));
      std::memcpy(next, &text.size, sizeof text.size);
      std::memcpy(next + offsetof(SavedId, bytes), text.bytes, text.size);
      std::memcpy(next + sizeof(SavedId), vector_of(table, row), overlay.rank * sizeof(float));
    }
  }
  seal(bytes, needed);
  written = needed;
  return LORANK_OK;
}

}  // namespace lorank
