// What a table's column seems to hold, by its name and by its first values.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace command {

// What a column's name says that it holds. The first two say nothing.
enum class Role {
  unknown,
  unnamed,
  id,
  user,
  document,
  group,  // An order or a session, which stands for a user where the table has none.
  source,
  item,
  target,
  feature,
  value,
  label,
  text,
  time,
  other
};

// What a value looks like.
enum class Kind { word, has_digit, number, whole_number };

struct ColumnName {
  Role role = Role::unknown;
  std::string stem;       // "movie" in both "movieId" and "movie_title".
  bool names_id = false;  // It ends in "id", "code" or the like.
};

struct Column : ColumnName {
  std::string name;  // Empty without a header.

  // The rest are told from the first rows. A few odd values do not change them, so that a bad row
  // is reported as one.
  Kind kind = Kind::word;    // The lowest, but for a tenth of the values.
  bool has_numbers = false;  // Half of the values or more.
  bool has_times = false;
  bool has_compact_dates = false;  // As 20240131.
  bool has_flags = false;          // Nothing but 0 and 1, or false and true.
  bool has_false = false;
  bool has_lists = false;     // Each value is several ids or tags.
  char list_separator = '|';  // What would divide a value, if it were a list.
  bool repeats = false;
  bool counts_up = false;  // By one, as row numbers do.
  double largest = 0;
  double word_count = 0;  // In the mean.

  [[nodiscard]] bool is_prose() const { return word_count >= 4.5; }
};

// A column's name without case, spaces, punctuation or a type such as RecBole's ":token".
std::string plain_name(std::string_view name);

ColumnName meaning_of(std::string_view name);

Kind kind_of(std::string_view value);

// 0 or 1 for false and true, or no and yes, in any case. Otherwise -1.
int truth_of(std::string_view value);

// Whether it is how a program writes "no value".
constexpr size_t longest_missing = 4;
bool is_missing(std::string_view value);

// `values` are the column's first, without empty ones.
Column describe_column(std::string_view name, const std::vector<std::string_view>& values);

// The ids or tags in a value, without the brackets and quotes of Python's ['a', 'b'].
std::vector<std::string_view> list_in(std::string_view value, char separator);

}  // namespace command
