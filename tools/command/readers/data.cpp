// Chooses each file's reader.
#include "readers/data.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "readers/formats.hpp"
#include "readers/text.hpp"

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
  if (layout.columns.empty()) return false;
  if (has_table_extension(lines.name()) && layout.separator != spaces) return true;
  if (!layout.regular) return false;
  const bool has_numbers = layout.has([](const Column& one) { return one.has_numbers; });
  const bool has_names = layout.has([](const Column& one) { return one.role > Role::unnamed; });
  const bool has_ids =
      layout.has([](const Column& one) { return one.repeats && one.word_count < 2; });
  if (layout.separator == spaces) return has_numbers && layout.columns.size() <= 4;
  const bool has_clauses =
      layout.separator == ',' && lines.head()[0].find(',') == lines.head()[0].find(", ");
  return has_numbers || has_names || (has_ids && !has_clauses) || layout.separator == '\t';
}

// A table is told from text later, by its layout.
std::optional<Format> format_of(const Lines& lines, const ReadOptions& options) {
  if (options.format) return options.format;
  if (starts_as_matrix_market(lines)) return Format::matrix_market;
  if (starts_as_uci(lines)) return Format::uci;
  if (starts_as_json(lines)) return Format::json_lines;
  if (!options.names_columns() && starts_as_svmlight(lines)) return Format::svmlight;
  return std::nullopt;
}

void read_table(Lines& lines, std::optional<Format> format, const ReadOptions& options,
                Data& data) {
  const LayoutOptions asked{options.separator,
                            options.header,
                            {options.row_column, options.column_column, options.text_column}};
  const Layout layout =
      format == Format::json_lines ? json_layout(lines) : choose_layout(lines, asked);
  if (!format && !looks_like_table(layout, lines, options)) return read_text_lines(lines, data);
  // A table may hold each user's list in one cell.
  const bool has_cells_of_lists =
      layout.regular && layout.columns.size() == 2 && layout.columns[1].has_lists;
  if (format == Format::lists && !has_cells_of_lists) return read_lists(lines, options, data);
  Table table(lines, layout);
  const std::optional<size_t> text =
      format == Format::lists ? std::nullopt : claim_text(table, options);
  if (text) return read_text_column(table, *text, options, data);
  read_pairs(table, options, data);
}

void read_file(const std::string& path, const ReadOptions& options, Data& data) {
  Lines lines(path, options.encoding);
  const std::optional<Format> format = format_of(lines, options);
  data.format = format.value_or(Format::table);
  if (data.format == Format::matrix_market) {
    read_matrix_market(lines, options, data);
  } else if (data.format == Format::uci) {
    read_uci(lines, options, data);
  } else if (data.format == Format::svmlight) {
    read_svmlight(lines, options, data);
  } else if (data.format == Format::baskets) {
    read_lists(lines, options, data);
  } else if (data.format == Format::text) {
    read_text_lines(lines, data);
  } else {
    read_table(lines, format, options, data);
  }
}

// Hidden files, and what Spark, Hadoop and macOS keep beside the data.
bool is_bookkeeping(const std::string& name) {
  return name[0] == '.' || starts_with(name, "_committed_") || starts_with(name, "_started_") ||
         is_among(name, " _SUCCESS _temporary _logs _spark_metadata _delta_log __MACOSX ");
}

// In order. Links are followed, but no folder is read twice.
std::vector<std::string> files_in(const std::string& folder, uint64_t& skipped_count) {
  std::vector<std::string> files;
  try {
    std::set<fs::path> entered{fs::canonical(folder)};
    for (std::set<fs::path> left{folder}; !left.empty();) {
      const fs::directory_iterator entries(left.extract(left.begin()).value());
      for (const fs::path& path : std::set<fs::path>(entries, {})) {
        if (is_bookkeeping(path.filename().string())) {
          ++skipped_count;
        } else if (fs::is_regular_file(fs::canonical(path))) {
          files.push_back(path.string());
        } else if (fs::is_directory(path) && entered.insert(fs::canonical(path)).second) {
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

bool are_documents(const std::vector<std::string>& paths, const std::vector<std::string>& files,
                   const ReadOptions& options) {
  return options.may_have_text() && !options.format && !options.names_columns() &&
         std::all_of(paths.begin(), paths.end(), is_folder) &&
         !std::all_of(files.begin(), files.end(), has_table_extension);
}

}  // namespace

View Data::view(lorank_view_options options) {
  Strings rows = Strings::numbered(1, options.rows.use == LORANK_ALSO ? row_count : 0);
  Strings columns =
      Strings::numbered(1, options.columns.use == LORANK_ALSO && dense.empty() ? column_count : 0);
  if (options.rows.use == LORANK_ALSO) rows.append(empty_rows.list(LORANK_ALSO));
  rows.append(options.rows);
  columns.append(options.columns);
  options.rows = rows.list(options.rows.use);
  options.columns = columns.list(options.columns.use);
  return log.view(options, name);
}

Data read_data(const std::vector<std::string>& paths, const ReadOptions& options) {
  Data data(options);
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    const std::vector<std::string> more =
        is_folder(path) ? files_in(path, data.skipped_files) : std::vector{path};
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
    if (files.size() > 1) data.place_prefix = file + ':';
    read_file(file, options, data);
    if (first_reading.empty()) first_reading = data.reading;
    if (&file != files.data() && (data.format != format || data.has_values != had_values)) {
      throw Failure(Exit::bad_input, file, " is ", data.reading, ", but ", files[0], " is ",
                    first_reading);
    }
  }
  data.reading = first_reading;
  return data;
}

}  // namespace command
