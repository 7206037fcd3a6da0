// Data files, read into a log under the user's own ids.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "readers/event_log.hpp"
#include "readers/lines.hpp"
#include "readers/text.hpp"

namespace command {

enum class Format { table, text, matrix_market, uci, lists, baskets, svmlight, json_lines, grid };
constexpr const char* format_names =
    "table|text|matrix-market|uci|lists|baskets|svmlight|json-lines|grid";

// What the verb expects, for files that could be read in two ways.
enum class Content { interactions, documents, either, graph, features };

struct ReadOptions : LogOptions {
  Content content = Content::either;
  std::optional<Format> format;
  std::string encoding;
  std::optional<char> separator;
  std::optional<bool> header;
  bool has_quotes = true;
  char decimal_mark = 0;
  std::string row_column;  // These five are a name, a number from 1, "none", or empty.
  std::string column_column;
  std::string value_column;
  std::string text_column;
  std::string time_column;
  Words feature_columns;
  std::map<std::string, float, std::less<>> type_values;  // Of each type of event.
  bool needs_values = true;    // Otherwise a row without one still counts.
  bool needs_times = false;    // Otherwise a file need not have any.
  bool needs_seconds = false;  // Otherwise only the order of the times matters.
  uint32_t known_rows = 0;  // A size that other data backs up, which a header may therefore claim.

  [[nodiscard]] bool may_have_text() const {
    return content == Content::documents || content == Content::either;
  }
  [[nodiscard]] bool may_have_events() const {
    return content == Content::interactions || content == Content::either;
  }
  [[nodiscard]] bool has_lists() const {
    return format == Format::lists || format == Format::baskets;
  }
  [[nodiscard]] bool names_columns() const {
    return !(row_column + column_column + text_column).empty();
  }
};

struct Labels {
  Strings ids, labels;

  void add_to(lorank_view_options& options) const {
    options.label_count = ids.size();
    options.label_ids = ids.view();
    options.labels = labels.view();
  }
};

struct Data {
  explicit Data(const ReadOptions& options = {}) : log(options) {}

  EventLog log;
  std::string name;     // Of the files.
  std::string reading;  // What was taken for what, in words.
  Format format = Format::table;
  bool has_row_ids = true;  // Otherwise rows are named by their places in the files.
  bool has_values = true;
  std::array<std::string, 2> sides;  // What a table's ids are called, which all files must share.
  std::string time_name;             // Of their column.
  std::string doubt;                 // For a warning.
  uint64_t skipped_files = 0;        // In folders.
  std::string place_prefix;          // With several files, it tells one's places from another's.

  Strings empty_rows;  // Rows that a file names, and that may have no entry.
  Labels labels;       // A catalogue's.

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
  [[nodiscard]] View view(lorank_view_options options = sized<lorank_view_options>(),
                          bool is_last = false);
};

// Each path is a file or a folder. The format comes from the options or else from the first lines.
Data read_data(const Words& paths, const ReadOptions& options);

// Items x features.
Data read_features(const std::string& path, ReadOptions options);

// From a table keyed by id or, if the columns of `data` are positions, from a list.
Labels read_labels(Lines& lines, const Data& data);

}  // namespace command
