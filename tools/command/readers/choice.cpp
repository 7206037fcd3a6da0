// A table's columns are chosen by option, and then by name. Position counts only where the table
// has no other reading; otherwise the user is asked.
#include <algorithm>

#include "readers/formats.hpp"

namespace command {
namespace {

constexpr double highest_rating = 10;

// Whether its name lets it be one of the sides. An "id" that never repeats names the row itself.
bool is_open(const Column& one) {
  if (one.cells.empty() || one.has_types || one.role == LORANK_UNNAMED_COLUMN) return false;
  if (one.role == LORANK_ID_COLUMN) return one.repeats;
  return one.role <= LORANK_FEATURE_COLUMN || one.role == LORANK_LABEL_COLUMN;
}

bool has_ids(const Column& one) { return is_open(one) && !one.has_times && !one.has_fractions; }

bool has_amounts(const Column& one) {
  return one.role == LORANK_UNKNOWN_COLUMN && one.names_id == 0 && !one.has_times &&
         (one.has_numbers || one.has_flags);
}

// Of "movie_id" and "movie_title" the first is meant, but of "artist_id" and "track_id" either.
std::optional<size_t> claim_best(Table& table, std::initializer_list<uint32_t> roles,
                                 const char* option) {
  const std::vector<Column>& columns = table.layout().columns;
  for (const uint32_t role : roles) {
    const std::vector<size_t> found = table.unclaimed([&](const Column& one) {
      return one.role == role && (!one.cells.empty() || one.merit >= 2 || columns[0].cells.empty());
    });
    if (found.empty()) continue;
    const size_t best = *std::max_element(found.begin(), found.end(), [&](size_t a, size_t b) {
      return columns[a].merit < columns[b].merit;
    });
    for (const size_t other : found) {
      const bool is_rival = columns[other].merit == columns[best].merit &&
                            columns[other].subject != columns[best].subject;
      if (is_rival && option != nullptr)
        table.ask("either ", table.name(best), " or ", table.name(other),
                  " may be meant; choose with ", option);
    }
    return table.claim_at(best);
  }
  return std::nullopt;
}

// In a grid, as from a pivot table, the cells would pass for ids.
bool looks_like_grid(const Layout& layout) {
  const Column& first = layout.columns[0];
  size_t cell_count = 0;
  for (auto one = layout.columns.begin() + 1; one < layout.columns.end(); ++one) {
    if (one->role == LORANK_USER_COLUMN && !one->repeats) continue;
    const bool is_numeric = one->has_numbers || one->has_flags || one->cells.empty();
    if (!is_numeric || one->has_times || one->merit >= 2) return false;
    const size_t set_count =
        one->cells.size() - std::count(one->cells.begin(), one->cells.end(), "0");
    const bool is_small = 2 * set_count < first.cells.size() || one->largest <= highest_rating;
    const bool is_cell = one->has_flags || one->has_fractions || (layout.has_header && is_small);
    if (is_cell && one->role == LORANK_UNKNOWN_COLUMN) ++cell_count;
  }
  return cell_count >= (first.role == LORANK_UNNAMED_COLUMN ? 4 : 3) &&
         2 * cell_count >= layout.columns.size() && !layout.is_json &&
         (!first.repeats || first.has_flags || !layout.has_header);
}

[[noreturn]] void ask_for_sides(const Table& table, const Choice& chosen, Content content) {
  const Layout& layout = table.layout();
  if (content == Content::documents) {
    table.ask("name the documents with --text-column, or pairs with --document-column and ",
              "--term-column, among ", table.all_names());
  }
  if (layout.columns.size() == 1) {
    table.ask("a table needs two columns, but ", excerpt(table.lines().head()[0]),
              " has no separator; name it with --separator", lists_hint);
  }
  const auto is_no_item = [](const Column& one) { return one.has_times || one.has_fractions; };
  if (!layout.has_header && !layout.regular) table.ask("its lines differ in length", lists_hint);
  const char* const others = layout.has_header ? "; one person's log takes --user-column none"
                             : layout.has(is_no_item) ? ""
                                                      : lists_hint;
  if (chosen.row) table.ask("name the items with --item-column, among ", table.all_names());
  table.ask("name the users with --user-column",
            chosen.column ? "" : " and the items with --item-column", ", among ", table.all_names(),
            others);
}

// The columns that are left must be just the sides that are lacking, and then at most one of
// amounts and any of times. Returns that of amounts.
std::optional<size_t> choose_by_position(Table& table, Choice& chosen, bool lacks_row,
                                         Content content) {
  const std::vector<Column>& columns = table.layout().columns;
  const size_t lacking = (lacks_row ? 1 : 0) + (chosen.column ? 0 : 1);
  std::vector<size_t> left = table.unclaimed(is_open);
  std::optional<size_t> amounts;
  for (; left.size() > lacking; left.pop_back()) {
    if (columns[left.back()].has_times) continue;
    if (amounts || !has_amounts(columns[left.back()])) break;
    amounts = left.back();
  }
  // Two columns of large numbers can only be ids.
  const auto fits = [&](size_t one) {
    return has_ids(columns[one]) ||
           (columns.size() == 2 && columns[one].kind == Kind::whole_number);
  };
  // A second name for the items is no user, nor the reverse.
  const bool is_crossed =
      lacking == 1 && left.size() == 1 && content != Content::graph &&
      columns[left[0]].role == (lacks_row ? LORANK_ITEM_COLUMN : LORANK_USER_COLUMN);
  if (left.size() != lacking || is_crossed || !std::all_of(left.begin(), left.end(), fits)) {
    if (lacking > 0) ask_for_sides(table, chosen, content);
    return std::nullopt;
  }
  if (lacks_row) chosen.row = table.claim_at(left.front());
  if (!chosen.column) chosen.column = table.claim_at(left.back());
  return amounts > std::max(chosen.row, chosen.column) ? amounts : std::nullopt;
}

// Returns the column of amounts that their positions leave.
std::optional<size_t> choose_sides(Table& table, const ReadOptions& options, Choice& chosen) {
  const Layout& layout = table.layout();
  const bool is_free = !options.names_columns() && !options.has_lists();
  if (is_free && looks_like_grid(layout)) {
    table.ask("it seems to have a column for each item or term; ",
              layout.has_header ? "pass --format grid" : "such a grid needs a row that names them");
  }
  if (options.has_lists() && !chosen.column) {
    const std::vector<size_t> lists = table.unclaimed([](auto& one) { return one.has_lists; });
    if (lists.size() <= 1)
      chosen.column = table.claim_at(lists.empty() ? layout.last_filled() : lists[0]);
  }
  const bool is_graph = options.content == Content::graph;
  const bool wants_row = options.row_column != "none" && options.format != Format::baskets;
  if (!chosen.row && wants_row) {
    chosen.row = claim_best(
        table,
        {LORANK_USER_COLUMN, LORANK_DOCUMENT_COLUMN, LORANK_GROUP_COLUMN, LORANK_SOURCE_COLUMN},
        is_graph ? nullptr : "--user-column");
  }
  if (!chosen.column) {
    chosen.column = claim_best(table, {LORANK_ITEM_COLUMN, LORANK_TARGET_COLUMN},
                               is_graph ? nullptr : "--item-column");
  }
  // Beside "item", a later "tag" or "similar" makes the items the rows.
  const bool items_lead = is_graph || layout.has_role(LORANK_TARGET_COLUMN) ||
                          (layout.has_role(LORANK_FEATURE_COLUMN) && options.may_have_text());
  if (is_free && !chosen.row && chosen.column == 0U && items_lead)
    std::swap(chosen.row, chosen.column);
  return choose_by_position(table, chosen, wants_row && !chosen.row, options.content);
}

// Sides that no option has named must have what events have: one id a cell, which comes again. A
// file of test items may have each user once, though.
void doubt_sides(const Table& table, const ReadOptions& options, Choice& chosen) {
  if (options.has_lists() || options.content == Content::graph || !table.layout().regular) return;
  const Column& items = table.layout().columns[*chosen.column];
  const uint32_t rows = table.layout().columns[chosen.row.value_or(0)].role;
  const auto others = table.unclaimed([](const Column& one) {
    return has_ids(one) && one.repeats && (!has_amounts(one) || one.largest > highest_rating);
  });
  const bool is_user = rows == LORANK_USER_COLUMN || rows == LORANK_DOCUMENT_COLUMN;
  chosen.columns_must_repeat = !others.empty() && !items.has_lists;
  chosen.rows_must_repeat =
      !is_user && !items.has_lists && (!others.empty() || rows == LORANK_LABEL_COLUMN);
  if (!options.column_column.empty() || items.list_separator == json_list_separator) return;
  if (options.content == Content::documents && items.role != LORANK_ITEM_COLUMN &&
      items.word_count >= 2) {
    table.ask(table.name(*chosen.column), " has several words in a cell; name it with ",
              "--text-column, or with --term-column if each cell is one term");
  }
  const bool has_phrases =
      items.list_separator == ' ' && items.kind == Kind::word && !ends_with(items.name, "s");
  if (!items.has_lists || has_phrases) return;
  table.ask(table.name(*chosen.column), " seems to hold lists; pass --format lists, or name it ",
            "with --item-column if each cell is one id");
}

void choose_values(Table& table, const ReadOptions& options, std::optional<size_t> amounts,
                   Choice& chosen) {
  const std::vector<Column>& columns = table.layout().columns;
  const std::vector<size_t> types = table.unclaimed([](auto& one) { return one.has_types; });
  if (!types.empty() && options.may_have_events()) chosen.type = table.claim_at(types[0]);
  if (!options.type_values.empty()) return;
  chosen.value = claim_best(table, {LORANK_RATING_COLUMN, LORANK_COUNT_COLUMN}, nullptr);
  // Beside known names, an unknown one may be a position or an age, but counts go by many names.
  const bool is_known = columns[*chosen.column].role != LORANK_UNKNOWN_COLUMN &&
                        options.content != Content::documents && options.content != Content::graph;
  if (!chosen.value && amounts && !is_known && !chosen.type)
    chosen.value = table.claim_at(*amounts);
  // In a wide table a flag is more likely to describe the user or the item.
  constexpr size_t widest = 5;
  const std::vector<size_t> flags = table.unclaimed([](const Column& one) {
    return one.has_flags && one.has_false && (one.largest > 0 || !one.has_numbers) &&
           one.role != LORANK_UNNAMED_COLUMN && one.names_id == 0 && one.repeats;
  });
  if (chosen.value || flags.empty() || columns.size() > widest) return;
  table.ask(table.name(flags[0]), " may say which rows count; name it with --value-column, or ",
            "count every row with --value-column none");
}

void choose_time(Table& table, Choice& chosen) {
  auto found = table.unclaimed([](const Column& one) { return one.role == LORANK_TIME_COLUMN; });
  const auto has_times = [](const Column& one) {
    return one.has_times && one.role == LORANK_UNKNOWN_COLUMN && one.names_id == 0;
  };
  if (found.empty()) found = table.unclaimed(has_times);
  if (found.empty()) return;
  if (found.size() > 1) {
    table.ask("either ", table.name(found[0]), " or ", table.name(found[1]),
              " may hold the times; choose with --time-column, which may be none");
  }
  chosen.time = table.claim_at(found[0]);
}

}  // namespace

Choice choose_columns(Table& table, const ReadOptions& options) {
  Choice chosen;
  chosen.row = table.claim(options.row_column);
  chosen.column = table.claim(options.column_column);
  (options.type_values.empty() ? chosen.value : chosen.type) = table.claim(options.value_column);
  chosen.time = table.claim(options.time_column);
  const std::optional<size_t> amounts = choose_sides(table, options, chosen);
  doubt_sides(table, options, chosen);
  if (options.value_column.empty()) choose_values(table, options, amounts, chosen);
  if (options.time_column.empty() && options.may_have_events() && !options.is_ordered)
    choose_time(table, chosen);
  if (chosen.value && options.may_have_events()) {
    const uint32_t role = table.layout().columns[*chosen.value].role;
    chosen.has_ratings =
        role == LORANK_RATING_COLUMN || (options.least_value && role != LORANK_COUNT_COLUMN);
  }
  return chosen;
}

}  // namespace command
