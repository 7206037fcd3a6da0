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
constexpr char spaces = ' ';           // Any run of spaces and tabs.
constexpr char no_separator = '\x1f';  // For a table of one column.

class Fields {
 public:
  // `width` is the number of the table's columns, if it is known.
  explicit Fields(char separator, size_t width = 0) : separator_(separator), width_(width) {}

  // The fields last as long as `line`, and until the next call. If a field in quotes is still open
  // at the line's end, it goes on in the next lines of `rest`, or with no `rest` it ends there.
  // Of too many fields, one more than the limit is kept.
  void split(std::string_view line, Lines* rest = nullptr);

  void assign(const std::vector<std::string>& fields);

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] std::string_view operator[](size_t index) const { return fields_[index]; }
  [[nodiscard]] auto begin() const { return fields_.begin(); }
  [[nodiscard]] auto end() const { return fields_.begin() + static_cast<ptrdiff_t>(size_); }

 private:
  void add(std::string_view field);
  void split_plain(std::string_view line);
  bool split_quoted(std::string_view line, Lines* rest);
  [[nodiscard]] bool is_tabbed_row(std::string_view line) const;

  char separator_;
  size_t width_;
  std::vector<std::string_view> fields_;  // The first `size_` are this line's.
  size_t size_ = 0;
  std::string first_line_;
  std::string unquoted_;  // Each field, and a NUL.
};

// Refuses a line whose fields were too many.
void check_field_count(size_t count, const Lines& lines);

}  // namespace command
