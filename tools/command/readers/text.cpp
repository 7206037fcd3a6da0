#include "readers/text.hpp"

#include <utf8proc.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <new>

namespace command {
namespace {

constexpr int32_t no_break_space = 0xA0;

const uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}

bool may_compose(int32_t character) {
  const bool hangul_letter = character >= 0x1100 && character <= 0x11FF;
  const utf8proc_category_t category = utf8proc_category(character);
  return hangul_letter || category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC;
}

int32_t plain_space(int32_t character, void* /*context*/) {
  return character == no_break_space ? ' ' : character;
}

}  // namespace

std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& byte : lower) {
    if (byte >= 'A' && byte <= 'Z') byte = static_cast<char>(byte - 'A' + 'a');
  }
  return lower;
}

int32_t take_character(std::string_view& text) {
  int32_t character = bytes_of(text)[0];
  utf8proc_ssize_t size = 1;
  if (character >= 0x80) {
    size = utf8proc_iterate(bytes_of(text), static_cast<utf8proc_ssize_t>(text.size()), &character);
  }
  text.remove_prefix(size > 0 ? size : 1);
  return size > 0 ? character : -1;
}

void append_character(std::string& text, int32_t character) {
  std::array<uint8_t, 4> bytes{};
  text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(character, bytes.data()));
}

std::optional<std::string> normalise(std::string_view text) {
  bool may_change = false;  // Composing is many times slower than this look.
  for (std::string_view rest = text; !rest.empty();) {
    const int32_t character = take_character(rest);
    if (character <= 0) return std::nullopt;
    may_change |= character == no_break_space || (character >= 0x300 && may_compose(character));
  }
  if (!may_change) return std::string(text);

  uint8_t* composed = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map_custom(bytes_of(text), static_cast<utf8proc_ssize_t>(text.size()), &composed,
                          UTF8PROC_COMPOSE, plain_space, nullptr);
  const std::unique_ptr<uint8_t, void (*)(void*)> owner(composed, std::free);
  if (size < 0) throw std::bad_alloc();
  return std::string(composed, composed + size);
}

}  // namespace command
