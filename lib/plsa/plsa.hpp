// PLSA's trainer: its state, and the sweeps over the data and the model that make up a pass.
#pragma once

#include <cstdint>

#include "core/job.hpp"
#include "kernels/em.hpp"
#include "model/model.hpp"
#include "plsa/count_unit.hpp"
#include "plsa/defaults.hpp"

namespace lorank {

// The most rows that one sweep of a kernel takes. Within it, sums are float32.
constexpr uint32_t run_rows = 32;

// One block's shares of the objective and of the model's id.
struct BlockTally {
  double likelihood;
  uint64_t id;
  uint32_t term_end;  // In the E-step, the block has the terms from the last one's end up to here.
  char own_cache_line[cache_line - 20];
};

// How far the reading of the counts has come.
struct Survey {
  double token_count;  // Of the documents before this one.
  double length;       // Of this one so far, as is the hash.
  uint64_t hash;
  uint32_t document;
  uint32_t read_count;
  bool is_hashed;
};

// The start of the caller's state buffer.
struct Plsa : Job {
  static constexpr uint32_t expected_signature = 0x4A50524C;  // "LRPJ"

  using Options = lorank_plsa_options;
  static constexpr Options defaults = plsa_defaults::options;

  struct Input : OneMatrix {
    const lorank_model* start = nullptr;
  };

  Status check(const Input& input, lorank_error* error);
  void lay_out(const Input& input, Arena& state, Arena& scratch);
  Status inspect(const Input& input, const Buffers& buffers, lorank_error* error) const;
  void start(const Input& input, const lorank_workspace& workspace);
  Status step(const Input& input, const lorank_workspace& workspace, lorank_error* error);

  Options options;  // Once the counts are read, nothing is left on auto.
  uint32_t document_count;
  uint32_t term_count;
  uint32_t width;
  uint32_t wave_count;
  uint32_t slice_count;     // Blocks of the terms' M-step.
  uint32_t block_count;     // Of the E-step. It follows the workers, and changes no result.
  uint32_t chunk_count;     // Of the documents in a wave.
  uint32_t open_row_count;  // Of the mixture sums and the earlier sums.
  uint32_t unit_size;       // Entries and rows in a unit of the E-step.

  // In the state.
  Slot<float> topics;    // phi: a row for each term.
  Slot<float> mixtures;  // theta: a row for each document.
  Slot<float> popularity;
  Slot<uint32_t> term_sources;
  Slot<float> sizes;  // Each topic's share of the tokens.
  Slot<float> norms;

  // In the scratch.
  Slot<float> term_sums;
  Slot<float> mixture_sums;     // For the documents that are between two of their visits.
  Slot<float> earlier_sums;     // Of the waves so far, where there are several.
  Slot<float> document_scales;  // These two are for LeaveOut.
  Slot<float> topic_scales;
  Slot<float> previous_topics;    // With momentum: the last EM result.
  Slot<float> previous_mixtures;  // The same.
  Slot<uint32_t> splits;          // Where each document's entries cross into each term block.
  Slot<BlockTally> tallies;
  Slot<double> slice_totals;  // Each slice's sum of each topic.
  Slot<float> run_totals;     // The same within one run of rows.
  Slot<float> scales;         // 1 / each topic's total.
  Slot<float> ones;           // A row with 1 for each topic.
  Slot<uint32_t> order;       // The topics by size, at the end.
  Slot<float> carried;        // What each topic keeps of a stream's past, in tokens.
  Slot<float> prior_weights;  // How much of the prior it then lacks.

  Survey survey;
  CountUnit own_unit;
  uint64_t model_id;
  double token_count;       // Of all shards; in a stream, so far.
  float margin_likelihood;  // Of a token, under the term frequencies alone.
  float largest_count;
  float rounder;         // For EmVisit.
  float process_count;   // Of the shards.
  float count_unit;      // 0 in textbook EM, which leaves nothing out.
  uint32_t known_count;  // Terms that some document has.
  double likelihood;     // Of the last pass.
  float change;          // How far that was from the one before.
  float lift;            // Momentum leaves no term below this probability. It fades.
  bool needs_seeds;
  bool has_shards;
  bool has_counted;  // An E-step is behind the M-step, which otherwise only normalises the topics.
  bool converged;
  bool has_momentum;  // In the current M-step, or else in the last.
  bool is_toy;        // Its passes leave nothing out.
  bool sorts_topics;  // Their order is not a start's.
  bool stepped;
  bool streaming;

