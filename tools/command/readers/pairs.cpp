// A table with a row for each event. Its columns are chosen by option, then by name, and then by
// order. Where that leaves a doubt, the user is asked.
#include <algorithm>

#include "readers/formats.hpp"
#include "readers/text.hpp"

namespace command {
namespace {

struct PairColumns {
  size_t row;
  size_t column;
  std::optional<size_t> value;
  std::optional<size_t> time;
  bool has_lists;  // Each cell of `column` holds several ids.
};

class Chooser {
 public:
  Chooser(Table& table, const ReadOptions& options)
      : table_(table), options_(options), layout_(table.layout()), columns_(layout_.columns) {}

  PairColumns choose() {
    const bool wants_value = options_.value_column != "none";
    row_ = table_.claim(options_.row_column);
    column_ = table_.claim(options_.column_column);
    std::optional<size_t> value = table_.claim(wants_value ? options_.value_column : "");
    std::optional<size_t> time = table_.claim(options_.time_column);
    choose_by_name();
    if (!row_ || !column_) choose_by_order();
    if (!value && wants_value) value = choose_value();
    if (!value && options_.least_value) {
      table_.ask("--min-rating needs a column of values; name it with --value-column");
    }
    if (!time && options_.needs_times) time = choose_time();
    return {*row_, *column_, value, options_.needs_times ? time : std::nullopt, splits_items()};
  }

 private:
  // Of "movie_id" and "movie_title" the first is meant, but of "artist_id" and "track_id" either.
  std::optional<size_t> claim_ids(std::initializer_list<Role> roles, const char* option) {
    const auto merit = [&](size_t column) {
      const Column& one = columns_[column];
      return (one.stem == "user" || one.stem == "item" ? 2 : 0) + (one.names_id ? 1 : 0);
    };
    for (const Role role : roles) {
      std::vector<size_t> found =
          table_.unclaimed([&](const Column& one) { return one.role == role; });
      if (found.empty()) continue;
      std::sort(found.begin(), found.end(), [&](size_t a, size_t b) {
        return std::pair(merit(a), b) > std::pair(merit(b), a);
      });
      if (found.size() > 1 && merit(found[0]) == merit(found[1]) &&
          columns_[found[0]].stem != columns_[found[1]].stem &&
          options_.content != Content::graph) {
        table_.ask("the ids may be in ", table_.name(found[0]), " or in ", table_.name(found[1]),
                   "; choose with ", option);
      }
      return table_.claim_at(found[0]);
    }
    return std::nullopt;
  }

  void choose_by_name() {
    if (!row_)
      row_ = claim_ids({Role::user, Role::document, Role::group, Role::source}, "--user-column");
    if (!column_) column_ = claim_ids({Role::item, Role::target}, "--item-column");
    // Beside "item", a later "tag" or "similar" makes the items the rows.
    const bool items_lead = options_.content == Content::graph || layout_.has(Role::feature) ||
                            layout_.has(Role::target);
    if (!row_ && column_ == 0U && options_.column_column.empty() && items_lead)
      std::swap(row_, column_);
    if (!row_ && columns_[0].role == Role::id && columns_[0].repeats)
      row_ = table_.claim({Role::id});
  }

  void choose_by_order() {
    const bool is_free = !options_.names_columns() && options_.format != Format::lists;
    if (is_free && !column_ && (layout_.has_ragged_lists || has_even_lists())) {
      table_.ask(
          "each line seems to be a list; pass --format lists if it starts with its user's id, "
          "or else --format baskets, or name a table's items with --item-column");
    }
    if (is_free && !row_ && !column_ && starts_with_row_numbers()) {
      table_.ask(table_.name(0),
                 " seems to number the rows; choose with --user-column and --item-column");
    }
    if (!row_) {
      const auto is_unknown = [](const Column& one) {
        return one.role == Role::unknown && !one.has_times;
      };
      if (column_ && *column_ != 1 && options_.column_column.empty() &&
          table_.unclaimed(is_unknown).size() > 1) {
        table_.ask("several columns may hold the users or documents; choose with --user-column");
      }
      row_ = claim_next("users or documents", "--user-column");
    }
    if (column_) return;
    if (looks_like_grid()) {
      table_.ask(
          "it seems to have a column for each item or term; give a row for each pair, or name the "
          "ids with --item-column");
    }
    column_ = claim_next("items or terms", "--item-column");
    if (options_.content == Content::documents && columns_[*column_].word_count >= 2 && is_free) {
      table_.ask(table_.name(*column_),
                 " has several words in a cell; name it with --text-column, or with --term-column "
                 "if each cell is one term");
    }
  }

