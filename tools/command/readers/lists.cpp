// Files with a line for each user or document.
#include <algorithm>
#include <functional>
#include <set>

#include "readers/formats.hpp"

namespace command {
namespace {

// An item's name may have spaces, so they divide items only where nothing else does.
char separator_of_lists(const Words& head) {
  const char best = commonest_mark(head, {'\t', ';', ',', '|'});
  return 4 * count_with(head, best) >= head.size() ? best : spaces;
}

// As in the header "Item 1,Item 2".
bool names_item(std::string_view field) {
  const std::string name = plain_name(field);
  return starts_with(name, "item") && parse<uint32_t>(std::string_view(name).substr(4));
}

// An item may well be called "book", but a list does not start with "user" or "order_id". A name
// such as "Item 1" is no item if no other line has it, and it may then have a title above it.
bool is_header(const Fields& fields, const Words& head, bool is_first) {
  for (const std::string_view field : fields) {
    if (plain_name(field) == "item1") return count_with(head, field) == 1;
  }
  if (fields.size() < 2 || !is_first) return false;
  const lorank_heading first = heading_of(fields[0]);
  return (first.role == LORANK_UNNAMED_COLUMN && fields[1] == "0") ||
         plain_name(fields[0]) == "user" ||
         (first.names_id != 0 && first.role != LORANK_UNKNOWN_COLUMN);
}

// A comment such as "# Exported", Excel's "sep=;", or a spreadsheet's title: a cell that no other
// line has, with empty ones after it.
bool is_title(const Fields& fields, const std::string& line, const Words& head) {
  if (starts_with(line, "# ") || starts_with(line, "sep=")) return true;
  return fields.size() > 1 && std::all_of(fields.begin() + 1, fields.end(), is_filler) &&
         (fields[0].empty() || count_with(head, fields[0]) == 1);
}

// Whether each of the first lines starts with the number of the fields that follow.
bool starts_with_counts(const Lines& lines, Fields& fields, size_t first) {
  return std::all_of(lines.head().begin() + first, lines.head().end(), [&](std::string_view line) {
    fields.split(line);
    const size_t filled = fields.size() - std::count(fields.begin(), fields.end(), "");
    return filled == 0 || fields[0] == std::to_string(filled - 1);
  });
}

// The blank-separated parts of a line, up to a comment.
void split_svmlight(std::string_view line, Fields& fields) {
  fields.split(line[0] == '#' ? "" : line.substr(0, line.find(" #")));
}

bool is_pair(std::string_view part) {
  const size_t colon = part.rfind(':');
  return colon > 0 && colon < part.size() && parse_real(part.substr(colon + 1));
}

// The first part of a line may be a class, or the number of pairs as in LDA-C, or a user's id.
bool starts_with_ids(const Lines& lines, Fields& fields) {
  std::set<std::string> firsts;
  for (const std::string& line : lines.head()) {
    split_svmlight(line, fields);
    if (fields.size() > 0 && (is_pair(fields[0]) || !firsts.emplace(fields[0]).second))
      return false;
  }
  return !starts_with_counts(lines, fields, 0);
}

}  // namespace

void read_lists(Lines& lines, const ReadOptions& options, Data& data) {
  const bool has_ids = data.format == Format::lists;
  const Words& head = lines.head();
  Fields fields(options.separator.value_or(separator_of_lists(head)), options.has_quotes);
  size_t above = 0;
  std::vector<bool> is_other;  // Of each column, where a header names those of items.
  for (size_t line = 0; line < std::min(longest_title, head.size()) && options.header != false;
       ++line) {
    fields.split(head[line]);
    if (line == above && is_title(fields, head[line], head)) ++above;
    if (line < above || !options.header.value_or(is_header(fields, head, line == above))) continue;
    above = line + 1;
    if (std::any_of(fields.begin(), fields.end(), names_item))
      std::transform(fields.begin(), fields.end(), std::back_inserter(is_other),
                     std::not_fn(names_item));
    break;
  }
  const size_t first = has_ids || starts_with_counts(lines, fields, above) ? 1 : 0;
  data.reading = has_ids ? "lists, each after its id" : "baskets, one a line";
  if (first > 0 && !has_ids) data.reading += " after its size";
  if (above > 0) data.reading += concat(", after ", counted(above, "line"), " of heading");
  fields.split(head.back());
  const std::string last(fields.size() > 1 && is_other.empty() ? fields.end()[-1] : "");
  const auto ends_so = [&](const std::string& line) { return ends_with(line, last); };
  if (head.size() > above + 3 && !last.empty() &&
      std::all_of(head.begin() + above + 1, head.end(), ends_so))
    data.doubt = concat("its lines end with ", excerpt(last), ", which counts as an item");
  for (std::string_view line; above > 0; --above) lines.next(line);
  while (fields.next(lines)) {
    if (fields.size() == 0) continue;
    const std::string row = has_ids ? std::string(fields[0]) : data.place(lines.number());
    for (size_t field = first; field < fields.size(); ++field) {
      if (fields[field].empty() || (field < is_other.size() && is_other[field])) continue;
      data.log.add(row, fields[field], 1);
    }
  }
  data.has_values = false;
}

bool starts_as_svmlight(const Lines& lines) {
  Fields fields(spaces, false);
  bool has_several = false;  // One pair on each line may be a time of day.
  for (const std::string& line : lines.head()) {
    split_svmlight(line, fields);
    if (fields.size() > 1 && !std::all_of(fields.begin() + 1, fields.end(), is_pair)) return false;
    has_several |= fields.size() > 2 || (fields.size() == 2 && is_pair(fields[0]));
  }
  return has_several;
}

void read_svmlight(Lines& lines, const ReadOptions& options, Data& data) {
  Fields fields(spaces, false);
  const bool has_ids = !options.may_have_text() && starts_with_ids(lines, fields);
  for (std::string_view line; lines.next(line);) {
    split_svmlight(line, fields);
    fields.check_size(lines);
    if (fields.size() == 0) continue;
    const std::string row = has_ids ? std::string(fields[0]) : data.place(lines.number());
    if (fields.size() == 1 && !is_pair(fields[0])) data.empty_rows.append(row);
    for (size_t field = is_pair(fields[0]) && !has_ids ? 0 : 1; field < fields.size(); ++field) {
      const std::string_view pair = fields[field];
      if (!is_pair(pair)) lines.refuse(excerpt(pair), " is not an id and a count, as in tea:2");
      if (starts_with(pair, "qid:")) continue;
      const size_t colon = pair.rfind(':');
      data.log.add(row, pair.substr(0, colon),
                   amount_of(value_of(pair.substr(colon + 1), lines), options, lines));
    }
  }
  data.reading = "rows of id:count";
}

}  // namespace command
