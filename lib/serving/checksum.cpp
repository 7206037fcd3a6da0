#include "serving/checksum.hpp"

#include <cstring>

#include "core/random.hpp"

namespace lorank {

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
    seed += 0x9E3779B97F4A7C15U;
    sum += mix(word + seed);
  }
  return sum;
}

}  // namespace lorank
