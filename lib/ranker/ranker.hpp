// The trainer of BPR and CLiMF. ranker.cpp lays it out and runs its parts in turn: first_rows.cpp
// and spectral_start.cpp start it, epoch.cpp trains, graph_term.cpp has its item graphs and
// mixer.cpp the rest of its score. Epoch::train is where the losses differ.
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
#include "ranker/spectral_start.hpp"

namespace lorank {

// A user's turn in a round. A long history is learnt in pieces, which take its entries in turn.
// That is quicker to converge, and bounds a step.
struct Visit {
  uint32_t user;
  uint16_t piece;
  uint16_t piece_count;
};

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
  Slot<Visit> visits;           // Each block's run is shuffled every epoch.
  Slot<uint32_t> visit_edges;   // Where each of those runs begins, and the last ends.
  Slot<uint32_t> active_items;  // Shuffled every epoch. Each block has an even part.
  Slot<uint8_t> item_blocks;    // For each item, the block that has it in this epoch.

  // With several blocks, each user's entries in this epoch's order of blocks, and then a gap for
  // their stored zeros. A user has an edge for each block, and one for the gap.
  Slot<uint32_t> split_edges;
  Slot<uint32_t> split_columns;
  Slot<float> split_values;

  // Each block has a part of these. Of a list, that is room for its items and list_room more.
  uint32_t list_room;
  Slot<ItemBlock> blocks;
  Slot<uint32_t> sampler_lists;
  Slot<Triple> triple_lists;
  Slot<float> slope_lists;  // These two are for CLiMF.
  Slot<float> spare_lists;
  Slot<int8_t> spare_rows;

  EdgeArrays given_back_edges;
  Slot<float> spare_items;  // A row for each item, for the graphs' step and the spectral start.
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
  NeighbourGraph neighbours;
  SpectralStart spectral_start;
  uint32_t visit_count;
  bool is_warm;
  bool is_measured;  // Since the factors last changed.
  uint64_t model_id;
  bool diverged;
  float weight_scale;  // For weight_of.

  Rows<float> users() { return {tables.users.in(this), padded(options.rank)}; }
  Rows<float> items() { return {tables.items.in(this), padded(options.rank)}; }

  Status check(const Input& input, lorank_error* error);
  void lay_out(const Input& input, Arena& state, Arena& scratch_arena);
  Status inspect(const Input& input, const Buffers& buffers, lorank_error* error);
  void start(const Input& input, const lorank_workspace& workspace);
  Status step(const Input& input, const lorank_workspace& workspace, lorank_error* error);
  Status view(lorank_model* given, lorank_error* error);

  void prepare(const Input& input, const lorank_workspace& workspace);
  void run_pass(const Input& input, const lorank_workspace& workspace);
  void run_epoch(const Input& input, const lorank_workspace& workspace);

  // In the epoch of that number, from 0.
  float step_size(uint32_t epoch) const {
    return options.step_size * share_of_step(epoch, options.epoch_count);
  }

  bool has_mix() const { return options.mix == LORANK_MIX; }
  // The interactions that are not held out for now.
  lorank_matrix interactions(const lorank_ranker_input& input, const void* memory) const {
    return has_mix() ? mixer.interactions(input, memory) : *input.interactions;
  }

  // Brings up to date what a model needs beside the factors: the norm of each item and of each
  // user, the id and the prior.
  void measure(Steps& any_steps);
  // As it was last measured.
  Model model(const Mix* mix);

  Status check_finite(lorank_error* error);
};

}  // namespace lorank
