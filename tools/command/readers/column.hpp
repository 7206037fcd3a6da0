// What a table's column holds, by its name and by its first cells.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lorank.h"

namespace command {

// What a cell looks like.
enum class Kind { word, has_digit, number, whole_number };

// It joins the values of an array in JSON. No id has it, and in text it divides words.
constexpr char json_list_separator = '\x1e';

// A few odd cells do not change what is told from the first ones, so that a bad row is reported.
struct Column : lorank_heading {
  // The name is empty without a header.
  Column(std::string_view heading, std::vector<std::string> first_cells);

  [[nodiscard]] bool is_prose() const { return word_count >= 4.5; }

  std::string name;
  std::vector<std::string> cells;  // The first ones that are not missing.
  Kind kind = Kind::word;          // The lowest, but for a tenth of the cells.
  bool has_numbers = false;        // Half of the cells or more.
  bool has_fractions = false;      // Any that is a number, but no whole one.
  bool has_times = false;
  bool has_types = false;  // Of events, such as "view" and "buy".
  bool has_flags = false;  // Nothing but 0 and 1, or false and true.
  bool has_false = false;
  bool has_lists = false;     // Each cell is several ids or tags.
  char list_separator = '|';  // What would divide a cell, if it were a list.
  char decimal_mark = 0;      // Until a number shows it.
  bool repeats = false;
  double largest = 0;
  double word_count = 0;  // In the mean.
};

// A column's name without case, spaces, punctuation or a type such as RecBole's ":token".
std::string plain_name(std::string_view name);

lorank_heading heading_of(std::string_view name);

Kind kind_of(std::string_view cell);

// 0 or 1 for false and true, or no and yes, in any case. Otherwise -1.
int truth_of(std::string_view cell);

// Whether it is empty, or only dashes. A row of such cells is a rule, and no data.
inline bool is_filler(std::string_view cell) { return cell.find_first_not_of('-') == SIZE_MAX; }

inline bool names_total(std::string_view cell) {
  return cell == "Total" || cell == "TOTAL" || cell == "Grand Total";
}

// Whether it is how a program writes "no value".
constexpr size_t longest_missing = 6;
bool is_missing(std::string_view cell);

// The point or comma that a number shows to be the decimal one, or 0. 1.250 and 1,250 show none.
char decimal_mark_of(std::string_view number);

// The ids or tags in a cell, without the brackets and quotes of Python's ['a', 'b'].
std::vector<std::string_view> list_in(std::string_view cell, char separator);

}  // namespace command
