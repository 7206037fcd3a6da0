#include "model/checksum.hpp"

#include <cstring>

#include "core/random.hpp"

namespace lorank {
namespace {

constexpr uint64_t seed_step = 0x9E3779B97F4A7C15U;

}  // namespace

// No word waits for the one before it, so the multiplies overlap.
uint64_t checksum(const void* bytes, size_t size, uint64_t seed) {
  const auto* next = static_cast<const unsigned char*>(bytes);
  uint64_t sum = seed + size;
  for (size_t done = 0; done < size; done += sizeof sum) {
    uint64_t word = 0;
    if (size - done >= sizeof word) {
      std::memcpy(&word, next + done, sizeof word);
    } else {
      for (size_t byte = size; byte-- > done;) word = word << 8 | next[byte];
    }
    seed += seed_step;
    sum += mix(word + seed);
  }
  return sum;
}

uint64_t share_of_seal(const void* bytes, uint64_t offset, size_t size) {
  constexpr size_t sealed_from = seal_offset + sizeof(uint64_t);
  const size_t skipped = offset == 0 ? sealed_from : 0;
  const uint64_t seed = (offset + skipped - sealed_from) / sizeof(uint64_t) * seed_step;
  return checksum(static_cast<const char*>(bytes) + skipped, size - skipped, seed) - seed;
}

void seal(void* bytes, size_t size) {
  const uint64_t sum = share_of_seal(bytes, 0, size);
  std::memcpy(static_cast<char*>(bytes) + seal_offset, &sum, sizeof sum);
}

bool is_sealed(const void* bytes, size_t size) {
  return load<uint64_t>(static_cast<const char*>(bytes) + seal_offset) ==
         share_of_seal(bytes, 0, size);
}

}  // namespace lorank
