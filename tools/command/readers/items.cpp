// Files that describe items: their labels and their features.
#include <algorithm>

#include "readers/dataset.hpp"
#include "readers/matrix_market.hpp"
#include "readers/table.hpp"
#include "readers/text.hpp"

namespace command {
namespace {

constexpr size_t no_column = SIZE_MAX;

size_t claim_key(Table& table) {
  const std::vector<Column>& columns = table.layout().columns;
  // In "id,word" the words are the labels, but in "id,movie_id,title" the key is the second.
  if (columns.size() == 2 && columns[0].role == Role::id) return *table.claim({Role::id});
  const std::optional<size_t> key = table.claim({Role::item, Role::id, Role::document});
  return key ? *key : table.claim_at(0);
}

// Titles have commas and numbers too, but not on every line.
bool is_keyed_by_position(const Layout& layout) {
  const auto is_position = [](const Column& column) {
    return column.kind == Kind::whole_number && column.role != Role::unknown;
  };
  return layout.regular && (layout.columns[0].kind == Kind::whole_number ||
                            std::any_of(layout.columns.begin(), layout.columns.end(), is_position));
}

Strings read_label_list(Lines& lines, uint32_t count) {
  Strings labels;
  for (std::string_view line; lines.next(line);) {
    if (lines.number() > count) continue;
    while (labels.size() + 1 < lines.number()) labels.append("");
    labels.append(trim(line));
  }
  if (lines.number() != count) {
    throw Failure(Exit::bad_input, lines.name(), ": it has ", lines.number(),
                  " names, one a line, but the data has ", count, " columns");
  }
  return labels;
}

Strings read_label_table(Table& table, const Names& ids, bool positional) {
  const size_t key = claim_key(table);
  std::optional<size_t> label = table.claim({Role::label, Role::text});
  if (!label) label = table.claim_next("labels", "");
  std::vector<std::string> found(ids.size());
  bool any_found = false;
  while (table.next()) {
    const std::string_view id = table.id(key);
    if (positional && id == "0") table.lines().refuse("the data's columns count from 1, not 0");
    const uint32_t row = ids.find(id);
    if (row == LORANK_NONE) continue;
    // Of two labels, the same one wins in any order.
    found[row] = std::max<std::string_view>(found[row], table.text(*label));
    any_found = true;
  }
  if (!any_found) {
    throw Failure(Exit::bad_input, table.lines().name(), ": no id in ", table.name(key),
                  " is in the data; labels need a table of id and label");
  }
  Strings labels;
  for (const std::string& text : found) labels.append(text);
  return labels;
}

std::vector<size_t> claim_features(Table& table, size_t key,
                                   const std::vector<std::string>& choices) {
  std::vector<size_t> chosen;
  const std::vector<Column>& columns = table.layout().columns;
  const auto claim_all = [&](Role role) {
    for (size_t column = 0; column < columns.size(); ++column) {
      if (column != key && columns[column].role == role) chosen.push_back(column);
    }
  };
  for (const std::string& choice : choices) {
    if (const std::optional<size_t> column = table.claim(choice)) chosen.push_back(*column);
  }
  if (chosen.empty()) claim_all(Role::feature);
  if (chosen.empty()) claim_all(Role::unknown);
  if (chosen.empty()) chosen.push_back(table.claim_next("features", "--feature-columns"));
  return chosen;
}

void read_numeric(Table& table, size_t key, const std::vector<size_t>& chosen, Dataset& data) {
  Entries entries;
  while (table.next()) {
    const uint32_t row = data.rows.size();
    if (data.rows.add(table.id(key)) != row) {
      table.lines().refuse("item ", excerpt(table.id(key)), " has a second row of numbers; if ",
                           "they are tags, name their column with --feature-columns");
    }
    for (uint32_t index = 0; index < chosen.size(); ++index) {
      entries.add(row, index, table.number(chosen[index]));
    }
  }
  data.columns = Names::numbered(static_cast<uint32_t>(chosen.size()));
  data.matrix = Matrix(entries, data.rows.size(), data.columns.size());
  data.dense = true;
  data.reading = concat("a table of ", table.name(key), " and ", chosen.size(), " numbers");
}

void read_tags(Table& table, size_t key, const std::vector<size_t>& chosen, size_t weight,
               Dataset& data) {
  const ReadOptions all_values;
  Entries entries;
  while (table.next()) {
    const uint32_t row = data.rows.add(table.id(key));
    const double value = weight == no_column ? 1 : table.number(weight);
    if (!is_kept(value, all_values, table.lines())) continue;
    for (const size_t column : chosen) {
      for (std::string_view list = table.text(column); !list.empty();) {
        const size_t end = std::min(list.find('|'), list.size());
        const std::string tag = ascii_lower(trim(list.substr(0, end)));
        list.remove_prefix(std::min(end + 1, list.size()));
        if (tag.empty()) continue;
        entries.add(row, data.columns.add(std::to_string(column) + ':' + tag), value);
      }
    }
  }
  data.matrix = Matrix(entries, data.rows.size(), data.columns.size());
  data.reading = concat("a table of ", table.name(key), " with tags in");
  for (const size_t column : chosen) data.reading += ' ' + table.name(column);
}

}  // namespace

Strings read_labels(Lines& lines, const Names& ids, bool positional) {
  const Layout layout = choose_layout(lines, {});
  if (positional && !is_keyed_by_position(layout)) return read_label_list(lines, ids.size());
  Table table(lines, layout);
  return read_label_table(table, ids, positional);
}

Dataset read_features(Lines& lines, const std::vector<std::string>& choices, uint32_t item_count) {
  if (starts_as_matrix_market(lines) || starts_as_uci(lines)) {
    ReadOptions options;
    options.content = Content::features;
    options.known_rows = item_count;
    return read_dataset(lines, options);
  }
  Table table(lines, choose_layout(lines, {{}, {}, choices}));
  const std::vector<Column>& columns = table.layout().columns;
  const size_t key = claim_key(table);
  std::vector<size_t> chosen = claim_features(table, key, choices);
  size_t weight = table.claim({Role::value}).value_or(no_column);
  if (!columns[key].repeats) weight = no_column;  // With a row for each item, it rates the item.

  // Three columns with no names are "item, tag, weight", "item, title, tags" or two numbers.
  if (choices.empty() && !table.layout().has_header && columns.size() == 3) {
    if (!columns[2].has_numbers) {
      chosen = {2};
    } else if (columns[1].kind != Kind::number) {
      chosen = {1};
      weight = 2;
    }
  }
  const auto is_numeric = [&](size_t column) {
    return columns[column].has_numbers && columns[column].role != Role::feature;
  };
  Dataset data;
  data.name = lines.name();
  if (chosen.size() > 1 && std::all_of(chosen.begin(), chosen.end(), is_numeric)) {
    read_numeric(table, key, chosen, data);
  } else {
    read_tags(table, key, chosen, weight, data);
    data.arrange(data.rows, data.columns.sorted());
  }
  return data;
}

}  // namespace command
