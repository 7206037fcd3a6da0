#include "readers/layout.hpp"

#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "readers/fields.hpp"

namespace command {
namespace {

using Row = Words;

size_t filled_count(const Row& row) {
  return row.size() - std::count_if(row.begin(), row.end(), is_filler);
}

// A header will have the names that the user has asked for.
bool is_asked(const std::string& field, const ReadOptions& options) {
  Words names = options.feature_columns;
  names.insert(names.end(), {options.row_column, options.column_column, options.text_column});
  return std::any_of(names.begin(), names.end(), [&](const std::string& name) {
    return !name.empty() && !parse<uint32_t>(name) && plain_name(name) == plain_name(field);
  });
}

// The first lines, as one way of splitting them makes them.
struct Sample {
  Sample(char by, bool quotes, const Row& head, size_t comments)
      : separator(by), has_quotes(quotes) {
    Fields fields(separator, has_quotes);
    std::map<size_t, size_t> scores;
    size_t next = 0;
    const auto more = [&](std::string_view& line) {
      if (next == head.size()) return false;
      line = head[next++];
      return true;
    };
    for (std::string_view line; more(line); ends.push_back(next)) {
      const size_t start = next - 1;
      const bool is_sound = fields.split(line, more);
      const Row& row = rows.emplace_back(fields.begin(), fields.end());
      if (!is_sound || start < comments || row.empty() || starts_with(row[0], "\"")) continue;
      if (row.size() == 1 && !contains(row[0], separator)) continue;
      const size_t sum = scores[row.size()] += 1 + next - start;
      if (sum > score) std::tie(score, width) = std::pair(sum, row.size());
    }
  }

  [[nodiscard]] Column column(size_t index, size_t first_row, std::string_view name = "") const {
    Row cells;
    for (size_t row = first_row; row < rows.size(); ++row) {
      if (index < rows[row].size() && !is_filler(rows[row][index]))
        cells.push_back(rows[row][index]);
    }
    return {name, std::move(cells)};
  }

