#include "readers/table.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "lorank.h"
#include "readers/text.hpp"
#include "readers/times.hpp"

namespace command {
double value_of(std::string_view text, const Lines& lines) {
  const std::optional<double> value = parse_real(text);
  if (!value) lines.refuse(excerpt(text), " is not a number");
  if (std::abs(*value) <= 1e15) return *value;
  if (std::isnan(*value)) lines.refuse("the value is NaN");
  if (std::isinf(*value)) lines.refuse("the value is infinite");
  lines.fail(Exit::limit, excerpt(text), " is past the limit of ", LORANK_MAX_VALUE);
}

Table::Table(Lines& lines, Layout layout)
    : lines_(lines),
      layout_(std::move(layout)),
      fields_(layout_.separator, layout_.columns.size()),
      claimed_(layout_.columns.size()) {
  if (layout_.columns.empty()) {
    lines.refuse("a table needs two columns or more, but ", excerpt(lines.head()[0]),
                 " has no separator; name it with --separator, or see --format");
  }
  check_field_count(claimed_.size(), lines);
  std::string_view line;
  for (size_t skipped = 0; skipped < layout_.lines_above; ++skipped) lines.next(line);
}

std::string Table::name(size_t column) const {
  const std::string& name = layout_.columns[column].name;
  return name.empty() ? concat("column ", column + 1) : excerpt(name);
}

std::string Table::all_names() const {
  constexpr size_t most = 20;
  std::string names = name(0);
  for (size_t column = 1; column < std::min(claimed_.size(), most); ++column) {
    names += ", " + name(column);
  }
  return names;
}

std::optional<size_t> Table::claim(const std::string& choice) {
  if (choice.empty()) return std::nullopt;
  const std::vector<Column>& columns = layout_.columns;
  size_t column = 0;
  while (column < columns.size() && plain_name(columns[column].name) != plain_name(choice)) {
    ++column;
  }
  if (column == columns.size()) column = parse<size_t>(choice).value_or(0) - 1;
  if (column >= columns.size()) {
    ask("there is no column ", excerpt(choice), ", only ", all_names());
  }
  return claim_at(column);
}

size_t Table::claim_at(size_t column) {
  if (claimed_[column]) throw Failure(Exit::usage, name(column), " is chosen twice");
  claimed_[column] = true;
  return column;
}

std::optional<size_t> Table::claim(std::initializer_list<Role> roles) {
  for (const Role role : roles) {
    for (size_t column = 0; column < claimed_.size(); ++column) {
      if (!claimed_[column] && layout_.columns[column].role == role) return claim_at(column);
    }
  }
  return std::nullopt;
}

size_t Table::claim_next(std::string_view content, std::string_view option) {
  const std::optional<size_t> column =
      claim({Role::unknown, Role::item, Role::user, Role::feature, Role::label, Role::id,
             Role::document, Role::group, Role::target, Role::source, Role::unnamed});
  if (column) return *column;
  ask("no column of ", content, " among ", all_names(), option.empty() ? "" : "; name it with ",
      option);
}

void Table::split_json(std::string_view line) {
  if (!parse_members(line, members_)) lines_.refuse(not_json);
  json_fields_.assign(claimed_.size(), "");
  for (auto& [key, value] : members_) {
    for (size_t column = 0; column < claimed_.size(); ++column) {
      if (layout_.columns[column].name == key) json_fields_[column].swap(value);
    }
  }
  fields_.assign(json_fields_);
}

// As where files have been joined, or a report repeats it on each page.
bool Table::repeats_header() const {
  const auto is_name = [](const Column& column, std::string_view field) {
    return column.name == field;
  };
  return layout_.has_header && claimed_.size() > 1 &&
         std::equal(layout_.columns.begin(), layout_.columns.end(), fields_.begin(), is_name);
}

bool Table::next() {
  const size_t width = claimed_.size();
  const auto is_empty = [](std::string_view field) { return field.empty(); };
  for (std::string_view line; lines_.next(line);) {
    if (layout_.is_json) {
      split_json(line);
    } else {
      fields_.split(line, &lines_);
    }
    if (fields_.size() != width || fields_[0].empty()) {
      check_field_count(fields_.size(), lines_);
      if (std::all_of(fields_.begin(), fields_.end(), is_empty)) continue;
      if (fields_.size() < width ||
          !std::all_of(fields_.begin() + static_cast<ptrdiff_t>(width), fields_.end(), is_empty)) {
        lines_.refuse(
            "the table has ", width, " columns, but this row has ", fields_.size(),
            layout_.regular ? "" : "; if each line is a list, see --format lists and baskets");
      }
    }
    if (!repeats_header()) return true;
  }
  return false;
}

// Among words, "NA" and "none" may be real ids.
bool Table::stands_for_none(std::string_view id, size_t column) const {
  if (id.empty() || is_digit(id.back())) return false;
  return layout_.columns[column].has_numbers ? is_missing(id)
                                             : is_among(id, " NULL NaN \\N <NA> #N/A ");
}

double Table::time(size_t column) const {
  const std::string_view text = fields_[column];
  const std::optional<double> seconds =
      layout_.columns[column].has_compact_dates ? parse_compact_date(text) : parse_time(text);
  if (seconds) return *seconds;
  lines_.refuse(excerpt(text), " in ", name(column),
                " is not a time that can be read in only one way; write it as 2024-01-31 12:00:00, "
                "or as seconds since 1970");
}

double Table::number(size_t column) {
  const std::string_view text = fields_[column];
  if (text.size() == 1 && is_digit(text[0])) return text[0] - '0';
  if (text.empty()) lines_.refuse(name(column), " is empty");
  if (layout_.columns[column].has_flags && truth_of(text) >= 0) return truth_of(text);
  if (layout_.separator == ',') return value_of(text, lines_);

  // Spreadsheets that separate fields in another way often write a decimal comma.
  const size_t comma = text.find(',');
  const bool has_comma = comma != std::string_view::npos;
  const bool may_be_thousands = comma <= 3 && text.size() - comma == 4 && text[0] != '0';
  if (may_be_thousands && !has_decimal_comma_) {
    lines_.refuse("the comma in ", excerpt(text),
                  " may mark thousands or decimals; write numbers as 1234.5");
  }
  has_decimal_comma_ |= has_comma;
  has_decimal_point_ = has_decimal_point_ || text.find('.') != std::string_view::npos;
  if (has_decimal_comma_ && has_decimal_point_) {
    lines_.refuse("with ", excerpt(text),
                  " the numbers have both commas and points; write them as 1234.5");
  }
  return has_comma ? value_of(std::string(text).replace(comma, 1, "."), lines_)
                   : value_of(text, lines_);
}

}  // namespace command
