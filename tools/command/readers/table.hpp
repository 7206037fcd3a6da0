// The rows of a table, and the choice of its columns.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "readers/fields.hpp"
#include "readers/layout.hpp"
#include "readers/lines.hpp"

namespace command {

// Refuses NaN, and what is past LORANK_MAX_VALUE.
double value_of(std::string_view text, const Lines& lines);

class Table {
 public:
  Table(Lines& lines, Layout layout);

  // A column can be claimed once. `choice` is an option's value: a name, or a number from 1.
  std::optional<size_t> claim(const std::string& choice);
  std::optional<size_t> claim(std::initializer_list<Role> roles);  // The first role that is there.

  size_t claim_at(size_t column);

  // The first column that is left and whose name does not speak against it.
  size_t claim_next(std::string_view content, std::string_view option);

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const Lines& lines() const { return lines_; }
  [[nodiscard]] std::string name(size_t column) const;

  // Moves to the next row that is not empty.
  bool next();

  [[nodiscard]] std::string_view text(size_t column) const { return fields_[column]; }
  [[nodiscard]] std::string_view id(size_t column) const {
    if (fields_[column].empty()) lines_.refuse(name(column), " is empty");
    return fields_[column];
  }
  double number(size_t column);

 private:
  [[nodiscard]] std::string all_names() const;

  Lines& lines_;
  Layout layout_;
  Fields fields_;
  std::vector<bool> claimed_;
  bool has_decimal_point_ = false;
  bool has_decimal_comma_ = false;
};

}  // namespace command
