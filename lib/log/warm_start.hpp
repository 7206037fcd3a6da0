// A model's factors, moved to the rows and columns of a view that have their ids.
#pragma once

#include <cstdint>

#include "log/axis.hpp"
#include "log/log.hpp"
#include "model/model.hpp"

namespace lorank {

// Reads a start, and keeps only what a view takes from it. With none, the model is empty.
[[nodiscard]] Status read_start(const lorank_view_options& options, const Log& log, Model& model,
                                lorank_error* error);

// Without `add` the data takes the place of the start's, so a small part or another set is a slip.
[[nodiscard]] Status check_replaces(const Model& start, const lorank_dataset& data,
                                    lorank_error* error);

class WarmStart {
 public:
  WarmStart(const Model& start, const Axis& rows, const Axis& columns, Room& room);

  void write(Steps& steps, const Model& start, const Axis& rows, const Axis& columns);
  const lorank_model* finish(const Model& start, const Axis& rows, const Axis& columns) const;

  // The start's users that the view lacks.
  uint32_t absent_count() const { return absent_count_; }

 private:
  void write_side(Steps& steps, const Model& start, uint32_t side, const Axis& axis);
  void write_item(const Model& start, uint32_t item, uint32_t column) const;

  // Each is null where the start has nothing for it.
  float* factors_[2];
  float* norms_;  // Which say only whether an item is retired.
  float* popularity_;
  float* user_counts_;
  uint32_t* term_sources_;
  float* topic_sizes_;
  Mix* mix_;
  lorank_model* matched_;
  uint32_t absent_count_ = 0;
};

}  // namespace lorank
