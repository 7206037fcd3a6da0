// What the formats of docs/format.md share: a version, and one hash for checksums and ids.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/status.hpp"

namespace lorank {

// A value from bytes at any alignment.
template <class Value>
Value load(const void* bytes) {
  Value value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// A change within any one 8-byte word always changes the result. `bytes` need no alignment. To hash
// several pieces, pass each result as the next seed.
uint64_t checksum(const void* bytes, size_t size, uint64_t seed = 0);

// Each format starts with 8 bytes of magic, and then the checksum of all the rest.
constexpr size_t seal_offset = 8;
void seal(void* bytes, size_t size);
bool is_sealed(const void* bytes, size_t size);

// That checksum is the sum of these over any parts that are cut at multiples of 8 from 16 on.
uint64_t share_of_seal(const void* bytes, uint64_t offset, size_t size);

[[nodiscard]] inline Status check_version(uint32_t version, lorank_error* error) {
  if (version >= 1 && version <= LORANK_FORMAT_VERSION) return LORANK_OK;
  return fail(error, LORANK_UNSUPPORTED, "the data has format {} and this library reads up to {}",
              version, LORANK_FORMAT_VERSION);
}

// Copies out a format's header, if it has its magic and a known version. `refusal` is the reason
// for bytes of another kind.
template <class Header>
[[nodiscard]] Status load_header(const void* bytes, uint64_t size, const char* refusal,
                                 Header& header, lorank_error* error) {
  if (size < sizeof header || load<uint64_t>(bytes) != Header::expected_magic)
    return fail(error, LORANK_CORRUPT, refusal);
  std::memcpy(&header, bytes, sizeof header);
  return check_version(header.version, error);
}

}  // namespace lorank
