// Structs that start with their size.
#include <cstddef>

#include "model/served.hpp"

using namespace served;

TEST_CASE("a model of a program for the last soname is refused, and not written past its size") {
  const Floats items = {1, 0, 0, 1};
  const support::Buffer image = write(import(2, items, items));
  const uint32_t old_size = offsetof(lorank_model, opaque);
  const support::Buffer old_model(old_size);  // It notices a write past its end.
  *old_model.as<uint32_t>() = old_size;
  lorank_error error;
  CHECK(lorank_model_open(old_model.as<lorank_model>(), image.as(), image.size(), 0, &error) ==
        LORANK_BAD_ARGUMENT);
  CHECK(support::says(error, "another lorank.h"));
}

TEST_CASE("a size from no release is refused") {
  lorank_plsa_options options[2];
  for (const size_t size : {size_t{0}, size_t{8}, sizeof *options - 8, sizeof *options + 8}) {
    CHECK(lorank_plsa_defaults(options, static_cast<uint32_t>(size), nullptr) ==
          LORANK_BAD_ARGUMENT);
  }
}
