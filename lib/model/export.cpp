// Writes a model, with the rows of its overlay, as an image.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/arguments.hpp"
#include "core/order.hpp"
#include "model/checksum.hpp"
#include "model/image.hpp"
#include "model/prior.hpp"
#include "model/sketch.hpp"

namespace lorank {
namespace {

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

// Copies `seen` without its stored zeros, unless the arrays are null, and counts its entries.
uint32_t copy_seen(const lorank_matrix& seen, uint32_t row_count, uint32_t* offsets,
                   uint32_t* items) {
  uint32_t count = 0;
  for (uint32_t row = 0; row < row_count; ++row) {
    const SparseRow entries = row < seen.row_count ? row_of(seen, row) : SparseRow{};
    for (uint32_t entry = 0; entry < entries.size; ++entry) {
      if (!entries.holds(entry)) continue;
      if (items != nullptr) items[count] = entries.columns[entry];
      ++count;
    }
    if (offsets != nullptr) offsets[row + 1] = count;
  }
  return count;
}

// ---- Repeated ids ----

Status refuse_repeat(uint32_t row, uint32_t other, lorank_error* error) {
  return fail_at(error, LORANK_BAD_ARGUMENT, "row {} has the same id as row {}",
                 std::max(row, other), std::min(row, other));
}

// Fills in the index of some rows. Sorting brings equal ids together. Any number may be empty.
Status index_ids(const lorank_strings& ids, Range rows, IndexEntry* index, lorank_error* error) {
  for (uint32_t row = rows.begin; row < rows.end; ++row) {
    index[row - rows.begin] = {static_cast<uint32_t>(key_of(text_of(ids, row))), row};
  }
  const auto before = [&](IndexEntry a, IndexEntry b) {
    if (a.key != b.key) return a.key < b.key;
    return compare(text_of(ids, a.row), text_of(ids, b.row)) < 0;
  };
  heap_sort(index, rows.size(), before);
  for (uint32_t place = 1; place < rows.size(); ++place) {
    if (before(index[place - 1], index[place]) || text_of(ids, index[place].row).size == 0)
      continue;
    return refuse_repeat(index[place - 1].row, index[place].row, error);
  }
  return LORANK_OK;
}

// With no memory but the stack, ids are indexed a block at a time, and each block meets all the
// later ones. That takes quadratic time, so past one block it is only for the sake of an old image.
constexpr uint32_t id_block = for_speed ? 2048 : 32;

Status check_ids_differ(const lorank_table& table, lorank_error* error) {
  IndexEntry index[id_block];
  for (uint32_t first = 0; first < table.count; first += id_block) {
    const Range block = {first, std::min(first + id_block, table.count)};
    LORANK_TRY(index_ids(table.ids, block, index, error));
    for (uint32_t row = block.end; row < table.count; ++row) {
      const lorank_text id = text_of(table.ids, row);
      const auto key = static_cast<uint32_t>(key_of(id));
      for (uint32_t place = index_place(index, block.size(), key);
           id.size > 0 && place < block.size() && index[place].key == key; ++place) {
        const uint32_t other = index[place].row;
        if (compare(text_of(table.ids, other), id) == 0) return refuse_repeat(row, other, error);
      }
    }
  }
  return LORANK_OK;
}

// ---- The image ----

enum class Name { id, label };

class Export {
 public:
  Export(const Model& model, const lorank_image_options& options)
      : model_(model),
        options_(options),
        hides_rare_(options.items_only != 0 && options.keep_rare == 0) {}

  Status plan(lorank_error* error) {
    header_.magic = ImageHeader::expected_magic;
    header_.version = LORANK_FORMAT_VERSION;
    header_.model_id = model_.imported ? id_of_factors(model_.items, model_.rank) : model_.id;
    header_.kind = model_.kind;
    header_.rank = model_.rank;
    header_.weight_decay = model_.settings.weight_decay;
    header_.candidates = model_.settings.candidates;
    header_.document_prior = model_.settings.document_prior;
    header_.count_unit = model_.settings.count_unit;
    header_.tokens = model_.tokens;
    const bool sketched = !is_microcontroller && !is_topic_model() &&
                          deserves_sketch(row_count(model_, LORANK_ITEMS), model_.rank);
    header_.flags = (options_.int8 != 0 ? ImageHeader::int8_flag : 0) |
                    (sketched ? ImageHeader::sketch_flag : 0) |
                    (model_.term_sources != nullptr ? ImageHeader::sources_flag : 0) |
                    (model_.prior != nullptr ? ImageHeader::prior_flag : 0);
    header_.seen_count = LORANK_NONE;
    header_.sides[LORANK_USERS] = {0, LORANK_NONE, LORANK_NONE};
    LORANK_TRY(plan_side(LORANK_ITEMS, error));
    LORANK_TRY(check_items(error));
    if (options_.items_only != 0) return LORANK_OK;
    LORANK_TRY(plan_side(LORANK_USERS, error));
    return model_.seen.offsets == nullptr ? LORANK_OK : plan_seen(error);
  }

