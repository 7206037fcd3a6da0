#include "readers/layout.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "readers/fields.hpp"
#include "readers/json.hpp"
#include "readers/text.hpp"

namespace command {
namespace {

using Row = std::vector<std::string>;
using Rows = std::vector<Row>;

constexpr size_t longest_title = 10;  // In lines.

Role role_of(std::string_view name) { return meaning_of(name).role; }

size_t filled_count(const Row& row) { return row.size() - std::count(row.begin(), row.end(), ""); }

bool is_comment(std::string_view line) { return line[0] == '#' || line[0] == '%'; }

bool has_odd_quotes(std::string_view line) {
  return std::count(line.begin(), line.end(), '"') % 2 == 1;
}

// Unlike the quote in: 12" single.
bool opens_field(std::string_view line) {
  const auto has = [&](std::string_view start) { return line.find(start) < line.size(); };
  return line[0] == '"' || has(",\"") || has(", \"") || has(";\"") || has("\t\"") || has("|\"");
}

// The first lines, joined where a field in quotes goes on in the next.
std::vector<std::string> records_of(const Lines& lines) {
  std::vector<std::string> records;
  bool open = false;
  for (const std::string& line : lines.head()) {
    if (open) {
      records.back() += '\n' + line;
      open = !has_odd_quotes(line);
    } else {
      records.push_back(line);
      open = has_odd_quotes(line) && opens_field(line);
    }
  }
  return records;
}

struct Fit {
  char separator = ',';
  size_t width = 0;       // The commonest, above 1.
  size_t line_count = 0;  // That have it.
};

Fit fit_of(char separator, const std::vector<std::string>& head, size_t first) {
  Fields fields(separator);
  std::map<size_t, size_t> line_counts;
  Fit best{separator};
  for (size_t line = first; line < head.size(); ++line) {
    fields.split(head[line]);
    if (fields.size() < 2) continue;
    const size_t line_count = ++line_counts[fields.size()];
    if (line_count > best.line_count) best = {separator, fields.size(), line_count};
  }
  return best;
}

// Of two that fit as well, the one that is less often part of a value comes first.
Fit best_fit(const std::vector<std::string>& head, size_t first) {
  Fit best;
  for (const char separator : {double_colon, '\t', ';', ',', '|', spaces}) {
    if (separator == spaces && 2 * best.line_count >= head.size() - first) break;
    const Fit fit = fit_of(separator, head, first);
    if (fit.line_count > best.line_count) best = fit;
  }
  return best;
}

std::vector<std::string_view> values_in(const Rows& rows, size_t first, size_t index) {
  std::vector<std::string_view> values;
  for (size_t row = first; row < rows.size(); ++row) {
    if (index < rows[row].size() && !rows[row][index].empty()) values.push_back(rows[row][index]);
  }
  return values;
}

Column describe(const Rows& rows, size_t first, size_t index, std::string_view name = "") {
  return describe_column(name, values_in(rows, first, index));
}

Column describe_named(const Rows& rows, size_t first, size_t index, std::string_view name) {
  Column column = describe(rows, first, index, name);
  static_cast<ColumnName&>(column) = meaning_of(name);
  return column;
}

// Lists end at many lengths, and the same word may stand at any place in them.
bool are_ragged_lists(const Rows& rows, size_t first) {
  std::map<size_t, size_t> line_counts;
  size_t commonest = 0;
  for (size_t row = first; row < rows.size(); ++row) {
    const size_t length =
        rows[row].rend() - std::find_if(rows[row].rbegin(), rows[row].rend(),
                                        [](const std::string& field) { return !field.empty(); });
    if (length > 0) commonest = std::max(commonest, ++line_counts[length]);
  }
  if (line_counts.size() >= 3 && 5 * commonest < 4 * (rows.size() - first)) return true;
  const std::vector<std::string_view> seconds = values_in(rows, first, 1);
  const std::set<std::string_view> different(seconds.begin(), seconds.end());
  const std::vector<std::string_view> thirds = values_in(rows, first, 2);
  const size_t shared = std::count_if(thirds.begin(), thirds.end(), [&](std::string_view value) {
    return different.count(value) > 0 && kind_of(value) < Kind::number;
  });
  return 4 * shared > thirds.size();
}

// How many kinds of column a row names. A name that the user has asked for is worth two.
size_t known_count(const Row& row, const LayoutOptions& options) {
  std::set<Role> roles;
  size_t count = 0;
  constexpr size_t most = 10000;  // A line of prose may be a whole book.
  for (size_t index = 0; index < std::min(row.size(), most); ++index) {
    const std::string& field = row[index];
    const Role role = role_of(field);
    const bool names_id = ends_with(field, "_id") || ends_with(field, "Id");
    if (role > Role::unnamed ? roles.insert(role).second : names_id) ++count;
    for (const std::string& name : options.names) {
      if (!name.empty() && !parse<uint32_t>(name) && plain_name(name) == plain_name(field))
        count += 2;
    }
  }
  return count;
}

// Whether a row has plainer text than the columns of numbers or codes below it.
bool stands_out(const Rows& rows, size_t first) {
  const Row& row = rows[first];
  for (size_t below = first + 1; below < rows.size(); ++below) {
    if (!row[0].empty() && !rows[below].empty() && rows[below][0] == row[0]) return false;
  }
  // Columns may be named by numbers, beside a known name or, from pandas, an empty one.
  const Role first_role = role_of(row[0]);
  if (first_role == Role::unnamed && row[1] == "0") return true;
  const bool starts_known = first_role != Role::unnamed && first_role != Role::unknown;
  if (starts_known && (row.size() > 3 || kind_of(row.back()) == Kind::word)) return true;
  bool differs = false;
  for (size_t index = 0; index < row.size(); ++index) {
    const Column column = describe(rows, first + 1, index);
    const Kind below = std::min(column.kind, Kind::number);
    const bool names_text =
        role_of(row[index]) == Role::text || (column.is_prose() && !contains(row[index], ' '));
    differs |= names_text && (column.word_count >= 2 || column.word_count == 0);
    if (below == Kind::word || column.is_prose()) continue;
    if (kind_of(row[index]) >= below) return false;
    differs = true;
  }
  return differs;
}

std::optional<size_t> find_header(const Rows& rows, size_t width, const LayoutOptions& options) {
  if (options.header == false) return std::nullopt;
  std::optional<size_t> first_full;
  size_t best = 0;
  size_t best_count = 0;
  for (size_t row = 0; row < rows.size() && row <= longest_title; ++row) {
    const size_t filled = filled_count(rows[row]);
    if (rows[row].size() < width || filled > width || filled < 2) continue;

    const size_t count = known_count(rows[row], options);
    if (count > best_count) {
      best = row;
      best_count = count;
    }
    if (!first_full) first_full = row;
    // Below a row with a number in it, known names are only values that happen to be such words.
    const auto is_number = [](const std::string& field) { return kind_of(field) >= Kind::number; };
    if (std::any_of(rows[row].begin(), rows[row].end(), is_number)) break;
  }
  if (best_count >= 2) return best;
  if (first_full && (options.header == true || stands_out(rows, *first_full))) return first_full;
  return std::nullopt;
}

// A table of documents may have just that column, whose name is then all of the first line.
std::optional<Layout> single_column(const std::vector<std::string>& head,
                                    const LayoutOptions& options) {
  Fields fields(no_separator);
  fields.split(head[0]);
  const std::string_view name = fields[0];
  const auto is_asked = [&](const std::string& asked) {
    return !asked.empty() && plain_name(asked) == plain_name(name);
  };
  const bool is_known = role_of(name) == Role::text ||
                        std::any_of(options.names.begin(), options.names.end(), is_asked);
  if (!is_known || options.header == false || options.separator) return std::nullopt;
  Layout layout;
  layout.separator = no_separator;
  layout.regular = layout.has_header = true;
  layout.lines_above = 1;
  layout.columns.push_back(describe_named({}, 0, 0, name));
  return layout;
}

}  // namespace

Layout choose_layout(const Lines& lines, const LayoutOptions& options) {
  const std::vector<std::string> head = records_of(lines);
  const auto fit_from = [&](size_t first) {
    return options.separator ? fit_of(*options.separator, head, first) : best_fit(head, first);
  };
  // Lines that start with # or % are comments, unless they all do: then ids are spelt that way.
  size_t comments = std::find_if_not(head.begin(), head.end(), is_comment) - head.begin();
  if (comments == head.size()) comments = 0;
  const Fit fit = fit_from(comments);

  Layout layout;
  layout.separator = fit.separator;
  if (fit.width == 0) return single_column(head, options).value_or(layout);
  Rows rows;
  Fields fields(fit.separator);
  for (const std::string& line : head) {
    fields.split(line);
    rows.emplace_back(fields.begin(), fields.end());
  }
  // A comment that has the table's shape is its header or its first row, unless it is "# words".
  const auto is_remark = [&](size_t line) {
    return rows[line].size() != fit.width || (fit.separator == spaces && rows[line][0].size() == 1);
  };
  while (layout.lines_above < comments && is_remark(layout.lines_above)) ++layout.lines_above;
  rows.erase(rows.begin(), rows.begin() + static_cast<ptrdiff_t>(layout.lines_above));

  const std::optional<size_t> header = find_header(rows, fit.width, options);
  if (const std::optional<Layout> single = single_column(head, options); single && !header)
    return *single;
  size_t first = header ? *header + 1 : 0;
  const auto is_title = [&](size_t row) {
    if (row + 1 >= std::min(rows.size(), longest_title) || filled_count(rows[row]) > 1)
      return false;
    // A number alone, such as "17:", heads a block of the data.
    return rows[row].empty() || rows[row][0].empty() ||
           rows[row][0].find_first_not_of("0123456789:") != std::string::npos;
  };
  while (!header && is_title(first)) ++first;
  layout.has_ragged_lists = are_ragged_lists(rows, first);
  layout.has_header = header.has_value();
  layout.lines_above += first;
  const size_t fitting = std::count_if(rows.begin() + static_cast<ptrdiff_t>(first), rows.end(),
                                       [&](const Row& row) { return row.size() == fit.width; });
  layout.regular = 5 * fitting >= 4 * (rows.size() - first);
  for (size_t record = layout.lines_above; record-- > 0;) {
    layout.lines_above += std::count(head[record].begin(), head[record].end(), '\n');
  }
  for (size_t index = 0; index < fit.width; ++index) {
    layout.columns.push_back(header ? describe_named(rows, first, index, rows[*header][index])
                                    : describe(rows, first, index));
  }
  return layout;
}

bool starts_as_json(const Lines& lines) {
  // Below a comment or a fence, objects must not pass for text. The first line is then refused.
  const std::string_view second = lines.head().size() > 1 ? trim(lines.head()[1]) : "";
  if (starts_with(second, "{\"") && ends_with(second, "}")) return true;
  std::string start = lines.head()[0].substr(0, 16);
  start.erase(std::remove_if(start.begin(), start.end(), is_blank), start.end());
  if (starts_with(start, "[{")) start.erase(0, 1);
  return start == "[" || start == "{" || starts_with(start, "{\"") || starts_with(start, "{'");
}

Layout json_layout(const Lines& lines) {
  constexpr size_t most_keys = 1000;  // Past that, the keys are data and name no column.
  std::map<std::string, size_t> places;
  Rows rows(1);  // The first has the keys.
  Members members;
  for (const std::string& line : lines.head()) {
    if (!parse_members(line, members)) {
      if (rows.size() == 1) lines.refuse(not_json);
      break;  // The table reports it, with its line.
    }
    rows.emplace_back();
    for (auto& [key, value] : members) {
      if (places.size() < most_keys && places.emplace(key, places.size()).second)
        rows[0].push_back(key);
      rows.back().resize(places.size());
      if (places.count(key) > 0) rows.back()[places[key]] = std::move(value);
    }
  }
  Layout layout;
  layout.is_json = layout.regular = layout.has_header = true;
  for (size_t index = 0; index < places.size(); ++index) {
    layout.columns.push_back(describe_named(rows, 1, index, rows[0][index]));
  }
  return layout;
}

}  // namespace command
