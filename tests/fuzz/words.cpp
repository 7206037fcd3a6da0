// libFuzzer target: any bytes are split into words that are UTF-8, and that split into themselves.
#include "log/words.hpp"

#include <cstdlib>
#include <string_view>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  const lorank_text text = {reinterpret_cast<const char*>(bytes), static_cast<uint32_t>(size)};
  if (lorank::check_text(text, 0, nullptr) != LORANK_OK) return 0;
  for (const uint32_t tokens : {LORANK_WORDS, LORANK_SPACES, LORANK_WORDS_V1, LORANK_PROSE}) {
    lorank_text word;
    for (lorank::Words words(text, tokens); words.next(word);) {
      if (word.size == 0 || lorank::check_text(word, 0, nullptr) != LORANK_OK) std::abort();
      if (tokens == LORANK_WORDS_V1) continue;
      lorank::Words again(word, tokens);
      lorank_text same;
      const bool is_same = again.next(same) && std::string_view(same.bytes, same.size) ==
                                                   std::string_view(word.bytes, word.size);
      if (!is_same) std::abort();
    }
  }
  return 0;
}