  Status write(void* image, uint64_t size, lorank_error* error) {
    const ImageLayout layout(header_);
    const auto needed = static_cast<size_t>(header_.size = layout.size);
    if (needed != layout.size) {
      return fail(error, LORANK_TOO_LARGE, "the size overflows the address space");
    }
    LORANK_TRY(check_buffer(image, size, needed, image_alignment, error));
    LORANK_TRY(check_apart({image, needed}, model_, error));
    LORANK_TRY(check_ids(load<uint64_t>(image) == ImageHeader::expected_magic, error));

    std::memset(image, 0, needed);
    Model written;
    read_image(header_, layout, image, written);
    for (uint32_t side = LORANK_ITEMS; side <= LORANK_USERS; ++side) {
      const ImageLayout::Side& out = layout.sides[side];
      const lorank_table& table = table_of(written, side);
      for (uint32_t row = 0; row < table.count; ++row) write_row(side, row, out, image);
      if (out.labels.offsets.is_present()) copy_names(side, Name::label, out.labels, image);
      if (!out.ids.offsets.is_present()) continue;
      copy_names(side, Name::id, out.ids, image);
      LORANK_TRY(index_ids(table.ids, {0, table.count}, out.id_index.in(image), error));
    }
    write_item_counts(layout, image);
    if (layout.prior.is_present()) {
      std::copy_n(model_.prior, prior_size(model_.kind, model_.rank), layout.prior.in(image));
    }
    if (layout.seen_offsets.is_present()) {
      copy_seen(model_.seen, written.users.count, layout.seen_offsets.in(image),
                layout.seen_items.in(image));
    }
    if (!is_microcontroller && layout.sketch.is_present()) {
      build_sketch(written, layout.sketch.in(image));
    }
    std::memcpy(image, &header_, sizeof header_);
    seal(image, needed);
    return LORANK_OK;
  }

 private:
  bool is_topic_model() const { return model_.kind == LORANK_PLSA; }

  // Whether a row comes from one user or one document alone, and is to be left out. A term of no
  // document goes too, or the blanks would tell which terms had one.
  bool is_hidden(uint32_t side, uint32_t row) const {
    if (!hides_rare_ || side != LORANK_ITEMS || row >= model_.items.count) return false;
    if (!is_topic_model()) return popularity_of(model_, row) == 1;
    return model_.term_sources != nullptr && model_.term_sources[row] != several_sources;
  }

  const lorank_strings& stored_names(uint32_t side, Name name) const {
    return name == Name::id ? table_of(model_, side).ids : table_of(model_, side).labels;
  }

  // Where only added rows have ids, the model's own get their numbers, written in `digits`.
  lorank_text name_of(uint32_t side, Name name, uint32_t row, char (&digits)[10]) const {
    if (is_topic_model() && is_hidden(side, row)) return {"", 0};
    if (row >= table_of(model_, side).count) {
      return name == Name::id ? id_of(model_, side, row) : lorank_text{"", 0};
    }
    const lorank_strings& stored = stored_names(side, name);
    if (stored.offsets != nullptr) return text_of(stored, row);
    uint32_t size = 0;
    for (; row > 0 || size == 0; row /= 10) {
      digits[sizeof digits - ++size] = static_cast<char>('0' + row % 10);
    }
    return {digits + sizeof digits - size, size};
  }

  // Copies one side's ids or labels, unless the image is null, and counts their bytes.
  uint64_t copy_names(uint32_t side, Name name, const ImageLayout::Names& out, void* image) const {
    uint64_t size = 0;
    for (uint32_t row = 0; row < row_count(model_, side); ++row) {
      char digits[10];
      const lorank_text text = name_of(side, name, row, digits);
      if (image != nullptr) std::memcpy(out.bytes.in(image) + size, text.bytes, text.size);
      size += text.size;
      if (image != nullptr) out.offsets.in(image)[row + 1] = static_cast<uint32_t>(size);
    }
    return size;
  }

  Status plan_names(uint32_t side, Name name, uint32_t& byte_count, lorank_error* error) const {
    const uint32_t own_count = table_of(model_, side).count;
    const lorank_strings& stored = stored_names(side, name);
    bool present = stored.offsets != nullptr;
    for (uint32_t row = 0; present && row < own_count; ++row) {
      if (text_of(stored, row).size != stored.offsets[row + 1] - stored.offsets[row]) {
        return fail_at(error, LORANK_BAD_ARGUMENT, "row {}: an id or label is out of bounds", row);
      }
    }
    // Added rows need no stored ids if theirs are just their numbers.
    for (uint32_t row = own_count; name == Name::id && row < row_count(model_, side); ++row) {
      present = present || key_of(model_, side, row) != row;
    }
    const uint64_t size = present ? copy_names(side, name, {}, nullptr) : 0;
    if (size >= LORANK_NONE) return fail(error, LORANK_TOO_LARGE, "ids or labels pass 4 GB");
    byte_count = present ? static_cast<uint32_t>(size) : LORANK_NONE;
    return LORANK_OK;
  }

