// How a call reports what it refused, without printf.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/compiler.hpp"
#include "lorank.h"

// Passes a failure on to the caller.
#define LORANK_TRY(call)                                \
  do {                                                  \
    const ::lorank::Status tried_status = (call);       \
    if (tried_status != LORANK_OK) return tried_status; \
  } while (false)

namespace lorank {

// On microcontrollers int32_t is long, which GCC would not mix with the statuses' enum.
using Status = int;

// These fill `error`, unless it is null. Each "{}" in the reason becomes the next number. They stay
// out of line, with all their arguments in registers, as there are hundreds of calls.
LORANK_COLD void describe(lorank_error* error, Status status, const char* reason,
                          const size_t* numbers);
LORANK_COLD void describe_at(lorank_error* error, Status status, const char* reason,
                             const size_t* numbers);
LORANK_COLD void describe_bad_argument(lorank_error* error, const char* reason);

// These are always inlined, so that the compiler sees that a failure is not LORANK_OK.
template <class... Numbers>
[[nodiscard]] LORANK_ALWAYS_INLINE Status fail(lorank_error* error, Status status,
                                               const char* reason, Numbers... numbers) {
  if constexpr (sizeof...(numbers) == 0) {
    describe(error, status, reason, nullptr);
  } else {
    const size_t list[] = {static_cast<size_t>(numbers)...};
    describe(error, status, reason, list);
  }
  return status;
}

// The same for a fault in one row or element, whose index is the reason's first number.
template <class... Numbers>
[[nodiscard]] LORANK_ALWAYS_INLINE Status fail_at(lorank_error* error, Status status,
                                                  const char* reason, uint32_t index,
                                                  Numbers... numbers) {
  const size_t list[] = {index, static_cast<size_t>(numbers)...};
  describe_at(error, status, reason, list);
  return status;
}

[[nodiscard]] LORANK_ALWAYS_INLINE Status require(bool holds, const char* reason,
                                                  lorank_error* error) {
  if (holds) return LORANK_OK;
  describe_bad_argument(error, reason);
  return LORANK_BAD_ARGUMENT;
}

// Checks that a caller's buffer is there, aligned and long enough. `alignment` is a power of 2.
[[nodiscard]] Status check_buffer(const void* buffer, uint64_t size, size_t needed,
                                  size_t alignment, lorank_error* error);

}  // namespace lorank
