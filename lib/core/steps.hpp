// Plain sequential code that stops within a budget and resumes.
//
// The code takes each of its loops from a Steps, and is run from its top in every call. A loop that
// has ended is then empty, the one under way goes on, and those after the budget's end are empty
// too. So the code keeps what it has learnt beside the Steps and not in locals, changes it only in
// a loop or under once(), and must meet the loops that have ended in the same order each time.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/matrix.hpp"
#include "core/order.hpp"

namespace lorank {

// A cost of 1 is a visit to an entry, or up to about 100 instructions of a microcontroller.
class Steps {
 public:
  // Less would be spent mostly on finding the place.
  static constexpr uint64_t least_budget = 1024;

  // Begins a call. A budget of 0 has no end.
  void resume(uint64_t budget) {
    left_ = budget == 0 ? UINT64_MAX : std::max(budget, least_budget);
    replay();
  }

  // Before the code is run again within one call: to go on, or to begin anew.
  void replay() {
    level_.met = 0;
    is_paused_ = false;
  }
  void restart() {
    level_ = inner_ = {};
    is_paused_ = false;
  }

  bool are_done() const { return level_.ended == level_.met; }
  bool are_paused() const { return is_paused_; }
  void spend(uint64_t cost) { left_ -= std::min(cost, left_); }

  // The units of a loop that are to be run now.
  Range take(Range units, uint32_t cost = 1) {
    if (!is_due()) return {};
    units.begin += level_.unit;
    if (uint64_t{units.size()} * cost > left_ && left_ / cost + 1 < units.size()) {
      units.end = units.begin + static_cast<uint32_t>(left_ / cost + 1);
      level_.unit += units.size();
    } else {
      end_loop();
    }
    spend(uint64_t{units.size()} * cost);
    return units;
  }

  bool once(uint32_t cost = 1) { return take({0, 1}, cost).size() > 0; }

  template <class Body>
  void for_each(uint32_t count, uint32_t cost, Body body) {
    const Range units = take({0, count}, cost);
    for (uint32_t unit = units.begin; unit < units.end; ++unit) body(unit);
  }

  // A loop whose body takes loops of its own, though none that is nested in turn.
  template <class Body>
  void nest(uint32_t count, Body body) {
    if (!is_due()) return;
    Level outer = level_;
    for (level_ = inner_; outer.unit < count && left_ > 0; ++outer.unit, level_ = {}) {
      level_.met = 0;
      body(outer.unit);
      if (!are_done()) break;
      spend(1);
    }
    inner_ = level_;
    level_ = outer;
    if (outer.unit >= count) end_loop();
  }

  // For such a body: three words that are 0 at each unit's start, and a way to stop before the
  // budget does, which leaves the unit to be run again.
  uint32_t& note(uint32_t which) { return level_.notes[which]; }
  void pause() {
    is_paused_ = true;
    ++level_.met;
  }

 private:
  struct Level {
    uint32_t met;    // The loops that this run of the code has come to,
    uint32_t ended;  // and those that have ended.
    uint32_t unit;   // How far the next has come.
    uint32_t notes[3];
  };

  bool is_due() { return level_.met++ == level_.ended && left_ > 0; }
  void end_loop() {
    ++level_.ended;
    level_.unit = 0;
  }

  uint64_t left_ = UINT64_MAX;
  Level level_ = {};
  Level inner_ = {};
  bool is_paused_ = false;
};

// `cost` is that of a comparison.
template <class Element, class Before>
void heap_sort(Steps& steps, Element* elements, uint32_t count, uint32_t cost, Before before) {
  constexpr uint32_t usual_depth = 10;
  steps.for_each(static_cast<uint32_t>(heap_move_count(count)), usual_depth * cost,
                 [&](uint32_t move) { heap_move(elements, count, move, before); });
}

}  // namespace lorank
