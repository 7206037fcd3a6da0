// The data files that verbs read: their options, and the views that are made of them.
#pragma once

#include <string>

#include "readers/data.hpp"
#include "session.hpp"

namespace command {

class Input {
 public:
  Input(Content content, Options& all);  // Declares the options.

  [[nodiscard]] Data read(const Session& session, const Words& paths) const;

  // Options for a view of `data`, with the pruning, the stop words and the labels in a file, if
  // there is one. They last until the next call.
  lorank_view_options view_options(const Data& data, const std::string& labels_path = "");

  ReadOptions options;
  std::string stop_words_path, more_stop_words_path;

 private:
  lorank_view_options pruning_ = sized<lorank_view_options>();
  std::optional<float> max_share_;
  std::string stop_words_;
  Labels labels_;
};

// Makes a view, and notes how the data was read and what was left out. Refuses data with no row.
View noted_view(const Session& session, Data& data,
                const lorank_view_options& options = sized<lorank_view_options>(),
                bool is_last = false);

// The same for a verb that learns from it, which also needs an entry, and a label if any is given.
// It is the last view of the data.
View filled_view(const Session& session, Data& data, const lorank_view_options& options);

// Refuses data whose columns are positions, as `columns` are, but whose number differs.
void check_shape(const Data& data, uint32_t row_count, const lorank_id_list& columns);

}  // namespace command
