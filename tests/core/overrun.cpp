// Writes the last element of an arena's array or, given any argument, one past it. That must fail
// under AddressSanitizer, although the next array and the rest of the buffer lie beyond it.
#include "core/arena.hpp"

int main(int argument_count, char** /*arguments*/) {
  static uint64_t buffer[512];
  lorank::Arena arena(buffer);
  const auto first = arena.take<float>(16);
  arena.take<float>(16);
  if (arena.check(sizeof buffer, nullptr) != LORANK_OK) return 2;
  volatile float* floats = first.in(buffer);
  floats[argument_count > 1 ? 16 : 15] = 1;
  return 0;
}
