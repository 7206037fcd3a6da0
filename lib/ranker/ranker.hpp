// The trainer of BPR and CLiMF. ranker.cpp lays it out, first_rows.cpp starts it, epoch.cpp
// runs it, graph_term.cpp has its item graphs and mixer.cpp the rest of its score. Epoch::train is
// where the losses differ.
//
// Only active rows take part: users who have an item, and items that have a user or an edge in the
// graph. Empty rows and columns therefore change nothing, wherever they lie.
#pragma once

#include "core/job.hpp"
#include "kernels/pairwise.hpp"
#include "model/model.hpp"
#include "model/prior.hpp"
#include "ranker/graph_term.hpp"
#include "ranker/mixer.hpp"
#include "ranker/options.hpp"

namespace lorank {

// A minibatch takes whole users until it has this many triples. Larger ones were no quicker.
constexpr uint32_t minibatch_goal = 1024;

// An epoch, in order. `learn` has a round for each block, and the last two need a graph. The
// first comes only once, and is followed by the rounds of smoothing, which are those last two.
enum class EpochPhase : uint32_t {
  find_neighbours,
  deal,
  shuffle_items,
  shuffle_users,
  learn,
  pull,
  copy_pulled
};

// A pass is an epoch, and whatever the mixer has to do after it. The last also makes the model
// ready.
enum class PassPart : uint32_t { epoch, mixer, measure };

// What goes with one block of items through an epoch. In each round one task has it.
struct ItemBlock {
  double loss;
  uint64_t update_count;
  uint32_t sampler_position;
  bool diverged;
};

struct RankerTables {
  Slot<float> users;
  Slot<float> items;
  Slot<float> norms;
  Slot<float> user_counts;
  Slot<float> popularity;
  Slot<bool> retired;
  PriorSample prior;
};

struct RankerScratch {
  Slot<float> user_squares;
  Slot<ItemState> item_states;
  Slot<int8_t> shadow;
  Slot<uint32_t> active_users;  // Each block's run is shuffled every epoch.
  Slot<uint32_t> user_edges;    // Where each of those runs begins, and the last ends.
  Slot<uint32_t> active_items;  // Shuffled every epoch. Each block has an even part.
  Slot<uint8_t> item_blocks;    // For each item, the block that has it in this epoch.

  // Each block has a part of these. Of a list, that is room for its items and list_room more.
  uint32_t list_room;
  Slot<ItemBlock> blocks;
  Slot<uint32_t> sampler_lists;
  Slot<Triple> triple_lists;
  Slot<float> slope_lists;  // These two are for CLiMF.
  Slot<float> spare_lists;
  Slot<int8_t> spare_rows;

  NeighbourGraph neighbours;
  BackEdges given_back_edges;
  Slot<float> pulled;  // The active items after their step on the graphs.
};

struct Ranker : Job {
  static constexpr uint32_t expected_signature = 0x4B4E4152;  // "RANK"

  using Options = lorank_ranker_options;
  static constexpr Options defaults = default_ranker_options;

  struct Input : lorank_ranker_input {
    const lorank_model* start = nullptr;

    Matrices matrices() const { return {{interactions, graph}}; }
  };

  Options options;  // From the start on, nothing is left on auto.
  uint64_t histories_fingerprint;
  DataSize active;
  RankerTables tables;
  RankerScratch scratch;
  Mixer mixer;
  PassPart pass_part;
  bool is_measured;  // Since the factors last changed.
  uint64_t model_id;
  bool diverged;
  float weight_scale;  // For weight_of.

  EpochPhase phase;
  uint32_t round;
  uint32_t smoothings_left;

  Rows<float> users() { return {tables.users.in(this), padded(options.rank)}; }
  Rows<float> items() { return {tables.items.in(this), padded(options.rank)}; }

  Status check(const Input& input, lorank_error* error);
  void lay_out(const Input& input, Arena& state, Arena& scratch_arena);
  Status inspect(const Input& input, const Buffers& buffers, lorank_error* error);
  void start(const Input& input, const lorank_workspace& workspace);
  Status step(const Input& input, Budget& budget, const lorank_workspace& workspace,
              lorank_error* error);
  Status view(lorank_model* given, lorank_error* error);

  bool has_mix() const { return options.mix == LORANK_MIX; }
  // The interactions that are not held out for now.
  lorank_matrix interactions(const lorank_ranker_input& input, const void* memory) const {
    return has_mix() ? mixer.interactions(input, memory) : *input.interactions;
  }

  // Brings up to date what a model needs beside the factors, in units that run in order: the norm
  // of each item and of each user, the id and the prior. Returns the work done.
  uint32_t measure_unit_count() const {
    return column_count + row_count + tables.prior.unit_count();
  }
  size_t measure(uint32_t unit);
  // Returns false if the budget ran out first.
  bool measure_all(Budget& budget);
  // As it was last measured.
  Model model(const Mix* mix);

  Status check_finite(lorank_error* error);
};

}  // namespace lorank
