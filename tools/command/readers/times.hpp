// Dates and times in a table.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lorank.h"

namespace command {

// One column's times, as the library reads them.
class TimeReader {
 public:
  // `format` is that of --time-format, or empty. `first_cells` show how the column is written.
  TimeReader(std::string format, const std::vector<std::string_view>& first_cells);

  // Seconds since 1970. With nothing, fault() tells why.
  std::optional<double> read(std::string_view cell);
  [[nodiscard]] const std::string& fault() const { return fault_; }

  // Otherwise they are numbers of no known unit, which give only an order.
  [[nodiscard]] bool has_dates() const { return times_.has_dates != 0; }

  // Of what has been read, as in "from 2023-01-01 to 2024-01-02".
  [[nodiscard]] std::string span() const;

 private:
  std::string format_;
  lorank_times times_;
  std::string fault_;
};

// Seconds since 1970, from a number or from a date whose year comes first, as in ISO 8601. A time
// with no zone is taken as UTC.
std::optional<double> parse_time(std::string_view text);

// The same from 20240131, which only a whole column of such numbers tells from seconds.
std::optional<double> parse_compact_date(std::string_view text);

// Whether it seems to be a time in any common form, even one such as 01/02/2024 that is not read.
bool looks_like_time(std::string_view text);

}  // namespace command
