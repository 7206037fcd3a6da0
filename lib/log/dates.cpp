#include "log/dates.hpp"

#include <algorithm>
#include <initializer_list>

#include "log/unicode.hpp"

namespace lorank {
namespace {

using std::string_view;
using namespace std::string_view_literals;

struct Date {
  uint32_t year = 0;
  uint32_t month = 1;
  uint32_t day = 1;
  uint32_t hour = 0;
  uint32_t minute = 0;
  uint32_t second = 0;
  double fraction = 0;
  int32_t minutes_east = 0;

  // Nothing for a day such as 30 February.
  std::optional<double> seconds() const {
    constexpr uint32_t days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    constexpr double days_before_1970 = 719162;
    if (year == 0 || month - 1 >= 12 || hour > 23 || minute > 59 || second > 60) return {};
    const bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    const auto start_of = [&](uint32_t of) { return days_before[of - 1] + (is_leap && of > 2); };
    if (day - 1 >= start_of(month + 1) - start_of(month)) return {};
    const uint32_t past = year - 1;
    const uint32_t days =
        365 * past + past / 4 - past / 100 + past / 400 + start_of(month) + day - 1;
    const double clock = 3600 * hour + 60 * minute + second;
    return 86400 * (days - days_before_1970) + clock - 60 * minutes_east + fraction;
  }
};

// Each method takes what it names from the start of the text, and returns whether that was there.
class Scanner {
 public:
  explicit Scanner(string_view text) : rest_(text) {}

  bool take_format(string_view format) {
    for (size_t place = 0; place < format.size(); ++place) {
      const char letter = format[place];
      if (letter == ' ') {
        while (take(" "sv)) continue;
      } else if (letter != '%' ? !take({&letter, 1}) : !take_directive(format[++place])) {
        return false;
      }
      // Seconds may have a fraction, unless the format goes on to say what follows them.
      const bool has_more = place + 1 < format.size() && is_point(format[place + 1]);
      const bool is_second = letter == '%' && (format[place] == 'S' || format[place] == 'T');
      if (is_second && !has_more && (take("."sv) || take(","sv)) && !take_fraction()) return false;
    }
    return true;
  }

  // Takes nothing if none of them fits.
  bool take_first(std::initializer_list<string_view> formats) {
    const Scanner before = *this;
    return std::any_of(formats.begin(), formats.end(), [&](string_view format) {
      if (take_format(format)) return true;
      *this = before;
      return false;
    });
  }

  std::optional<double> seconds() const { return rest_.empty() ? date_.seconds() : std::nullopt; }

 private:
  static bool is_point(char byte) { return byte == '.' || byte == ','; }
  bool is_at(char first, char last) const {
    return !rest_.empty() && ascii_lower(rest_[0]) >= first && ascii_lower(rest_[0]) <= last;
  }

