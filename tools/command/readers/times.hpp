// Dates and times in a table.
#pragma once

#include <optional>
#include <string_view>

namespace command {

// Seconds since 1970, from a number or from a date whose year comes first, as in ISO 8601. A time
// with no zone is taken as UTC.
std::optional<double> parse_time(std::string_view text);

// The same from 20240131, which only a whole column of such numbers tells from seconds.
std::optional<double> parse_compact_date(std::string_view text);

// Whether it seems to be a time in any common form, even one such as 01/02/2024 that is not read.
bool looks_like_time(std::string_view text);

}  // namespace command
