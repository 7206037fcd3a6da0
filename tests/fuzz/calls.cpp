// Sequences of calls over every job, with odd data, options and budgets, and then on their models.
#include "fuzz/serve.hpp"

using namespace fuzz;

namespace {

template <class Options, class Defaults>
Options defaults_of(Input& input, Defaults defaults) {
  Options options;
  expect(defaults(&options, sizeof options, nullptr) == LORANK_OK);
  if (input.rarely()) options.isa = input.up_to(10);
  return options;
}

void vary(Input& input, std::initializer_list<float*> options) {
  for (float* option : options) *option = input.ConsumeBool() ? input.number() : *option;
}

lorank_model empty_model() {
  lorank_model model{};
  model.size = sizeof model;
  return model;
}

void fit_topics(Input& input, const Matrix& counts) {
  auto options = defaults_of<lorank_plsa_options>(input, lorank_plsa_defaults);
  options.topic_count = input.up_to(20);
  options.pass_limit = input.up_to(4);
  options.accelerate = input.up_to(1);
  options.block_count = input.up_to(4);
  vary(input, {&options.tolerance, &options.document_prior, &options.term_prior});
  if (input.rarely()) {
    const Ids ranks = input.subset(9);
    const lorank_curve_input data = {&counts, ranks.data(), static_cast<uint32_t>(ranks.size())};
    lorank_curve_result result;
    run_in_scratch(input, lorank_curve_step, options, data, result);
    return;
  }
  Job<lorank_plsa> job;
  if (!job.begin(input, options, &counts, lorank_plsa_measure, lorank_plsa_init, nullptr)) return;
  job.run(input, &counts, lorank_plsa_step);
  for (uint32_t left = input.up_to(2); left > 0; --left) {
    const Matrix batch(input, input.up_to(30), counts.column_count);
    lorank_plsa_stream(job.handle(), &batch, &job.workspace, &job.progress, nullptr);
  }
  lorank_model model = empty_model();
  if (lorank_plsa_view(job.handle(), &model, nullptr) != LORANK_OK) return;
  Job<lorank_plsa> warm;
  if (warm.begin(input, options, &counts, lorank_plsa_measure, lorank_plsa_init, &model)) {
    warm.run(input, &counts, lorank_plsa_step);
  }
  serve(input, model);
}

void train_ranker(Input& input, const Matrix& interactions, const lorank_matrix* graph) {
  auto options = defaults_of<lorank_ranker_options>(input, lorank_ranker_defaults);
  options.loss = 1 + input.up_to(3);
  options.rank = 1 + input.up_to(20);
  options.epoch_count = 1 + input.up_to(2);
  options.candidates = input.up_to(9);
  options.weighted = input.up_to(1);
  options.block_count = input.up_to(4);
  options.mix = input.up_to(2);
  vary(input,
       {&options.step_size, &options.weight_decay, &options.graph_weight, &options.climf_weight});
  const Histories histories(input, interactions);
  const lorank_ranker_input data = {&interactions, graph, &histories};
  Job<lorank_ranker> job;
  if (!job.begin(input, options, &data, lorank_ranker_measure, lorank_ranker_init, nullptr)) return;
  job.run(input, &data, lorank_ranker_step);
  lorank_model model = empty_model();
  if (lorank_ranker_view(job.handle(), &model, nullptr) != LORANK_OK) return;
  model.seen = interactions;
  model.histories = histories;
  serve(input, model);

  const Matrix more(input, interactions.row_count + input.up_to(2),
                    interactions.column_count + input.up_to(2));
  const lorank_ranker_input later = {&more, nullptr, nullptr};
  Job<lorank_ranker> warm;
  if (warm.begin(input, options, &later, lorank_ranker_measure, lorank_ranker_init, &model)) {
    warm.run(input, &later, lorank_ranker_step);
  }
}

void build_graph(Input& input, const Matrix& interactions, const lorank_clusters* clusters) {
  auto options = defaults_of<lorank_graph_options>(input, lorank_graph_defaults);
  options.neighbour_count = input.up_to(5);
  options.tf_idf = input.up_to(1);
  options.soft = input.up_to(1);
  options.search_limit = input.up_to(9);
  Matrix features(input, interactions.column_count, input.up_to(9));
  const Matrix newcomers(input, input.up_to(3), features.column_count);
  Floats dense(input.rarely() ? features.row_count * features.column_count : 0);
  for (float& value : dense) value = input.number();
  if (!dense.empty()) {
    features.entry_count = static_cast<uint32_t>(dense.size());
    features.offsets = features.columns = nullptr;
    features.values = dense.data();
  }
  const lorank_graph_input data = {input.ConsumeBool() ? &features : nullptr, &interactions,
                                   clusters, input.rarely() ? &newcomers : nullptr};
  Job<lorank_graph> job;
  if (!job.begin(input, options, &data, lorank_graph_measure, lorank_graph_init)) return;
  job.run(input, &data, lorank_graph_step);
  lorank_matrix graph;
  if (lorank_graph_view(job.handle(), &graph, nullptr) != LORANK_OK) return;
  expect(lorank::check_matrix(&graph, nullptr) == LORANK_OK);
  train_ranker(input, interactions, &graph);
}

void cocluster(Input& input, const Matrix& matrix) {
  auto options = defaults_of<lorank_cocluster_options>(input, lorank_cocluster_defaults);
  options.cluster_count = input.up_to(6);
  options.membership_limit = input.up_to(4);
  options.pass_limit = input.up_to(4);
  vary(input, {&options.tolerance, &options.smoothing, &options.fuzzifier});
  Job<lorank_cocluster> job;
  if (!job.begin(input, options, &matrix, lorank_cocluster_measure, lorank_cocluster_init)) return;
  job.run(input, &matrix, lorank_cocluster_step);
  lorank_clusters clusters;
  if (lorank_cocluster_view(job.handle(), &clusters, nullptr) != LORANK_OK) return;
  expect(lorank::check_matrix(&clusters.rows, nullptr) == LORANK_OK);
  expect(lorank::check_matrix(&clusters.columns, nullptr) == LORANK_OK);
  build_graph(input, matrix, &clusters);
}

void split_and_score(Input& input, const Matrix& counts) {
  Floats kept(counts.entry_count);
  Floats held(counts.entry_count);
  lorank_matrix_split(&counts, input.up_to(1), input.number() / 4, 1, kept.data(), held.data(),
                      nullptr);
  const uint32_t rank = input.up_to(9);
  const Floats rows(counts.row_count * rank, input.number());
  const Floats columns(counts.column_count * rank, input.number());
  lorank_fit fit;
  with_scratch(lorank_matrix_score, &counts, rank, rows.data(), columns.data(), &fit);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Input input(data, size);
  const uint32_t job = input.up_to(4);
  // A mix holds events out only where there are enough of them.
  const uint32_t row_count = input.up_to(job == 1 ? 40 : 12);
  const Matrix matrix(input, row_count, input.up_to(40));
  if (job == 0) fit_topics(input, matrix);
  if (job == 1) train_ranker(input, matrix, nullptr);
  if (job == 2) build_graph(input, matrix, nullptr);
  if (job == 3) cocluster(input, matrix);
  if (job == 4) split_and_score(input, matrix);
  return 0;
}
