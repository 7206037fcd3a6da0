#include "input.hpp"

#include <algorithm>

#include "readers/fields.hpp"
#include "readers/words.hpp"

namespace command {
namespace {

char separator_of(const std::string& word) {
  if (word == "tab" || word == "\\t") return '\t';
  if (word == "space") return spaces;
  if (word == "::") return double_colon;
  if (word.size() == 1 && word != "\"") return word[0];
  throw Failure(Exit::usage, "--separator takes one character, tab, space or ::");
}

Names stop_words_of(const std::string& path) {
  if (path.empty()) return english_stop_words();
  if (path == "none") return {};
  Lines lines(path);
  return read_words(lines);
}

}  // namespace

void Input::declare(Options& options) {
  options.group("Reading");
  options.choice<std::optional<Format>, Format>("--format", options_.format,
                                                {{"table", Format::table},
                                                 {"text", Format::text},
                                                 {"matrix-market", Format::matrix_market},
                                                 {"uci", Format::uci}},
                                                "[from the first lines]");
  options.add("--separator", "TEXT", "One character, tab, space or :: [from the first lines]",
              [this](const std::string& word) { options_.separator = separator_of(word); });
  options.flag("--header", options_.header, "The table has a header");
  options.flag("--no-header", options_.header, "The table has none", std::optional(false));
  options.text("--user-column,--document-column", "COLUMN", options_.row_column,
               "A column's name, or its number from 1");
  options.text("--item-column,--term-column", "COLUMN", options_.column_column, "The same");
  options.text("--value-column", "COLUMN", options_.value_column,
               "Ratings or counts; with none, every row counts 1");
  options.number("--min-rating", options_.least_value, "Leave out rows with a lower value");
  if (options_.content == Content::interactions) return;
  options.text("--text-column", "COLUMN", options_.text_column, "Whole documents, in a table");
  options.text("--stop-words", "FILE", stop_words_,
               "Words to leave out of text, or none [English]");
}

Dataset Input::read(const Session& session, const std::string& path, uint32_t known_rows) const {
  ReadOptions options = options_;
  options.known_rows = known_rows;
  const Names stop_words = stop_words_of(stop_words_);
  for (uint32_t word = 0; word < stop_words.size(); ++word) {
    if (kept_words_.find(stop_words[word]) == LORANK_NONE) options.stop_words.add(stop_words[word]);
  }
  const Stage stage = session.stage("reading");
  Lines lines(path);
  Dataset data = read_dataset(lines, options);
  note_reading(session, data);
  return data;
}

Dataset Input::read_filled(const Session& session, const std::string& path) const {
  Dataset data = read(session, path);
  if (data.entry_count() == 0) {
    throw Failure(Exit::bad_input, data.name, ": there is no entry in it, read as ", data.reading);
  }
  return data;
}

void note_reading(const Session& session, const Dataset& data) {
  session.note(concat("read ", data.name, " as ", data.reading, ": ", data.rows.size(), " x ",
                      data.columns.size(), ", ", data.entry_count(), " entries"));
}

Strings labels_of(const Dataset& data, const std::string& path) {
  if (path.empty()) return {};
  Lines lines(path);
  return read_labels(lines, data.columns, data.is_positional());
}

void check_shape(const Dataset& data, uint32_t row_count, const Names& columns) {
  if (data.is_positional() && data.columns.size() != columns.size() && columns.is_numbered()) {
    throw Failure(Exit::bad_input, data.name, ": its shape is ", data.rows.size(), " x ",
                  data.columns.size(), ", but the model's is ", row_count, " x ", columns.size());
  }
}

double keep_columns(Dataset& data, const Names& columns) {
  const double total = data.matrix.total();
  data.arrange(data.rows, columns);
  return total - data.matrix.total();
}

void order_by_content(Dataset& data) {
  if (data.has_row_ids) return;
  const lorank_matrix matrix = data.matrix.view();
  const auto comes_first = [&](uint32_t one, uint32_t other) {
    const auto entry = [&](uint32_t at) {
      return std::pair(matrix.columns[at], matrix.values[at]);
    };
    uint32_t left = matrix.offsets[one];
    uint32_t right = matrix.offsets[other];
    for (; left < matrix.offsets[one + 1] && right < matrix.offsets[other + 1]; ++left, ++right) {
      if (entry(left) != entry(right)) return entry(left) < entry(right);
    }
    return right < matrix.offsets[other + 1];
  };
  std::vector<uint32_t> order = in_order(matrix.row_count);
  std::stable_sort(order.begin(), order.end(), comes_first);
  Names rows;
  for (const uint32_t row : order) rows.add(data.rows[row]);
  data.arrange(std::move(rows), data.columns);
}

Parts hold_out(const Matrix& matrix, uint32_t unit, float fraction, uint64_t seed) {
  // The split goes by places, which stored zeros must not shift.
  const Matrix filled(matrix.view());
  const lorank_matrix whole = filled.view();
  std::vector<float> kept(whole.entry_count);
  std::vector<float> held(whole.entry_count);
  call(lorank_matrix_split, &whole, unit, fraction, seed, kept.data(), held.data());
  const auto part = [&](const std::vector<float>& values) {
    lorank_matrix view = whole;
    view.values = values.data();
    return Matrix(view);
  };
  return {part(kept).plus(matrix.zeros()), part(held)};
}

}  // namespace command
