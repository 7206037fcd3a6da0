// The trainer of BPR and CLiMF. ranker.cpp lays it out and starts it; epoch.cpp runs it.
#pragma once

#include "core/job.hpp"
#include "kernels/pairwise.hpp"
#include "model/model.hpp"
#include "ranker/options.hpp"

namespace lorank {

// A block gathers whole users until it has this many positives, and then calls the kernel.
constexpr uint32_t gather_goal = 1024;

// An epoch, in order. `learn` has a round for each block; the last two need a graph.
enum class EpochPhase : uint32_t { deal, shuffle, learn, pull, copy_pulled };

// What goes with one block of items through an epoch. In each round one task has it.
struct ItemBlock {
  double loss;
  uint64_t update_count;
  uint32_t ring_size;
  uint32_t ring_position;
  bool diverged;
};

struct RankerTables {
  Slot<float> users;
  Slot<float> items;
  Slot<float> norms;
  Slot<float> popularity;
};

struct RankerScratch {
  Slot<float> user_squares;
  Slot<ItemState> item_states;
  Slot<uint32_t> user_order;
  Slot<uint32_t> user_edges;  // Where each block of users begins, and the last ends.

  // Items are dealt to blocks in chunks of 2^chunk_shift.
  uint32_t chunk_shift;
  uint32_t chunk_count;
  Slot<uint32_t> chunk_order;
  Slot<uint8_t> chunk_blocks;

  // A part for each block, of one of these two sizes.
  size_t list_size;
  size_t spare_size;
  Slot<ItemBlock> blocks;
  Slot<uint32_t> rings;
  Slot<Triple> triples;
  Slot<float> own_slopes;
  Slot<float> spare;

  // With a graph: its transpose, and the items after their step.
  Slot<uint32_t> back_offsets;
  Slot<uint32_t> back_columns;
  Slot<float> back_values;
  Slot<float> pulled;
};

struct Ranker : Job {
  static constexpr uint32_t expected_signature = 0x4B4E4152;  // "RANK"

  using Options = lorank_ranker_options;
  static constexpr Options defaults = default_ranker_options;

  struct Input : lorank_ranker_input {
    const lorank_model* start = nullptr;
    const Ranker* running = nullptr;  // In a restart, what is in the state's buffer.

    Matrices matrices() const { return {{interactions, graph}}; }
  };

  Options options;      // From the start on, nothing is left on auto.
  uint32_t held_count;  // The entries that are not stored zeros, once they have been inspected.
  uint32_t user_count;
  uint32_t item_count;
  RankerTables tables;
  RankerScratch scratch;
  bool has_graph;
  bool diverged;
  bool reads_values;   // They are weights, or some are 0.
  float weight_scale;  // Brings the mean weight to 1. It is 0 where values are not weights.

  EpochPhase phase;
  uint32_t round;

  Rows<float> users() { return {tables.users.in(this), padded(options.rank)}; }
  Rows<float> items() { return {tables.items.in(this), padded(options.rank)}; }

  Status check(const Input& input, lorank_error* error);
  void lay_out(const Input& input, Arena& state, Arena& scratch_arena);
  Status inspect(const Input& input, const Buffers& buffers, lorank_error* error);
  void start(const Input& input, const lorank_workspace& workspace);
  Status step(const Input& input, Budget& budget, const lorank_workspace& workspace,
              lorank_error* error);
  Status view(lorank_model* given, lorank_error* error);

  Status check_finite(lorank_error* error);
  Options settled_options() const;
};

}  // namespace lorank
