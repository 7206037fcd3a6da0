// The part of a fit that makes its mix (docs/score.md).
//
// The mixer counts the links and the trend before the first epoch. Those counts and the first third
// of the epochs leave out some events. It then asks the model to foresee them, which gives the
// weights, and counts again. The other epochs have all the events.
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
  // Notes what kind of data it is.
  void start(Ranker& ranker, const lorank_ranker_input& input);
  // Sets the first weights. Vectors that have seen an event would foresee it too well. So a warm
  // start, from `first`, goes on from their weights, and holds out only what has happened since.
  void plan_trial(Ranker& ranker, const lorank_ranker_input& input, const Model* first);

  // Whether a trial would choose better weights: these are for other data, or under half as much.
  bool has_outgrown(const Mix& first, const Ranker& ranker, const lorank_ranker_input& input) const;

  // The interactions that the epochs may see for now.
  lorank_matrix interactions(const lorank_ranker_input& input, const void* scratch) const;

  // Holds events out, and counts the rest.
  void begin(Ranker& ranker, const lorank_ranker_input& input, const lorank_workspace& workspace);
  // After an epoch. It does nothing until the trial is due.
  void choose_weights(Ranker& ranker, const lorank_ranker_input& input,
                      const lorank_workspace& workspace);

  // Null while either of those is under way.
  const Mix* whole_mix(const void* state) const { return is_whole_ ? mix_.in(state) : nullptr; }

 private:
  class Call;

  bool take_weights(Mix& mix, const Mix* first) const;
  Past all_of(const lorank_ranker_input& input) const;
  uint32_t usable_parts(uint32_t question, const Past& all) const;

  bool is_ordered_;
  bool has_clock_;
  bool has_repeats_;
  uint32_t worker_count_;
  bool has_first_weights_;  // From a warm start.
  bool is_whole_;
  uint32_t round_;  // Of the trial of one question.
  uint32_t link_count_;
  uint32_t cases_per_unit_;
  HeldOut held_out_;
  ItemCounts counts_;
  LinkCounter links_;
  ItemParts part_sums_;

  Slot<Mix> mix_;  // In the state.
  Slot<ItemParts> item_parts_;
  Slot<WeightFit> fit_;
  Slot<Evidence> evidence_;  // Of this round.
  Slot<char> trial_;
};

}  // namespace lorank
