// What the formats of docs/format.md share: a version, and one hash for checksums and ids.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/status.hpp"

namespace lorank {

// Images and saved state are little-endian and are used in place.
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "lorank needs a little-endian target");

// A change within any one 8-byte word always changes the result. `bytes` need no alignment. To hash
// several pieces, pass each result as the next seed.
uint64_t checksum(const void* bytes, size_t size, uint64_t seed = 0);

// Each format starts with 8 bytes of magic, and then the checksum of all the rest.
void seal(void* bytes, size_t size);
bool is_sealed(const void* bytes, size_t size);

[[nodiscard]] inline Status check_version(uint32_t version, lorank_error* error) {
  if (version == LORANK_FORMAT_VERSION) return LORANK_OK;
  return fail(error, LORANK_UNSUPPORTED, "the data has format {} and this library reads {}",
              version, LORANK_FORMAT_VERSION);
}

}  // namespace lorank
