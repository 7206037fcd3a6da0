// PLSA's trainer: its state, and the sweeps over the data and the model that make up a pass.
#pragma once

#include <cstdint>

#include "core/job.hpp"
#include "core/random.hpp"
#include "kernels/em.hpp"
#include "model/model.hpp"

namespace lorank {

// The most rows that one unit of work takes. Within a unit, sums are float32.
constexpr uint32_t run_rows = 32;

// In the order of a pass.
enum class Phase : uint32_t {
  visit,        // The E-step: one round of a wave's Latin square.
  drain,        // After each of several waves, its term sums join the earlier ones.
  expect,       // The terms' expected counts.
  extrapolate,  // Their momentum.
  normalise,    // The new topics.
  settle,       // The documents' momentum.
};

// What the M-step makes of a pass.
enum class Outcome : uint32_t { plain, momentum, roll_back };

// What one block works on in the current phase, and its share of the pass's objective.
struct BlockTally {
  Range rows;
  double likelihood;
  char own_cache_line[cache_line - sizeof(Range) - sizeof(double)];
};

// The start of the caller's state buffer.
struct Plsa : Job {
  static constexpr uint32_t expected_signature = 0x4C50524C;  // "LRPL"

  using Options = lorank_plsa_options;
  static constexpr Options defaults = {sizeof(Options),
                                       /*topic_count=*/10,
                                       /*seed=*/0,
                                       /*pass_limit=*/200,
                                       /*tolerance=*/1e-4F,
                                       /*document_prior=*/LORANK_AUTO,
                                       /*term_prior=*/LORANK_AUTO,
                                       /*accelerate=*/1,
                                       /*block_count=*/0,
                                       LORANK_ISA_BEST,
                                       /*unused=*/0};

  struct Input : OneMatrix {
    const lorank_model* start = nullptr;
  };

  Status check(const Input& input, lorank_error* error);
  void lay_out(const Input& input, Arena& state, Arena& scratch);
  Status inspect(const Input& input, const Buffers& buffers, lorank_error* error) const;
  void start(const Input& input, const lorank_workspace& workspace);
  Status step(const Input& input, Budget& budget, const lorank_workspace& workspace,
              lorank_error* error);

  Options options;  // From the start on, nothing is left on auto.
  uint32_t document_count;
  uint32_t term_count;
  uint32_t width;
  uint32_t wave_count;
  uint32_t slice_count;  // Blocks of the terms' M-step.
  uint32_t visit_rows;   // Documents in a unit of the E-step.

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
  Slot<float> ones;           // For TermPrior.
  Slot<uint32_t> order;       // The topics by size, at the end.
  Slot<float> carried;        // What each topic keeps of a stream's past, in tokens.

  double token_count;       // Of all shards; in a stream, so far.
  float margin_likelihood;  // Of a token, under the term frequencies alone.
  float start_tokens;       // What the start was trained on, if there is one and it says.
  float process_count;      // Of the shards.
  float count_unit;         // 0 in textbook EM, which leaves nothing out.
  uint32_t known_count;     // Terms that some document has.
  double likelihood;        // Of the last pass that was kept.
  float gain;               // Of the likelihood, in the last pass that was kept.
  float lift;               // Momentum leaves no term below this probability. It fades.
  float term_prior;         // What the next M-step adds.
  uint32_t unseeded_count;  // Topics that wait for a document of the stream to be their seed.
  bool converged;
  bool is_toy;        // Its passes leave nothing out.
  bool sorts_topics;  // Their order is not a start's.
  bool stepped;
  bool streaming;

  Phase phase;
  Outcome outcome;
  uint32_t wave;
  uint32_t wave_begin;  // Its first document.
  uint32_t round;
  uint32_t stride;  // Through the current batch of a stream.
};

// The model as it stands, without the norms and the id that serving needs.
Model model_of(const Plsa& plsa);

// A trainer with its data and workspace, for the length of one call.
class Trainer {
 public:
  Trainer(Plsa& plsa, const lorank_matrix& counts, const lorank_workspace& workspace);

  void start(const Model* model);
  void step(Budget& budget);
  void stream();

 private:
  // start.cpp
  double count_terms();
  void note_sources();
  void choose_priors(const Model* model);
  void split_documents();
  void add_seed(uint32_t topic, Random& random, float* coverage);
  float frequency(uint32_t term) const;
  void seed_topics();
  void copy_topics(const Model& model);
  void sum_shards(size_t term_sum_count, double* doubles, size_t double_count) const;

  // passes.cpp
  void maximise();
  bool advance();
  Phase judge_pass();
  void find_scales();
  void find_sizes();
  void sort_topics();
  uint32_t phase_blocks() const;
  void enter(Phase phase);
  bool run_phase(Budget& budget);
  const uint32_t* splits(uint32_t term_block) const;
  uint32_t visit_documents(uint32_t block, Range documents);
  void sweep_terms(uint32_t slice, Range terms);
  void settle_documents(uint32_t block, Range documents);
  bool is_last_pass() const;
  void put_in_order(float* rows, RowRun run, uint32_t spare_row) const;

  // stream.cpp
  void begin_stream();
  double learn(Range turns);
  void infer_chunk(Range turns);
  uint32_t document_at(uint32_t turn) const;
  EmVisit visit_to(uint32_t turn, uint32_t place) const;

  template <class Element>
  Element* scratch(Slot<Element> slot, size_t row = 0) const {
    return slot.in(workspace_.scratch) + row * plsa_.width;
  }
  float* topics(size_t term = 0) const { return plsa_.topics.in(&plsa_) + term * plsa_.width; }
  float* mixture(size_t row) const { return plsa_.mixtures.in(&plsa_) + row * plsa_.width; }
  size_t table_size() const { return size_t{plsa_.term_count} * plsa_.width; }

  Plsa& plsa_;
  const lorank_plsa_options& options_;
  const lorank_matrix& counts_;
  const lorank_workspace& workspace_;
  const EmKernels& kernels_;
};

}  // namespace lorank
