#include "readers/times.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include "failure.hpp"
#include "readers/text.hpp"

namespace command {
namespace {

std::string day_of(double seconds) {
  const auto whole = static_cast<std::time_t>(std::floor(std::clamp(seconds, -1e15, 1e15)));
  std::array<char, 32> day{};
  return {day.data(), std::strftime(day.data(), day.size(), "%Y-%m-%d", std::gmtime(&whole))};
}

}  // namespace

std::string span_of(const lorank_times& times) {
  if (times.has_dates == 0) return concat("from ", times.earliest, " to ", times.latest);
  return concat("from ", day_of(times.earliest), " to ", day_of(times.latest));
}

// A number passes only if few ids would: as a date such as 20240131, or as a count that falls from
// 1990 to 2040.
bool looks_like_time(std::string_view text) {
  const std::string terminated(text);
  std::tm time{};
  const auto fits = [&](const char* format) { return strptime(terminated.c_str(), format, &time); };
  if (std::optional<double> count = parse_real(text)) {
    const bool is_compact = (text.size() == 8 || text.size() == 14) && fits("%Y%m%d");
    if (is_compact && time.tm_year >= 90 && time.tm_year < 140) return true;
    for (int unit = 0; unit < 3 && *count > 1e11; ++unit) *count /= 1000;
    return *count > 6.3e8 && *count < 2.2e9 && text[0] != '0';
  }
  constexpr size_t shortest = 6;  // 1/2/24
  constexpr size_t longest = 40;
  constexpr std::array formats{"%Y-%m-%d", "%Y/%m/%d",  "%d/%m/%y", "%m/%d/%y", "%d.%m.%y",
                               "%d-%m-%y", "%m-%d-%y",  "%d-%b-%y", "%d %b %y", "%b %d, %y",
                               "%a %b %d", "%a, %d %b", "%H:%M:%S"};
  return text.size() >= shortest && text.size() <= longest &&
         std::any_of(formats.begin(), formats.end(), fits);
}

}  // namespace command
