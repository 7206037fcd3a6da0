#include "readers/times.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <ctime>
#include <string>
#include <utility>

#include "library.hpp"
#include "readers/text.hpp"

namespace command {
namespace {

// A count that would be past the year 5000 is of milliseconds, or of a smaller unit still.
double in_seconds(double count) {
  constexpr double latest = 1e11;
  while (count >= latest) count /= 1000;
  return count;
}

// Reads the first of `formats` that fits, and moves past it.
bool take(const char*& text, std::initializer_list<const char*> formats, std::tm& time) {
  for (const char* const format : formats) {
    std::tm attempt = time;
    const char* const end = strptime(text, format, &attempt);
    if (end == nullptr) continue;
    time = attempt;
    text = end;
    return true;
  }
  return false;
}

// Nothing for a day such as 30 February.
std::optional<double> seconds_of(std::tm time) {
  const int day = time.tm_mday;
  const std::time_t seconds = timegm(&time);
  return time.tm_mday == day ? std::optional(double(seconds)) : std::nullopt;
}

// Of "Z", "UTC", "+01", "+0100" or "+01:00", in seconds.
std::optional<double> offset_of(std::string_view zone) {
  if (zone.empty() || zone == "Z" || zone == "UTC") return 0;
  const char* const format = zone.size() == 3 ? "%H" : contains(zone, ':') ? "%H:%M" : "%H%M";
  const char* rest = zone.data() + 1;
  std::tm time{};
  if (!contains("+-", zone[0]) || !take(rest, {format}, time) || *rest != '\0') return std::nullopt;
  return (zone[0] == '-' ? -60 : 60) * (60 * time.tm_hour + time.tm_min);
}

std::string day_of(double seconds) {
  const auto whole = static_cast<std::time_t>(std::floor(std::clamp(seconds, -1e15, 1e15)));
  std::array<char, 32> day{};
  return {day.data(), std::strftime(day.data(), day.size(), "%Y-%m-%d", std::gmtime(&whole))};
}

}  // namespace

// A cell that cannot be read is left for read() to report, with its line.
TimeReader::TimeReader(std::string format, const std::vector<std::string_view>& first_cells)
    : format_(std::move(format)), times_(sized<lorank_times>()) {
  times_.format = as_text(format_);
  std::vector<lorank_text> texts(first_cells.size());
  std::transform(first_cells.begin(), first_cells.end(), texts.begin(), as_text);
  std::vector<double> seconds(texts.size());
  lorank_error error{};
  if (lorank_times_read(&times_, texts.data(), nullptr, static_cast<uint32_t>(texts.size()),
                        seconds.data(), &error) != LORANK_OK &&
      error.index == LORANK_NONE) {
    throw Failure(Exit::usage, "--time-format: ", error.reason);
  }
  times_.count = 0;
}

std::optional<double> TimeReader::read(std::string_view cell) {
  times_.format = as_text(format_);
  const lorank_text text = as_text(cell);
  double seconds = 0;
  lorank_error error;
  if (lorank_times_read(&times_, &text, nullptr, 1, &seconds, &error) != LORANK_OK) {
    fault_ = concat(error.reason, format_.empty() ? "; give a --time-format such as %d.%m.%Y" : "");
  } else if (std::isnan(seconds)) {
    fault_ = "the time is missing";
  } else {
    return seconds;
  }
  return std::nullopt;
}

std::string TimeReader::span() const {
  if (!has_dates()) return concat("from ", times_.earliest, " to ", times_.latest);
  return concat("from ", day_of(times_.earliest), " to ", day_of(times_.latest));
}

std::optional<double> parse_time(std::string_view text) {
  if (const std::optional<double> count = parse_real(text)) {
    return std::isfinite(*count) ? std::optional(in_seconds(*count)) : std::nullopt;
  }
  const std::string terminated(text);
  const char* rest = terminated.c_str();
  std::tm time{};
  constexpr size_t year_digits = 4;
  if (text.find_first_of("-/") != year_digits) return std::nullopt;
  if (!take(rest, {"%Y-%m-%d", "%Y/%m/%d"}, time)) return std::nullopt;
  take(rest, {"T%H:%M:%S", " %H:%M:%S", "T%H:%M", " %H:%M"}, time);
  char* zone = nullptr;
  const double fraction = *rest == '.' ? std::strtod(rest, &zone) : 0;
  const std::optional<double> offset = offset_of(trim(zone == nullptr ? rest : zone));
  const std::optional<double> seconds = seconds_of(time);
  return seconds && offset ? std::optional(*seconds + fraction - *offset) : std::nullopt;
}

std::optional<double> parse_compact_date(std::string_view text) {
  if (text.size() != 8 || !(starts_with(text, "19") || starts_with(text, "20"))) return {};
  return parse_time(std::string(text).insert(6, "-").insert(4, "-"));
}

bool looks_like_time(std::string_view text) {
  if (const std::optional<double> count = parse_real(text)) {
    constexpr double year_1990 = 6.3e8;
    constexpr double year_2040 = 2.2e9;
    const double seconds = std::isfinite(*count) && text[0] != '0' ? in_seconds(*count) : 0;
    return (seconds > year_1990 && seconds < year_2040) || parse_compact_date(text);
  }
  constexpr size_t shortest = 6;  // 1/2/24
  constexpr size_t longest = 40;
  if (text.size() < shortest || text.size() > longest) return false;
  const std::string terminated(text);
  const char* rest = terminated.c_str();
  std::tm time{};
  return take(rest,
              {"%Y-%m-%d", "%Y/%m/%d", "%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%m-%y", "%m-%d-%y",
               "%d-%b-%y", "%d %b %y", "%b %d, %y", "%a %b %d", "%a, %d %b", "%H:%M:%S"},
              time);
}

}  // namespace command
