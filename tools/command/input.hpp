// The data files that verbs read: their options, and the views that are made of them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "options.hpp"
#include "readers/data.hpp"
#include "session.hpp"

namespace command {

using Paths = std::vector<std::string>;

class Input {
 public:
  explicit Input(Content content) { options.content = content; }

  void declare(Options& all);

  // Notes how the files were read. `known_rows` is as in ReadOptions.
  [[nodiscard]] Data read(const Session& session, const Paths& paths,
                          uint32_t known_rows = 0) const;

  // Options for a view of `data`, with the pruning, the stop words and the labels in a file, if
  // there is one. They last until the next call.
  lorank_view_options view_options(const Data& data, const std::string& labels_path = "");

  [[nodiscard]] Paths word_lists() const { return {stop_words_path_, more_stop_words_path_}; }

  ReadOptions options;

 private:
  lorank_view_options pruning_ = sized<lorank_view_options>();
  std::string stop_words_path_;
  std::string more_stop_words_path_;
  std::string stop_words_;
  Labels labels_;
};

void declare_files(Options& options, Paths& paths, const char* help);

// Makes a view, and notes how the data was read and what was left out. Refuses data with no row.
View noted_view(const Session& session, Data& data,
                const lorank_view_options& options = sized<lorank_view_options>());

// The same for a verb that learns from it, which also needs an entry, and a label if any is given.
View filled_view(const Session& session, Data& data, const lorank_view_options& options);

// Has a view keep every word that is not a stop word.
void keep_all_terms(lorank_view_options& options);

// Refuses data whose columns are positions, as `columns` are, but whose number differs.
void check_shape(const Data& data, uint32_t row_count, const lorank_id_list& columns);

}  // namespace command
