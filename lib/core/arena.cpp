#include "core/arena.hpp"

#include <cstring>
#include <iterator>

#if defined(LORANK_RED_ZONES)
#include <sanitizer/asan_interface.h>
#endif

namespace lorank {
namespace {

// Red zones take the room that cache lines would, so that the header's size macros still hold.
#if defined(LORANK_RED_ZONES)
constexpr size_t array_alignment = sizeof(uint64_t);
constexpr size_t red_zone = 16;
#else
constexpr size_t array_alignment = is_microcontroller ? sizeof(uint64_t) : cache_line;
constexpr size_t red_zone = 0;
#endif

constexpr size_t largest_shift = array_alignment - sizeof(uint64_t);

}  // namespace

#if defined(LORANK_RED_ZONES)
void Claim::set_red_zones(bool poisoned) const {
  const auto mark = poisoned ? __asan_poison_memory_region : __asan_unpoison_memory_region;
  for (uint32_t array = 0; array < extent_.array_count; ++array) {
    const size_t end = extent_.array_ends[array];
    mark(static_cast<const char*>(buffer_) + end, round_up(end + red_zone, array_alignment) - end);
  }
}
#endif

Status Claim::open(const void* buffer, uint64_t size, const Extent& extent, lorank_error* error) {
  LORANK_TRY(check_buffer(buffer, size, extent.size, buffer_alignment, error));
  buffer_ = buffer;
  extent_ = extent;
  set_red_zones(true);
  return LORANK_OK;
}

Arena::Arena(const void* buffer, size_t header_size)
    : buffer_(buffer),
      shift_((0 - reinterpret_cast<uintptr_t>(buffer)) & largest_shift),
      extent_{largest_shift + round_up(header_size, array_alignment)} {}

size_t Arena::take_bytes(size_t row_count, size_t row_size, size_t element_size) {
  const size_t start = extent_.size - largest_shift;
  size_t end = row_count;
  const bool fits = multiply_by(end, row_size) && multiply_by(end, element_size) &&
                    increase_by(end, start) && end <= SIZE_MAX - 2 * cache_line;
  overflowed_ = overflowed_ || !fits;
  extent_.size = largest_shift + round_up(end + red_zone, array_alignment);
#if defined(LORANK_RED_ZONES)
  if (extent_.array_count < std::size(extent_.array_ends)) {
    extent_.array_ends[extent_.array_count++] = end;
  }
#endif
  return shift_ + start;
}

Status Arena::measure(uint64_t& bytes, lorank_error* error) const {
  if (overflowed_) return fail(error, LORANK_TOO_LARGE, "the size overflows the address space");
  bytes = size();
  return LORANK_OK;
}

Status Arena::check(uint64_t buffer_size, lorank_error* error) {
  uint64_t needed = 0;
  LORANK_TRY(measure(needed, error));
  return claim_.open(buffer_, buffer_size, extent_, error);
}

}  // namespace lorank
