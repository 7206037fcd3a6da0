// The model image of docs/format.md. One routine places its sections, for reading and for writing.
#pragma once

#include <cstdint>

#include "core/arena.hpp"
#include "model/ids.hpp"
#include "model/model.hpp"

namespace lorank {

constexpr size_t image_alignment = 4;
constexpr size_t image_header_size = 128;

// An image is aligned to only 4 bytes, so its header is copied in and out.
struct ImageHeader {
  static constexpr uint64_t expected_magic = 0x0A6B6E61726F6C89;  // "\x89lorank\n"

  static constexpr uint32_t int8_flag = 1;
  static constexpr uint32_t sketch_flag = 2;
  static constexpr uint32_t sources_flag = 4;
  static constexpr uint32_t prior_flag = 8;
  static constexpr uint32_t user_counts_flag = 16;
  static constexpr uint32_t histories_flag = 32;
  static constexpr uint32_t values_flag = 64;
  static constexpr uint32_t times_flag = 128;
  static constexpr uint32_t mix_flag = 256;
  static constexpr uint32_t english_flag = 512;
  static constexpr uint32_t all_flags = 1023;

  bool has(uint32_t flag) const { return (flags & flag) != 0; }

  // Where a count below may be LORANK_NONE, that means that its sections are absent.
  struct Side {
    uint32_t count;
    uint32_t id_bytes;
    uint32_t label_bytes;
  };

  uint64_t magic;
  uint64_t checksum;
  uint32_t version;
  uint32_t flags;
  uint64_t size;
  uint64_t model_id;
  uint32_t kind;
  uint32_t rank;
  uint32_t unused;
  uint32_t was_trained;  // Before format 3: not 0 if a recommender's popularity counts its users.
  float document_prior;
  uint32_t seen_count;
  Side sides[2];
  float count_unit;  // Format 1 has zeros from here on.
  uint32_t tokens;
  uint32_t event_count;  // Format 2 has zeros from here on.
  uint32_t bias_row_count;
  uint32_t link_count;
  uint32_t stop_word_bytes;
  double half_life;
};
static_assert(sizeof(ImageHeader) == 120);

// An array of an image. An offset of 0 means that it is absent.
template <class Element>
struct Section : Slot<Element> {
  bool is_present() const { return this->offset != 0; }
  const Element* read(const void* image) const { return is_present() ? this->in(image) : nullptr; }
};

// Where a header puts each array. The offsets mean nothing until `size` has been checked.
struct ImageLayout {
  explicit ImageLayout(const ImageHeader& header);

  struct Names {
    Section<uint32_t> offsets;
    Section<char> bytes;
  };
  struct Side {
    Section<char> rows;
    Section<float> scales;
    Section<float> norms;
    Names ids;
    Section<IndexEntry> id_index;
    Names labels;
  };

  Side sides[2] = {};
  Section<float> popularity = {};
  Section<uint32_t> seen_offsets = {};
  Section<uint32_t> seen_items = {};
  Section<char> sketch = {};
  Section<uint32_t> term_sources = {};
  Section<float> topic_sizes = {};
  Section<float> prior = {};
  Section<float> user_counts = {};
  Section<uint32_t> event_offsets = {};
  Section<uint32_t> events = {};
  Section<float> event_values = {};
  Section<double> event_times = {};
  Section<Mix> mix = {};
  Section<char> stop_words = {};
  uint64_t size = image_header_size;  // In 64 bits, which no header can overflow.

 private:
  size_t take_bytes(uint32_t count, uint32_t bytes_each);
  template <class Element>
  void take(Section<Element>& section, uint32_t count, uint32_t bytes_each = sizeof(Element)) {
    section.offset = take_bytes(count, bytes_each);
  }
  void take(Names& names, uint32_t row_count, uint32_t byte_count);
};

// Checks the header and the size, in constant time. No instruction set is chosen.
[[nodiscard]] Status open_image(const void* image, uint64_t size, Model& model,
                                lorank_error* error);

// The model in an image of this header and layout, with no instruction set chosen.
void read_image(const ImageHeader& header, const ImageLayout& layout, const void* image,
                Model& model);

}  // namespace lorank
