// The model image of docs/format.md. One routine places its sections, for reading and for writing.
#pragma once

#include <cstdint>

#include "core/status.hpp"

namespace lorank {

constexpr size_t image_alignment = 4;
constexpr size_t image_header_size = 128;

// An image is aligned to only 4 bytes, so its header is copied in and out.
struct ImageHeader {
  static constexpr uint64_t expected_magic = 0x0A6B6E61726F6C89;  // "\x89lorank\n"

  static constexpr uint32_t int8_flag = 1;
  static constexpr uint32_t sketch_flag = 2;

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
  float weight_decay;
  uint32_t candidates;
  float document_prior;
  uint32_t seen_count;
  Side sides[2];
};
static_assert(sizeof(ImageHeader) == 88);

// Points a model's arrays at their places in `image`, without reading it, and returns its size.
uint64_t lay_out_image(const ImageHeader& header, const void* image, lorank_model& model);

// Sets all of `model` but its size and isa.
[[nodiscard]] Status open_image(const void* image, uint64_t size, lorank_model& model,
                                lorank_error* error);

[[nodiscard]] Status verify_image(const void* image, uint64_t size, lorank_error* error);

// For a model that has passed check_readable.
[[nodiscard]] Status write_image(const lorank_model& model, const lorank_image_options& options,
                                 void* image, uint64_t size, lorank_error* error);

}  // namespace lorank