  uint32_t wave_begin;  // The first document of the current wave.
  uint32_t stride;      // Through the current batch of a stream.
};

// The model as it stands, without the norms and the id that serving needs.
Model model_of(const Plsa& plsa);

// Finds the norms of a run of rows, which are the terms and then the documents. Returns their share
// of the id.
uint64_t finish_rows(Plsa& plsa, Range rows);

// A trainer with its data and workspace, for the length of one call.
class PlsaTrainer {
 public:
  PlsaTrainer(Plsa& plsa, const lorank_matrix& counts, const lorank_workspace& workspace);

  void start(const Model* model);
  void step();
  void stream();

 private:
  struct TermCounts {
    double* tokens;
    uint32_t* entries;
  };

  // start.cpp
  void forget_terms();
  void copy_topics(const Model& model);
  TermCounts term_counts() const;
  void clear_term_counts() const;
  void begin_fit();
  void survey_piece();
  void join_surveys();
  void add_tokens(uint32_t term);
  void count_terms(Range terms);
  float find_unit() const;
  void choose_priors(float unit);
  void plan_fit();
  void prepare_documents(uint32_t block, Range documents);
  float frequency(uint32_t term) const;
  uint32_t add_seed(uint32_t topic);
  void blur_seeds(Range terms);
  void sum_shards(float* floats, size_t float_count, double* doubles, size_t double_count) const;

  // passes.cpp
  void choose_blocks();
  void cut_terms();
  void sweep(uint32_t block_count, uint32_t row_count,
             FunctionRef<void(uint32_t block, Range rows)> body) const;
  void expect();
  void run_round(Range wave, uint32_t round);
  uint32_t visit_unit(uint32_t block, Range chunk, uint32_t unit);
  const uint32_t* splits(uint32_t term_block) const;
  float* mixture_sums(uint32_t document) const;
  void visit_documents(uint32_t block, Range documents, Range entries);
  void end_document(uint32_t document) const;
  void judge_pass();
  void end_pass();

  // maximise.cpp
  void maximise();
  void total_terms(FunctionRef<void(Range terms, float* totals)> body);
  void expect_terms(Range terms, float* totals) const;
  void normalise_terms(uint32_t slice, Range terms);
  void find_sizes();
  void settle_documents(uint32_t block, Range documents);
  bool is_last_pass() const;
  void put_in_order(float* rows, RowRun run, uint32_t spare_row) const;

  // stream.cpp
  void meet_terms();
  void seed_stream();
  float topic_total(uint32_t topic, uint32_t term_count) const;
  void maximise_at_once();
  double learn(Range turns);
  void weigh_past(double tokens);
  uint32_t next_empty_topic(uint32_t first) const;
  void infer_chunk(Range turns);
  uint32_t document_at(uint32_t turn) const;
  EmVisit visit_to(uint32_t turn, uint32_t place) const;

  template <class Element>
  Element* scratch(Slot<Element> slot, size_t row = 0) const {
    return slot.in(workspace_.scratch) + row * plsa_.width;
  }
  float* topics(size_t term = 0) const { return plsa_.topics.in(&plsa_) + term * plsa_.width; }
  float* popularity() const { return plsa_.popularity.in(&plsa_); }
  float* mixture(size_t row) const { return plsa_.mixtures.in(&plsa_) + row * plsa_.width; }
  const lorank_executor* executor() const {
    return options_.block_count > 1 ? workspace_.executor : nullptr;
  }
  size_t table_size() const { return size_t{plsa_.term_count} * plsa_.width; }

  Plsa& plsa_;
  Schedule& steps_;
  const lorank_plsa_options& options_;
  const lorank_matrix& counts_;
  const lorank_workspace& workspace_;
  const EmKernels& kernels_;
};

}  // namespace lorank