  size_t claim_next(const char* content, const char* option) {
    const size_t column = table_.claim_next(content, option);
    // Two columns of large numbers can only be ids.
    if (columns_[column].has_times && (columns_.size() > 2 || !columns_[column].has_numbers)) {
      table_.ask(table_.name(column), " seems to hold times; name the ", content, " with ", option);
    }
    return column;
  }

  // As with each user's ten best items.
  [[nodiscard]] bool has_even_lists() const {
    const auto is_other = [](const Column& one) {
      return one.has_times || one.kind != Kind::whole_number;
    };
    return !layout_.has_header && columns_.size() >= 4 && columns_[0].counts_up &&
           !layout_.has(is_other);
  }

  // Users are numbered so too in a file of one test item each, but then a rating comes third.
  [[nodiscard]] bool starts_with_row_numbers() const {
    constexpr double highest_rating = 10;
    if (columns_.size() < 3 || !columns_[0].counts_up || columns_[0].role != Role::unknown)
      return false;
    const Column& third = columns_[2];
    return columns_[1].repeats && !third.has_times &&
           (!third.has_numbers || third.largest > highest_rating);
  }

  // In a grid, as from a pivot table, the cells would pass for ids.
  [[nodiscard]] bool looks_like_grid() const {
    const auto is_cell = [&](const Column& one) {
      return one.role == Role::unknown && (layout_.has_header ? one.has_numbers : one.has_flags);
    };
    return (!layout_.has_header || !columns_[*row_].repeats) &&
           table_.unclaimed(is_cell).size() >= 3;
  }

  std::optional<size_t> choose_value() {
    if (const std::optional<size_t> named = table_.claim({Role::value})) return named;
    // Beside known names, an unknown one may be a position or an age, but counts go by many names.
    if (columns_[*column_].role == Role::unknown || options_.content == Content::documents) {
      const std::vector<size_t> rest = table_.unclaimed(
          [](const Column& one) { return one.role == Role::unknown && !one.has_times; });
      const auto next = std::upper_bound(rest.begin(), rest.end(), std::max(*row_, *column_));
      if (next != rest.end() && (columns_[*next].has_numbers || columns_[*next].has_flags))
        return table_.claim_at(*next);
    }
    // In a wide table a flag is more likely to describe the user or the item.
    constexpr size_t widest = 5;
    const std::vector<size_t> flags = table_.unclaimed([](const Column& one) {
      return one.has_flags && one.has_false && (one.largest > 0 || !one.has_numbers) &&
             one.role != Role::unnamed && !one.names_id && one.repeats;
    });
    if (!flags.empty() && columns_.size() <= widest) {
      table_.ask(table_.name(flags[0]),
                 " may say which rows count; name it with --value-column, or count every row with "
                 "--value-column none");
    }
    return std::nullopt;
  }

  size_t choose_time() {
    std::vector<size_t> found =
        table_.unclaimed([](const Column& one) { return one.role == Role::time; });
    if (found.empty()) found = table_.unclaimed([](const Column& one) { return one.has_times; });
    if (found.size() != 1) table_.ask("name the column of times with --time-column");
    return table_.claim_at(found[0]);
  }

