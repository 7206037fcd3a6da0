// Files that describe items: their labels and their features.
#include <algorithm>
#include <unordered_set>

#include "readers/formats.hpp"

namespace command {
namespace {

Layout layout_of(Lines& lines, const ReadOptions& options) {
  return starts_as_json(lines) ? json_layout(lines) : choose_layout(lines, options);
}

// The first column that is left and whose name does not speak against it.
size_t next_column(const Table& table, const char* content) {
  const auto left = table.unclaimed([](const Column& one) {
    return one.role != LORANK_UNNAMED_COLUMN &&
           (one.role <= LORANK_FEATURE_COLUMN || one.role == LORANK_LABEL_COLUMN);
  });
  if (left.empty()) table.ask("among ", table.all_names(), " there is no column of ", content);
  return left[0];
}

size_t claim_key(Table& table) {
  const std::vector<Column>& columns = table.layout().columns;
  // In "id,word" the words are the labels, but in "id,movie_id,title" the key is the second.
  if (columns.size() == 2 && columns[0].role == LORANK_ID_COLUMN) return table.claim_at(0);
  const std::vector<size_t> ids = table.unclaimed(
      [](const Column& one) { return one.role == LORANK_ITEM_COLUMN && one.names_id != 0; });
  if (!ids.empty()) return table.claim_at(ids[0]);
  const std::optional<size_t> key =
      table.claim({LORANK_ITEM_COLUMN, LORANK_ID_COLUMN, LORANK_DOCUMENT_COLUMN});
  return key ? *key : table.claim_at(0);
}

// Titles have commas and numbers too, but not on every line.
bool is_keyed_by_position(const Layout& layout) {
  const auto is_position = [](const Column& column) {
    return column.kind == Kind::whole_number && column.role != LORANK_UNKNOWN_COLUMN;
  };
  return layout.regular && (layout.columns[0].kind == Kind::whole_number ||
                            std::any_of(layout.columns.begin(), layout.columns.end(), is_position));
}

Strings read_label_list(Lines& lines, uint32_t count) {
  Strings labels;
  for (std::string_view line; lines.next(line);) {
    if (lines.number() > count) continue;
    while (labels.size() + 1 < lines.number()) labels.append("");
    labels.append(tidy(line));
  }
  require(lines.number() == count, Exit::bad_input, lines.name(), ": it has ", lines.number(),
          " names, one a line, but the data has ", count, " columns");
  return labels;
}

// The label of a catalogue, if it has one, may be a feature too.
std::optional<size_t> label_of(const Table& table) {
  for (const uint32_t role : {LORANK_LABEL_COLUMN, LORANK_ITEM_COLUMN, LORANK_TEXT_COLUMN}) {
    const auto found =
        table.unclaimed([=](auto& one) { return one.role == role && one.names_id == 0; });
    if (!found.empty()) return found[0];
  }
  return std::nullopt;
}

Labels read_label_table(Table& table, bool positional) {
  const size_t key = claim_key(table);
  const std::optional<size_t> named = label_of(table);
  const size_t label = table.claim_at(named ? *named : next_column(table, "labels"));
  Labels labels;
  while (table.next()) {
    const std::string_view id = table.id(key);
    if (positional && id == "0") table.lines().refuse("the data's columns count from 1, not 0");
    labels.ids.append(id);
    labels.labels.append(table.text(label));
  }
  return labels;
}

struct FeatureColumns {
  std::vector<size_t> features;
  std::optional<size_t> weight;
  size_t key = 0;
  std::optional<size_t> label = std::nullopt;
};

FeatureColumns claim_features(Table& table, size_t key, const Words& choices) {
  const Layout& layout = table.layout();
  const std::vector<Column>& columns = layout.columns;
  FeatureColumns chosen;
  std::vector<size_t>& features = chosen.features;
  for (const std::string& choice : choices) features.push_back(table.claim(choice).value_or(0));
  // With a row for each item, a value rates the item.
  if (columns[key].repeats)
    chosen.weight = table.claim({LORANK_RATING_COLUMN, LORANK_COUNT_COLUMN});
  if (!features.empty()) return chosen;

  // Three columns with no names are "item, tag, weight", "item, title, tags" or two numbers.
  if (!layout.has_header && columns.size() == 3) {
    if (!columns[2].has_numbers) return {{2}, std::nullopt};
    if (columns[1].kind != Kind::number) return {{1}, 2};
  }
  const bool has_tags = layout.has([](auto& one) { return one.role == LORANK_FEATURE_COLUMN; });
  features = table.unclaimed([&](const Column& one) {
    const bool is_other = one.role == LORANK_UNKNOWN_COLUMN || one.role == LORANK_OTHER_COLUMN;
    return one.role == LORANK_FEATURE_COLUMN || one.role == LORANK_TEXT_COLUMN ||
           (!has_tags && is_other && !one.has_times);
  });
  if (features.empty()) features.push_back(next_column(table, "features; see --feature-columns"));
  const auto has_numbers = [&](size_t column) { return columns[column].has_numbers; };
  if (layout.has_header || features.size() == 1 ||
      std::all_of(features.begin(), features.end(), has_numbers)) {
    return chosen;
  }
  // With no names, only flags can be told from titles and links.
  features = table.unclaimed([](const Column& one) { return one.has_flags; });
  if (features.size() < 2) table.ask("name the columns of features with --feature-columns");
  return chosen;
}

// Moves to the next row, and notes its label.
bool next_item(Table& table, const FeatureColumns& chosen, Data& data) {
  if (!table.next()) return false;
  if (chosen.label && !is_missing(table.text(*chosen.label))) {
    data.labels.ids.append(table.id(chosen.key));
    data.labels.labels.append(table.text(*chosen.label));
  }
  return true;
}

void read_numbers(Table& table, const FeatureColumns& chosen, Data& data) {
  const size_t key = chosen.key;
  std::unordered_set<std::string> items;
  while (next_item(table, chosen, data)) {
    if (!items.emplace(table.id(key)).second) {
      table.lines().refuse("item ", excerpt(table.id(key)), " has a second row of numbers; if ",
                           "they are tags, name their column with --feature-columns");
    }
    data.log.add(table.id(key), std::to_string(items.size()), 1);
    for (const size_t column : chosen.features)
      data.dense.push_back(static_cast<float>(table.number(column)));
  }
  data.column_count = static_cast<uint32_t>(chosen.features.size());
  data.reading =
      concat("a table of ", table.name(key), " and ", chosen.features.size(), " numbers");
}

// The library reads a cell by its heading, and takes the numbers under one of ids for tags.
std::string heading_for(const Layout& layout, size_t column, size_t key) {
  const Column& one = layout.columns[column];
  const bool has_codes =
      one.has_numbers && !(one.has_flags && one.has_false) &&
      (layout.columns[key].repeats || (!layout.has_header && !one.has_fractions && !one.has_flags));
  return concat(layout.has_header ? one.name : concat("column ", column),
                has_codes ? " id\t" : "\t");
}

void read_cells(Table& table, const FeatureColumns& chosen, const ReadOptions& options,
                Data& data) {
  Words headings;
  data.reading = concat("a table of ", table.name(chosen.key), " with features in");
  for (const size_t column : chosen.features) {
    headings.push_back(heading_for(table.layout(), column, chosen.key));
    data.reading += ' ' + table.name(column);
  }
  data.log.expect(0, LORANK_CATALOGUE);
  while (next_item(table, chosen, data)) {
    const std::string_view id = table.id(chosen.key);
    for (size_t place = 0; place < headings.size(); ++place) {
      const std::string_view cell = table.text(chosen.features[place]);
      std::string text = headings[place] + std::string(is_missing(cell) ? "" : cell);
      std::replace(text.begin(), text.end(), json_list_separator, '|');
      if (!chosen.weight) {
        data.log.add_text(id, text);
      } else if (!is_missing(cell)) {
        data.log.add(id, ascii_lower(text),
                     checked_amount(table.number(*chosen.weight), options, table.lines()));
      }
    }
    data.empty_rows.append(id);
  }
}

}  // namespace

Labels read_labels(Lines& lines, const Data& data) {
  ReadOptions options;
  options.content = Content::features;
  const Layout layout = layout_of(lines, options);
  if (data.is_positional() && !is_keyed_by_position(layout)) {
    return {Strings::numbered(1, data.column_count), read_label_list(lines, data.column_count)};
  }
  Table table(lines, layout);
  return read_label_table(table, data.is_positional());
}

Data read_features(const std::string& path, ReadOptions options) {
  options.content = Content::features;
  Lines lines(path, options.encoding);
  Data data;
  data.name = lines.name();
  if (starts_as_matrix_market(lines) || starts_as_uci(lines)) {
    data.format = starts_as_uci(lines) ? Format::uci : Format::matrix_market;
    read_positions(lines, options, data);
    return data;
  }
  Table table(lines, layout_of(lines, options));
  const size_t key = claim_key(table);
  const std::optional<size_t> label = label_of(table);
  FeatureColumns chosen = claim_features(table, key, options.feature_columns);
  chosen.key = key;
  if (label) chosen.label = table.claim_at(*label);
  const std::vector<size_t>& features = chosen.features;
  for (const size_t column : features) table.claim_at(column);
  const auto all = [&](auto test) {
    return std::all_of(features.begin(), features.end(),
                       [&](size_t column) { return test(table.layout().columns[column]); });
  };
  // A cosine ignores sizes, so numbers with a known meaning, as a price has, are no embedding.
  const auto is_part = [](auto& one) {
    return one.has_numbers && one.role == LORANK_UNKNOWN_COLUMN;
  };
  if (features.size() > 1 && all(is_part) && !all([](auto& one) { return one.has_flags; })) {
    read_numbers(table, chosen, data);
  } else {
    read_cells(table, chosen, options, data);
  }
  return data;
}

}  // namespace command
