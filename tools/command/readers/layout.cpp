#include "readers/layout.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "readers/fields.hpp"
#include "readers/text.hpp"

namespace command {
namespace {

using Row = std::vector<std::string>;
using Rows = std::vector<Row>;

constexpr size_t longest_title = 10;  // In lines.

// Each name may also end in "id" or "s".
constexpr std::array<std::pair<Role, std::string_view>, 9> known_names = {{
    {Role::id, " id key index "},
    {Role::user, " user uid username customer client visitor member reviewer session source from "},
    {Role::document, " doc document "},
    {Role::item,
     " item iid movie film artist song track album product sku asin book isbn game"
     " video article business term word token target to "},
    {Role::feature, " tag genre category categories keyword feature "},
    {Role::value,
     " rating bookrating weight count value score star play playcount click view"
     " quantity freq frequency tf n similarity relevance "},
    {Role::label, " title name label "},
    {Role::text, " text body content abstract review message description "},
    {Role::time, " time timestamp ts date datetime createdat "},
}};

Role role_of(std::string_view name) {
  if (name.empty()) return Role::unnamed;
  const std::string plain = plain_name(name);
  for (const std::string_view ending : {"", "id", "s"}) {
    if (plain.size() <= ending.size()) continue;
    const size_t stem = plain.size() - ending.size();
    if (plain.substr(stem) != ending) continue;
    for (const auto& [role, names] : known_names) {
      if (names.find(' ' + plain.substr(0, stem) + ' ') != std::string_view::npos) return role;
    }
  }
  return Role::unknown;
}

Kind kind_of(std::string field) {
  if (parse<uint64_t>(field)) return Kind::whole_number;
  std::replace(field.begin(), field.end(), ',', '.');
  if (parse<double>(field)) return Kind::number;
  return std::any_of(field.begin(), field.end(), is_digit) ? Kind::has_digit : Kind::word;
}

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

// A few odd values do not change a column, so that a bad row is reported as one.
Column describe(const Rows& rows, size_t first, size_t index) {
  std::vector<Kind> kinds;
  std::set<std::string_view> different;
  size_t space_count = 0;
  for (size_t row = first; row < rows.size(); ++row) {
    if (index >= rows[row].size() || rows[row][index].empty()) continue;
    const std::string& field = rows[row][index];
    kinds.push_back(kind_of(field));
    different.insert(field);
    space_count += std::count(field.begin(), field.end(), ' ');
  }
  Column column;
  if (kinds.empty()) return column;
  std::sort(kinds.begin(), kinds.end());
  column.kind = kinds[kinds.size() / 10];
  column.has_numbers = kinds[kinds.size() / 2] >= Kind::number;
  column.repeats = different.size() < kinds.size();
  column.prose = space_count >= 4 * kinds.size();
  return column;
}

// How many kinds of column a row names. A name that the user has asked for is worth two.
size_t known_count(const Row& row, const LayoutOptions& options) {
  std::set<Role> roles;
  size_t count = 0;
  constexpr size_t most = 10000;  // A line of prose may be a whole book.
  for (size_t index = 0; index < std::min(row.size(), most); ++index) {
    const std::string& field = row[index];
    const Role role = role_of(field);
    if (role > Role::unnamed && roles.insert(role).second) ++count;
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
    const Kind below = std::min(describe(rows, first + 1, index).kind, Kind::number);
    if (below == Kind::word) continue;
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

}  // namespace

std::string plain_name(std::string_view name) {
  std::string plain = ascii_lower(name);
  const auto is_punctuation = [](char byte) {
    return std::string_view(" _-.#").find(byte) != std::string_view::npos;
  };
  plain.erase(std::remove_if(plain.begin(), plain.end(), is_punctuation), plain.end());
  return plain;
}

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
  if (fit.width == 0) return layout;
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
  const size_t first = header ? *header + 1 : 0;
  layout.has_header = header.has_value();
  layout.lines_above += first;
  const size_t fitting = std::count_if(rows.begin() + static_cast<ptrdiff_t>(first), rows.end(),
                                       [&](const Row& row) { return row.size() == fit.width; });
  layout.regular = 5 * fitting >= 4 * (rows.size() - first);
  for (size_t record = layout.lines_above; record-- > 0;) {
    layout.lines_above += std::count(head[record].begin(), head[record].end(), '\n');
  }
  for (size_t index = 0; index < fit.width; ++index) {
    Column& column = layout.columns.emplace_back(describe(rows, first, index));
    if (!header) continue;
    column.name = rows[*header][index];
    column.role = role_of(column.name);
  }
  return layout;
}

}  // namespace command
