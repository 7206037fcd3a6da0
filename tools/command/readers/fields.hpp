// Cuts a line into fields, each spelt as the library spells an id.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "readers/lines.hpp"

namespace command {

// Any other separator is the one character that it says.
constexpr char double_colon = '\0';
constexpr char spaces = ' ';           // Any run of spaces and tabs.
constexpr char no_separator = '\xff';  // For a table of one column. UTF-8 never has this byte.

class Fields {
 public:
  // Without `has_quotes`, a quote is a character like any other.
  explicit Fields(char separator, bool has_quotes = true)
      : separator_(separator), has_quotes_(has_quotes && separator != double_colon) {}

  // A field in quotes may go on in the lines that `more` gives. False if the quotes are not CSV's.
  // The fields last as long as `line`, and until the next call.
  bool split(std::string_view line, const std::function<bool(std::string_view&)>& more = {});

  // Splits the next row, and refuses a bad one. False at the end.
  bool next(Lines& lines);

  void check_size(const Lines& lines) const;  // Refuses too many fields.
  void assign(const std::vector<std::string>& fields);

  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] std::string_view operator[](size_t index) const { return fields_[index]; }
  [[nodiscard]] auto begin() const { return fields_.begin(); }
  [[nodiscard]] auto end() const { return fields_.begin() + static_cast<ptrdiff_t>(size_); }

 private:
  void add(std::string_view field);
  void cut(std::string_view line);
  bool unquote(std::string_view line, const std::function<bool(std::string_view&)>& more);
  void tidy_all();

  char separator_;
  bool has_quotes_;
  std::vector<std::string_view> fields_;  // The first `size_` are this line's.
  size_t size_ = 0;
  std::string unquoted_;  // Each field, and a NUL.
  std::deque<std::string> tidied_;
  std::vector<std::string> known_tidy_;  // By their hashes.
};

}  // namespace command
