// The one splitter of text, for training and for inference. docs/log.md has its rules.
#pragma once

#include <cstdint>

#include "core/status.hpp"
#include "log/unicode.hpp"

namespace lorank {

[[nodiscard]] Status check_tokens(uint32_t tokens, lorank_error* error);

// That the text is UTF-8. `index` is for the error.
[[nodiscard]] Status check_text(lorank_text text, uint32_t index, lorank_error* error);

class Words {
 public:
  Words(lorank_text text, uint32_t tokens)
      : next_(text.bytes), end_(text.bytes + text.size), tokens_(tokens) {}

  // The word holds until the next call.
  bool next(lorank_text& word);

 private:
  // In characters, with accents counted apart. Longer runs are data, such as Base64, not words.
  static constexpr uint32_t longest = 80;

  struct Run {
    uint32_t length = 0;
    bool has_letter = false;
    bool has_digit = false;
    bool is_ideograph = false;
    bool is_ascii = true;
  };

  Kind role_of(char32_t character) const;
  bool is_link(char32_t character, uint32_t length) const;
  Run read_run();
  uint32_t normalise(const Run& run);
  lorank_text spell(uint32_t length);

  const char* next_;
  const char* end_;
  uint32_t tokens_;
  char32_t characters_[longest + longest_decomposition];
  char bytes_[longest_character * longest];
};

// Whether it is a common English word, which says nothing of a topic.
bool is_english_word(lorank_text word);

}  // namespace lorank