  Status plan_side(uint32_t side, lorank_error* error) {
    ImageHeader::Side& counts = header_.sides[side];
    counts.count = row_count(model_, side);
    LORANK_TRY(plan_names(side, Name::id, counts.id_bytes, error));
    return plan_names(side, Name::label, counts.label_bytes, error);
  }

  // `seen` may cover the overlay's rows, or stop before them.
  Status plan_seen(lorank_error* error) {
    const lorank_matrix& seen = model_.seen;
    LORANK_TRY(check_matrix(&seen, error));
    LORANK_TRY(check_shape(
        seen, std::clamp(seen.row_count, model_.users.count, row_count(model_, LORANK_USERS)),
        std::clamp(seen.column_count, model_.items.count, row_count(model_, LORANK_ITEMS)), error));
    header_.seen_count = copy_seen(seen, seen.row_count, nullptr, nullptr);
    return LORANK_OK;
  }

  Status check_items(lorank_error* error) const {
    for (uint32_t item = 0; item < model_.items.count; ++item) {
      if (!std::isfinite(popularity_of(model_, item))) {
        return fail_at(error, LORANK_BAD_ARGUMENT, "item {}: popularity is not finite", item);
      }
    }
    const bool named =
        model_.items.ids.offsets != nullptr || model_.items.labels.offsets != nullptr;
    return require(
        !(hides_rare_ && is_topic_model() && named && model_.term_sources == nullptr),
        "this model does not say which terms only one document had: fit it again, or set keep_rare",
        error);
  }

  // Ids that have an index are known to differ, and an overlay checks its own as they come.
  Status check_ids(bool over_an_image, lorank_error* error) const {
    for (uint32_t side = LORANK_ITEMS; side <= LORANK_USERS; ++side) {
      const lorank_table& table = table_of(model_, side);
      const bool is_new = header_.sides[side].id_bytes != LORANK_NONE && table.id_index == nullptr;
      if (is_new && (over_an_image || table.count <= id_block)) {
        LORANK_TRY(check_ids_differ(table, error));
      }
    }
    return LORANK_OK;
  }

  void write_row(uint32_t side, uint32_t row, const ImageLayout::Side& out, void* image) const {
    const bool hidden = is_hidden(side, row);
    float& norm = out.norms.in(image)[row];
    if (!hidden) norm = write_vector(side, row, out, image);
    if (hidden || (side == LORANK_ITEMS && is_retired(model_, row))) norm = retired_norm;
  }

  // Returns its norm as it is stored.
  float write_vector(uint32_t side, uint32_t row, const ImageLayout::Side& out, void* image) const {
    const uint32_t rank = model_.rank;
    const size_t start = size_t{row} * stride_for(rank, out.scales.is_present());
    if (!out.scales.is_present()) {
      float* vector = Slot<float>{out.rows.offset}.in(image) + start;
      copy_row(model_, side, row, vector);
      return norm_of(vector, rank);
    }
    int8_t* units = Slot<int8_t>{out.rows.offset}.in(image) + start;
    float& scale = out.scales.in(image)[row];
    const lorank_table table = table_holding(model_, side, row);
    const size_t source = size_t{row} * table.stride;
    if (table.scales == nullptr) {
      scale = quantise(static_cast<const float*>(table.rows) + source, rank, units);
    } else {
      std::copy_n(static_cast<const int8_t*>(table.rows) + source, rank, units);
      scale = table.scales[row];
    }
    int32_t squares = 0;
    for (uint32_t k = 0; k < rank; ++k) squares += units[k] * units[k];
    return std::abs(scale) * std::sqrt(static_cast<float>(squares));
  }

  void write_item_counts(const ImageLayout& layout, void* image) const {
    // To a topic model, a popularity of 0 means a term that training never saw.
    const bool all_known = is_topic_model() && model_.popularity == nullptr;
    for (uint32_t item = 0; item < header_.sides[LORANK_ITEMS].count; ++item) {
      if (is_hidden(LORANK_ITEMS, item)) continue;
      layout.popularity.in(image)[item] = all_known ? 1 : popularity_of(model_, item);
      if (!layout.term_sources.is_present()) continue;
      layout.term_sources.in(image)[item] =
          item < model_.items.count ? model_.term_sources[item] : several_sources;
    }
  }

  const Model& model_;
  const lorank_image_options& options_;
  const bool hides_rare_;
  ImageHeader header_ = {};
};

}  // namespace
}  // namespace lorank

using namespace lorank;

int32_t lorank_image_write(const lorank_model* given, const lorank_image_options* given_options,
                           void* image, uint64_t image_size, lorank_error* error) {
  Model model;
  lorank_image_options options{};
  LORANK_TRY(read_any_model(given, model, error));
  if (given_options != nullptr) LORANK_TRY(read_sized(given_options, options, error));
  Export writer(model, options);
  LORANK_TRY(writer.plan(error));
  return writer.write(image, image_size, error);
}
