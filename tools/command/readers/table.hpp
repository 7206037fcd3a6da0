// The rows of a table, and the choice of its columns.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "readers/fields.hpp"
#include "readers/json.hpp"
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

  template <typename Test>
  [[nodiscard]] std::vector<size_t> unclaimed(Test test) const {
    std::vector<size_t> found;
    for (size_t column = 0; column < claimed_.size(); ++column) {
      if (!claimed_[column] && test(layout_.columns[column])) found.push_back(column);
    }
    return found;
  }

  // Refuses the whole file, for a doubt that an option can settle.
  template <typename... Parts>
  [[noreturn]] void ask(const Parts&... parts) const {
    throw Failure(Exit::bad_input, lines_.name(), ": ", parts...);
  }

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const Lines& lines() const { return lines_; }
  [[nodiscard]] std::string name(size_t column) const;

  // Moves to the next row that is not empty.
  bool next();

  [[nodiscard]] std::string_view text(size_t column) const { return fields_[column]; }
  // Empty if the row has none.
  [[nodiscard]] std::string_view id(size_t column) const {
    const std::string_view id = fields_[column];
    return id.size() > longest_missing || !stands_for_none(id, column) ? id : "";
  }
  double number(size_t column);
  [[nodiscard]] double time(size_t column) const;  // In seconds.

 private:
  [[nodiscard]] std::string all_names() const;
  [[nodiscard]] bool stands_for_none(std::string_view id, size_t column) const;
  [[nodiscard]] bool repeats_header() const;
  void split_json(std::string_view line);

  Lines& lines_;
  Layout layout_;
  Fields fields_;
  std::vector<bool> claimed_;
  Members members_;
  std::vector<std::string> json_fields_;
  bool has_decimal_point_ = false;
  bool has_decimal_comma_ = false;
};

}  // namespace command
