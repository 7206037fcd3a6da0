// A table with a row for each user and a column for each item, as a pivot table has.
#include "readers/formats.hpp"

namespace command {

void read_grid(Table& table, const ReadOptions& options, Data& data) {
  const std::vector<Column>& columns = table.layout().columns;
  if (!table.layout().has_header) {
    table.ask("a grid's first row must name its items; if it does, pass --header");
  }
  // The ids have a known name, or else come first. Baskets often have only their flags.
  std::optional<size_t> ids = table.claim(options.row_column);
  const std::vector<size_t> named = table.unclaimed([](const Column& one) {
    return one.role >= LORANK_ID_COLUMN && one.role <= LORANK_GROUP_COLUMN && !one.repeats;
  });
  if (options.row_column.empty() &&
      (!named.empty() || !columns[0].has_flags || !columns[0].repeats))
    ids = table.claim_at(named.empty() ? 0 : named[0]);
  const bool is_turned =
      ids && options.row_column.empty() && columns[*ids].role == LORANK_ITEM_COLUMN;
  const auto is_item = [](const Column& one) {
    return (one.has_numbers || one.has_flags || one.cells.empty()) && !names_total(one.name) &&
           one.role != LORANK_UNNAMED_COLUMN;
  };
  const std::vector<size_t> cells = table.unclaimed(is_item);
  for (uint64_t number = 1; table.next(); ++number) {
    const std::string row = ids ? std::string(table.id(*ids)) : data.place(number);
    for (const size_t column : cells) {
      const double value = is_missing(table.text(column)) ? 0 : table.number(column);
      if (value == 0) continue;
      const std::string& name = columns[column].name;
      data.log.add(is_turned ? name : row, is_turned ? row : name,
                   amount_of(value, options, table.lines()));
    }
  }
  data.reading = concat("a grid with a row for each ", is_turned ? "item" : "user or document",
                        ids ? " in " + table.name(*ids) : "");
  for (const size_t other : table.unclaimed(std::not_fn(is_item)))
    data.reading += ", without " + table.name(other);
}

}  // namespace command
