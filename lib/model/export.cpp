// Writes a model, with the rows of its overlay, as an image.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/sort.hpp"
#include "model/checksum.hpp"
#include "model/ids.hpp"
#include "model/image.hpp"
#include "model/model.hpp"
#include "model/sketch.hpp"

namespace lorank {
namespace {

using Names = lorank_strings lorank_table::*;  // Ids or labels.

// Copies one side's ids or labels into `out`, unless that is null, and counts their bytes.
uint64_t copy_names(const lorank_model& model, uint32_t side, Names names,
                    const lorank_strings* out) {
  uint64_t size = 0;
  for (uint32_t row = 0; row < row_count(model, side); ++row) {
    uint32_t own_row = row;
    const lorank_strings strings = table_holding(model, side, own_row).*names;
    lorank_text text = text_of(strings, own_row);
    char digits[10];
    if (strings.offsets == nullptr && names == &lorank_table::ids) {
      text = {digits + sizeof digits, 0};
      for (uint32_t left = row; left > 0 || text.size == 0; left /= 10, ++text.size) {
        *writable(--text.bytes) = static_cast<char>('0' + left % 10);
      }
    }
    if (out != nullptr) std::memcpy(writable(out->bytes) + size, text.bytes, text.size);
    size += text.size;
    if (out != nullptr) writable(out->offsets)[row + 1] = static_cast<uint32_t>(size);
  }
  return size;
}

Status measure_names(const lorank_model& model, uint32_t side, Names names, uint32_t& byte_count,
                     lorank_error* error) {
  const lorank_table& table = table_of(model, side);
  const lorank_strings& strings = table.*names;
  bool present = strings.offsets != nullptr;
  for (uint32_t row = 0; present && row < table.count; ++row) {
    if (text_of(strings, row).size != strings.offsets[row + 1] - strings.offsets[row]) {
      return fail_at(error, LORANK_BAD_ARGUMENT, "row {}: an id or label is out of bounds", row);
    }
  }
  // Added rows need no stored ids if theirs are just their numbers.
  for (uint32_t row = table.count; row < row_count(model, side); ++row) {
    present = present || (names == &lorank_table::ids && key_of(model, side, row) != row);
  }
  const uint64_t size = present ? copy_names(model, side, names, nullptr) : 0;
  if (size >= LORANK_NONE) return fail(error, LORANK_TOO_LARGE, "ids or labels pass 4 GB");
  byte_count = present ? static_cast<uint32_t>(size) : LORANK_NONE;
  return LORANK_OK;
}

// Copies `seen` without its stored zeros into `out`, unless that is null, and counts its entries.
uint32_t copy_seen(const lorank_matrix& seen, const lorank_matrix* out) {
  uint32_t count = 0;
  for (uint32_t row = 0; row < (out == nullptr ? seen : *out).row_count; ++row) {
    const SparseRow entries = row < seen.row_count ? row_of(seen, row) : SparseRow{};
    for (uint32_t entry = 0; entry < entries.size; ++entry) {
      if (!entries.holds(entry)) continue;
      if (out != nullptr) writable(out->columns)[count] = entries.columns[entry];
      ++count;
    }
    if (out != nullptr) writable(out->offsets)[row + 1] = count;
  }
  return count;
}

// `seen` may cover the overlay's rows, or stop before them.
Status measure_seen(const lorank_model& model, uint32_t& entry_count, lorank_error* error) {
  const lorank_matrix& seen = model.seen;
  LORANK_TRY(check_matrix(&seen, error));
  LORANK_TRY(check_shape(
      seen, std::clamp(seen.row_count, model.users.count, row_count(model, LORANK_USERS)),
      std::clamp(seen.column_count, model.items.count, row_count(model, LORANK_ITEMS)), error));
  entry_count = copy_seen(seen, nullptr);
  return LORANK_OK;
}

Status plan(const lorank_model& model, const lorank_image_options& options, ImageHeader& header,
            lorank_error* error) {
  header = {};
  header.magic = ImageHeader::expected_magic;
  header.version = LORANK_FORMAT_VERSION;
  header.flags = options.int8 != 0 ? ImageHeader::int8_flag : 0;
  header.model_id = model.id;
  header.kind = model.kind;
  header.rank = model.rank;
  header.weight_decay = model.weight_decay;
  header.candidates = model.candidates;
  header.document_prior = model.document_prior;
  header.seen_count = LORANK_NONE;
  header.sides[LORANK_USERS] = {0, LORANK_NONE, LORANK_NONE};
  if (!is_microcontroller && model.kind != LORANK_PLSA &&
      deserves_sketch(row_count(model, LORANK_ITEMS), model.rank)) {
    header.flags |= ImageHeader::sketch_flag;
  }
  const uint32_t last_side = options.items_only != 0 ? LORANK_ITEMS : LORANK_USERS;
  for (uint32_t side = LORANK_ITEMS; side <= last_side; ++side) {
    ImageHeader::Side& stored = header.sides[side];
    stored.count = row_count(model, side);
    LORANK_TRY(measure_names(model, side, &lorank_table::ids, stored.id_bytes, error));
    LORANK_TRY(measure_names(model, side, &lorank_table::labels, stored.label_bytes, error));
  }
  for (uint32_t item = 0; item < model.items.count; ++item) {
    if (!std::isfinite(popularity_of(model, item))) {
      return fail_at(error, LORANK_BAD_ARGUMENT, "item {}: popularity is not finite", item);
    }
  }
  if (last_side == LORANK_ITEMS || model.seen.offsets == nullptr) return LORANK_OK;
  return measure_seen(model, header.seen_count, error);
}

// Returns the scale, at which the largest value is 127 units.
float quantise(const float* vector, uint32_t rank, int8_t* units) {
  float largest = 0;
  for (uint32_t k = 0; k < rank; ++k) largest = std::max(largest, std::abs(vector[k]));
  const float scale = largest / 127;
  for (uint32_t k = 0; scale > 0 && k < rank; ++k) {
    const float exact = std::clamp(vector[k] / scale, -127.0F, 127.0F);
    units[k] = static_cast<int8_t>(exact + std::copysign(0.5F, exact));
  }
  return scale;
}

// Returns the norm of the row as it is stored.
float write_row(const lorank_model& model, uint32_t side, uint32_t row, const lorank_table& out) {
  const size_t start = size_t{row} * out.stride;
  if (out.scales == nullptr) {
    float* vector = static_cast<float*>(writable(out.rows)) + start;
    copy_row(model, side, row, vector);
    return norm_of(vector, model.rank);
  }
  int8_t* units = static_cast<int8_t*>(writable(out.rows)) + start;
  float& scale = writable(out.scales)[row];
  const lorank_table table = table_holding(model, side, row);
  const size_t source = size_t{row} * table.stride;
  if (table.scales == nullptr) {
    scale = quantise(static_cast<const float*>(table.rows) + source, model.rank, units);
  } else {
    std::copy_n(static_cast<const int8_t*>(table.rows) + source, model.rank, units);
    scale = table.scales[row];
  }
  int32_t squares = 0;
  for (uint32_t k = 0; k < model.rank; ++k) squares += units[k] * units[k];
  return std::abs(scale) * std::sqrt(static_cast<float>(squares));
}

// Sorting also brings equal ids together.
Status write_index(const lorank_table& table, lorank_error* error) {
  auto* index = reinterpret_cast<IndexEntry*>(writable(table.id_index));
  for (uint32_t row = 0; row < table.count; ++row) {
    index[row] = {static_cast<uint32_t>(key_of(text_of(table.ids, row))), row};
  }
  const auto before = [&](IndexEntry a, IndexEntry b) {
    if (a.key != b.key) return a.key < b.key;
    return compare(text_of(table.ids, a.row), text_of(table.ids, b.row)) < 0;
  };
  heap_sort(index, table.count, before);
  for (uint32_t place = 1; place < table.count; ++place) {
    if (before(index[place - 1], index[place])) continue;
    const auto [first, second] = std::minmax(index[place - 1].row, index[place].row);
    return fail_at(error, LORANK_BAD_ARGUMENT, "row {} has the same id as row {}", second, first);
  }
  return LORANK_OK;
}

Status write_side(const lorank_model& model, uint32_t side, const lorank_table& out,
                  lorank_error* error) {
  for (uint32_t row = 0; row < out.count; ++row) {
    const float norm = write_row(model, side, row, out);
    writable(out.norms)[row] = side == LORANK_ITEMS && is_retired(model, row) ? retired_norm : norm;
  }
  if (out.labels.offsets != nullptr) copy_names(model, side, &lorank_table::labels, &out.labels);
  if (out.ids.offsets == nullptr) return LORANK_OK;
  copy_names(model, side, &lorank_table::ids, &out.ids);
  return write_index(out, error);
}

}  // namespace

Status write_image(const lorank_model& model, const lorank_image_options& options, void* image,
                   uint64_t size, lorank_error* error) {
  ImageHeader header;
  LORANK_TRY(plan(model, options, header, error));
  lorank_model out;
  header.size = lay_out_image(header, image, out);
  const auto needed = static_cast<size_t>(header.size);
  if (needed != header.size) {
    return fail(error, LORANK_TOO_LARGE, "the size overflows the address space");
  }
  LORANK_TRY(check_buffer(image, size, needed, image_alignment, error));

  std::memset(image, 0, needed);
  LORANK_TRY(write_side(model, LORANK_ITEMS, out.items, error));
  LORANK_TRY(write_side(model, LORANK_USERS, out.users, error));
  // To a topic model, a popularity of 0 means a term that training never saw.
  const bool all_known = model.kind == LORANK_PLSA && model.popularity == nullptr;
  for (uint32_t item = 0; item < out.items.count; ++item) {
    writable(out.popularity)[item] = all_known ? 1 : popularity_of(model, item);
  }
  if (out.seen.offsets != nullptr) copy_seen(model.seen, &out.seen);
  if (!is_microcontroller && out.sketch != nullptr) build_sketch(out);

  if (model.items.norms == nullptr) header.model_id = id_of_factors(model.items, model.rank);
  std::memcpy(image, &header, sizeof header);
  seal(image, needed);
  return LORANK_OK;
}

}  // namespace lorank
