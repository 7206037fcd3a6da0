// The data files that verbs read: their options, and their match with a model's ids.
#pragma once

#include <cstdint>
#include <string>

#include "options.hpp"
#include "readers/dataset.hpp"
#include "session.hpp"

namespace command {

class Input {
 public:
  explicit Input(Content content) { options_.content = content; }

  void declare(Options& options);

  // Notes how the file was read. `known_rows` is as in ReadOptions.
  [[nodiscard]] Dataset read(const Session& session, const std::string& path,
                             uint32_t known_rows = 0) const;

  // For a verb that learns from it: refuses a file with no entry.
  [[nodiscard]] Dataset read_filled(const Session& session, const std::string& path) const;

  // No word of `vocabulary` is a stop word from now on.
  void keep_words(Names vocabulary) { kept_words_ = std::move(vocabulary); }

  [[nodiscard]] const std::string& stop_words_path() const { return stop_words_; }

 private:
  ReadOptions options_;
  std::string stop_words_;
  Names kept_words_;
};

void note_reading(const Session& session, const Dataset& data);

// Labels for the columns of `data`; none if `path` is empty.
Strings labels_of(const Dataset& data, const std::string& path);

// Refuses data whose columns are positions, as `columns` are, but whose number differs.
void check_shape(const Dataset& data, uint32_t row_count, const Names& columns);

// Makes `columns` the columns of `data`, and returns the total of the values in any others.
double keep_columns(Dataset& data, const Names& columns);

// For fitting: documents that have only line numbers are ordered by their terms, so that the order
// of the lines changes no result.
void order_by_content(Dataset& data);

// Stored zeros stay with the part that is kept.
struct Parts {
  Matrix kept;
  Matrix held;
};

Parts hold_out(const Matrix& matrix, uint32_t unit, float fraction, uint64_t seed);

}  // namespace command
