// Cuts a line into fields, without the blanks around them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "readers/lines.hpp"

namespace command {

// Any other separator is the one character that it says.
constexpr char double_colon = '\0';
constexpr char spaces = ' ';  // Any run of spaces and tabs.

class Fields {
 public:
  explicit Fields(char separator) : separator_(separator) {}

  // The fields last as long as `line`, and until the next call. If a field in quotes is still open
  // at the line's end, it goes on in the next lines of `rest`, or with no `rest` it ends there.
  // Of too many fields, one more than the limit is kept.
  void split(std::string_view line, Lines* rest = nullptr);

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] std::string_view operator[](size_t index) const { return fields_[index]; }
  [[nodiscard]] auto begin() const { return fields_.begin(); }
  [[nodiscard]] auto end() const { return fields_.begin() + static_cast<ptrdiff_t>(size_); }

 private:
  void add(std::string_view field);

  void split_plain(std::string_view line);
  bool split_quoted(std::string_view line, Lines* rest);

  char separator_;

  std::vector<std::string_view> fields_;  // The first `size_` are this line's.
  size_t size_ = 0;
  std::string unquoted_;  // Each field, and a NUL.
};

}  // namespace command
