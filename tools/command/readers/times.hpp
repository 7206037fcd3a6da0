// Dates and times in a table.
#pragma once

#include <string>
#include <string_view>

#include "lorank.h"

namespace command {

// Of the times that have been read, as in "from 2023-01-01 to 2024-01-02".
std::string span_of(const lorank_times& times);

// Whether it seems to be a time in any common form, even one such as 01/02/2024 that is not read.
bool looks_like_time(std::string_view text);

}  // namespace command
