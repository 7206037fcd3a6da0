// Files that state their shape and then list entries: Matrix Market, and UCI bag-of-words.
#pragma once

#include "readers/dataset.hpp"
#include "readers/lines.hpp"

namespace command {

bool starts_as_matrix_market(const Lines& lines);
Dataset read_matrix_market(Lines& lines, const ReadOptions& options);

bool starts_as_uci(const Lines& lines);
Dataset read_uci(Lines& lines, const ReadOptions& options);

// Whether a count or a rating makes an entry. Refuses a negative one that would.
inline bool is_kept(double value, const ReadOptions& options, const Lines& lines) {
  if (options.least_value && value < *options.least_value) return false;
  if (value < 0) lines.refuse("the value ", value, " is negative");
  return value > 0;
}

}  // namespace command
