// The rows of a table, and the choice of its columns.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "readers/fields.hpp"
#include "readers/json.hpp"

namespace command {

constexpr const char* lists_hint =
    "; if each line is a list, pass --format lists where it starts with its user's id, or else "
    "--format baskets";

// Refuses NaN, and what is past LORANK_MAX_VALUE.
double value_of(std::string_view text, const Lines& lines);

class Table {
 public:
  // `decimal_mark` is that of --decimal, or 0.
  Table(Lines& lines, Layout layout, char decimal_mark = 0);

  // A column is claimed before the first row, and by only one option. `choice` is an option's
  // value: a name, a number from 1, or else empty or "none".
  std::optional<size_t> claim(const std::string& choice);
  std::optional<size_t> claim(std::initializer_list<uint32_t> roles);  // The first that is there.
  size_t claim_at(size_t column) {
    claimed_[column] = true;
    return column;
  }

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
  [[nodiscard]] std::string all_names() const;

  // Moves to the next row that is not empty, a rule, the header again, or a last one of totals.
  bool next();
  [[nodiscard]] bool has_total() const { return has_total_; }

  [[nodiscard]] std::string_view text(size_t column) const { return fields_[column]; }
  // Empty if the row has none.
  [[nodiscard]] std::string_view id(size_t column) const {
    const std::string_view id = fields_[column];
    const bool is_id = id.size() > longest_missing || id.empty() || is_digit(id.back());
    return is_id || !stands_for_none(id, column) ? id : "";
  }
  double number(size_t column);

 private:
  [[nodiscard]] bool stands_for_none(std::string_view id, size_t column) const;
  bool is_total();

  Lines& lines_;
  Layout layout_;
  Fields fields_;
  std::vector<bool> claimed_;
  JsonRows json_rows_;
  Words cells_;  // Of a row that does not lie in its line.
  bool has_total_ = false;
};

}  // namespace command
