// As much of Unicode as splitting words needs, in 15 KB of tables.
#pragma once

#include <cstdint>

namespace lorank {

enum class Kind : uint8_t {
  other,
  space,
  format,    // Invisible, as a soft hyphen is.
  selector,  // Picks a glyph for the character before it.
  joiner,    // U+200C and U+200D, which are part of Persian and Indic spelling.
  digit,
  ideograph,
  letter,
  unspaced,  // A letter of a script that puts no spaces between words, such as Thai.
  mark       // Kinds above this are marks too, in the order in which they follow a letter.
};

constexpr char32_t not_a_character = 0x110000;

// Decodes one character of UTF-8 and moves past it, or past a byte that starts none.
char32_t read_beyond_ascii(const char*& next, const char* end);
inline char32_t read_character(const char*& next, const char* end) {
  if (static_cast<uint8_t>(*next) >= 0x80) return read_beyond_ascii(next, end);
  return static_cast<uint8_t>(*next++);
}

// Writes a character's bytes, and moves past them.
constexpr uint32_t longest_character = 4;
void write_character(char32_t character, char*& next);

Kind kind_of(char32_t character);

char32_t lower_case(char32_t character);
inline char ascii_lower(char byte) {
  return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte | 0x20) : byte;
}

// Writes the canonical decomposition, and returns its length. Hangul syllables stay whole.
constexpr uint32_t longest_decomposition = 4;
uint32_t decompose(char32_t character, char32_t* parts);

// Turns decomposed characters into NFC, in place, and returns their new count. `fully` also makes
// the composites that NFC excludes.
uint32_t compose(char32_t* characters, uint32_t count, bool fully);

}  // namespace lorank
