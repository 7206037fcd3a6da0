// The part of a fit that makes its mix (docs/score.md).
//
// The first half of the epochs leaves out some events. The mixer then counts the links and
// the trend without those events too, and asks the model to foresee them, which gives the weights.
// The second half has all the events, and so do the counts that the finished model keeps.
#pragma once

#include <cstdint>

#include "counts/links.hpp"
#include "ranker/trial.hpp"

namespace lorank {

struct Ranker;

class Mixer {
 public:
  void lay_out(const lorank_ranker_input& input, uint32_t rank, uint32_t workers, Arena& state,
               Arena& scratch);
  // Notes what kind of data it is, and sets the usual weights. One of the next two follows.
  void start(Ranker& ranker, const lorank_ranker_input& input, void* scratch);
  void hold_out(Ranker& ranker, const lorank_ranker_input& input, void* scratch);
  // Vectors that have seen the held-out events would foresee them too well, so a warm start takes
  // the weights that go with them. `first` may be null.
  void take_weights(Ranker& ranker, const Mix* first) const;

  // Whether a trial would choose better weights: these are for other data, or under half as much.
  bool has_outgrown(const Mix& first, const Ranker& ranker, const lorank_ranker_input& input) const;

  // The interactions that the epochs may see for now.
  lorank_matrix interactions(const lorank_ranker_input& input, const void* scratch) const;

  // Does whatever is due after the epochs so far. Returns false if the budget ran out first.
  bool catch_up(Ranker& ranker, const lorank_ranker_input& input, Budget& budget,
                const lorank_workspace& workspace);

  const Mix* mix(const void* state) const { return mix_.in(state); }

 private:
  // The trial, if there is one, goes through all of these. The last two come for each round of each
  // question. After the last epoch, all but the first and the last come again.
  enum class Phase : uint32_t { measure_rows, count_items, read_counts, link, write_biases, ask };

  class Step;

  Past all_of(const lorank_ranker_input& input) const;
  uint32_t usable_parts(uint32_t question, const Past& all) const;
  uint32_t trial_block_count() const;

  bool is_ordered_;
  bool has_clock_;
  bool has_repeats_;
  bool has_threads_;
  Phase phase_;
  uint32_t question_;
  uint32_t round_;
  uint32_t link_count_;
  uint32_t cases_per_unit_;
  HeldOut held_out_;
  ItemCounts counts_;
  LinkCounter links_;
  ItemParts part_sums_;

  Slot<Mix> mix_;  // In the state.
  Slot<ItemParts> item_parts_;
  Slot<WeightFit> fit_;
  Slot<Evidence> evidence_;  // Of each block.
  Slot<char> blocks_;        // Each block's room to work in. Without threads they share one.
};

}  // namespace lorank
