// An image that opens is safe to use whatever its bytes, and so is saved state. The input edits the
// golden bytes, so no corpus is needed, and may have sizes and checksums mended to match.
#include "model/image.hpp"

#include "fuzz/serve.hpp"
#include "model/checksum.hpp"
#include "model/golden.h"

using namespace fuzz;

namespace {

template <size_t size>
Bytes edited(Input& input, const uint32_t (&words)[size]) {
  Bytes bytes(sizeof words);
  std::memcpy(bytes.data(), words, sizeof words);
  for (uint32_t left = input.up_to(15); left > 0; --left) {
    const uint32_t place = input.up_to(sizeof words - 1);
    input.ConsumeData(&bytes[place], std::min<size_t>(1 + input.up_to(7), sizeof words - place));
  }
  return bytes;
}

// Lets the header's counts change. Added sections repeat the earlier bytes.
void mend_size(Bytes& image) {
  lorank::ImageHeader header;
  std::memcpy(&header, image.data(), sizeof header);
  header.size = lorank::ImageLayout(header).size;
  if (header.size > 1 << 16) return;
  Bytes resized(header.size);
  for (size_t place = 0; place < resized.size(); ++place)
    resized[place] = image[place % image.size()];
  std::memcpy(resized.data(), &header, sizeof header);
  image.swap(resized);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Input input(data, size);
  const uint32_t which = input.up_to(2);
  Bytes image = which == 0   ? edited(input, golden_float32)
                : which == 1 ? edited(input, golden_int8)
                             : edited(input, golden_topics);
  if (!input.rarely()) mend_size(image);
  if (input.rarely()) image = Bytes(image.begin(), image.begin() + input.up_to(127));

  Bytes overlay;
  if (input.ConsumeBool()) {
    overlay = edited(input, golden_overlay);
    lorank::seal(overlay.data(), overlay.size());
  }
  Bytes profile;
  if (input.ConsumeBool()) {
    profile = edited(input, golden_profile);
    lorank::seal(profile.data(), profile.size() - 2);  // Less its padding.
  }

  lorank_image_verify(image.data(), image.size(), nullptr);
  lorank_model model{};
  model.size = sizeof model;
  if (lorank_model_open(&model, image.data(), image.size(), input.up_to(4), nullptr) == LORANK_OK) {
    serve(input, model, profile, overlay);
  }
  return 0;
}
