#include "core/status.hpp"

namespace lorank {

void describe(lorank_error* error, Status status, const char* reason, const size_t* numbers) {
  if (error == nullptr) return;
  error->status = status;
  error->index = LORANK_NONE;
  error->needed = 0;
  char* out = error->reason;
  const char* const end = out + sizeof error->reason - 1;
  for (; *reason != '\0' && out != end; ++reason) {
    if (*reason != '{' || numbers == nullptr) {
      *out++ = *reason;
      continue;
    }
    const size_t number = *numbers++;
    size_t place = 1;
    while (number / place >= 10) place *= 10;
    for (; place != 0 && out != end; place /= 10) {
      *out++ = static_cast<char>('0' + number / place % 10);
    }
    ++reason;
  }
  *out = '\0';
}

void describe_at(lorank_error* error, Status status, const char* reason, const size_t* numbers) {
  describe(error, status, reason, numbers);
  if (error != nullptr) error->index = static_cast<uint32_t>(numbers[0]);
}

void describe_bad_argument(lorank_error* error, const char* reason) {
  describe(error, LORANK_BAD_ARGUMENT, reason, nullptr);
}

Status check_buffer(const void* buffer, uint64_t size, size_t needed, size_t alignment,
                    lorank_error* error) {
  if (buffer == nullptr) size = 0;
  if (size < needed) {
    const Status status =
        fail(error, LORANK_SHORT_BUFFER, "a buffer has {} bytes and needs {}", size, needed);
    if (error != nullptr) error->needed = needed;
    return status;
  }
  if ((reinterpret_cast<uintptr_t>(buffer) & (alignment - 1)) != 0) {
    return fail(error, LORANK_BAD_ARGUMENT, "a buffer is not aligned to {} bytes", alignment);
  }
  return LORANK_OK;
}

}  // namespace lorank
