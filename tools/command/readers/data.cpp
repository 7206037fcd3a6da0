// Chooses each file's reader.
#include "readers/data.hpp"

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <iomanip>
#include <set>

#include "readers/formats.hpp"

namespace command {
namespace {

namespace fs = std::filesystem;

bool has_table_extension(const std::string& name) {
  fs::path path = ascii_lower(name);
  if (is_among(path.extension().string(), " .gz .bz2 .xz .zst .zip ")) path = path.stem();
  return path.extension() == ".csv" || path.extension() == ".tsv";
}

// Prose has commas and spaces too, but no header, and no number in the same place on each line.
bool looks_like_table(const Layout& layout, const Lines& lines, const ReadOptions& options) {
  if (!options.may_have_text() || options.separator || options.header || options.names_columns()) {
    return true;
  }
  if (layout.columns.size() == 1) {
    const Column& only = layout.columns[0];
    const bool may_be_baskets = options.may_have_events() && !layout.has_header &&
                                only.list_separator == ',' && !only.is_prose();
    require(!may_be_baskets, Exit::bad_input, lines.name(),
            ": each line is one cell with commas; pass --format baskets or --format text");
    return layout.has_header;
  }
  if (has_table_extension(lines.name()) && layout.separator != spaces) return true;
  if (!layout.regular) return false;
  const bool has_numbers = layout.has([](const Column& one) { return one.has_numbers; });
  const bool has_names = layout.has([](auto& one) { return one.role > LORANK_UNNAMED_COLUMN; });
  const bool has_ids = layout.has([](auto& one) { return one.repeats && one.word_count < 2; });
  if (layout.separator == spaces) return has_numbers && layout.columns.size() <= 4;
  const bool has_clauses =
      layout.separator == ',' && lines.head()[0].find(',') == lines.head()[0].find(", ");
  return has_numbers || has_names || (has_ids && !has_clauses) || layout.separator == '\t';
}

// Whether each row has its list in one cell. Lists of a cell for each item leave the last empty.
bool has_cells_of_lists(const Layout& layout, Format format) {
  const size_t last = layout.last_filled();
  const Column& lists = layout.columns[last];
  if (last == (format == Format::lists ? 1 : 0) && lists.list_separator == ',') return true;
  return layout.regular && 2 * lists.cells.size() > layout.columns[0].cells.size() &&
         layout.has([](const Column& one) { return one.has_lists; });
}

Format format_of(const Lines& lines, const ReadOptions& options) {
  if (options.format) return *options.format;
  if (starts_as_matrix_market(lines)) return Format::matrix_market;
  if (starts_as_uci(lines) && !options.names_columns()) return Format::uci;
  if (starts_as_json(lines)) return Format::json_lines;
  return !options.names_columns() && starts_as_svmlight(lines) ? Format::svmlight : Format::table;
}

void read_file(const std::string& path, const ReadOptions& options, Data& data) {
  Lines lines(path, options.encoding);
  data.log.begin_file(lines.name());
  const Format format = data.format = format_of(lines, options);
  if (data.is_positional()) return read_positions(lines, options, data);
  if (format == Format::svmlight) return read_svmlight(lines, options, data);
  if (format == Format::text) return read_text_lines(lines, data);

  const bool is_json =
      format == Format::json_lines || (options.has_lists() && starts_as_json(lines));
  Layout layout = is_json ? json_layout(lines) : choose_layout(lines, options);
  if (!options.format && !is_json && !looks_like_table(layout, lines, options))
    return read_text_lines(lines, data);
  if (options.has_lists() && !is_json && !has_cells_of_lists(layout, format))
    return read_lists(lines, options, data);
  Table table(lines, std::move(layout), options.decimal_mark);
  if (format == Format::grid) {
    read_grid(table, options, data);
  } else {
    const std::optional<size_t> text = claim_text(table, options);
    text ? read_text_column(table, *text, options, data) : read_pairs(table, options, data);
  }
  if (table.has_total()) data.reading += " (without its last row, of totals)";
}

std::string spelt(double time, const lorank_times& times) {
  if (times.has_dates == 0) return concat(time);
  const auto seconds = static_cast<std::time_t>(std::floor(std::clamp(time, -1e15, 1e15)));
  return concat(std::put_time(std::gmtime(&seconds), "%Y-%m-%d"));
}

// Checks what the options ask of the data as a whole, and gives the span of its times.
void finish(const ReadOptions& options, Data& data) {
  const auto require = [&](bool holds, const char* what) {
    command::require(holds, Exit::bad_input, data.name, ": ", what);
  };
  const lorank_times& times = data.log.times();
  require(!options.is_ordered || !options.needs_seconds, "with --ordered it has no times in days");
  require(options.is_ordered || !data.time_name.empty() ||
              (!options.needs_times && options.time_format.empty()),
          "there are no times to use; name their column with --time-column");
  require(!options.needs_seconds || times.count == 0 || times.has_dates != 0,
          "its times may count steps, days or years; if they are seconds, pass --time-format %s");
  const bool is_table = data.format == Format::table || data.format == Format::json_lines;
  require((data.has_values || !options.least_value) &&
              (is_table || options.has_lists() || options.type_values.empty()),
          "it has no values for --min-rating or --values; name their column with --value-column");
  if (times.count == 0) return;
  data.reading += concat(" with times in ", data.time_name, ", from ", spelt(times.earliest, times),
                         " to ", spelt(times.latest, times));
}

// Hidden files, and what Spark, Hadoop and macOS keep beside the data.
bool is_bookkeeping(const std::string& name) {
  return name[0] == '.' || starts_with(name, "_committed_") || starts_with(name, "_started_") ||
         is_among(name, " _SUCCESS _temporary _logs _spark_metadata _delta_log __MACOSX ");
}

// In order. Links are followed, but no folder is read twice.
Words files_in(const std::string& folder, uint64_t& skipped_count) {
  Words files;
  try {
    std::set<fs::path> entered{fs::canonical(folder)};
    for (std::set<fs::path> left{folder}; !left.empty();) {
      const fs::directory_iterator entries(left.extract(left.begin()).value());
      for (const fs::path& path : std::set<fs::path>(entries, {})) {
        const bool is_data = !is_bookkeeping(path.filename().string());
        if (is_data && fs::is_regular_file(fs::canonical(path))) {
          files.push_back(path.string());
        } else if (is_data && fs::is_directory(path) &&
                   entered.insert(fs::canonical(path)).second) {
          left.insert(path);
        } else {
          ++skipped_count;
        }
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw Failure(Exit::bad_input, error.path1().string(), ": ", error.code().message());
  }
  if (files.empty()) throw Failure(Exit::bad_input, folder, ": the folder has no file");
  std::sort(files.begin(), files.end());
  return files;
}

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool are_documents(const Words& paths, const Words& files, const ReadOptions& options) {
  return options.may_have_text() && !options.format && !options.names_columns() &&
         std::all_of(paths.begin(), paths.end(), is_folder) &&
         !std::all_of(files.begin(), files.end(), has_table_extension);
}

}  // namespace

View Data::view(lorank_view_options options, bool is_last) {
  Strings rows = Strings::numbered(1, options.rows.use == LORANK_ALSO ? row_count : 0);
  Strings columns =
      Strings::numbered(1, options.columns.use == LORANK_ALSO && dense.empty() ? column_count : 0);
  if (options.rows.use == LORANK_ALSO) rows.append(empty_rows.list(LORANK_ALSO));
  rows.append(options.rows);
  columns.append(options.columns);
  options.rows = rows.list(options.rows.use);
  options.columns = columns.list(options.columns.use);
  return log.view(options, name, is_last);
}

Data read_data(const Words& paths, const ReadOptions& options) {
  Data data(options);
  Words files;
  for (const std::string& path : paths) {
    const Words more = is_folder(path) ? files_in(path, data.skipped_files) : std::vector{path};
    files.insert(files.end(), more.begin(), more.end());
  }
  data.name = paths[0] == "-" ? "standard input" : paths[0];
  if (paths.size() > 1) data.name += " and " + counted(paths.size() - 1, "other file");
  if (are_documents(paths, files, options)) {
    for (const std::string& file : files) {
      const std::string id =
          paths.size() > 1 ? file : fs::path(file).lexically_relative(paths[0]).string();
      data.log.add_text(id, Lines(file, options.encoding).rest());
    }
    data.format = Format::text;
    data.reading = "text with one document a file";
    return data;
  }

  std::string first_reading;
  for (const std::string& file : files) {
    const Format format = data.format;
    const bool had_values = data.has_values;
    const auto sides = data.sides;
    if (files.size() > 1) data.place_prefix = file + ':';
    read_file(file, options, data);
    if (first_reading.empty()) first_reading = data.reading;
    if (&file == files.data()) continue;
    require(data.format == format && data.has_values == had_values && data.sides == sides,
            Exit::bad_input, file, " is ", data.reading, ", but ", files[0], " is ", first_reading,
            data.format != format ? ""
            : data.sides != sides ? "; choose with --user-column and --item-column"
                                  : "; count every row with --value-column none");
  }
  data.reading = first_reading;
  finish(options, data);
  return data;
}

}  // namespace command
