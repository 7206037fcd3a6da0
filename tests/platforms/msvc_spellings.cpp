// Runs the half of core/compiler.hpp that is for MSVC. MinGW has the same intrinsics.
#include <intrin.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#undef __GNUC__
#include "core/compiler.hpp"

#if defined(LORANK_HAS_BUILTINS)
#error "this would test GCC's built-ins"
#endif

int main() {
  using namespace lorank;
  bool right = true;
  for (uint32_t place = 0; place < 64; ++place) {
    right &= lowest_bit(~uint64_t{0} << place) == place;
    right &= lowest_bit(~uint32_t{0} << place % 32) == place % 32;
  }
  for (const size_t start : {size_t{0}, size_t{7}, SIZE_MAX / 3, SIZE_MAX / 3 + 1, SIZE_MAX}) {
    for (const size_t other : {size_t{0}, size_t{1}, size_t{3}, SIZE_MAX}) {
      size_t actual = start;
      size_t expected = 0;
      right &= multiply_by(actual, other) != __builtin_mul_overflow(start, other, &expected);
      right &= actual == expected;
      actual = start;
      right &= increase_by(actual, other) != __builtin_add_overflow(start, other, &expected);
      right &= actual == expected;
    }
  }
  prefetch(&right, sizeof right);
  return right ? 0 : 1;
}
