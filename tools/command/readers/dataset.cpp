#include "readers/dataset.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "readers/matrix_market.hpp"
#include "readers/table.hpp"
#include "readers/text.hpp"
#include "readers/words.hpp"

namespace command {
namespace {

bool has_table_extension(const std::string& name) {
  std::filesystem::path path = ascii_lower(name);
  if (path.extension() == ".gz") path = path.stem();
  return path.extension() == ".csv" || path.extension() == ".tsv";
}

// Prose has commas and spaces too, but no header, and no number in the same place on each line.
bool looks_like_table(const Layout& layout, const Lines& lines, const ReadOptions& options) {
  if (options.content == Content::interactions || options.separator || options.header ||
      !(options.row_column + options.column_column + options.text_column).empty()) {
    return true;
  }
  if (layout.columns.empty()) return false;
  if (has_table_extension(lines.name())) return true;
  const auto any_column = [&](auto test) {
    return std::any_of(layout.columns.begin(), layout.columns.end(), test);
  };
  const bool has_numbers = any_column([](const Column& one) { return one.has_numbers; });
  const bool has_names = any_column([](const Column& one) { return one.role > Role::unnamed; });
  const bool has_repeats = any_column([](const Column& one) { return one.repeats; });
  const bool has_prose = any_column([](const Column& one) { return one.prose; });
  if (!layout.regular) return false;
  if (layout.separator == spaces) return has_numbers && layout.columns.size() <= 4;
  return has_numbers || has_names || (has_repeats && !has_prose);
}

// The column that holds whole documents, if the table is of that kind.
std::optional<size_t> claim_text(Table& table, const ReadOptions& options) {
  if (!options.text_column.empty()) return table.claim(options.text_column);
  if (options.content == Content::interactions || !options.column_column.empty()) return {};
  const std::vector<Column>& columns = table.layout().columns;
  const auto has = [&](Role role) {
    return std::any_of(columns.begin(), columns.end(),
                       [&](const Column& one) { return one.role == role; });
  };
  const bool has_pairs = has(Role::item) && (has(Role::user) || has(Role::document));
  if (has_pairs && options.content == Content::either) return {};
  if (has(Role::text)) return table.claim({Role::text});
  if (has_pairs || columns[0].repeats) return {};
  if (has(Role::label) && !has(Role::user)) return table.claim({Role::label});
  for (size_t column = 0; column < columns.size(); ++column) {
    if (columns[column].prose) return table.claim_at(column);
  }
  return {};
}

Dataset read_text_column(Table& table, size_t text, const ReadOptions& options) {
  std::optional<size_t> id = table.claim(options.row_column);
  if (!id) id = table.claim({Role::document, Role::id, Role::item});
  if (!id && text > 0 && !table.layout().has_header) id = 0;
  Documents documents(options.stop_words);
  for (uint64_t row = 1; table.next(); ++row) {
    if (id) {
      documents.add(table.id(*id), table.text(text));
    } else {
      documents.add(row, table.text(text));
    }
  }
  Dataset data = documents.finish();
  data.reading = "a table with documents in " + table.name(text);
  return data;
}

Dataset read_text(Lines& lines, const ReadOptions& options) {
  Documents documents(options.stop_words);
  for (std::string_view line; lines.next(line);) documents.add(lines.number(), line);
  Dataset data = documents.finish();
  data.reading = "text with one document a line";
  return data;
}

struct PairColumns {
  size_t row;
  size_t column;
  std::optional<size_t> value;
};

// In a grid, as from a pivot table, the ids are in the header and the cells would pass for them.
bool looks_like_grid(const Layout& layout, size_t row) {
  const auto is_cell = [](const Column& one) {
    return one.has_numbers && one.role == Role::unknown;
  };
  const Column& ids = layout.columns[row];
  const auto cell_count = std::count_if(layout.columns.begin(), layout.columns.end(), is_cell);
  return layout.has_header && !ids.repeats && cell_count - (is_cell(ids) ? 1 : 0) >= 3;
}

// Options come first, then known names, then the order of the columns.
PairColumns claim_pairs(Table& table, const ReadOptions& options) {
  const bool wants_value = options.value_column != "none";
  std::optional<size_t> row = table.claim(options.row_column);
  std::optional<size_t> column = table.claim(options.column_column);
  std::optional<size_t> value = wants_value ? table.claim(options.value_column) : std::nullopt;
  if (!row) row = table.claim({Role::user, Role::document});
  if (!column) column = table.claim({Role::item});
  if (!value && wants_value) value = table.claim({Role::value});
  const std::vector<Column>& columns = table.layout().columns;
  // Beside "item", a later "tag" makes the items the rows.
  if (!row && column == 0U && options.column_column.empty()) std::swap(row, column);
  if (!row && columns[0].role == Role::id && columns[0].repeats) row = table.claim({Role::id});
  if (!row) row = table.claim_next("users or documents", "--user-column");
  if (!column && looks_like_grid(table.layout(), *row)) {
    throw Failure(Exit::bad_input, table.lines().name(), ": it seems to have a column for each ",
                  "item or term; give a row for each pair, or name the ids with --item-column");
  }
  if (!column) column = table.claim_next("items or terms", "--item-column");
  // Beside known names, an unknown one may be a price or a position, but counts go by many names.
  const bool by_order =
      columns[*row].role == Role::unknown && columns[*column].role == Role::unknown;
  if (!value && wants_value && (by_order || options.content == Content::documents)) {
    value = table.claim({Role::unknown});
    if (value && !columns[*value].has_numbers && !options.least_value) value.reset();
  }
  if (!value && options.least_value) {
    throw Failure(Exit::bad_input, table.lines().name(),
                  ": --min-rating needs a column of values; name it with --value-column");
  }
  return {*row, *column, value};
}

// Entries whose ids wait to be looked up together.
class Pairs {
 public:
  void add(std::string_view row, std::string_view column, double value) {
    row_ids_.append(row);
    column_ids_.append(column);
    values_.push_back(value);
    constexpr size_t batch_bytes = 1024;
    if (row_ids_.bytes().size() + column_ids_.bytes().size() >= batch_bytes) flush();
  }

