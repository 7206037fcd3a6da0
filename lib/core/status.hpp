// How a call reports what it refused, without printf.
#pragma once

#include <cstddef>
#include <cstdint>

#include "lorank.h"

// Passes a failure on to the caller.
#define LORANK_TRY(call)                                \
  do {                                                  \
    const ::lorank::Status tried_status = (call);       \
    if (tried_status != LORANK_OK) return tried_status; \
  } while (false)

namespace lorank {

using Status = int32_t;

// Fills `error`, unless it is null. Each "{}" in the reason becomes the next number.
void describe(lorank_error* error, Status status, uint32_t index, const char* reason,
              const size_t* numbers);

template <class... Numbers>
[[nodiscard]] Status fail(lorank_error* error, Status status, const char* reason,
                          Numbers... numbers) {
  if constexpr (sizeof...(numbers) == 0) {
    describe(error, status, LORANK_NONE, reason, nullptr);
  } else {
    const size_t list[] = {static_cast<size_t>(numbers)...};
    describe(error, status, LORANK_NONE, reason, list);
  }
  return status;
}

// The same for a fault in one row or element, whose index is the reason's first number.
template <class... Numbers>
[[nodiscard]] Status fail_at(lorank_error* error, Status status, const char* reason, uint32_t index,
                             Numbers... numbers) {
  const size_t list[] = {index, static_cast<size_t>(numbers)...};
  describe(error, status, index, reason, list);
  return status;
}

[[nodiscard]] inline Status require(bool holds, const char* reason, lorank_error* error) {
  return holds ? LORANK_OK : fail(error, LORANK_BAD_ARGUMENT, reason);
}

// Checks that a caller's buffer is there, aligned and long enough. `alignment` is a power of 2.
[[nodiscard]] Status check_buffer(const void* buffer, uint64_t size, size_t needed,
                                  size_t alignment, lorank_error* error);

}  // namespace lorank
