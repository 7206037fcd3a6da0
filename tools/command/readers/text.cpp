#include "readers/text.hpp"

#include <utf8proc.h>

#include <algorithm>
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

// Whether composing may change it: it joins the character before it, or has another spelling.
bool may_change(int32_t character) {
  constexpr int32_t first_mark = 0x300;
  if (character < first_mark) return character == no_break_space;
  const utf8proc_property_t& property = *utf8proc_get_property(character);
  const bool is_hangul_letter = character >= 0x1100 && character <= 0x11FF;
  return is_hangul_letter || property.category == UTF8PROC_CATEGORY_MN ||
         property.category == UTF8PROC_CATEGORY_MC ||
         (property.decomp_seqindex != UINT16_MAX && property.decomp_type == 0);
}

// Digits and a point, as most values are. Both terms of the quotient are exact, so it is rounded
// as strtod would round it, in a tenth of the time.
std::optional<double> parse_short_decimal(std::string_view text) {
  constexpr size_t exact_digits = 15;
  if (text.empty() || text.size() > exact_digits || text == ".") return std::nullopt;
  int64_t digits = 0;
  int64_t scale = 0;  // Until the point.
  for (const char byte : text) {
    if (is_digit(byte)) {
      digits = 10 * digits + (byte - '0');
      scale *= 10;
    } else if (byte == '.' && scale == 0) {
      scale = 1;
    } else {
      return std::nullopt;
    }
  }
  return scale == 0 ? double(digits) : double(digits) / double(scale);
}

int32_t plain_space(int32_t character, void* /*context*/) {
  return character == no_break_space ? ' ' : character;
}

}  // namespace

std::vector<std::string_view> parts_of(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    if (const std::string_view part = trim(text.substr(0, end)); !part.empty()) {
      parts.push_back(part);
    }
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

// The command never sets a locale, so strtod reads a point. It also reads hexadecimal.
std::optional<double> parse_real(std::string_view text) {
  if (const std::optional<double> number = parse_short_decimal(text)) return number;
  if (text.empty() || text[0] <= ' ' || text.find_first_of("xX") < text.size()) return std::nullopt;
  const std::string terminated(text);
  char* stop = nullptr;
  const double number = std::strtod(terminated.c_str(), &stop);
  if (stop != terminated.c_str() + terminated.size()) return std::nullopt;
  return number;
}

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
  bool needs_composing = false;  // Composing is many times slower than this look.
  for (std::string_view rest = text; !rest.empty();) {
    const int32_t character = take_character(rest);
    if (character <= 0) return std::nullopt;
    needs_composing = needs_composing || may_change(character);
  }
  if (!needs_composing) return std::string(text);

  uint8_t* composed = nullptr;
  const utf8proc_ssize_t size = utf8proc_map_custom(
      bytes_of(text), static_cast<utf8proc_ssize_t>(text.size()), &composed,
      utf8proc_option_t(UTF8PROC_STABLE | UTF8PROC_COMPOSE), plain_space, nullptr);
  const std::unique_ptr<uint8_t, void (*)(void*)> owner(composed, std::free);
  if (size < 0) throw std::bad_alloc();
  return std::string(composed, composed + size);
}

}  // namespace command
