#include "model/image.hpp"

#include <cstring>

#include "model/checksum.hpp"
#include "model/model.hpp"
#include "model/sketch.hpp"

namespace lorank {
namespace {

// Counts in 64 bits, which no header can overflow, and makes addresses as plain numbers, since they
// may lie outside the image until its size has been checked.
class Sections {
 public:
  explicit Sections(const void* image) : start_(reinterpret_cast<uintptr_t>(image)) {}

  template <class Element>
  void take(const Element*& section, uint32_t count) {
    section = static_cast<const Element*>(next(count, sizeof(Element)));
  }

  void take(lorank_strings& strings, uint32_t row_count, uint32_t byte_count) {
    if (byte_count == LORANK_NONE) return;
    take(strings.offsets, row_count + 1);
    take(strings.bytes, byte_count);
    strings.byte_count = byte_count;
  }

  const void* next(uint32_t count, uint32_t bytes_each) {
    const uintptr_t address = start_ + static_cast<uintptr_t>(size_);
    size_ += round_up(uint64_t{count} * bytes_each, cache_line);
    return reinterpret_cast<const void*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  uint64_t size() const { return size_; }

 private:
  uintptr_t start_;
  uint64_t size_ = image_header_size;
};

Status damaged(lorank_error* error) { return fail(error, LORANK_CORRUPT, "the image is damaged"); }

Status read_header(const void* image, uint64_t size, ImageHeader& header, lorank_error* error) {
  LORANK_TRY(require(image != nullptr && reinterpret_cast<uintptr_t>(image) % image_alignment == 0,
                     "the image is NULL or not aligned to 4 bytes", error));
  if (size >= sizeof header) std::memcpy(&header, image, sizeof header);
  if (size < sizeof header || header.magic != ImageHeader::expected_magic) {
    return fail(error, LORANK_CORRUPT, "this is not a lorank model");
  }
  LORANK_TRY(check_version(header.version, error));
  if (header.size <= size) return LORANK_OK;
  return fail(error, LORANK_CORRUPT, "the image is cut short: {} bytes of {}", size, header.size);
}

}  // namespace

uint64_t lay_out_image(const ImageHeader& header, const void* image, lorank_model& model) {
  model = {};
  model.kind = header.kind;
  model.rank = header.rank;
  model.id = header.model_id;
  model.weight_decay = header.weight_decay;
  model.candidates = header.candidates;
  model.document_prior = header.document_prior;

  Sections sections(image);
  const bool int8 = (header.flags & ImageHeader::int8_flag) != 0;
  for (uint32_t side = LORANK_ITEMS; side <= LORANK_USERS; ++side) {
    const ImageHeader::Side& stored = header.sides[side];
    lorank_table& table = side == LORANK_ITEMS ? model.items : model.users;
    table.count = stored.count;
    table.stride = stride_for(header.rank, int8);
    table.rows = sections.next(table.count, table.stride * (int8 ? 1 : sizeof(float)));
    if (int8) sections.take(table.scales, table.count);
    sections.take(table.norms, table.count);
    sections.take(table.ids, table.count, stored.id_bytes);
    if (stored.id_bytes != LORANK_NONE) sections.take(table.id_index, 2 * table.count);
    sections.take(table.labels, table.count, stored.label_bytes);
  }
  sections.take(model.popularity, model.items.count);
  if (header.seen_count != LORANK_NONE) {
    model.seen.row_count = model.users.count;
    model.seen.column_count = model.items.count;
    model.seen.entry_count = header.seen_count;
    sections.take(model.seen.offsets, model.users.count + 1);
    sections.take(model.seen.columns, header.seen_count);
  }
  if ((header.flags & ImageHeader::sketch_flag) != 0) {
    model.sketch =
        sections.next(sketch_panel_count(model.items.count), sketch_panel_bytes(model.rank));
  }
  return sections.size();
}

Status open_image(const void* image, uint64_t size, lorank_model& model, lorank_error* error) {
  ImageHeader header;
  LORANK_TRY(read_header(image, size, header, error));
  const bool sound = lay_out_image(header, image, model) == header.size &&
                     header.flags <= (ImageHeader::int8_flag | ImageHeader::sketch_flag) &&
                     model.items.count <= LORANK_MAX_ROWS && model.users.count <= LORANK_MAX_ROWS &&
                     has_sound_settings(model);
  if (!sound) return damaged(error);
  return LORANK_OK;
}

Status verify_image(const void* image, uint64_t size, lorank_error* error) {
  lorank_model model;
  LORANK_TRY(open_image(image, size, model, error));
  uint64_t own_size = 0;
  std::memcpy(&own_size, static_cast<const char*>(image) + offsetof(ImageHeader, size),
              sizeof own_size);
  if (!is_sealed(image, static_cast<size_t>(own_size))) return damaged(error);
  return LORANK_OK;
}

}  // namespace lorank
