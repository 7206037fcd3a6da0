// A line of JSON, as the named fields of a table's row.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace command {

using Members = std::vector<std::pair<std::string, std::string>>;

// It joins the values of an array. No id has it, and in text it divides words.
constexpr char json_list_separator = '\x1e';

// A key inside another object is "outer.inner", and null is empty. Returns false if the line is not
// one JSON object.
bool parse_members(std::string_view line, Members& members);

}  // namespace command
