// A matrix with the user's own ids, from a file in any of four formats.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "readers/layout.hpp"
#include "readers/lines.hpp"
#include "readers/matrix.hpp"
#include "readers/names.hpp"

namespace command {

enum class Format { table, text, matrix_market, uci };

// What the verb expects, for files that could be read in two ways.
enum class Content { interactions, documents, either, features };

struct ReadOptions {
  Content content = Content::either;
  std::optional<Format> format;
  std::optional<char> separator;
  std::optional<bool> header;
  std::string row_column;  // These four are a name, a number from 1, or empty.
  std::string column_column;
  std::string value_column;  // Or "none".
  std::string text_column;
  std::optional<double> least_value;
  Names stop_words;
  uint32_t known_rows = 0;  // A size that other data backs up, which a header may therefore claim.
};

struct Dataset {
  std::string name;  // Of the file.
  Format format = Format::table;
  std::string reading;  // What was taken for what, in words.
  Names rows;
  Names columns;
  Matrix matrix;  // A stored zero is a pair that was rated too low: seen, but not learnt from.
  bool has_row_ids = true;  // Otherwise rows are named by their places in the file.
  bool has_values = true;
  bool dense = false;  // Features of either sign, whose zeros are values too.

  [[nodiscard]] uint32_t entry_count() const { return matrix.entry_count() - matrix.zero_count(); }

  // Gives it these rows and columns, matched by id. Entries of any others are left out.
  void arrange(Names new_rows, Names new_columns);

  // The ids are the positions 1, 2 and so on, and the shape is stated.
  [[nodiscard]] bool is_positional() const {
    return format == Format::matrix_market || format == Format::uci;
  }
};

// Takes the format from the options or else from the first lines. Refuses a file with no rows.
// Rows and columns are in the order of their ids.
Dataset read_dataset(Lines& lines, const ReadOptions& options);

// Items x features. `choices` are the columns to use, or empty.
Dataset read_features(Lines& lines, const std::vector<std::string>& choices, uint32_t item_count);

// A label for each of `ids`: from a table keyed by id or, if they are positions, from a list.
Strings read_labels(Lines& lines, const Names& ids, bool positional);

}  // namespace command
