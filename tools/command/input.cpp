#include "input.hpp"

#include <algorithm>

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
    require(value >= 0 && options.type_values.emplace(tidy(pair.substr(0, mark)), value).second,
            Exit::usage,
            "--values takes each type once, with a number from 0 up, as in view=1,buy=4,dislike=0, "
            "not ",
            excerpt(pair));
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
  add(view.repeated_count, "event", " that the start already holds not added again");
  add(view.pruned_count, "term", " pruned as too rare, too common or stop words");
  return notes;
}

// "aB" and "Ab" may well be two codes, so they stay two ids, but they may also be a slip.
void warn_of_twins(const Data& data, const lorank_strings& ids, uint32_t count) {
  std::vector<std::pair<size_t, uint32_t>> hashes(are_numbers(ids) ? 0 : count);
  for (uint32_t row = 0; row < hashes.size(); ++row)
    hashes[row] = {std::hash<std::string>()(folded(string_at(ids, row))), row};
  std::sort(hashes.begin(), hashes.end());
  const auto twin = std::adjacent_find(hashes.begin(), hashes.end(),
                                       [](auto a, auto b) { return a.first == b.first; });
  if (twin == hashes.end()) return;
  Session::warn(concat("warning: ", data.name,
                       " has ids that differ only in their spelling, and that stay apart, such as ",
                       excerpt(string_at(ids, twin[0].second)), " and ",
                       excerpt(string_at(ids, twin[1].second))));
}

}  // namespace

Input::Input(Content content, Options& all) {
  options.content = content;
  all.group("Reading");
  all.choice("--format", format_names, "[from the first lines]",
             [this](uint32_t place) { options.format = static_cast<Format>(place); });
  all.text("--encoding", "NAME", options.encoding,
           "Of every file, such as cp1252 or utf-16 [UTF-8]");
  all.add("--separator", "TEXT", "One character, tab, space or :: [from the first lines]",
          [this](const std::string& word) { options.separator = separator_of(word); });
  all.flag("--header", options.header, "The table has a header");
  all.flag("--no-header", options.header, "The table has none", std::optional(false));
  all.flag("--no-quotes", options.has_quotes, "A quote is a character like any other", false);
  all.choice("--decimal", "point|comma",
             "The other mark then stands for thousands [from the numbers]",
             [this](uint32_t place) { options.decimal_mark = ".,"[place]; });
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
  all.choice(
      "--tokens", "words|spaces", "Spaces is for text that is already segmented [words]",
      [this](uint32_t place) { options.tokens = place == 0 ? LORANK_PROSE : LORANK_SPACES; });
  all.text("--stop-words", "FILE", stop_words_path, "Words to leave out, or none [English]");
  all.text("--more-stop-words", "FILE", more_stop_words_path, "Words to leave out as well");
  all.number("--min-documents", pruning_.min_documents, "Leave out terms of fewer documents", 1);
  all.number("--max-share", max_share_, "Leave out terms of a larger share of the documents");
  all.number("--max-terms", pruning_.max_terms, "Keep only those of the most documents", 1);
}

Data Input::read(const Session& session, const Words& paths) const {
  ReadOptions all = options;
  require(!all.is_ordered || (all.time_column + all.time_format).empty(), Exit::usage,
          "--ordered cannot be used with --time-column or --time-format");
  require(max_share_ != 0.0F && max_share_ <= 1.0F, Exit::usage,
          "--max-share takes a number above 0 and up to 1");
  if (!all.type_values.empty() && !all.least_value) all.least_value = 0;
  all.uses_thread = session.executor().worker_count > 1;
  const Stage stage = session.stage("reading");
  return read_data(paths, all);
}

lorank_view_options Input::view_options(const Data& data, const std::string& labels_path) {
  lorank_view_options view = pruning_;
  view.by_content = data.has_row_ids ? 0 : 1;
  stop_words_.clear();
  for (const std::string& path : {stop_words_path, more_stop_words_path}) {
    if (!path.empty() && path != "none")
      stop_words_ += tidy(Lines(path, options.encoding).rest()) + '\n';
  }
  view.stop_words = as_text(stop_words_);
  view.keep_english = stop_words_path.empty() ? 0 : 1;
  view.max_share = max_share_.value_or(stop_words_path == "none" ? 1 : 0);
  if (labels_path.empty()) return view;

  Lines lines(labels_path, options.encoding);
  labels_ = read_labels(lines, data);
  labels_.add_to(view);
  return view;
}

View noted_view(const Session& session, Data& data, const lorank_view_options& options,
                bool is_last) {
  View view = [&] {
    const Stage stage = session.stage("sorting");
    return data.view(options, is_last);
  }();
  require(view.event_count > 0 || data.row_count > 0, Exit::bad_input, data.name,
          ": there is no data in it, read as ", data.reading, left_out(data, view));
  session.note(concat("read ", data.name, " as ", data.reading, ": ", view.matrix.row_count, " x ",
                      view.matrix.column_count, ", ",
                      view.matrix.entry_count + view.held_out.entry_count, " entries",
                      left_out(data, view)));
  return view;
}

View filled_view(const Session& session, Data& data, const lorank_view_options& options) {
  View view = noted_view(session, data, options, /*is_last=*/true);
  require(view.matrix.entry_count > 0, Exit::bad_input, data.name,
          ": there is no entry in it, read as ", data.reading, left_out(data, view));
  if (!data.doubt.empty()) Session::warn(concat("warning: ", data.name, ": ", data.doubt));
  if (data.format != Format::text) {
    warn_of_twins(data, view.row_ids, view.matrix.row_count);
    warn_of_twins(data, view.column_ids, view.matrix.column_count);
  }
  if (options.label_count > 0 && view.labels.byte_count == 0) {
    throw Failure(Exit::bad_input, "no id among the labels, such as ",
                  excerpt(string_at(options.label_ids, 0)), ", is in ", data.name,
                  "; labels need a table of id and label");
  }
  return view;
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
