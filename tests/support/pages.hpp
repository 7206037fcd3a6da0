// A page with its scratch, and all that a call gives through them.
#pragma once

#include "support/support.hpp"

namespace support {

struct Pages : lorank_pages {
  Pages(uint32_t page_bytes, uint64_t step_budget, uint32_t items = 0, uint32_t users = 0)
      : lorank_pages{}, buffer(page_bytes), memory(LORANK_PAGES_SCRATCH(items, users)) {
    size = sizeof(lorank_pages);
    page_size = page_bytes;
    page = buffer.as();
    scratch = memory.as();
    scratch_size = memory.size();
    budget = step_budget;
  }

  // Makes call(pages) until it has finished or refused.
  template <class Call>
  std::string all(Call call) {
    std::string bytes;
    do {
      status = call(static_cast<lorank_pages*>(this));
      ++call_count;
      if (count > 0) REQUIRE(offset == bytes.size());
      bytes.append(buffer.as<char>(), count);
    } while (unfinished != 0);
    if (status == LORANK_OK) CHECK(total == bytes.size());
    return bytes;
  }

  Buffer buffer;
  Buffer memory;
  int32_t status = LORANK_OK;
  uint32_t call_count = 0;
};

}  // namespace support