  char separator;
  bool has_quotes;
  std::vector<Row> rows;
  std::vector<size_t> ends;  // The lines up to the end of each row.
  size_t width = 1;          // The commonest.
  size_t score = 0;          // The rows of that width, plus their lines.
};

// Of two ways that fit as well the earlier is taken, as its separator is less often part of a cell.
// Many programs that write tabs or bars quote nothing.
Sample best_sample(const Row& head, size_t comments, const ReadOptions& options) {
  Sample best(no_separator, options.has_quotes, head, comments);
  const std::string all{double_colon, '\t', ';', ',', '|', spaces};
  for (const char separator : options.separator ? std::string{*options.separator} : all) {
    if (separator == spaces && best.score >= head.size() - comments) break;
    for (const bool has_quotes : {true, false}) {
      if (has_quotes != options.has_quotes && (has_quotes || !contains("\t|", separator))) continue;
      Sample sample(separator, has_quotes, head, comments);
      if (sample.score > best.score) best = std::move(sample);
    }
  }
  return best;
}

// How many kinds of column a row names. A name that the user has asked for is worth two.
size_t known_count(const Row& row, const ReadOptions& options) {
  std::set<uint32_t> roles;
  size_t count = 0;
  constexpr size_t most = 10000;  // A line of prose may be a whole book.
  for (size_t index = 0; index < std::min(row.size(), most); ++index) {
    const std::string& field = row[index];
    const uint32_t role = heading_of(field).role;
    const bool names_id = ends_with(field, "_id") || ends_with(field, "Id");
    if (role > LORANK_UNNAMED_COLUMN ? roles.insert(role).second : names_id) ++count;
    if (is_asked(field, options)) count += 2;
  }
  return count;
}

// Whether a row has plainer text than the columns of numbers or codes below it.
bool stands_out(const Sample& sample, size_t first) {
  const Row& row = sample.rows[first];
  const Column firsts = sample.column(0, first + 1);
  if (std::count(firsts.cells.begin(), firsts.cells.end(), row[0]) > 0) return false;
  // Columns may be named by numbers, beside a known name or, from pandas, an empty one.
  const uint32_t first_role = heading_of(row[0]).role;
  const bool is_wide = row.size() > 3;
  if (first_role == LORANK_UNNAMED_COLUMN && !firsts.repeats && (is_wide || row[1] == "0"))
    return true;
  if (first_role > LORANK_UNNAMED_COLUMN && (is_wide || kind_of(row.back()) == Kind::word))
    return true;
  bool differs = false;
  for (size_t index = 0; index < row.size(); ++index) {
    const Column column = sample.column(index, first + 1, row[index]);
    const bool names_text =
        column.role == LORANK_TEXT_COLUMN || (column.is_prose() && !contains(row[index], ' '));
    differs |= names_text && (column.word_count >= 2 || column.word_count == 0);
    differs |= column.has_flags && truth_of(row[index]) < 0 && kind_of(row[index]) == Kind::word;
    if (column.is_prose() && Column("", {row[index]}).is_prose()) return false;
    if (column.kind == Kind::word || column.is_prose()) continue;
    if (kind_of(row[index]) >= std::min(column.kind, Kind::number)) return false;
    differs = true;
  }
  return differs;
}

std::optional<size_t> find_header(const Sample& sample, size_t first, const ReadOptions& options) {
  if (options.header == false) return std::nullopt;
  std::optional<size_t> first_full;
  std::pair<size_t, size_t> best;  // A count of known names, and its row.
  for (size_t index = first; index < sample.rows.size() && index <= first + longest_title;
       ++index) {
    const Row& row = sample.rows[index];
    if (row.size() < sample.width || filled_count(row) > sample.width || filled_count(row) < 2)
      continue;
    if (const size_t count = known_count(row, options); count > best.first) best = {count, index};
    if (!first_full) first_full = index;
    // Below a row with a number in it, known names are only cells that happen to be such words.
    const auto is_number = [](const std::string& field) { return kind_of(field) >= Kind::number; };
    if (std::any_of(row.begin(), row.end(), is_number)) break;
  }
  if (best.first >= 2) return best.second;
  return first_full && (options.header || stands_out(sample, *first_full)) ? first_full
                                                                           : std::nullopt;
}

}  // namespace

Layout choose_layout(const Lines& lines, const ReadOptions& options) {
  const Row& head = lines.head();
  // Lines that start with # or % are comments, unless they all do: then ids are spelt that way.
  const auto is_comment = [](const std::string& line) { return contains("#%", line[0]); };
  const size_t comments =
      (std::find_if_not(head.begin(), head.end(), is_comment) - head.begin()) % head.size();
  Sample sample = best_sample(head, comments, options);
  std::vector<Row>& rows = sample.rows;

  // A comment that has the table's shape is its header or its first row, unless it is "# words".
  const auto is_remark = [&](const Row& row) {
    return row.size() != sample.width || (sample.separator == spaces && row[0].size() == 1);
  };
  size_t first = 0;
  while (first < std::min(comments, rows.size()) && is_remark(rows[first])) ++first;
  // R gives no name to a column of row names, nor even a field.
  if (first < rows.size() && sample.width > 2 && rows[first].size() + 1 == sample.width)
    rows[first].emplace(rows[first].begin());
  std::optional<size_t> header = find_header(sample, first, options);

  // A table may have just one column, whose name is then alone on its line.
  const bool may_be_text =
      options.content == Content::features || (options.may_have_text() && !options.format);
  const auto is_name = [&](const Row& row) {
    if (filled_count(row) != 1) return false;
    const uint32_t role = heading_of(row[0]).role;
    return role == LORANK_TEXT_COLUMN || is_asked(row[0], options) ||
           (!may_be_text && role == LORANK_ITEM_COLUMN && ends_with(plain_name(row[0]), "s"));
  };
  const size_t searched = may_be_text || sample.width > 1 ? 1 : longest_title;
  for (size_t row = 0; row < std::min(searched, rows.size()) && !header; ++row) {
    if (!options.header.value_or(is_name(rows[row])) || (sample.width > 1 && !is_name(rows[row])))
      continue;
    const size_t end = sample.ends[row];  // Split another way, the lines may make other rows.
    if (rows[row].size() == 1) sample = Sample(no_separator, options.has_quotes, head, 0);
    header = std::lower_bound(sample.ends.begin(), sample.ends.end(), end) - sample.ends.begin();
  }

  // A number alone, such as "17:", is no title: it heads a block of the data.
  const auto is_title = [&](const Row& row) {
    return filled_count(row) <= 1 && sample.width > 1 &&
           (row.empty() || row[0].empty() ||
            row[0].find_first_not_of("0123456789:") < row[0].size());
  };
  const size_t last_title = std::min(rows.size() - 1, first + longest_title);
  while (!header && first < last_title && is_title(rows[first])) ++first;
  if (header) first = *header + 1;

  Layout layout;
  layout.separator = sample.separator;
  layout.has_quotes = sample.has_quotes;
  layout.has_header = header.has_value();
  layout.lines_above = first == 0 ? 0 : sample.ends[first - 1];
  const size_t fitting = std::count_if(rows.begin() + static_cast<ptrdiff_t>(first), rows.end(),
                                       [&](const Row& row) { return row.size() == sample.width; });
  layout.regular = 5 * fitting >= 4 * (rows.size() - first) && (header || sample.width > 1);
  Row names = header ? rows[*header] : Row();
  names.resize(sample.width);  // A header may stop short of the last columns.
  for (size_t index = 0; index < sample.width; ++index) {
    layout.columns.push_back(sample.column(index, first, names[index]));
    if (!header) layout.columns.back().role = LORANK_UNKNOWN_COLUMN;
  }
  return layout;
}

}  // namespace command
