// Whole documents: a line of text each, or a table's column.
#include <unordered_set>

#include "readers/formats.hpp"

namespace command {
namespace {

// Of the columns that pass the test, the one with the most words.
template <typename Test>
std::optional<size_t> claim_longest(Table& table, Test test) {
  const std::vector<Column>& columns = table.layout().columns;
  std::optional<size_t> longest;
  for (size_t column = 0; column < columns.size(); ++column) {
    if (!test(columns[column])) continue;
    if (!longest || columns[column].word_count > columns[*longest].word_count) longest = column;
  }
  if (longest) table.claim_at(*longest);
  return longest;
}

// A column that repeats holds classes or authors, and names no document.
std::optional<size_t> find_ids(Table& table, size_t text) {
  const Layout& layout = table.layout();
  std::optional<size_t> id =
      table.claim({LORANK_DOCUMENT_COLUMN, LORANK_ID_COLUMN, LORANK_ITEM_COLUMN});
  if (!id && text > 0 && !layout.has_header && layout.columns[0].word_count < 2) id = 0;
  return id && !layout.columns[*id].repeats ? id : std::nullopt;
}

}  // namespace

std::optional<size_t> claim_text(Table& table, const ReadOptions& options) {
  if (!options.text_column.empty()) return table.claim(options.text_column);
  if (!options.may_have_text() || options.has_lists() || !options.column_column.empty())
    return std::nullopt;
  const Layout& layout = table.layout();
  if (layout.columns.size() == 1) return table.claim_at(0);
  const bool wants_documents = options.content == Content::documents;
  const bool has_pairs =
      layout.has_role(LORANK_ITEM_COLUMN) &&
      (layout.has_role(LORANK_USER_COLUMN) || layout.has_role(LORANK_DOCUMENT_COLUMN) ||
       layout.has_role(LORANK_GROUP_COLUMN));
  if (has_pairs && !wants_documents) return std::nullopt;
  if (layout.has_role(LORANK_TEXT_COLUMN)) {
    return claim_longest(table, [](const Column& one) { return one.role == LORANK_TEXT_COLUMN; });
  }
  if (has_pairs) return std::nullopt;
  if (wants_documents || !layout.columns[0].repeats ||
      layout.columns[layout.last_filled()].is_prose()) {
    const auto is_prose = [](const Column& one) { return one.is_prose() && !one.has_times; };
    if (layout.has(is_prose)) return claim_longest(table, is_prose);
  }
  if (layout.columns[0].repeats || layout.has_role(LORANK_USER_COLUMN)) return std::nullopt;
  return claim_longest(table, [](const Column& one) { return one.role == LORANK_LABEL_COLUMN; });
}

void read_text_column(Table& table, size_t text, const ReadOptions& options, Data& data) {
  const std::optional<size_t> merged_by = table.claim(options.row_column);
  const std::optional<size_t> id = merged_by ? merged_by : find_ids(table, text);
  std::unordered_set<std::string> used;
  for (uint64_t row = 1; table.next(); ++row) {
    std::string name = id ? data.place_prefix + std::string(table.id(*id)) : data.place(row);
    if (merged_by) {
      name = table.id(*id);
    } else if (id && (name.empty() || !used.insert(name).second)) {
      name += concat('#', row);
    }
    data.log.add_text(name, is_missing(table.text(text)) ? "" : table.text(text));
  }
  data.format = Format::text;
  data.reading = "a table with documents in " + table.name(text);
}

void read_text_lines(Lines& lines, Data& data) {
  for (std::string_view line; lines.next(line);)
    data.log.add_text(data.place(lines.number()), line);
  data.format = Format::text;
  data.reading = "text with one document a line";
}

}  // namespace command
