// From a number as it is written, in any locale of the program, to its value.
#pragma once

#include <optional>
#include <string_view>

namespace lorank {

// Digits past the nineteenth are dropped. Up to 15, the result is the nearest double.
std::optional<double> read_number(std::string_view text);

}  // namespace lorank
