#include "core/arena.hpp"

namespace lorank {

[[gnu::noinline]] Arena::Arena(const void* buffer, size_t header_size)
    : buffer_(buffer),
      shift_((0 - reinterpret_cast<uintptr_t>(buffer)) % cache_line),
      used_(round_up(header_size, cache_line)) {}

size_t Arena::take_bytes(size_t row_count, size_t row_size, size_t element_size) {
  const size_t offset = shift_ + used_;
  size_t bytes = 0;
  if (__builtin_mul_overflow(row_count, row_size, &bytes) ||
      __builtin_mul_overflow(bytes, element_size, &bytes) ||
      __builtin_add_overflow(used_, bytes, &used_) || used_ > SIZE_MAX - 2 * cache_line) {
    overflowed_ = true;
  }
  used_ = round_up(used_, cache_line);
  return offset;
}

Status Arena::measure(uint64_t& bytes, lorank_error* error) const {
  if (overflowed_) return fail(error, LORANK_TOO_LARGE, "the size overflows the address space");
  bytes = size();
  return LORANK_OK;
}

Status Arena::check(uint64_t buffer_size, lorank_error* error) const {
  uint64_t needed = 0;
  LORANK_TRY(measure(needed, error));
  return check_buffer(buffer_, buffer_size, size(), buffer_alignment, error);
}

Status Arenas::measure(lorank_sizes& sizes, lorank_error* error) const {
  uint64_t scratch_size = 0;
  LORANK_TRY(scratch.measure(scratch_size, error));
  LORANK_TRY(state.measure(sizes.state, error));
  sizes.scratch = scratch_size;
  return LORANK_OK;
}

Status Arenas::check(uint64_t state_size, const lorank_workspace& workspace,
                     lorank_error* error) const {
  LORANK_TRY(state.check(state_size, error));
  return scratch.check(workspace.scratch_size, error);
}

Status check_scratch(const lorank_workspace& workspace, size_t needed, lorank_error* error) {
  return check_buffer(workspace.scratch, workspace.scratch_size, needed, buffer_alignment, error);
}

}  // namespace lorank
