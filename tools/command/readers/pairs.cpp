// A table with a row for each event. It is refused if its rows contradict the choice of columns.
#include <set>
#include <unordered_set>

#include "readers/formats.hpp"

namespace command {
namespace {

// One side's ids. `option` is null if it has named their column, which ends all doubt.
class Ids {
 public:
  Ids(const Table& table, size_t column, const char* option, bool must_repeat)
      : table_(table), column_(column), option_(option), must_repeat_(must_repeat && option) {}

  [[gnu::always_inline]] std::string_view read() {
    const std::string_view id = table_.id(column_);
    const char* const end = id.data() + id.size();
    const bool is_usual = id.size() > 2 ? end[-2] != '.' && end[-3] != '+' : !id.empty();
    if (!is_usual || must_repeat_ || !has_integers_) note(id);
    return id;
  }

  void check(uint64_t row_count) const {
    if (must_repeat_ && seen_.size() >= least_seen) doubt(" never repeats, as if it named rows");
    if (2 * missing_count_ > row_count)
      doubt(" is missing in ", missing_count_, " of ", row_count, " rows");
    if (has_integers_ && !pointed_.empty())
      doubt(" has ids with no point, but also ", pointed_, ", which is another id");
  }

 private:
  static constexpr size_t least_seen = 4;
  static constexpr size_t most_seen = 1 << 18;

  template <typename... Parts>
  void doubt(const Parts&... cause) const {
    if (option_ == nullptr) return;
    table_.ask(table_.name(column_), cause..., "; choose with ", option_, ", among ",
               table_.all_names());
  }

  void note(std::string_view id) {
    if (id.empty()) return void(++missing_count_);
    if (must_repeat_ && seen_.size() < most_seen) must_repeat_ = seen_.emplace(id).second;
    if (!is_digit(id.back())) return;
    has_integers_ |= parse<uint64_t>(id).has_value();
    // A program that has passed ids through floats writes 12 as 12.0.
    if (ends_with(id, ".0") && parse<uint64_t>(id.substr(0, id.size() - 2))) pointed_ = id;
    if (id.size() > 4 && id.substr(id.size() - 4, 3) == "E+1" && kind_of(id) == Kind::number)
      table_.lines().refuse("a spreadsheet has cut the id ", id, " short; export it again as text");
  }

  const Table& table_;
  size_t column_;
  const char* option_;
  bool must_repeat_;
  bool has_integers_ = false;
  uint64_t missing_count_ = 0;
  std::unordered_set<std::string> seen_;  // Until one repeats.
  std::string pointed_;
};

// While all rows have one type, it needs no value.
double value_of_type(const Table& table, size_t column, const ReadOptions& options) {
  const std::string_view type = table.text(column);
  const auto& values = options.type_values;
  if (const auto found = values.find(type); found != values.end()) return found->second;
  const std::vector<std::string>& cells = table.layout().columns[column].cells;
  if (values.empty() && (cells.empty() || type == cells[0] || is_missing(type))) return 1;
  constexpr size_t most_listed = 20;
  std::set<std::string_view> types{type};
  for (const std::string& cell : cells) {
    if (types.size() < most_listed && values.count(cell) == 0) types.insert(cell);
  }
  std::string list;
  for (const std::string_view one : types) list += concat(list.empty() ? "" : ",", one, "=X");
  table.lines().refuse(table.name(column), " holds types of event; give each a value, where 0 is ",
                       "seen but not liked, with --values ", list,
                       values.empty() ? " or count every row with --value-column none" : "");
}

void describe(const Table& table, const Choice& chosen, const ReadOptions& options, Data& data) {
  const Layout& layout = table.layout();
  const auto subject = [&](std::optional<size_t> side, const std::string& option) {
    if (!side || !option.empty()) return option;
    const Column& one = layout.columns[*side];
    return one.role > LORANK_ID_COLUMN ? std::to_string(one.subject) : plain_name(one.name);
  };
  data.sides = {subject(chosen.row, options.row_column),
                subject(chosen.column, options.column_column)};
  const std::optional<size_t> value = options.type_values.empty() ? chosen.value : chosen.type;
  data.has_values = value.has_value();
  const char* const rows = options.has_lists() ? "baskets" : "one user";
  data.reading = concat("a table of ", chosen.row ? table.name(*chosen.row) : rows, " by ",
                        table.name(*chosen.column));
  if (const size_t above = layout.lines_above; above > (layout.has_header ? 1 : 0))
    data.reading += concat(", after ", counted(above, "line"), " of heading,");
  if (value) data.reading += " with values in " + table.name(*value);
  if (chosen.time) data.time_name = table.name(*chosen.time);
}

}  // namespace

void read_pairs(Table& table, const ReadOptions& options, Data& data) {
  const Choice chosen = choose_columns(table, options);
  const bool is_json = table.layout().is_json;
  const char divider = table.layout().columns[*chosen.column].list_separator;
  const bool needs_values = options.needs_values || options.least_value;
  Ids rows(table, chosen.row.value_or(0), options.row_column.empty() ? "--user-column" : nullptr,
           chosen.rows_must_repeat);
  Ids columns(table, *chosen.column, options.column_column.empty() ? "--item-column" : nullptr,
              chosen.columns_must_repeat);
  data.log.expect(table.lines().expected_count(), chosen.has_ratings ? LORANK_RATINGS : 0);
  uint64_t row_count = 0;
  uint64_t zero_count = 0;
  for (std::string place = "1"; table.next(); ++row_count) {
    if (options.format == Format::baskets) place = data.place(row_count + 1);
    const std::string_view row = chosen.row ? rows.read() : place;
    const std::string_view column = columns.read();
    const bool has_ids = !row.empty() && !column.empty();  // Otherwise the log only counts it.
    double value = chosen.type && has_ids ? value_of_type(table, *chosen.type, options) : 1;
    if (chosen.value && has_ids && (needs_values || !is_missing(table.text(*chosen.value))))
      value = checked_amount(table.number(*chosen.value), options, table.lines());
    zero_count += value == 0 ? 1 : 0;
    const std::string_view time = chosen.time && has_ids ? table.id(*chosen.time) : "";
    const uint64_t line = chosen.time ? table.lines().number() : 0;
    if (is_json && contains(row, json_list_separator))
      table.lines().refuse(table.name(*chosen.row), " is a list, and cannot be a user's id");
    const bool is_array = is_json && contains(column, json_list_separator);
    if (has_ids && (is_array || options.has_lists())) {
      for (const std::string_view item : list_in(column, is_array ? json_list_separator : divider))
        data.log.add(row, item, value, time, line);
    } else {
      data.log.add(row, column, value, time, line);
    }
  }
  rows.check(row_count);
  columns.check(row_count);
  if (2 * zero_count > row_count && !options.least_value && options.value_column.empty()) {
    table.ask(table.name(*chosen.value), " is 0 in ", zero_count, " of ", row_count,
              " rows; leave those out by naming it with --value-column, or count every row with "
              "--value-column none");
  }
  describe(table, chosen, options, data);
}

}  // namespace command
