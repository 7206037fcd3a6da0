// A model's factors and histories, matched by id to the rows and columns of a view.
#pragma once

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdint>

#include "log/axis.hpp"
#include "log/log.hpp"
#include "log/timeline.hpp"
#include "model/ids.hpp"
#include "model/model.hpp"

namespace lorank {

// Reads a start, and keeps only what a view takes from it. With none, the model is empty.
[[nodiscard]] Status read_start(const lorank_view_options& options, const Log& log, Model& model,
                                lorank_error* error);

class WarmStart {
 public:
  WarmStart(const Model& model, const Axis& rows, const Axis& columns, void* memory, Arena& arena);

  // Looks each of the model's ids up. This is repeated if the numbers change.
  void match();

  // The column of one of the model's items, or LORANK_NONE.
  uint32_t column_of(uint32_t item) const { return numbers_[LORANK_ITEMS].in(memory_)[item]; }

  // Calls add(row, Record) for each event that the model holds, if the view has its two ids. Those
  // that have no time keep their order before `time`, unless that is NaN.
  template <class Add>
  void for_each_event(double time, Add add) const {
    const lorank_histories& histories = model_.histories;
    for (uint32_t user = 0; user < model_.seen.row_count; ++user) {
      const uint32_t row = numbers_[LORANK_USERS].in(memory_)[user];
      const Range events = user < histories.row_count ? events_of(histories, user) : Range{};
      const SparseRow items =
          events.size() > 0 ? entries_of(as_matrix(histories), events) : row_of(model_.seen, user);
      const bool is_timed = events.size() > 0 && histories.times != nullptr;
      double basket_time = time;
      for (uint32_t i = items.size; row != LORANK_NONE && i-- > 0;) {
        const uint32_t column = column_of(item_of(items.columns[i]));
        if (column != LORANK_NONE && (events.size() > 0 || items.holds(i))) {
          const double own_time = is_timed ? time_of(histories, events.begin + i) : basket_time;
          add(row, Timeline::Record{std::isnan(own_time) ? 0 : own_time, column,
                                    std::max(items.value(i), 0.0F)});
        }
        if (events.size() > 0 && !joins_basket(items.columns[i]))
          basket_time -= 1 + std::abs(time) * DBL_EPSILON;
      }
    }
  }

  // Sets the dataset's `start`, and its counts of what matched.
  void write(const IdTable& log_ids, lorank_dataset& dataset) const;

 private:
  lorank_table write_factors(uint32_t side) const;

  const Model& model_;
  const Axis* axes_[2];
  void* memory_;
  uint32_t counts_[2];  // Of the model's rows that are matched.
  Slot<uint32_t> numbers_[2];
  Slot<float> factors_[2];
  Slot<float> norms_;  // Which say only whether an item is retired.
  Slot<float> popularity_;
  Slot<float> user_counts_;
  Slot<uint32_t> term_sources_;
  Slot<Mix> mix_;
  Slot<lorank_model> matched_;
};

}  // namespace lorank
