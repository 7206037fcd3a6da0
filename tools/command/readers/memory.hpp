// Memory that is touched at random. In huge pages, most of its address translations are saved.
#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <new>
#include <vector>

namespace command {

// Null if there is no room. Release it with free.
inline void* allocate_pages(size_t size) {
  constexpr size_t huge_page = size_t{2} << 20;
  constexpr size_t cache_line = 64;
  const bool large = size >= huge_page;
  void* bytes = nullptr;
  if (posix_memalign(&bytes, large ? huge_page : cache_line, size) != 0) return nullptr;
#if defined(MADV_HUGEPAGE)
  if (large) madvise(bytes, size, MADV_HUGEPAGE);
#endif
  return bytes;
}

template <typename Element>
struct PageAllocator {
  using value_type = Element;

  Element* allocate(size_t count) {
    void* const bytes = allocate_pages(count * sizeof(Element));
    if (bytes == nullptr) throw std::bad_alloc();
    return static_cast<Element*>(bytes);
  }
  void deallocate(Element* elements, size_t /*count*/) { std::free(elements); }

  bool operator==(PageAllocator /*other*/) const { return true; }
  bool operator!=(PageAllocator /*other*/) const { return false; }
};

template <typename Element>
using PageVector = std::vector<Element, PageAllocator<Element>>;

}  // namespace command
