// Time in a view: which events are held out, and how far the others have decayed.
#pragma once

#include "core/steps.hpp"
#include "log/records.hpp"

namespace lorank {

class Ages {
 public:
  static constexpr uint32_t digit_bits = 8;
  static constexpr size_t scratch_size = sizeof(uint32_t) << digit_bits;

  explicit Ages(const lorank_view_options& options)
      : held_share_(options.hold_out_last),
        holds_each_(options.hold_out_each != 0),
        half_life_(options.half_life) {}

  // Whether the options ask for anything that needs times.
  static bool matter(const lorank_view_options& options) {
    return options.half_life > 0 || options.hold_out_last > 0 || options.hold_out_each != 0;
  }

  // Reads the log's events, in any order.
  void find(Steps& steps, const Record* records, uint32_t count, void* scratch);

  // For a start's events that have no time.
  double time_before_all() const;

  // How many of a row's events, which are in order, are not held out.
  uint32_t kept_count(const Record* records, uint32_t count) const;

  // For an event that is not held out.
  bool decay() const { return half_life_ > 0; }
  float decayed(float value, double time) const;

 private:
  void find_rank(Steps& steps, const Record* records, uint32_t count, uint32_t* counts);

  float held_share_;
  bool holds_each_;
  double half_life_;
  Moment earliest_ = UINT64_MAX;
  Moment latest_ = 0;
  uint32_t rank_ = 0;
  Moment ranked_ = 0;
  Moment present_ = moment_zero;  // No later event is held in, or none counts for more.
};

}  // namespace lorank
