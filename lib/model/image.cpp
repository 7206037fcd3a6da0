#include "model/image.hpp"

#include "core/arguments.hpp"
#include "model/checksum.hpp"
#include "model/pages.hpp"
#include "model/prior.hpp"
#include "model/sketch.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

lorank_strings read_names(const ImageLayout::Names& names, const void* image, uint32_t byte_count) {
  if (!names.offsets.is_present()) return {};
  return {names.offsets.in(image), names.bytes.in(image), byte_count};
}

Status damaged(lorank_error* error) { return fail(error, LORANK_CORRUPT, "the image is damaged"); }

constexpr char not_an_image[] = "this is not a lorank model";

bool is_sound(const ImageHeader& header, const ImageLayout& layout) {
  return layout.size == header.size && header.flags <= ImageHeader::all_flags &&
         header.bias_row_count <= question_count;
}

Status verify_page(const void* given, lorank_error* error) {
  constexpr uint32_t signature = 0x5650524C;  // "LRPV"
  Pages* pages = nullptr;
  LORANK_TRY(Pages::open(
      given, signature, sizeof(ImageHeader), [](Region) { return false; }, pages, error));
  auto& header = pages->state<ImageHeader>();
  if (pages->is_new()) {
    LORANK_TRY(load_header(pages->page().start, pages->page().size, not_an_image, header, error));
    if (!is_sound(header, ImageLayout(header))) return damaged(error);
  }
  return pages->verify(header.size, header.checksum, error);
}

}  // namespace

Status open_image(const void* image, uint64_t size, Model& model, lorank_error* error) {
  LORANK_TRY(require(image != nullptr && reinterpret_cast<uintptr_t>(image) % image_alignment == 0,
                     "the image is NULL or not aligned to 4 bytes", error));
  ImageHeader header;
  LORANK_TRY(load_header(image, size, not_an_image, header, error));
  if (header.size > size) {
    return fail(error, LORANK_CORRUPT, "the image is cut short: {} bytes of {}", size, header.size);
  }
  const ImageLayout layout(header);
  if (!is_sound(header, layout)) return damaged(error);
  read_image(header, layout, image, model);
  const Mix* const mix = mix_of(model);
  if (mix != nullptr &&
      (mix->item_count != model.items.count || mix->bias_row_count != header.bias_row_count ||
       mix->link_count != header.link_count)) {
    return damaged(error);
  }
  const bool sound = model.items.count <= LORANK_MAX_ROWS && model.users.count <= LORANK_MAX_ROWS &&
                     has_sound_settings(model);
  return sound ? LORANK_OK : damaged(error);
}

size_t ImageLayout::take_bytes(uint32_t count, uint32_t bytes_each) {
  const auto offset = static_cast<size_t>(size);
  size += round_up(uint64_t{count} * bytes_each, cache_line);
  return offset;
}

void ImageLayout::take(Names& names, uint32_t row_count, uint32_t byte_count) {
  if (byte_count == LORANK_NONE) return;
  take(names.offsets, row_count + 1);
  take(names.bytes, byte_count);
}

ImageLayout::ImageLayout(const ImageHeader& header) {
  const bool int8 = header.has(ImageHeader::int8_flag);
  for (uint32_t number = LORANK_ITEMS; number <= LORANK_USERS; ++number) {
    const auto [count, id_bytes, label_bytes] = header.sides[number];
    Side& side = sides[number];
    take(side.rows, count, stride_for(header.rank, int8) * (int8 ? 1 : sizeof(float)));
    if (int8) take(side.scales, count);
    take(side.norms, count);
    take(side.ids, count, id_bytes);
    if (id_bytes != LORANK_NONE) take(side.id_index, count);
    take(side.labels, count, label_bytes);
  }
  const uint32_t item_count = header.sides[LORANK_ITEMS].count;
  take(popularity, item_count);
  if (header.seen_count != LORANK_NONE) {
    take(seen_offsets, header.sides[LORANK_USERS].count + 1);
    take(seen_items, header.seen_count);
  }
  if (header.has(ImageHeader::sketch_flag)) {
    take(sketch, sketch_panel_count(item_count),
         sketch_panel_bytes(header.rank, header.bias_row_count));
  }
  if (header.has(ImageHeader::sources_flag)) take(term_sources, item_count);
  if (header.has(ImageHeader::prior_flag)) {
    header.kind == LORANK_PLSA ? take(topic_sizes, header.rank)
                               : take(prior, prior_size(header.rank));
  }
  if (header.has(ImageHeader::user_counts_flag)) take(user_counts, item_count);
  if (header.has(ImageHeader::histories_flag)) {
    take(event_offsets, header.sides[LORANK_USERS].count + 1);
    take(events, header.event_count);
    if (header.has(ImageHeader::values_flag)) take(event_values, header.event_count);
    if (header.has(ImageHeader::times_flag)) take(event_times, header.event_count);
  }
  if (header.has(ImageHeader::mix_flag)) {
    mix.offset = static_cast<size_t>(size);
    size +=
        round_up(Mix::size_for(item_count, header.bias_row_count, header.link_count), cache_line);
  }
  if (header.stop_word_bytes > 0) take(stop_words, header.stop_word_bytes);
}

