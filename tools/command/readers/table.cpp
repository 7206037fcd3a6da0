#include "readers/table.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "lorank.h"
#include "readers/limits.hpp"
#include "readers/text.hpp"

namespace command {
namespace {

void check_width(size_t field_count, const Lines& lines) {
  if (field_count <= limits::fields) return;
  lines.fail(Exit::limit, "there are more fields than the limit of ", limits::fields);
}

}  // namespace

double value_of(std::string_view text, const Lines& lines) {
  // Most values are counts or stars, and integers are read several times as fast.
  if (const std::optional<uint32_t> whole = parse<uint32_t>(text)) return *whole;
  const std::optional<double> value = parse<double>(text);
  if (!value) lines.refuse(excerpt(text), " is not a number");
  if (std::abs(*value) <= 1e15) return *value;
  if (std::isnan(*value)) lines.refuse("the value is NaN");
  if (std::isinf(*value)) lines.refuse("the value is infinite");
  lines.fail(Exit::limit, excerpt(text), " is past the limit of ", LORANK_MAX_VALUE);
}

Table::Table(Lines& lines, Layout layout)
    : lines_(lines),
      layout_(std::move(layout)),
      fields_(layout_.separator),
      claimed_(layout_.columns.size()) {
  if (layout_.columns.empty()) {
    lines.refuse("a table needs two columns or more, but ", excerpt(lines.head()[0]),
                 " has no separator; name it with --separator");
  }
  check_width(claimed_.size(), lines);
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
    throw Failure(Exit::bad_input, lines_.name(), ": there is no column ", excerpt(choice),
                  ", only ", all_names());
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
             Role::document, Role::unnamed});
  if (column) return *column;
  throw Failure(Exit::bad_input, lines_.name(), ": no column of ", content, " among ", all_names(),
                option.empty() ? "" : "; name it with ", option);
}

bool Table::next() {
  const size_t width = claimed_.size();
  const auto is_empty = [](std::string_view field) { return field.empty(); };
  for (std::string_view line; lines_.next(line);) {
    fields_.split(line, &lines_);
    if (fields_.size() == width && !fields_[0].empty()) return true;
    check_width(fields_.size(), lines_);
    if (std::all_of(fields_.begin(), fields_.end(), is_empty)) continue;
    if (fields_.size() < width ||
        !std::all_of(fields_.begin() + static_cast<ptrdiff_t>(width), fields_.end(), is_empty)) {
      lines_.refuse("the table has ", width, " columns, but this row has ", fields_.size());
    }
    return true;
  }
  return false;
}

double Table::number(size_t column) {
  const std::string_view text = id(column);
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