  bool take(string_view word) {
    const auto is_same = [](char a, char b) { return ascii_lower(a) == ascii_lower(b); };
    if (word.size() > rest_.size() || !std::equal(word.begin(), word.end(), rest_.begin(), is_same))
      return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  bool take_digits(uint32_t fewest, uint32_t most, uint32_t& number) {
    uint32_t count = 0;
    for (number = 0; count < most && is_at('0', '9'); ++count, rest_.remove_prefix(1)) {
      number = 10 * number + static_cast<uint32_t>(rest_[0] - '0');
    }
    return count >= fewest;
  }

  bool take_fraction() {
    double digits = 0, scale = 1;
    for (uint32_t digit = 0; scale < 1e18 && take_digits(1, 1, digit); scale *= 10) {
      digits = 10 * digits + digit;
    }
    date_.fraction = digits / scale;
    return scale > 1;
  }

  // `names` has three letters of each. The rest of the word is passed over.
  bool take_name(string_view names, uint32_t& number) {
    for (size_t place = 0; place < names.size(); place += 3) {
      if (!take({names.data() + place, 3})) continue;
      while (is_at('a', 'z')) rest_.remove_prefix(1);
      number = static_cast<uint32_t>(place / 3 + 1);
      return true;
    }
    return false;
  }

  bool take_half_of_day() {
    const bool is_late = take("pm"sv);
    if ((!is_late && !take("am"sv)) || date_.hour > 12) return false;
    date_.hour = date_.hour % 12 + (is_late ? 12 : 0);
    return true;
  }

  // "Z", "UTC", "GMT", "+01", "+0100" or "+01:00". Other names stand for several zones each.
  bool take_zone() {
    if (take("z"sv) || take("utc"sv) || take("gmt"sv)) return true;
    const bool is_west = take("-"sv);
    uint32_t hours = 0, minutes = 0;
    if (!(is_west || take("+"sv)) || !take_digits(2, 2, hours)) return false;
    if ((take(":"sv) || is_at('0', '9')) && !take_digits(2, 2, minutes)) return false;
    date_.minutes_east = (is_west ? -1 : 1) * static_cast<int32_t>(60 * hours + minutes);
    return hours < 24 && minutes < 60;
  }

  bool take_directive(char letter) {
    uint32_t weekday = 0;
    switch (letter) {
      case 'Y':
        return take_digits(4, 4, date_.year);
      case 'y':
        if (!take_digits(2, 2, date_.year)) return false;
        date_.year += date_.year < 69 ? 2000 : 1900;  // As in POSIX.
        return true;
      case 'm':
        return take_digits(1, 2, date_.month);
      case 'b':
      case 'B':
        return take_name("janfebmaraprmayjunjulaugsepoctnovdec"sv, date_.month);
      case 'd':
      case 'e':
        return take_digits(1, 2, date_.day);
      case 'a':
      case 'A':
        return take_name("montuewedthufrisatsun"sv, weekday);
      case 'H':
      case 'I':
        return take_digits(1, 2, date_.hour);
      case 'p':
        return take_half_of_day();
      case 'M':
        return take_digits(1, 2, date_.minute);
      case 'S':
        return take_digits(1, 2, date_.second);
      case 'T':
        return take_digits(1, 2, date_.hour) && take(":"sv) && take_digits(1, 2, date_.minute) &&
               take(":"sv) && take_digits(1, 2, date_.second);
      case 'f':
        return take_fraction();
      case 'z':
      case 'Z':
        return take_zone();
      default:
        return take("%"sv);
    }
  }

  string_view rest_;
  Date date_;
};

}  // namespace

bool is_date_format(string_view format) {
  constexpr string_view directives = "YymbBdeaAHIpMSTfzZ%";
  bool has_year = false;
  for (size_t place = 0; place < format.size(); ++place) {
    if (format[place] != '%') continue;
    if (++place == format.size()) return false;
    if (std::count(directives.begin(), directives.end(), format[place]) == 0) return false;
    has_year |= ascii_lower(format[place]) == 'y';
  }
  return has_year;
}

std::optional<double> read_date(string_view text, string_view format) {
  Scanner scanner(text);
  return scanner.take_format(format) ? scanner.seconds() : std::nullopt;
}

std::optional<double> read_date(string_view text, DateOrder order) {
  Scanner scanner(text);
  const auto take_day = [&] {
    if (order == DateOrder::day_first)
      return scanner.take_first({"%d/%m/%Y"sv, "%d.%m.%Y"sv, "%d-%m-%Y"sv});
    if (order == DateOrder::month_first)
      return scanner.take_first({"%m/%d/%Y"sv, "%m.%d.%Y"sv, "%m-%d-%Y"sv});
    return scanner.take_first({"%Y-%m-%d"sv, "%Y/%m/%d"sv, "%Y.%m.%d"sv, "%Y-%m"sv,
                               "%Y%m%dT%H%M%S"sv, "%d %b %Y"sv, "%d-%b-%Y"sv, "%b %d, %Y"sv,
                               "%a, %d %b %Y"sv, "%a %b %d %T %z %Y"sv, "%a %b %d %T %Y"sv});
  };
  if (!take_day()) return {};
  if (scanner.take_first({" %T"sv, "T%T"sv, " %H:%M"sv, "T%H:%M"sv, "T%H"sv}))
    scanner.take_first({" %p"sv});
  scanner.take_first({" %z"sv});
  return scanner.seconds();
}

}  // namespace lorank
