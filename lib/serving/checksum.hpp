// The one hash of docs/format.md: for checksums, model ids and the keys of ids.
#pragma once

#include <cstddef>
#include <cstdint>

namespace lorank {

// Images and saved state are little-endian and are used in place.
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "lorank needs a little-endian target");

// A change within any one 8-byte word always changes the result. `bytes` need no alignment. To hash
// several pieces, pass each result as the next seed.
uint64_t checksum(const void* bytes, size_t size, uint64_t seed = 0);

}  // namespace lorank
