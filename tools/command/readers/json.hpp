// JSON as a table: objects one after another, or in an array. A key inside another object is the
// column "outer.inner", and each object of an inner array is a row, with the keys around it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "readers/layout.hpp"

namespace command {

bool starts_as_json(const Lines& lines);

// The columns are the keys of the first lines.
Layout json_layout(Lines& lines);

// Gives the next row's cells, or false at the end. Only the chosen columns are read, so an array
// that has none of them makes no rows.
using JsonRows = std::function<bool(std::vector<std::string>& cells)>;
JsonRows json_rows(Lines& lines, const Layout& layout, const std::vector<bool>& chosen);

}  // namespace command
