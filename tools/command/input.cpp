#include "input.hpp"

#include "readers/fields.hpp"

namespace command {
namespace {

char separator_of(const std::string& word) {
  if (word == "tab" || word == "\\t") return '\t';
  if (word == "space") return spaces;
  if (word == "::") return double_colon;
  if (word.size() == 1 && word != "\"") return word[0];
  throw Failure(Exit::usage, "--separator takes one character, tab, space or ::");
}

void add_type_values(const std::string& list, ReadOptions& options) {
  for (const std::string_view pair : parts_of(list, ',')) {
    const size_t mark = pair.rfind('=');
    const float value =
        mark < pair.size() ? parse<float>(trim(pair.substr(mark + 1))).value_or(-1) : -1;
    if (value >= 0 && options.type_values.emplace(tidy(pair.substr(0, mark)), value).second)
      continue;
    throw Failure(Exit::usage, "--values takes each type once, with a number from 0 up, as in ",
                  "view=1,buy=4,dislike=0, not ", excerpt(pair));
  }
}

std::string left_out(const Data& data, const View& view) {
  std::string notes;
  const auto add = [&](uint64_t count, const char* noun, const char* fate) {
    if (count > 0) notes += concat("; ", counted(count, noun), fate);
  };
  add(data.skipped_files, "name", " in the folder left out as hidden, temporary or read already");
  add(view.missing_id_count, "row", " with no id left out");
  add(view.low_count, "row", " of a low value left out of training");
  add(view.zero_count, "row", " of value 0 left out (--value-column none counts every row)");
  add(view.pruned_count, "term", " pruned as too rare, too common or stop words");
  if (!data.time_fault.empty()) notes += "; the times are not used: " + data.time_fault;
  return notes;
}

}  // namespace

void Input::declare(Options& all) {
  all.group("Reading");
  std::vector<std::pair<std::string, Format>> formats;
  formats.reserve(format_names.size());
  for (const char* name : format_names)
    formats.emplace_back(name, static_cast<Format>(formats.size()));
  all.choice("--format", options.format, formats, "[from the first lines]");
  all.text("--encoding", "NAME", options.encoding,
           "Of every file, such as cp1252 or utf-16 [UTF-8]");
  all.add("--separator", "TEXT", "One character, tab, space or :: [from the first lines]",
          [this](const std::string& word) { options.separator = separator_of(word); });
  all.flag("--header", options.header, "The table has a header");
  all.flag("--no-header", options.header, "The table has none", std::optional(false));
  all.flag("--no-quotes", options.has_quotes, "A quote is a character like any other", false);
  all.choice("--decimal", options.decimal_mark, {{"point", '.'}, {"comma", ','}},
             "The other mark then stands for thousands [from the numbers]");
  all.text("--user-column,--document-column", "COLUMN", options.row_column,
           "A column's name, or its number from 1; with none, the rows are one user's");
  all.text("--item-column,--term-column", "COLUMN", options.column_column, "A name or a number");
  all.text("--value-column", "COLUMN", options.value_column,
           "Ratings or counts; with none, every row counts 1");
  all.number("--min-rating", options.least_value, "Leave out rows with a lower value");
  if (options.may_have_events()) {
    all.add("--values", "TYPE=X,...", "Of each type of event; 0 is seen but not liked",
            [this](const std::string& list) { add_type_values(list, options); });
    all.text("--time-column", "COLUMN", options.time_column, "With none, no times are read");
    all.text("--time-format", "FORMAT", options.time_format, "As for strptime: %d.%m.%Y, or %s");
    all.flag("--ordered", options.is_ordered,
             "The events are written in their order, oldest first");
  }
  if (!options.may_have_text()) return;

  all.group("Text (where no default is shown, it follows the data)");
  all.text("--text-column", "COLUMN", options.text_column, "Whole documents, in a table");
  all.choice("--tokens", options.tokens, {{"words", LORANK_PROSE}, {"spaces", LORANK_SPACES}},
             "Spaces is for text that is already segmented [words]");
  all.text("--stop-words", "FILE", stop_words_path_, "Words to leave out, or none [English]");
  all.text("--more-stop-words", "FILE", more_stop_words_path_, "Words to leave out as well");
  all.number("--min-documents", pruning_.min_documents, "Leave out terms of fewer documents", 1);
  all.add("--max-share", "X", "Leave out terms of a larger share of the documents",
          [this](const std::string& text) {
            pruning_.max_share = parse<float>(text).value_or(0);
            if (pruning_.max_share > 0 && pruning_.max_share <= 1) return;
            throw Failure(Exit::usage, "--max-share takes a number above 0 and up to 1, not ",
                          excerpt(text));
          });
  all.number("--max-terms", pruning_.max_terms, "Keep only those of the most documents", 1);
}

Data Input::read(const Session& session, const Paths& paths, uint32_t known_rows) const {
  ReadOptions all = options;
  if (all.is_ordered && !(all.time_column + all.time_format).empty()) {
    throw Failure(Exit::usage, "--ordered cannot be used with --time-column or --time-format");
  }
  if (!all.type_values.empty() && !all.least_value) all.least_value = 0;
  all.known_rows = known_rows;
  all.uses_thread = session.executor().worker_count > 1;
  const Stage stage = session.stage("reading");
  return read_data(paths, all);
}

lorank_view_options Input::view_options(const Data& data, const std::string& labels_path) {
  lorank_view_options view = pruning_;
  view.by_content = data.has_row_ids ? 0 : 1;
  stop_words_.clear();
  for (const std::string& path : word_lists()) {
    if (!path.empty() && path != "none") stop_words_ += Lines(path, options.encoding).rest();
  }
  view.stop_words = as_text(stop_words_);
  view.keep_english = stop_words_path_.empty() ? 0 : 1;
  if (stop_words_path_ == "none" && view.max_share == 0) view.max_share = 1;
  if (labels_path.empty()) return view;

  Lines lines(labels_path, options.encoding);
  labels_ = read_labels(lines, data);
  view.label_count = labels_.ids.size();
  view.label_ids = labels_.ids.view();
  view.labels = labels_.labels.view();
  return view;
}

void declare_files(Options& options, Paths& paths, const char* help) {
  Option& files = options.add("FILE", "PATH", help,
                              [&paths](const std::string& path) { paths.push_back(path); });
  files.required = files.takes_many = true;
}

View noted_view(const Session& session, Data& data, const lorank_view_options& options) {
  View view = [&] {
    const Stage stage = session.stage("sorting");
    return data.view(options);
  }();
  if (view.event_count == 0 && data.row_count == 0) {
    throw Failure(Exit::bad_input, data.name, ": there is no data in it, read as ", data.reading,
                  left_out(data, view));
  }
  session.note(concat("read ", data.name, " as ", data.reading, ": ", view.matrix.row_count, " x ",
                      view.matrix.column_count, ", ",
                      view.matrix.entry_count + view.held_out.entry_count, " entries",
                      left_out(data, view)));
  return view;
}

View filled_view(const Session& session, Data& data, const lorank_view_options& options) {
  View view = noted_view(session, data, options);
  if (view.matrix.entry_count == 0) {
    throw Failure(Exit::bad_input, data.name, ": there is no entry in it, read as ", data.reading,
                  left_out(data, view));
  }
  if (options.label_count > 0 && view.labels.byte_count == 0) {
    throw Failure(Exit::bad_input, "no id among the labels, such as ",
                  excerpt(string_at(options.label_ids, 0)), ", is in ", data.name,
                  "; labels need a table of id and label");
  }
  return view;
}

void keep_all_terms(lorank_view_options& options) {
  options.min_documents = 1;
  options.max_share = 1;
  options.max_terms = LORANK_MAX_ROWS;
}

void check_shape(const Data& data, uint32_t row_count, const lorank_id_list& columns) {
  if (!data.is_positional() || data.column_count == columns.count) return;
  for (uint32_t column = 0; column < columns.count; ++column) {
    if (string_at(columns.ids, column) != std::to_string(column + 1)) return;
  }
  throw Failure(Exit::bad_input, data.name, ": its shape is ", data.row_count, " x ",
                data.column_count, ", but the model's is ", row_count, " x ", columns.count);
}

}  // namespace command
