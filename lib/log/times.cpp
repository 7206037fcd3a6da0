// The one rule for a column of times, which docs/log.md describes.
//
// A number alone does not tell what it is: 20240131 is a day, and a second of August 1970. So a
// column has one form, that of most of its first cells, and a cell in another form is refused.
#include <algorithm>
#include <cmath>
#include <limits>

#include "core/arguments.hpp"
#include "log/dates.hpp"
#include "log/log.hpp"
#include "log/numbers.hpp"

namespace lorank {
namespace {

using std::string_view;
using namespace std::string_view_literals;

enum Form : uint32_t {
  unsettled,
  in_order,  // Numbers of no known unit.
  in_seconds,
  in_milliseconds,
  in_microseconds,
  in_nanoseconds,
  compact_month,  // 202401, and two more digits for each of the next four.
  compact_day,
  compact_hour,
  compact_minute,
  compact_second,
  in_writing,  // Dates that are no numbers, in each DateOrder.
  day_first,
  month_first,
  form_count
};

// From March 1973 to the year 2286. In that span, no count is one in two units.
constexpr double earliest_second = 1e8;
constexpr double latest_second = 1e10;
constexpr double per_second[] = {1, 1e3, 1e6, 1e9};

bool is_whole(double number) {
  return number >= 0 && number < 1e15 && number == std::floor(number);
}

// A whole number's digits are written in pairs, which gives 1022024 back the zero of 01022024.
std::optional<double> read_digits(double number, string_view format) {
  char digits[16];
  char* start = std::end(digits);
  for (auto rest = static_cast<uint64_t>(number); rest > 0; rest /= 100) {
    *--start = static_cast<char>('0' + rest % 10);
    *--start = static_cast<char>('0' + rest / 10 % 10);
  }
  return read_date({start, static_cast<size_t>(std::end(digits) - start)}, format);
}

std::optional<double> read_compact(double number, uint32_t form) {
  double year_unit = 1;
  for (uint32_t pair = compact_month; pair <= form; ++pair) year_unit *= 100;
  if (!(number >= 1900 * year_unit && number < 2100 * year_unit && is_whole(number))) return {};
  return read_digits(number, {"%Y%m%d%H%M%S", 4 + 2 * (form - compact_month)});
}

uint32_t unit_of(double number) {
  for (uint32_t form = in_seconds; form <= in_nanoseconds; ++form) {
    const double unit = per_second[form - in_seconds];
    if (number >= earliest_second * unit && number < latest_second * unit) return form;
  }
  return in_order;
}

// A text, a number, or both where the text spells one.
class Cell {
 public:
  explicit Cell(double number) {
    if (!std::isnan(number)) number_ = number;
  }
  explicit Cell(lorank_text text) : text_(text.bytes, text.size) {
    while (!text_.empty() && is_blank(text_.front())) text_.remove_prefix(1);
    while (!text_.empty() && is_blank(text_.back())) text_.remove_suffix(1);
    number_ = read_number(text_);
  }

  bool is_missing() const { return text_.empty() && !number_; }

  uint32_t likeliest_form() const {
    if (!number_) return in_writing;
    for (uint32_t form = compact_month; form <= compact_second; ++form) {
      if (read_compact(*number_, form)) return form;
    }
    return unit_of(*number_);
  }

  std::optional<double> read(uint32_t form) const {
    if (form >= in_writing) return read_date(text_, DateOrder{form - in_writing});
    if (!number_ || form == in_order) return number_;
    if (form >= compact_month) return read_compact(*number_, form);
    // A count may be from before 1973, as 0 is, unless it is clearly in another form.
    const uint32_t unit = unit_of(*number_);
    const double count = *number_ / per_second[form - in_seconds];
    const bool is_early =
        unit == in_order && std::abs(count) < latest_second && !read_compact(*number_, compact_day);
    return unit == form || is_early ? std::optional(count) : std::nullopt;
  }

