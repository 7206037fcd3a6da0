// An image that opens is safe to use whatever its bytes, and so is saved state. The input edits the
// golden bytes, so no corpus is needed, and may have sizes and checksums mended to match.
#include "model/image.hpp"

#include "fuzz/serve.hpp"
#include "model/checksum.hpp"
#include "model/golden.h"

using namespace fuzz;

namespace {

template <class Words>
Bytes edited(Input& input, const Words& words) {
  const auto size = static_cast<uint32_t>(std::size(words) * sizeof words[0]);
  Bytes bytes(size);
  std::memcpy(bytes.data(), std::data(words), size);
  for (uint32_t left = input.up_to(15); left > 0; --left) {
    const uint32_t place = input.up_to(size - 1);
    input.ConsumeData(&bytes[place], std::min(1 + input.up_to(7), size - place));
  }
  return bytes;
}

// The golden recommender, with the histories and the mix that its format lacked.
Bytes mixed_image() {
  lorank_model model{};
  model.size = sizeof model;
  expect(lorank_model_open(&model, golden_float32, sizeof golden_float32, 0, nullptr) == LORANK_OK);
  const uint32_t offsets[] = {0, 3, 5};
  const uint32_t events[] = {1, 3 | LORANK_SAME_BASKET, 1, 0, 2};
  const float values[] = {1, 0, 2, 1, -1};
  const double times[] = {1, 1, 2, 0, 3};
  model.histories = {2, 5, offsets, events, values, times, 0};

  const uint32_t count = model.items.count;
  Ids words(lorank::Mix::size_for(count, 2, 2 * count) / sizeof(uint32_t));
  auto& mix = *new (words.data()) lorank::Mix{{}, {0, 1}, 1, count, 2, 2 * count, 0, 0};
  for (lorank::Weights& weights : mix.weights) std::fill_n(weights.values, lorank::part::count, 1);
  for (uint32_t link = 0; link < 2 * count; ++link) {
    mix.links().in(&mix)[link] = lorank::Link::of(link % count, link % 3 == 0, 1, 0.5F);
    mix.link_offsets().in(&mix)[link / 2 + 1] = link + 1;
  }
  lorank::set_mix(model, &mix);
  Bytes image;
  expect(measured(image, [&](void* bytes, uint64_t size, lorank_error* error) {
    return lorank_image_write(&model, nullptr, bytes, size, error);
  }));
  return image;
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
  if (const auto slot = lorank::ImageLayout(header).mix; slot.is_present()) {
    lorank::Mix& mix = *slot.in(resized.data());
    mix.item_count = header.sides[LORANK_ITEMS].count;
    mix.bias_row_count = header.bias_row_count;
    mix.link_count = header.link_count;
  }
  image.swap(resized);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Input input(data, size);
  static const Bytes mixed = mixed_image();
  const uint32_t which = input.up_to(4);
  Bytes image = which == 0   ? edited(input, golden_float32)
                : which == 1 ? edited(input, golden_int8)
                : which == 2 ? edited(input, golden_topics)
                             : edited(input, mixed);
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

  expect((lorank_image_verify(image.data(), image.size(), nullptr) == LORANK_OK) ==
         verifies_by_pages(input, image));
  lorank_model model{};
  model.size = sizeof model;
  if (lorank_model_open(&model, image.data(), image.size(), input.up_to(4), nullptr) == LORANK_OK) {
    serve(input, model, profile, overlay);
  }
  return 0;
}
