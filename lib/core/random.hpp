// Seeded random numbers that are the same on every target.
#pragma once

#include <cstdint>

namespace lorank {

// SplitMix64's finaliser: every input bit reaches every output bit.
constexpr uint64_t mix(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
  return bits ^ (bits >> 31);
}

// Maps 32 random bits into [0, bound). The bias is below bound / 2^32.
constexpr uint32_t scale_below(uint32_t bits, uint32_t bound) {
  return static_cast<uint32_t>((uint64_t{bits} * bound) >> 32);
}

// A 64-bit linear congruential generator, of which only the strong upper half is used.
class Random {
 public:
  // Each unit of work names its own stream, so that no result depends on the order of the work.
  explicit Random(uint64_t seed, uint64_t stream = 0)
      : state_(mix(mix(seed + increment) + stream)) {}

  uint32_t bits() {
    state_ = state_ * 6364136223846793005U + increment;
    return static_cast<uint32_t>(state_ >> 32);
  }
  uint32_t below(uint32_t bound) { return scale_below(bits(), bound); }
  float unit() { return static_cast<float>(bits() >> 8) * 0x1p-24F; }  // In [0, 1).
  float signed_unit() { return 2 * unit() - 1; }

 private:
  static constexpr uint64_t increment = 1442695040888963407U;
  uint64_t state_;
};

}  // namespace lorank
