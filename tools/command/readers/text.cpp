#include "readers/text.hpp"

#include <fast_float/fast_float.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>

#include "library.hpp"

namespace command {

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

std::optional<double> parse_real(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  const char* const end = text.data() + text.size();
  double number = 0;
  if (text.empty() || fast_float::from_chars(text.data(), end, number).ptr != end) return {};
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
  int32_t character = 0;
  const auto size = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                     static_cast<utf8proc_ssize_t>(text.size()), &character);
  text.remove_prefix(size > 0 ? size : 1);
  return size > 0 ? character : -1;
}

std::string folded(std::string_view id) {
  id.remove_suffix(ends_with(id, ".0") ? 2 : ends_with(id, ".") ? 1 : 0);
  if (is_ascii(id)) return ascii_lower(id);
  const std::unique_ptr<uint8_t, void (*)(void*)> plain(
      utf8proc_NFKC_Casefold(reinterpret_cast<const uint8_t*>(std::string(id).c_str())), std::free);
  return std::string(plain ? reinterpret_cast<const char*>(plain.get()) : id);
}

std::string tidy(std::string_view text) {
  const lorank_text name = as_text(text);
  std::string memory(3 * text.size(), ' ');  // NFC makes nothing longer than that.
  lorank_text id{};
  call(lorank_names_read, &name, 1U, &id, nullptr, memory.data(), memory.size());
  return {id.bytes, id.size};
}

}  // namespace command
