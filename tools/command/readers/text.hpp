// Small operations on UTF-8 text.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace command {

inline bool is_blank(char byte) { return byte == ' ' || byte == '\t'; }
inline bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

inline std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// The whole of `text` as a number, whatever the locale.
template <typename Number>
std::optional<Number> parse(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  Number number{};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return number;
}

std::string ascii_lower(std::string_view text);

// Removes the first character of `text` and returns it, or removes a stray byte and returns -1.
int32_t take_character(std::string_view& text);

void append_character(std::string& text, int32_t character);

// One spelling for text that looks the same: accents are composed, and a no-break space is a space.
// Empty if `text` is not UTF-8, or has a NUL as binary files do.
std::optional<std::string> normalise(std::string_view text);

}  // namespace command
