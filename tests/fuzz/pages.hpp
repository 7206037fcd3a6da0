// Calls that go a page at a time, with any page size and budget.
#pragma once

#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "lorank.h"

namespace fuzz {

struct Pages : lorank_pages {
  std::vector<char> buffer;
  std::vector<uint64_t> memory;

  Pages(FuzzedDataProvider& input, uint32_t items, uint32_t users)
      : lorank_pages(),
        buffer(8 * input.ConsumeIntegralInRange<size_t>(16, 99)),
        memory(LORANK_PAGES_SCRATCH(items, users) / 8) {
    static_cast<lorank_pages&>(*this) = {
        sizeof(lorank_pages), static_cast<uint32_t>(buffer.size()),
        buffer.data(),        memory.data(),
        8 * memory.size(),    input.ConsumeIntegralInRange<uint32_t>(0, 3)};
  }
};

// All that write(pages) gives, which must succeed.
template <class Write>
std::vector<char> by_pages(FuzzedDataProvider& input, uint32_t items, uint32_t users, Write write) {
  Pages pages(input, items, users);
  std::vector<char> bytes;
  do {
    if (write(&pages) != LORANK_OK || (pages.count > 0 && pages.offset != bytes.size()))
      std::abort();
    bytes.insert(bytes.end(), pages.buffer.begin(), pages.buffer.begin() + pages.count);
  } while (pages.unfinished != 0);
  return bytes;
}

inline bool verifies_by_pages(FuzzedDataProvider& input, const std::vector<char>& image) {
  Pages pages(input, 0, 0);
  lorank_pages* const given = &pages;
  do {
    const size_t start = pages.offset + pages.count;
    pages.page_size = static_cast<uint32_t>(std::min(pages.buffer.size(), image.size() - start));
    std::copy_n(image.data() + start, pages.page_size, pages.buffer.data());
    if (lorank_image_verify(given, LORANK_PAGED, nullptr) != LORANK_OK) return false;
  } while (pages.unfinished != 0);
  return true;
}

}  // namespace fuzz