  Dataset finish() {
    flush();
    data_.matrix = Matrix(entries_, data_.rows.size(), data_.columns.size());
    return std::move(data_);
  }

 private:
  void flush() {
    data_.rows.add_each(row_ids_, rows_);
    data_.columns.add_each(column_ids_, columns_);
    for (size_t index = 0; index < values_.size(); ++index) {
      entries_.add(rows_[index], columns_[index], values_[index]);
    }
    row_ids_.clear();
    column_ids_.clear();
    values_.clear();
  }

  Dataset data_;
  Entries entries_;
  Strings row_ids_;
  Strings column_ids_;
  std::vector<double> values_;
  std::vector<uint32_t> rows_;
  std::vector<uint32_t> columns_;
};

// A program that has passed ids through floats writes 12 as 12.0. If both are there, only the user
// knows whether they are the same.
void check_points(const Names& ids, const Table& table, size_t column, const std::string& choice,
                  std::string& reading) {
  bool noted = false;
  for (uint32_t row = 0; row < ids.size() && choice.empty(); ++row) {
    const std::string_view id = ids[row];
    if (id.size() < 3 || id.substr(id.size() - 2) != ".0") continue;
    const std::string_view whole = id.substr(0, id.size() - 2);
    if (!parse<uint64_t>(whole)) continue;
    if (ids.find(whole) != LORANK_NONE) {
      throw Failure(Exit::bad_input, table.lines().name(), ": ", table.name(column), " has both ",
                    whole, " and ", id,
                    "; if they are different ids, name the column by its option");
    }
    if (!std::exchange(noted, true))
      reading += concat(" (warning: the id ", id, " is not ", whole, ")");
  }
}

Dataset read_pairs(Table& table, const ReadOptions& options) {
  const PairColumns chosen = claim_pairs(table, options);
  Pairs pairs;
  uint64_t left_out = 0;
  while (table.next()) {
    const std::string_view row = table.id(chosen.row);
    const std::string_view column = table.id(chosen.column);
    const double value = chosen.value ? table.number(*chosen.value) : 1;
    if (is_kept(value, options, table.lines())) {
      pairs.add(row, column, value);
    } else {
      if (options.least_value) pairs.add(row, column, 0);
      ++left_out;
    }
  }
  Dataset data = pairs.finish();
  data.has_values = chosen.value.has_value();
  data.reading = concat("a table of ", table.name(chosen.row), " by ", table.name(chosen.column));
  if (chosen.value) data.reading += " with values in " + table.name(*chosen.value);
  if (table.layout().lines_above > 1)
    data.reading += concat(", after ", table.layout().lines_above, " lines of heading");
  if (left_out > 0) {
    data.reading += concat(", less ", left_out, options.least_value ? " low" : " zero", " rows");
  }
  check_points(data.rows, table, chosen.row, options.row_column, data.reading);
  check_points(data.columns, table, chosen.column, options.column_column, data.reading);
  return data;
}

Dataset read_any(Lines& lines, const ReadOptions& options) {
  std::optional<Format> format = options.format;
  if (!format && starts_as_matrix_market(lines)) format = Format::matrix_market;
  if (!format && starts_as_uci(lines)) format = Format::uci;
  if (format == Format::matrix_market) return read_matrix_market(lines, options);
  if (format == Format::uci) return read_uci(lines, options);
  if (format == Format::text) return read_text(lines, options);
  if (!format && trim(lines.head()[0]).substr(0, 2) == "{\"") {
    throw Failure(Exit::bad_input, lines.name(), ": it seems to be JSON; convert it to CSV");
  }

  const Layout layout =
      choose_layout(lines, {options.separator,
                            options.header,
                            {options.row_column, options.column_column, options.text_column}});
  if (!format && !looks_like_table(layout, lines, options)) return read_text(lines, options);
  Table table(lines, layout);
  const std::optional<size_t> text = claim_text(table, options);
  return text ? read_text_column(table, *text, options) : read_pairs(table, options);
}

}  // namespace

void Dataset::arrange(Names new_rows, Names new_columns) {
  matrix = matrix.moved(new_rows.find_all(rows), new_rows.size(), new_columns.find_all(columns),
                        new_columns.size());
  rows = std::move(new_rows);
  columns = std::move(new_columns);
}

Dataset read_dataset(Lines& lines, const ReadOptions& options) {
  Dataset data = read_any(lines, options);
  data.name = lines.name();
  if (data.rows.size() == 0) {
    throw Failure(Exit::bad_input, data.name, ": there is no data in it, read as ", data.reading);
  }
  if (!data.is_positional()) data.arrange(data.rows.sorted(), data.columns.sorted());
  return data;
}

}  // namespace command
