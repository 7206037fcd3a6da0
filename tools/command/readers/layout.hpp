// Tells a table's separator, header and kinds of column from its first lines.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "readers/lines.hpp"

namespace command {

// What a column's name says that it holds. The first two say nothing.
enum class Role { unknown, unnamed, id, user, document, item, feature, value, label, text, time };

// What a column's values look like.
enum class Kind { word, has_digit, number, whole_number };

struct Column {
  std::string name;  // Empty without a header.
  Role role = Role::unknown;
  Kind kind = Kind::word;    // The lowest, but for a tenth of its values.
  bool has_numbers = false;  // Half of its values or more.
  bool repeats = false;      // A value comes twice in the first lines.
  bool prose = false;        // Its values are sentences.
};

struct LayoutOptions {
  std::optional<char> separator;
  std::optional<bool> header;
  std::vector<std::string> names;  // That the user has asked for, and so that a header will have.
};

struct Layout {
  char separator = ',';
  bool regular = false;  // Nearly all of the first lines have these columns.
  bool has_header = false;
  size_t lines_above = 0;  // The header, and any title or comments before it.
  std::vector<Column> columns;
};

// There are no columns if no separator fits.
Layout choose_layout(const Lines& lines, const LayoutOptions& options);

// A column's name without case, spaces or punctuation.
std::string plain_name(std::string_view name);

}  // namespace command