void read_image(const ImageHeader& header, const ImageLayout& layout, const void* image,
                Model& model) {
  model = {};
  Own& own = own_of(model);
  model.size = sizeof model;
  model.kind = header.kind;
  model.rank = header.rank;
  model.id = header.model_id;
  const bool has_old_words = header.version == 1 && header.kind == LORANK_PLSA;
  model.tokens = has_old_words ? uint32_t{LORANK_WORDS_V1} : header.tokens;
  model.stop_words = {layout.stop_words.read(image), header.stop_word_bytes};
  model.keep_english = header.has(ImageHeader::english_flag) ? 1 : 0;
  model.document_prior = header.document_prior;
  model.count_unit = header.count_unit;
  for (uint32_t number = LORANK_ITEMS; number <= LORANK_USERS; ++number) {
    const ImageHeader::Side& counts = header.sides[number];
    const ImageLayout::Side& side = layout.sides[number];
    lorank_table& table = number == LORANK_ITEMS ? model.items : model.users;
    table = {counts.count,
             stride_for(header.rank, side.scales.is_present()),
             side.rows.in(image),
             side.scales.read(image),
             read_names(side.ids, image, counts.id_bytes),
             read_names(side.labels, image, counts.label_bytes)};
    own.sides[number] = {side.norms.in(image), side.id_index.read(image), table.ids.bytes};
  }
  model.popularity = layout.popularity.in(image);
  if (layout.seen_offsets.is_present()) {
    model.seen = {model.users.count,           model.items.count,
                  header.seen_count,           layout.seen_offsets.in(image),
                  layout.seen_items.in(image), nullptr};
  }
  model.user_counts = header.was_trained != 0 ? model.popularity : layout.user_counts.read(image);
  if (layout.event_offsets.is_present()) {
    model.histories = {model.users.count,
                       header.event_count,
                       layout.event_offsets.in(image),
                       layout.events.in(image),
                       layout.event_values.read(image),
                       layout.event_times.read(image),
                       header.half_life};
  }
  set_mix(model, layout.mix.read(image));
  own.sketch = layout.sketch.read(image);
  own.topic_sizes = layout.topic_sizes.read(image);
  own.prior = layout.prior.read(image);
  own.term_sources = layout.term_sources.read(image);
}

}  // namespace lorank

using namespace lorank;

int32_t lorank_model_open(lorank_model* given, const void* image, uint64_t image_size, uint32_t isa,
                          lorank_error* error) {
  Model model;
  LORANK_TRY(check_sized(given, error));
  LORANK_TRY(choose_isa(isa, error));
  LORANK_TRY(open_image(image, image_size, model, error));
  model.isa = isa;
  *given = model;
  return LORANK_OK;
}

int32_t lorank_image_verify(const void* image, uint64_t image_size, lorank_error* error) {
  if (image_size == LORANK_PAGED) return verify_page(image, error);
  Model model;
  LORANK_TRY(open_image(image, image_size, model, error));
  const auto own_size = static_cast<size_t>(load<ImageHeader>(image).size);
  return is_sealed(image, own_size) ? LORANK_OK : damaged(error);
}
