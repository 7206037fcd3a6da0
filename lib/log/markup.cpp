#include "log/markup.hpp"

#include <string_view>

#include "log/unicode.hpp"

namespace lorank {
namespace {

struct Named {
  std::string_view name;
  char16_t character;
};

constexpr Named entities[] = {
    {"amp", '&'},     {"lt", '<'},      {"gt", '>'},     {"quot", '"'},    {"shy", 0xAD},
    {"szlig", 0xDF},  {"AElig", 0xC6},  {"aelig", 0xE6}, {"Oslash", 0xD8}, {"oslash", 0xF8},
    {"OElig", 0x152}, {"oelig", 0x153}, {"ETH", 0xD0},   {"eth", 0xF0},    {"THORN", 0xDE},
    {"thorn", 0xFE},  {"zwnj", 0x200C}, {"zwj", 0x200D}};

// These follow a letter, as in "&eacute;".
constexpr Named accents[] = {{"grave", 0x300}, {"acute", 0x301}, {"circ", 0x302},
                             {"tilde", 0x303}, {"uml", 0x308},   {"ring", 0x30A},
                             {"caron", 0x30C}, {"cedil", 0x327}};

bool is_letter(char32_t character) { return (character | 0x20) - 'a' < 26; }
bool is_alphanumeric(char32_t character) { return is_letter(character) || character - '0' < 10; }

char32_t numbered(std::string_view digits) {
  const bool is_hex = (digits[0] | 0x20) == 'x';
  const char32_t base = is_hex ? 16 : 10;
  char32_t number = 0;
  for (size_t place = is_hex ? 1 : 0; place < digits.size(); ++place) {
    const char32_t digit =
        digits[place] <= '9' ? digits[place] - '0' : (digits[place] | 0x20) - 'a' + 10;
    number = number * base + digit;
    if (digit >= base || number >= not_a_character) return ' ';
  }
  return number >= 0xD800 && number <= 0xDFFF ? ' ' : number;
}

char32_t named(std::string_view name) {
  for (const Named& entity : entities) {
    if (name == entity.name) return entity.character;
  }
  for (const Named& accent : accents) {
    char32_t parts[] = {static_cast<char32_t>(name[0]), accent.character};
    const std::string_view rest(name.data() + 1, name.size() - 1);
    if (rest == accent.name && compose(parts, 2, false) == 1) return parts[0];
  }
  return ' ';
}

}  // namespace

char32_t read_unescaped(const char*& next, const char* end) {
  constexpr size_t longest_name = 8;
  char32_t character = read_character(next, end);
  // Text is often escaped twice, as in "&amp;quot;".
  while (character == '&' && next != end) {
    const bool is_number = *next == '#';
    const char* const first = next + (is_number ? 1 : 0);
    const char* last = first;
    while (last != end && is_alphanumeric(*last)) ++last;
    const std::string_view name(first, last - first);
    const bool is_name = name.size() >= (is_number ? 1 : 2) && name.size() <= longest_name;
    if (!is_name || last == end || *last != ';') break;
    character = is_number ? numbered(name) : named(name);
    next = last + 1;
  }
  return character;
}

// In "a <b and c> d" there is no tag, so any words after a tag's name must include a "=".
void skip_tag(const char*& next, const char* end) {
  const char* place = next != end && *next == '/' ? next + 1 : next;
  if (place == end || (!is_letter(*place) && *place != '!')) return;
  bool may_have_words = *place++ == '!';
  while (place != end && (is_alphanumeric(*place) || *place == ':' || *place == '-')) ++place;
  for (bool has_words = false; place != end;) {
    const char32_t character = read_unescaped(place, end);
    if (character == '>' && (may_have_words || !has_words)) next = place;
    if (character == '>' || character == '<') return;
    may_have_words |= character == '=';
    has_words |= character > ' ' && character != '/';
  }
}

// Chinese puts no space after a link, so its characters and its punctuation end one too.
void skip_link(const char*& next, const char* end) {
  for (const char* place = next; place != end; next = place) {
    const char32_t character = read_unescaped(place, end);
    const Kind kind = kind_of(character);
    if (kind == Kind::space || kind == Kind::ideograph) return;
    if (character == '<' || character == '"' || (character >= 0x80 && kind == Kind::other)) return;
  }
}

}  // namespace lorank
