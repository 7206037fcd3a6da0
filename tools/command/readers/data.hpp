// Data files, read into a log under the user's own ids.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "readers/event_log.hpp"
#include "readers/lines.hpp"

namespace command {

enum class Format { table, text, matrix_market, uci, lists, baskets, svmlight, json_lines };
inline constexpr std::array format_names{"table", "text",    "matrix-market", "uci",
                                         "lists", "baskets", "svmlight",      "json-lines"};

// What the verb expects, for files that could be read in two ways.
enum class Content { interactions, documents, either, graph, features };

struct ReadOptions {
  Content content = Content::either;
  std::optional<Format> format;
  std::string encoding;
  std::optional<char> separator;
  std::optional<bool> header;
  std::string row_column;  // These five are a name, a number from 1, or empty.
  std::string column_column;
  std::string value_column;  // Or "none".
  std::string text_column;
  std::string time_column;
  std::optional<float> least_value;
  uint32_t tokens = LORANK_WORDS;
  bool needs_values = true;  // Otherwise a row without one still counts.
  bool needs_times = false;
  bool needs_seconds = false;  // Otherwise only the order of the times matters.
  bool uses_thread = false;
  uint32_t known_rows = 0;  // A size that other data backs up, which a header may therefore claim.

  [[nodiscard]] bool may_have_text() const {
    return content == Content::documents || content == Content::either;
  }
  [[nodiscard]] bool names_columns() const {
    return !(row_column + column_column + text_column).empty();
  }
};

struct Data {
  explicit Data(const ReadOptions& options = {})
      : log(options.tokens, options.least_value, options.uses_thread) {}

  EventLog log;
  std::string name;     // Of the files.
  std::string reading;  // What was taken for what, in words.
  Format format = Format::table;
  bool has_row_ids = true;  // Otherwise rows are named by their places in the files.
  bool has_values = true;
  uint64_t skipped_files = 0;  // In folders.
  std::string place_prefix;    // With several files, it tells one's places from another's.

  Strings empty_rows;  // Rows that a file names, and that may have no entry.

  // The shape that a file states. Its ids are then the positions 1, 2 and so on.
  uint32_t row_count = 0;
  uint32_t column_count = 0;
  [[nodiscard]] bool is_positional() const {
    return format == Format::matrix_market || format == Format::uci;
  }

  // Features that may be negative lie here, as rows of `column_count`. The log's columns then only
  // say which of these rows is each item's.
  std::vector<float> dense;

  // The id of a row that has only its place.
  std::string place(uint64_t number) {
    has_row_ids = false;
    return place_prefix + std::to_string(number);
  }

  // With every row and column of a stated shape, unless the options fix that side.
  [[nodiscard]] View view(lorank_view_options options = sized<lorank_view_options>());
};

// Each path is a file or a folder. The format comes from the options or else from the first lines.
Data read_data(const std::vector<std::string>& paths, const ReadOptions& options);

// Items x features. `choices` are the columns to use, or empty.
Data read_features(const std::string& path, const std::vector<std::string>& choices,
                   const ReadOptions& options);

struct Labels {
  Strings ids;
  Strings labels;
};

// From a table keyed by id or, if the columns of `data` are positions, from a list.
Labels read_labels(Lines& lines, const Data& data);

}  // namespace command
