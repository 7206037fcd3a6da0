// Tells a table's separator, header and kinds of column from its first lines.
#pragma once

#include <algorithm>
#include <vector>

#include "readers/column.hpp"
#include "readers/data.hpp"

namespace command {

constexpr size_t longest_title = 10;  // In rows.

struct Layout {
  char separator = ',';
  bool has_quotes = true;
  bool is_json = false;
  bool regular = false;  // Nearly all of the first lines have these columns.
  bool has_header = false;
  size_t lines_above = 0;       // The header, and any title or comments before it.
  std::vector<Column> columns;  // Only one, if no separator fits.

  // A separator at the end of each line makes a column of nothing.
  [[nodiscard]] size_t last_filled() const {
    size_t last = columns.size() - 1;
    while (last > 0 && columns[last].cells.empty()) --last;
    return last;
  }
  template <typename Test>
  [[nodiscard]] bool has(Test test) const {
    return std::any_of(columns.begin(), columns.end(), test);
  }
  [[nodiscard]] bool has_role(uint32_t role) const {
    return has([=](const Column& one) { return one.role == role; });
  }
};

Layout choose_layout(const Lines& lines, const ReadOptions& options);

}  // namespace command
