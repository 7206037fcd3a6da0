// Plain sequential code that stops within a budget and resumes. All long work is written this way.
//
// The code takes each of its loops from a Steps, and is run from its top in every call. A loop that
// has ended is then empty, the one under way goes on, and those after the budget's end are empty
// too. So the code keeps what it has learnt beside the Steps and not in locals, and changes it only
// in a loop or under once(). It must meet the loops that have ended in the same order each time, so
// a condition that can change after it was reached goes in when(), and not in an `if`.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/matrix.hpp"
#include "core/order.hpp"

namespace lorank {

// A cost of 1 is a visit to an entry or a row. A new Steps has no end to its budget.
class Steps {
 public:
  // For work whose units are tiny, as less would be spent mostly on finding the place.
  static constexpr uint64_t least_for_tiny_units = 1024;

  // Begins a call. A budget of LORANK_ONE_PASS lasts until end_pass().
  void resume(uint64_t budget, uint64_t least = 1) {
    is_one_pass_ = budget == LORANK_ONE_PASS;
    left_ = is_one_pass_ ? LORANK_UNTIL_FINISHED : std::max(budget, least);
    replay();
  }

  // Before the code is run again within one call: to go on, or to begin anew.
  void replay() {
    level_.met = 0;
    is_paused_ = false;
  }
  void restart() {
    level_ = {};
    is_paused_ = false;
  }

  bool are_done() const { return level_.met <= level_.ended; }
  bool are_paused() const { return is_paused_; }
  uint64_t left() const { return left_; }
  void spend(uint64_t cost) { left_ -= std::min(cost, left_); }
  void end_pass() {
    if (is_one_pass_) left_ = 0;
  }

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

  // The same where the body returns its cost.
  template <class Body>
  void for_each(uint32_t count, Body body) {
    if (!is_due()) return;
    uint32_t unit = level_.unit;
    for (; unit < count && left_ > 0; ++unit) spend(body(unit));
    level_.unit = unit;
    if (unit >= count) end_loop();
  }

  // The bodies of these four take loops of their own, and are entered only while they are under
  // way. A condition is not asked again until the body has ended. A body may return early,
  // which ends it once the loops that it has met have ended.
  template <class Body>
  void nest(uint32_t count, Body body) {
    enclose([&](const Level& at) { return at.unit < count; }, body);
  }
  template <class GoesOn, class Body>
  void repeat(GoesOn goes_on, Body body) {
    enclose([&](const Level& at) { return at.is_open || goes_on(at.unit); },
            [&](uint32_t /*unit*/) { body(); });
  }
  template <class Body>
  void when(bool is_wanted, Body body) {
    repeat([&](uint32_t unit) { return is_wanted && unit == 0; }, body);
  }
  template <class Body>
  void part(Body body) {
    when(true, body);
  }

  // For the innermost such body: three words that are 0 at its start, and a way to stop before the
  // budget does, which leaves it to be run again.
  uint32_t& note(uint32_t which) { return notes_[which]; }
  void pause() {
    is_paused_ = true;
    ++level_.met;
  }

 protected:
  // Each loop asks this first, and says when it has ended.
  bool is_due() { return level_.met++ == level_.ended && left_ > 0; }
  void end_loop() { level_ = {level_.met, level_.ended + 1, 0, false}; }

 private:
  struct Level {
    uint32_t met;    // The loops that this run of the code has come to,
    uint32_t ended;  // and those that have ended.
    uint32_t unit;   // How far the next has come,
    bool is_open;    // and whether that unit has begun its own loops.
  };

  template <class GoesOn, class Body>
  void enclose(GoesOn goes_on, Body body) {
    if (level_.met++ != level_.ended) return;
    Level outer = level_;
    const uint32_t depth = depth_++;
    while (goes_on(outer) && left_ > 0) {
      level_ = outer.is_open ? inner_[depth] : Level{};
      level_.met = 0;
      if (!outer.is_open) notes_[0] = notes_[1] = notes_[2] = 0;
      body(outer.unit);
      outer.is_open = !are_done();
      if (outer.is_open) {
        inner_[depth] = level_;
        break;
      }
      ++outer.unit;
      spend(1);
    }
    --depth_;
    level_ = outer;
    if (!goes_on(outer)) end_loop();
  }

  uint64_t left_ = LORANK_UNTIL_FINISHED;
  Level level_ = {};
  // Where each enclosed body stopped. The ranker uses all four, and UBSan would report a fifth.
  Level inner_[4] = {};
  uint32_t notes_[3] = {};
  uint8_t depth_ = 0;
  bool is_one_pass_ = false;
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