  [[nodiscard]] bool splits_items() const {
    const Column& items = columns_[*column_];
    if (options_.format == Format::lists) return true;
    if (!items.has_lists) return false;
    if (items.list_separator == json_list_separator) return true;
    if (!options_.column_column.empty() ||
        (items.list_separator == ' ' && items.kind == Kind::word && !ends_with(items.name, "s")))
      return false;
    table_.ask(table_.name(*column_),
               " seems to hold lists; pass --format lists, or name it with --item-column if each "
               "cell is one id");
  }

  Table& table_;
  const ReadOptions& options_;
  const Layout& layout_;
  const std::vector<Column>& columns_;
  std::optional<size_t> row_;
  std::optional<size_t> column_;
};

// A program that has passed ids through floats writes 12 as 12.0. If a column has both forms, only
// the user knows whether they are the same.
class IdForms {
 public:
  void note(std::string_view id) {
    const bool has_point = id.size() > 2 && id.back() == '0' && id[id.size() - 2] == '.';
    std::string& example = has_point ? pointed_ : plain_;
    if (example.empty() && parse_integer<uint64_t>(id.substr(0, id.size() - (has_point ? 2 : 0)))) {
      example = id;
    }
  }

  // Returns a warning, or nothing.
  [[nodiscard]] std::string check(const Table& table, size_t column,
                                  const std::string& choice) const {
    if (pointed_.empty() || !choice.empty()) return "";
    if (plain_.empty()) {
      return concat(" (warning: the id ", pointed_, " is not ",
                    pointed_.substr(0, pointed_.size() - 2), ")");
    }
    table.ask(table.name(column), " has both ", plain_, " and ", pointed_,
              "; if such ids are all different, name the column by its option");
  }

 private:
  std::string plain_;
  std::string pointed_;
};

}  // namespace

void read_pairs(Table& table, const ReadOptions& options, Data& data) {
  const PairColumns chosen = Chooser(table, options).choose();
  const char list_separator = table.layout().columns[chosen.column].list_separator;
  const bool needs_values = options.needs_values || options.least_value;
  data.log.expect(table.lines().expected_count());
  double latest = 0;
  IdForms row_forms;
  IdForms column_forms;
  while (table.next()) {
    const std::string_view row = table.id(chosen.row);
    const std::string_view column = table.id(chosen.column);
    const bool lacks_id = row.empty() || column.empty();  // The log counts it, and reads no more.
    double value = 1;
    if (chosen.value && !lacks_id && (needs_values || !is_missing(table.text(*chosen.value)))) {
      value = checked_amount(table.number(*chosen.value), options, table.lines());
    }
    std::optional<double> time;
    if (chosen.time) time = lacks_id ? 0 : table.time(*chosen.time);
    latest = std::max(latest, std::abs(time.value_or(0)));
    if (chosen.has_lists) {
      for (const std::string_view item : list_in(column, list_separator))
        data.log.add(row, item, value, time);
    } else {
      data.log.add(row, column, value, time);
    }
    row_forms.note(row);
    column_forms.note(column);
  }
  constexpr double most_days =
      1e5;  // As a spreadsheet counts them. In seconds it is 2 January 1970.
  if (options.needs_seconds && chosen.time && latest < most_days) {
    table.ask(table.name(*chosen.time),
              " may count days or years; write dates, or seconds since 1970");
  }
  data.has_values = chosen.value.has_value();
  data.reading = concat("a table of ", table.name(chosen.row), " by ", table.name(chosen.column));
  if (chosen.value) data.reading += " with values in " + table.name(*chosen.value);
  if (chosen.time) data.reading += " with times in " + table.name(*chosen.time);
  if (const size_t above = table.layout().lines_above;
      above > (table.layout().has_header ? 1 : 0)) {
    data.reading += concat(", after ", counted(above, "line"), " of heading");
  }
  data.reading += row_forms.check(table, chosen.row, options.row_column);
  data.reading += column_forms.check(table, chosen.column, options.column_column);
}

}  // namespace command
