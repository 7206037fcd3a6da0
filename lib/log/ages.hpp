// Time in a view: which events are held out, how far the others have decayed, and which columns
// are popular now.
#pragma once

#include <cstdint>

#include "log/axis.hpp"
#include "log/log.hpp"

namespace lorank {

class Ages {
 public:
  Ages(const Log& log, const lorank_view_options& options, uint32_t column_capacity, void* memory,
       Arena& arena);

  // Whether the options ask for anything that needs times.
  static bool matter(const lorank_view_options& options) {
    return options.half_life > 0 || options.hold_out_last > 0;
  }

  void find_present();

  bool is_held_out(uint32_t index) const { return holds_out_ && log_.time(index) > present_; }

  // Of an event that is not held out.
  float decayed_value(uint32_t index) const {
    const float value = log_.event(index).value;
    return decays_ && value > 0 ? decayed(value, index) : value;
  }

  // Sets `recent`, given the rows that train on each column.
  void write(const Axis& rows, const Axis& columns, const uint32_t* row_counts,
             lorank_dataset& dataset) const;

 private:
  // Whole numbers, whose sum is the same in any order.
  struct Tally {
    uint64_t decays;
    uint32_t event_count;
  };

  float decay(uint32_t index) const;
  float decayed(float value, uint32_t index) const;

  const Log& log_;
  void* memory_;
  float held_share_;
  bool holds_out_;
  bool decays_;
  double half_life_;
  double present_ = 0;  // The time of the latest event that is not held out.
  Slot<Tally> tallies_;
  Slot<float> recent_;
};

}  // namespace lorank
