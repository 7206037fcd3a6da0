// Tells a table's separator, header and kinds of column from its first lines.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "readers/column.hpp"
#include "readers/lines.hpp"

namespace command {

struct LayoutOptions {
  std::optional<char> separator;
  std::optional<bool> header;
  bool has_quotes = true;
  bool may_be_text = false;
  std::vector<std::string> names;  // That the user has asked for, and so that a header will have.
};

struct Layout {
  char separator = ',';
  bool has_quotes = true;
  bool is_json = false;
  bool regular = false;  // Nearly all of the first lines have these columns.
  bool has_header = false;
  size_t lines_above = 0;       // The header, and any title or comments before it.
  std::vector<Column> columns;  // Only one, if no separator fits.

  template <typename Test>
  [[nodiscard]] bool has(Test test) const {
    return std::any_of(columns.begin(), columns.end(), test);
  }
  [[nodiscard]] bool has_role(uint32_t role) const {
    return has([=](const Column& one) { return one.role == role; });
  }
};

Layout choose_layout(const Lines& lines, const LayoutOptions& options);

}  // namespace command