  std::optional<double> read(string_view format) const {
    if (format == "%s"sv) return number_;
    return number_ && is_whole(*number_) ? read_digits(*number_, format) : read_date(text_, format);
  }

 private:
  static bool is_blank(char byte) { return byte == ' ' || byte == '\t'; }

  string_view text_;
  std::optional<double> number_;
};

struct Cells {
  const lorank_text* texts;
  const double* numbers;
  uint32_t count;

  Cell operator[](uint32_t index) const {
    return texts == nullptr ? Cell(numbers[index]) : Cell(texts[index]);
  }

  // 01/02/2024 counts for both of its orders, so only a cell such as 13/02/2024 can tell them
  // apart.
  uint32_t commonest_form() const {
    uint32_t votes[form_count] = {};
    for (uint32_t index = 0; index < count; ++index) {
      const Cell cell = (*this)[index];
      if (cell.is_missing()) continue;
      const uint32_t form = cell.likeliest_form();
      const bool is_written = form == in_writing;
      const bool fits_days = is_written && cell.read(day_first);
      const bool fits_months = is_written && cell.read(month_first);
      votes[day_first] += fits_days ? 1 : 0;
      votes[month_first] += fits_months ? 1 : 0;
      votes[form] += fits_days || fits_months ? 0 : 1;
    }
    const auto form = static_cast<uint32_t>(std::max_element(votes, votes + form_count) - votes);
    return form == day_first && votes[day_first] == votes[month_first] ? in_writing : form;
  }
};

Status refuse(const Cell& cell, uint32_t index, bool has_format, lorank_error* error) {
  const char* reason = "it is not a time that can be read in only one way";
  if (cell.read(cell.likeliest_form())) reason = "it is not a time in the form of the others";
  if (has_format) reason = "it is not a time in the format that was given";
  const Status status = fail(error, LORANK_BAD_ARGUMENT, reason);
  if (error != nullptr) error->index = index;
  return status;
}

}  // namespace
}  // namespace lorank

using namespace lorank;

int32_t lorank_times_read(lorank_times* given, const lorank_text* texts, const double* numbers,
                          uint32_t count, double* results, lorank_error* error) {
  lorank_times times = {};
  LORANK_TRY(read_sized(given, times, error));
  LORANK_TRY(require(times.form < form_count, "the times were not zeroed", error));
  LORANK_TRY(require_all(error, times.format.size == 0 ? "" : times.format.bytes));
  const std::string_view format(times.format.bytes, times.format.size);
  LORANK_TRY(require(format.empty() || format == "%s"sv || is_date_format(format),
                     "a time's format is %s, or has a year and any of %m %b %d %a %H %I %p %M %S "
                     "%T %f %z",
                     error));
  if (count == 0) return LORANK_OK;
  LORANK_TRY(require_all(error, results));
  LORANK_TRY(require((texts == nullptr) != (numbers == nullptr),
                     "times need either texts or numbers", error));
  for (uint32_t index = 0; index < count && texts != nullptr; ++index) {
    LORANK_TRY(require_all(error, texts[index].size == 0 ? "" : texts[index].bytes));
  }

  const Cells cells = {texts, numbers, count};
  if (times.form == unsettled) times.form = format.empty() ? cells.commonest_form() : in_writing;
  times.has_dates = times.form > in_order ? 1 : 0;
  LORANK_TRY(write_sized(times, given, error));
  for (uint32_t index = 0; index < count; ++index) {
    const Cell cell = cells[index];
    if (cell.is_missing()) {
      results[index] = std::numeric_limits<double>::quiet_NaN();
      continue;
    }
    const std::optional<double> time = format.empty() ? cell.read(times.form) : cell.read(format);
    if (!time || !is_sound_time(*time)) return refuse(cell, index, !format.empty(), error);
    times.earliest = times.count == 0 ? *time : std::min(times.earliest, *time);
    times.latest = times.count++ == 0 ? *time : std::max(times.latest, *time);
    results[index] = *time;
  }
  return write_sized(times, given, error);
}
