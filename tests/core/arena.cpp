#include "core/arena.hpp"

#include "support/support.hpp"

using namespace lorank;

TEST_CASE("arrays start on cache lines, and fit the measured size wherever the buffer lies") {
  const support::Buffer buffer(1024);
  for (size_t shift = 0; shift < cache_line; shift += buffer_alignment) {
    char* start = buffer.as<char>() + shift;
    Arena arena(start, 20);
    const char* bytes = arena.take<char>(3).in(start);
    const float* floats = arena.take<float>(4, 8).in(start);
    CHECK(bytes >= start + 20);
    CHECK(reinterpret_cast<const char*>(floats) >= bytes + 3);
    CHECK(reinterpret_cast<const char*>(floats + 32) <= start + arena.size());
#if !defined(LORANK_RED_ZONES)  // Those take the room that cache lines would.
    // On 32-bit x86 a buffer may be 4 bytes off, and its arrays then are too.
    const size_t alignment = is_microcontroller ? 8 : cache_line;
    CHECK((reinterpret_cast<uintptr_t>(floats) + shift % 8) % alignment == 0);
    CHECK(arena.size() == (is_microcontroller ? 160 : 312));
#endif
  }
}

TEST_CASE("a size that overflows is an error") {
  Arena arena(nullptr);
  arena.take<float>(SIZE_MAX / 8, 3);
  uint64_t size = 0;
  CHECK(arena.measure(size, nullptr) == LORANK_TOO_LARGE);
}

TEST_CASE("a short or misaligned buffer is refused with a reason") {
  const support::Buffer buffer(1024);
  lorank_error error;
  CHECK(check_buffer(buffer.as(), 1024, 1024, 8, &error) == LORANK_OK);
  CHECK(check_buffer(buffer.as(), 1023, 1024, 8, &error) == LORANK_SHORT_BUFFER);
  CHECK(error.needed == 1024);
  CHECK(support::says(error, "has 1023 bytes and needs 1024"));
  CHECK(check_buffer(nullptr, 1024, 8, 8, &error) == LORANK_SHORT_BUFFER);
  CHECK(check_buffer(buffer.as<char>() + 4, 1000, 8, 8, &error) == LORANK_BAD_ARGUMENT);
}

TEST_CASE("a long reason is cut, not overrun") {
  lorank_error error;
  const std::string reason = std::string(sizeof error.reason - 3, 'x') + "{}";
  CHECK(fail(&error, LORANK_FULL, reason.c_str(), 123456) == LORANK_FULL);
  CHECK(std::strlen(error.reason) == sizeof error.reason - 1);
}
