// Small operations on UTF-8 text.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace command {

using Words = std::vector<std::string>;

inline bool is_blank(char byte) { return byte == ' ' || byte == '\t'; }
inline bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

// Without a NUL, as binary files have. There is no early exit, so that it is vectorised.
inline bool is_ascii(std::string_view text) {
  unsigned char others = 0;
  for (const char byte : text) others |= static_cast<unsigned char>(static_cast<int8_t>(byte) <= 0);
  return others == 0;
}

inline std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

inline bool starts_with(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}

inline bool ends_with(std::string_view text, std::string_view end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}

inline bool contains(std::string_view text, char byte) {
  return text.find(byte) != std::string_view::npos;
}

// Whether `word` is among `words`, which have a space before and after each.
inline bool is_among(std::string_view word, std::string_view words) {
  return !contains(word, ' ') && words.find(' ' + std::string(word) + ' ') < words.size();
}

template <typename Texts, typename Part>
size_t count_with(const Texts& texts, Part part) {
  return std::count_if(texts.begin(), texts.end(),
                       [&](std::string_view text) { return text.find(part) < text.size(); });
}

// The one that the most texts have. A later mark is more often part of an id, so it must be in
// twice as many.
template <typename Texts>
char commonest_mark(const Texts& texts, std::initializer_list<char> marks) {
  return std::max(marks,
                  [&](char a, char b) { return 2 * count_with(texts, a) <= count_with(texts, b); });
}

// The parts between separators that are not empty, without the blanks around them.
std::vector<std::string_view> parts_of(std::string_view text, char separator);

// The whole of `text` as a number.
std::optional<double> parse_real(std::string_view text);

template <typename Number>
std::optional<Number> parse(std::string_view text) {
  if constexpr (std::is_integral_v<Number>) {
    if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
    Number number{};
    const char* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, number);
    return error == std::errc{} && stop == end ? std::optional(number) : std::nullopt;
  } else {
    const std::optional<double> number = parse_real(text);
    const bool fits = number && std::abs(*number) <= std::numeric_limits<Number>::max();
    return fits ? std::optional(static_cast<Number>(*number)) : std::nullopt;
  }
}

std::string ascii_lower(std::string_view text);

// Removes the first character of `text` and returns it, or removes a stray byte and returns -1.
int32_t take_character(std::string_view& text);

// Without what may differ by a slip: case, the width of letters, and a last "." or ".0".
std::string folded(std::string_view id);

// As the library spells an id: in Unicode's NFC, with plain spaces, and with none around it.
std::string tidy(std::string_view text);

}  // namespace command
