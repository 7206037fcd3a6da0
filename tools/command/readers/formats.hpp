// A reader for each format. Each adds one file to the data, and says how it was read.
#pragma once

#include <optional>

#include "readers/table.hpp"

namespace command {

// Files that state their shape and then list entries: Matrix Market, and UCI bag-of-words.
bool starts_as_matrix_market(const Lines& lines);
bool starts_as_uci(const Lines& lines);
void read_positions(Lines& lines, const ReadOptions& options, Data& data);

// A line for each row: its items, with or without its id first, or pairs such as "tea:2".
void read_lists(Lines& lines, const ReadOptions& options, Data& data);
bool starts_as_svmlight(const Lines& lines);
void read_svmlight(Lines& lines, const ReadOptions& options, Data& data);

// Which of a table's columns make its events.
struct Choice {
  std::optional<size_t> row;  // None in one user's log, and in baskets.
  std::optional<size_t> column, value, type, time;
  bool has_ratings = false;
  bool rows_must_repeat = false;  // Or else another column was meant.
  bool columns_must_repeat = false;
};

Choice choose_columns(Table& table, const ReadOptions& options);

// A table with a row for each event, or with a row for each user and a column for each item.
void read_pairs(Table& table, const ReadOptions& options, Data& data);
void read_grid(Table& table, const ReadOptions& options, Data& data);

// The column that holds whole documents, if the table is of that kind.
std::optional<size_t> claim_text(Table& table, const ReadOptions& options);
void read_text_column(Table& table, size_t text, const ReadOptions& options, Data& data);
void read_text_lines(Lines& lines, Data& data);

// A count or a rating. It may be negative only if a threshold then leaves it out.
inline double checked_amount(double value, const ReadOptions& options, const Lines& lines) {
  if (value >= 0 || (options.least_value && static_cast<float>(value) < *options.least_value)) {
    return value;
  }
  lines.refuse("the value ", value, " is negative",
               options.content < Content::graph
                   ? "; leave such rows out with --min-rating, or count every row with "
                     "--value-column none"
                   : "");
}

// The same in a file that is no table, where --value-column none makes every entry 1.
inline double amount_of(double value, const ReadOptions& options, const Lines& lines) {
  const bool counts_one = options.value_column == "none" && value != 0 && !options.least_value;
  return counts_one ? 1 : checked_amount(value, options, lines);
}

}  // namespace command
