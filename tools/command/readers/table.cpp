#include "readers/table.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace command {

double value_of(std::string_view text, const Lines& lines) {
  const std::optional<double> value = parse_real(text);
  if (!value) lines.refuse(excerpt(text), " is not a number");
  if (std::abs(*value) <= 1e15) return *value;
  if (std::isnan(*value)) lines.refuse("the value is NaN");
  if (std::isinf(*value)) lines.refuse("the value is infinite");
  lines.fail(Exit::limit, excerpt(text), " is past the limit of ", LORANK_MAX_VALUE);
}

Table::Table(Lines& lines, Layout layout, char decimal_mark)
    : lines_(lines),
      layout_(std::move(layout)),
      fields_(layout_.separator, layout_.has_quotes),
      claimed_(layout_.columns.size()) {
  for (Column& column : layout_.columns) {
    if (decimal_mark != 0) column.decimal_mark = decimal_mark;
  }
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
  if (choice.empty() || choice == "none") return std::nullopt;
  const std::vector<Column>& columns = layout_.columns;
  size_t column = 0;
  while (column < columns.size() && plain_name(columns[column].name) != plain_name(choice)) {
    ++column;
  }
  if (column == columns.size()) column = parse<size_t>(choice).value_or(0) - 1;
  if (column >= columns.size()) ask("there is no column ", excerpt(choice), ", only ", all_names());
  require(!claimed_[column], Exit::usage, name(column), " is chosen twice");
  return claim_at(column);
}

std::optional<size_t> Table::claim(std::initializer_list<uint32_t> roles) {
  for (const uint32_t role : roles) {
    const auto found = unclaimed([=](const Column& one) { return one.role == role; });
    if (!found.empty()) return claim_at(found[0]);
  }
  return std::nullopt;
}

// "Total" may be an id too, but hardly in the last row alone, and with nothing but numbers.
bool Table::is_total() {
  const Words& firsts = layout_.columns[0].cells;
  const auto is_sum = [](std::string_view cell) {
    return cell.empty() || kind_of(cell) >= Kind::number;
  };
  if (!std::all_of(fields_.begin() + 1, fields_.end(), is_sum)) return false;
  if (std::count(firsts.begin(), firsts.end(), fields_[0]) > 1) return false;
  fields_.assign(cells_ = {fields_.begin(), fields_.end()});
  return has_total_ = !lines_.has_more();
}

bool Table::next() {
  const size_t width = claimed_.size();
  if (layout_.is_json) {
    if (!json_rows_) json_rows_ = json_rows(lines_, layout_, claimed_);
    cells_.resize(width);
    if (!json_rows_(cells_)) return false;
    fields_.assign(cells_);
    return true;
  }
  const auto is_empty = [](std::string_view field) { return field.empty(); };
  const auto is_name = [](const Column& one, std::string_view field) { return one.name == field; };
  while (fields_.next(lines_)) {
    if (std::all_of(fields_.begin(), fields_.end(), [](auto cell) { return is_filler(cell); }))
      continue;
    if (fields_.size() < width ||
        !std::all_of(fields_.begin() + static_cast<ptrdiff_t>(width), fields_.end(), is_empty)) {
      lines_.refuse("the table has ", width, " columns, but this row has ", fields_.size(),
                    layout_.regular ? "" : lists_hint);
    }
    // As where files have been joined, or a report repeats it on each page.
    const bool is_header =
        std::equal(layout_.columns.begin(), layout_.columns.end(), fields_.begin(), is_name);
    if (!(is_header && width > 1) && !(names_total(fields_[0]) && is_total())) return true;
  }
  return false;
}

// Among words, "NA" and "none" may be real ids.
bool Table::stands_for_none(std::string_view id, size_t column) const {
  const Column& one = layout_.columns[column];
  return one.has_numbers || one.has_times ? is_missing(id)
                                          : is_among(id, " NULL NaN \\N <NA> #N/A ");
}

double Table::number(size_t column) {
  const std::string_view text = fields_[column];
  if (text.size() == 1 && is_digit(text[0])) return text[0] - '0';
  if (text.empty()) lines_.refuse(name(column), " is empty");
  if (layout_.columns[column].has_flags && truth_of(text) >= 0) return truth_of(text);
  const auto has = [&](char mark) {
    return std::find(text.begin(), text.end(), mark) < text.end();
  };
  char& decimal = layout_.columns[column].decimal_mark;
  if (!has(',') && (decimal == '.' || !has('.'))) return value_of(text, lines_);

  if (decimal == 0) decimal = decimal_mark_of(text);
  if (decimal == 0) {
    lines_.refuse("the mark in ", excerpt(text), " may stand for thousands or for decimals; say ",
                  "which mark is the decimal one, with --decimal point or --decimal comma");
  }
  std::string plain(text);
  const char thousands = decimal == '.' ? ',' : '.';
  for (size_t end = std::min(plain.find(decimal), plain.size());
       end > 4 && plain[end - 4] == thousands; end -= 4) {
    plain.erase(end - 4, 1);
  }
  if (contains(plain, thousands)) {
    lines_.refuse(excerpt(text), " is not a number whose decimal mark is '", decimal, "'");
  }
  std::replace(plain.begin(), plain.end(), ',', '.');
  return value_of(plain, lines_);
}

}  // namespace command
