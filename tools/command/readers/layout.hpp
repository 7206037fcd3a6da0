// Tells a table's separator, header and kinds of column from its first lines.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "readers/column.hpp"
#include "readers/lines.hpp"

namespace command {

struct LayoutOptions {
  std::optional<char> separator;
  std::optional<bool> header;
  std::vector<std::string> names;  // That the user has asked for, and so that a header will have.
};

struct Layout {
  char separator = ',';
  bool is_json = false;
  bool regular = false;           // Nearly all of the first lines have these columns.
  bool has_ragged_lists = false;  // The lines are more like lists than like a table's rows.
  bool has_header = false;
  size_t lines_above = 0;  // The header, and any title or comments before it.
  std::vector<Column> columns;

  template <typename Test>
  [[nodiscard]] bool has(Test test) const {
    return std::any_of(columns.begin(), columns.end(), test);
  }
  [[nodiscard]] bool has(Role role) const {
    return has([=](const Column& one) { return one.role == role; });
  }
};

// There are no columns if no separator fits.
Layout choose_layout(const Lines& lines, const LayoutOptions& options);

// For a JSON object on each line. The columns are the keys of the first lines.
bool starts_as_json(const Lines& lines);
Layout json_layout(const Lines& lines);

constexpr const char* not_json =
    "this is not one JSON object, with its keys and strings in double quotes; write one on each "
    "line";

}  // namespace command
