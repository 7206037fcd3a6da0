// Time in a view: which events are held out, and how far the others have decayed.
#pragma once

#include "log/log.hpp"

namespace lorank {

class Ages {
 public:
  Ages(const Log& log, const lorank_view_options& options);

  // Whether the options ask for anything that needs times.
  static bool matter(const lorank_view_options& options) {
    return options.half_life > 0 || options.hold_out_last > 0 || options.hold_out_each != 0;
  }

  bool is_held_out(double time) const { return holds_out_ && time > present_; }

  // Of an event that is not held out.
  float decayed(float value, double time) const {
    return half_life_ > 0 && value > 0 ? decay(value, time) : value;
  }

 private:
  float decay(float value, double time) const;

  bool holds_out_;
  double half_life_;
  double present_ = 0;  // No later event is held in, or none counts for more.
};

}  // namespace lorank
