// From a date as it is written to seconds since 1970. A time with no zone is taken as UTC.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace lorank {

// Whether it has a year, and only the directives that docs/log.md lists.
bool is_date_format(std::string_view format);

std::optional<double> read_date(std::string_view text, std::string_view format);

// The common spellings that can be read in only one way, or else those such as 01/02/2024.
enum class DateOrder : uint32_t { evident, day_first, month_first };

std::optional<double> read_date(std::string_view text, DateOrder order);

}  // namespace lorank
