// One spelling for ids that look the same.
#include <algorithm>

#include "core/arguments.hpp"
#include "log/headings.hpp"
#include "log/words.hpp"

namespace lorank {
namespace {

constexpr uint32_t most_growth = 3;  // Of UTF-8 under NFC, by Unicode's annex 15.

bool is_ascii(lorank_text text) {
  char bits = 0;
  for (uint32_t place = 0; place < text.size; ++place) bits |= text.bytes[place];
  return (bits & 0x80) == 0;
}

bool is_padding(char32_t character) {
  constexpr char32_t byte_order_mark = 0xFEFF;
  return character == byte_order_mark || kind_of(character) == Kind::space;
}

lorank_text trim(lorank_text text) {
  const char* start = text.bytes;
  const char* end = start + text.size;
  for (const char* next = start; next != end && is_padding(read_character(next, end));)
    start = next;
  while (end != start) {
    const char* last = end - 1;
    while ((*last & 0xC0) == 0x80) --last;
    if (const char* next = last; !is_padding(read_character(next, end))) break;
    end = last;
  }
  return {start, static_cast<uint32_t>(end - start)};
}

// A mark may join the character before it, and so may the vowel or the tail of a Hangul syllable.
bool may_join(char32_t character) {
  constexpr char32_t first_mark = 0x300, first_vowel = 0x1161, last_tail = 0x11C2;
  return character >= first_mark &&
         ((character >= first_vowel && character <= last_tail) || kind_of(character) >= Kind::mark);
}

// Composes a letter and its marks at a time, and moves `out` past them all.
lorank_text write_composed(lorank_text text, char*& out) {
  constexpr uint32_t most_marks = 30;  // As in annex 15's stream-safe text.
  constexpr char32_t no_break_space = 0xA0;
  char32_t characters[most_marks + longest_decomposition];
  uint32_t count = 0;
  const auto flush = [&] {
    std::for_each(characters, characters + compose(characters, count, false),
                  [&](char32_t character) { write_character(character, out); });
    count = 0;
  };
  const char* const start = out;
  for (const char *next = text.bytes, *const end = next + text.size; next != end;) {
    const char32_t character = read_character(next, end);
    if (count > most_marks || !may_join(character)) flush();
    count += decompose(character == no_break_space ? ' ' : character, characters + count);
  }
  flush();
  return {start, static_cast<uint32_t>(out - start)};
}

lorank_text id_from(lorank_text name, char*& out) {
  if (is_ascii(name)) return trim(name);
  return check_text(name, 0, nullptr) == LORANK_OK ? write_composed(trim(name), out) : name;
}

}  // namespace
}  // namespace lorank

using namespace lorank;

int32_t lorank_names_read(const lorank_text* names, uint32_t count, lorank_text* ids,
                          lorank_heading* headings, void* memory, uint64_t memory_size,
                          lorank_error* error) {
  if (count > 0) LORANK_TRY(require_all(error, names));
  uint64_t needed = 0;
  for (uint32_t index = 0; index < count; ++index) {
    if (names[index].bytes == nullptr && names[index].size > 0) {
      return fail_at(error, LORANK_BAD_ARGUMENT, "name {} is NULL", index);
    }
    if (ids != nullptr && !is_ascii(names[index]))
      needed += uint64_t{most_growth} * names[index].size;
  }
  if (needed > UINT32_MAX) return fail(error, LORANK_TOO_LARGE, "the names need over 4 GiB");
  LORANK_TRY(check_buffer(memory, memory_size, static_cast<size_t>(needed), 1, error));

  char* out = static_cast<char*>(memory);
  for (uint32_t index = 0; index < count; ++index) {
    if (headings != nullptr) headings[index] = heading_of(names[index]);
    if (ids != nullptr) ids[index] = id_from(names[index], out);
  }
  return LORANK_OK;
}
