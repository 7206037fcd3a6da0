// Structs that start with their size, as callers of earlier and later releases pass them.
#include <cstddef>

#include "model/served.hpp"

using namespace served;

namespace {

// The size that a struct had when `field` was not yet in it.
template <class Sized>
uint32_t size_before(size_t field) {
  return static_cast<uint32_t>((field + alignof(Sized) - 1) / alignof(Sized) * alignof(Sized));
}

}  // namespace

TEST_CASE("an older caller's struct is neither read nor written past its size") {
  const Floats items = {1, 0, 0, 1};
  const support::Buffer image = write(import(2, items, items));
  const uint32_t model_size = size_before<lorank_model>(offsetof(lorank_model, term_sources));
  const support::Buffer old_model(model_size);  // It is junk, and notices a write past its end.
  auto* model = old_model.as<lorank_model>();
  model->size = model_size;
  REQUIRE(lorank_model_open(model, image.as(), image.size(), 0, nullptr) == LORANK_OK);
  CHECK(model->size == model_size);

  const Ids users = {1};
  lorank_query query = for_users(users);
  query.size = size_before<lorank_query>(offsetof(lorank_query, unused));
  query.unused = LORANK_NONE;
  CHECK(top(*model, query, 1)[0] == Ids{1});

  const lorank_image_options options = {offsetof(lorank_image_options, keep_rare), 0, 1,
                                        LORANK_NONE, LORANK_NONE};
  lorank_error error;
  CHECK(lorank_image_write(model, &options, nullptr, 0, &error) == LORANK_SHORT_BUFFER);
}

TEST_CASE("a size from no release is refused") {
  lorank_plsa_options options[2];
  for (const size_t size : {size_t{0}, size_t{8}, sizeof *options - 1, sizeof *options + 8}) {
    CHECK(lorank_plsa_defaults(options, static_cast<uint32_t>(size), nullptr) ==
          LORANK_BAD_ARGUMENT);
  }
}
