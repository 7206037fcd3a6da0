// Times features through the C ABI alone, on one thread, for the suite to compare with the command
// and Python. For each feature it prints CPU seconds, those of its median pass, and bytes.
//
//     lorank-jobs MATRIX.csr TAGS.csr RANK PASSES INSTRUCTION_SET WORKERS BLOCKS FEATURE...
//
// PASSES and BLOCKS may be 0 for the defaults. More WORKERS than 1 are simulated.
#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include "lorank.h"
#include "simulated_workers.hpp"

namespace {

constexpr uint32_t cluster_count = 10;  // These three are the same in suite/features.py.
constexpr uint32_t curve_ranks[] = {2, 8};
constexpr uint32_t most_queries = 1000;
constexpr uint32_t list_length = 10;

template <class Function, class... Arguments>
void call(Function function, Arguments... arguments) {
  lorank_error error;
  if (function(arguments..., &error) != LORANK_OK) throw std::runtime_error(error.reason);
}

// On huge pages, as the command's and NumPy's large buffers are.
std::shared_ptr<void> allocate(uint64_t size) {
  constexpr size_t huge_page = size_t{2} << 20;
  void* memory = nullptr;
  if (posix_memalign(&memory, size < 2 * huge_page ? 64 : huge_page, size) != 0) {
    throw std::bad_alloc();
  }
#if defined(MADV_HUGEPAGE)
  if (size >= 2 * huge_page) madvise(memory, size, MADV_HUGEPAGE);
#endif
  return {memory, std::free};
}

// Makes a call that ends in a workspace, with the scratch that it asks for.
template <class Function, class... Arguments>
void serve(Function function, Arguments... arguments) {
  lorank_error error;
  lorank_workspace workspace{};
  const int32_t status = function(arguments..., &workspace, &error);
  if (status == LORANK_OK) return;
  if (status != LORANK_SHORT_BUFFER) throw std::runtime_error(error.reason);
  const auto scratch = allocate(error.needed);
  workspace = {scratch.get(), error.needed, nullptr, nullptr};
  call(function, arguments..., &workspace);
}

template <class Options>
Options defaults(int32_t (*function)(Options*, uint32_t, lorank_error*)) {
  Options options;
  call(function, &options, uint32_t{sizeof options});
  return options;
}

template <class Sized>
Sized blank() {
  Sized object{};
  object.size = sizeof object;
  return object;
}

// LORANK_ISA_BEST for any other name.
uint32_t isa_named(const std::string& name) {
  lorank_library library;
  call(lorank_library_describe, &library);
  for (uint32_t index = 0; index < library.isa_count; ++index) {
    if (name == library.isa_names[index]) return library.isas[index];
  }
  return LORANK_ISA_BEST;
}

// Three counts, then the offsets, the columns and the values.
struct Matrix {
  explicit Matrix(const char* path) {
    std::ifstream file(path, std::ios::binary);
    file.exceptions(std::ios::failbit);
    const auto read = [&](auto& array, size_t count) {
      array.resize(count);
      file.read(reinterpret_cast<char*>(array.data()), static_cast<std::streamsize>(4 * count));
    };
    std::vector<uint32_t> counts;
    read(counts, 3);
    read(offsets, counts[0] + 1);
    read(columns, counts[2]);
    read(values, counts[2]);
    view = {counts[0], counts[1], counts[2], offsets.data(), columns.data(), values.data()};
  }

  std::vector<uint32_t> offsets;
  std::vector<uint32_t> columns;
  std::vector<float> values;
  lorank_matrix view{};
};

class Jobs {
 public:
  Jobs(const char* matrix, const char* tags, uint32_t rank, uint32_t passes, uint32_t isa,
       uint32_t workers, uint32_t blocks)
      : matrix_(matrix), tags_(tags), workers_(workers) {
    plsa_options_.topic_count = ranker_options_.rank = rank;
    plsa_options_.isa = ranker_options_.isa = isa;
    plsa_options_.block_count = ranker_options_.block_count = blocks;
    if (passes > 0) {
      plsa_options_.pass_limit = ranker_options_.epoch_count = passes;
      plsa_options_.tolerance = 0;
    }
    first_.row_count = std::min(first_.row_count, most_queries);
    first_.entry_count = first_.offsets[first_.row_count];
  }

  void time(const std::string& name) {
    const std::map<std::string, std::function<void()>> features = {
        {"topics", [&] { topics_ = fit_topics(); }},
        {"topics-textbook", [&] { fit_textbook_topics(); }},
        {"climf-published", [&] { train(LORANK_CLIMF_PUBLISHED, nullptr); }},
        {"bpr", [&] { ranker_ = train(LORANK_BPR, nullptr); }},
        {"bpr-textbook", [&] { train(LORANK_BPR, nullptr, 1); }},
        {"climf", [&] { train(LORANK_CLIMF, nullptr); }},
        {"graph",
         [&] {
           graph({&tags_.view, nullptr, nullptr, nullptr});
         }},
        {"bpr-features",
         [&] {
           train_with({&tags_.view, nullptr, nullptr, nullptr});
         }},
        {"bpr-coclusters", [&] { train_with_clusters(); }},
        {"cocluster", [&] { cocluster(); }},
        {"information", [&] { information(); }},
        {"stream", [&] { stream(); }},
        {"infer", [&] { infer(); }},
        {"evaluate", [&] { evaluate(); }},
        {"recommend-batch", [&] { recommend_batch(); }},
        {"recommend", [&] { recommend(image(false)); }},
        {"recommend-int8", [&] { recommend(image(true)); }},
        {"fold-in", [&] { fold_in(); }},
        {"similar", [&] { similar(); }},
        {"click", [&] { click(); }},
        {"export", [&] { export_int8(); }}};
    pass_seconds_ = 0;
    bytes_ = 0;
    restart();
    features.at(name)();
    std::printf("%g %g %.0f\n", (clock() - start_) / call_count_, pass_seconds_, bytes_);
  }

 private:
  template <class State>
  using Handle = std::shared_ptr<State>;

  struct Image {
    std::shared_ptr<void> bytes;
    lorank_model model = blank<lorank_model>();
  };

  double clock() const { return cpu_seconds() - workers_.saved_seconds(); }

  // What a feature did before this was preparation.
  void restart(uint32_t call_count = 1) {
    call_count_ = call_count;
    start_ = clock();
  }

  template <class State, class Measure, class Init, class Step, class Options, class Input,
            class... Start>
  Handle<State> run(Measure measure, Init init, Step step, const Options& options,
                    const Input& input, Start... start) {
    lorank_sizes sizes;
    call(measure, &options, &input, workers_.executor()->worker_count, &sizes);
    auto state = std::static_pointer_cast<State>(allocate(sizes.state));
    const auto scratch = allocate(sizes.scratch);
    const lorank_workspace workspace{scratch.get(), sizes.scratch, workers_.executor(), nullptr};
    call(init, state.get(), sizes.state, &options, &input, start..., &workspace);
    std::vector<double> passes;
    for (lorank_progress progress = {}; progress.finished == 0;) {
      const double began = clock();
      call(step, state.get(), &input, LORANK_ONE_PASS, &workspace, &progress);
      passes.push_back(clock() - began);
    }
    std::sort(passes.begin(), passes.end());
    pass_seconds_ = passes[(passes.size() - 1) / 2];
    bytes_ += static_cast<double>(sizes.state + sizes.scratch);
    return state;
  }

  // The same for a job that has only a step.
  template <class Result, class Step, class Options, class Input>
  void finish(Step step, const Options& options, const Input& input) {
    lorank_progress progress = {};
    lorank_error error = {};
    Result result;
    step(&options, &input, LORANK_ONE_PASS, &progress, &result, nullptr, &error);
    const auto scratch = allocate(error.needed);
    const lorank_workspace workspace{scratch.get(), error.needed, nullptr, nullptr};
    call(step, &options, &input, LORANK_UNTIL_FINISHED, &progress, &result, &workspace);
    bytes_ += static_cast<double>(error.needed);
  }

  Handle<lorank_plsa> fit_topics() {
    return run<lorank_plsa>(lorank_plsa_measure, lorank_plsa_init, lorank_plsa_step, plsa_options_,
                            matrix_.view, nullptr);
  }

  void fit_textbook_topics() {
    lorank_plsa_options options = plsa_options_;
    options.document_prior = options.term_prior = 0;
    options.accelerate = 0;
    run<lorank_plsa>(lorank_plsa_measure, lorank_plsa_init, lorank_plsa_step, options, matrix_.view,
                     nullptr);
  }

  void stream() {
    const auto feed = [](lorank_plsa* plsa, const lorank_matrix* batch, uint64_t,
                         const lorank_workspace* workspace, lorank_progress* progress,
                         lorank_error* error) {
      progress->finished = 1;
      return lorank_plsa_stream(plsa, batch, workspace, nullptr, error);
    };
    run<lorank_plsa>(lorank_plsa_measure, lorank_plsa_init, feed, plsa_options_, first_, nullptr);
  }

  void information() {
    finish<lorank_curve_result>(
        lorank_curve_step, plsa_options_,
        lorank_curve_input{&matrix_.view, curve_ranks, std::size(curve_ranks)});
  }

  void infer() {
    if (!topics_) topics_ = fit_topics();
    auto model = blank<lorank_model>();
    call(lorank_plsa_view, topics_.get(), &model);
    restart();
    std::vector<float> mixtures(size_t{first_.row_count} * model.rank);
    serve(lorank_model_infer, &model, &first_, mixtures.data());
  }

  Handle<lorank_ranker> train(uint32_t loss, const lorank_matrix* graph, uint32_t candidates = 0) {
    lorank_ranker_options options = ranker_options_;
    options.loss = loss;
    options.candidates = candidates;
    return run<lorank_ranker>(lorank_ranker_measure, lorank_ranker_init, lorank_ranker_step,
                              options, lorank_ranker_input{&matrix_.view, graph, nullptr}, nullptr);
  }

  Handle<lorank_graph> graph(const lorank_graph_input& input) {
    return run<lorank_graph>(lorank_graph_measure, lorank_graph_init, lorank_graph_step,
                             defaults(lorank_graph_defaults), input);
  }

  Handle<lorank_cocluster> cocluster() {
    lorank_cocluster_options options = defaults(lorank_cocluster_defaults);
    options.cluster_count = cluster_count;
    options.isa = ranker_options_.isa;
    return run<lorank_cocluster>(lorank_cocluster_measure, lorank_cocluster_init,
                                 lorank_cocluster_step, options, matrix_.view);
  }

  void train_with(const lorank_graph_input& input) {
    const auto built = graph(input);
    lorank_matrix weights;
    call(lorank_graph_view, built.get(), &weights);
    train(LORANK_BPR, &weights);
  }

  void train_with_clusters() {
    const auto found = cocluster();
    lorank_clusters clusters;
    call(lorank_cocluster_view, found.get(), &clusters);
    train_with({nullptr, &matrix_.view, &clusters, nullptr});
  }

  Image write_image(bool int8) {
    auto model = blank<lorank_model>();
    call(lorank_ranker_view, ranker_.get(), &model);
    model.seen = matrix_.view;
    const lorank_image_options options{sizeof options, int8 ? 1U : 0U, 0, 0, 0};
    lorank_error error;
    lorank_image_write(&model, &options, nullptr, 0, &error);
    Image image{allocate(error.needed)};
    call(lorank_image_write, &model, &options, image.bytes.get(), error.needed);
    call(lorank_model_open, &image.model, image.bytes.get(), error.needed, ranker_options_.isa);
    return image;
  }

  const lorank_model& image(bool int8) {
    if (!ranker_) ranker_ = train(LORANK_BPR, nullptr);
    if (images_.count(int8) == 0) images_[int8] = write_image(int8);
    restart();
    return images_[int8].model;
  }

  void export_int8() {
    image(false);
    write_image(true);
  }

  // The test part gives each of the first users the item after each of their own.
  void evaluate() {
    std::vector<uint32_t> offsets = matrix_.offsets;
    std::vector<uint32_t> columns(first_.columns, first_.columns + first_.entry_count);
    for (uint32_t& offset : offsets) offset = std::min(offset, first_.entry_count);
    for (uint32_t& column : columns) column = (column + 1) % first_.column_count;
    for (uint32_t row = 0; row < first_.row_count; ++row) {
      std::sort(columns.begin() + offsets[row], columns.begin() + offsets[row + 1]);
    }
    const lorank_matrix test{matrix_.view.row_count, first_.column_count, first_.entry_count,
                             offsets.data(),         columns.data(),      nullptr};
    finish<lorank_evaluation>(
        lorank_evaluation_step, blank<lorank_evaluation_options>(),
        lorank_evaluation_input{&image(false), &matrix_.view, &test, nullptr, nullptr});
  }

  static void top(const lorank_model& model, lorank_query query, uint32_t count = 1) {
    std::vector<uint32_t> rows(size_t{count} * list_length);
    std::vector<float> scores(rows.size());
    std::vector<uint32_t> counts(count);
    const lorank_list list{list_length, rows.data(), scores.data(), counts.data()};
    query.size = sizeof query;
    query.count = count;
    serve(lorank_model_top, &model, &query, &list);
  }

  void recommend_batch() {
    std::vector<uint32_t> users(first_.row_count);
    std::iota(users.begin(), users.end(), 0);
    lorank_query query{};
    query.users = users.data();
    top(image(false), query, first_.row_count);
  }

  // Calls ask(row) for each of the first rows, and reports the time of one.
  template <class Ask>
  void one_by_one(Ask ask) {
    restart(std::min(first_.row_count, 100U));
    for (uint32_t row = 0; row < call_count_; ++row) ask(row);
  }

  void recommend(const lorank_model& model) {
    one_by_one([&](uint32_t user) {
      lorank_query query{};
      query.users = &user;
      top(model, query);
    });
  }

  void similar() {
    const lorank_model& model = image(false);
    one_by_one([&](uint32_t item) {
      lorank_query query{};
      query.items = &item;
      query.metric = LORANK_COSINE;
      top(model, query);
    });
  }

  void fold_in() {
    const lorank_model& model = image(false);
    std::vector<float> vector(model.rank);
    one_by_one([&](uint32_t user) {
      const uint32_t offsets[] = {0, first_.offsets[user + 1] - first_.offsets[user]};
      const lorank_matrix history{
          1, first_.column_count, offsets[1], offsets, first_.columns + first_.offsets[user], {}};
      serve(lorank_model_fold, &model, LORANK_USERS, &history, vector.data());
      lorank_query query{};
      query.vectors = vector.data();
      query.seen = &history;
      top(model, query);
    });
  }

  void click() {
    constexpr uint32_t capacity = 256;
    const lorank_model& model = image(false);
    const uint64_t size = LORANK_PROFILE_SIZE(model.rank, capacity);
    const auto profile = std::static_pointer_cast<lorank_profile>(allocate(size));
    serve(lorank_profile_open, profile.get(), size, &model, capacity, 0U, nullptr, 0U);
    one_by_one([&](uint32_t item) {
      serve(lorank_profile_update, profile.get(), &model, &item, 1U, LORANK_LIKE);
    });
  }

  Matrix matrix_;
  Matrix tags_;
  SimulatedWorkers workers_;
  lorank_matrix first_ = matrix_.view;  // The rows that are served.
  lorank_plsa_options plsa_options_ = defaults(lorank_plsa_defaults);
  lorank_ranker_options ranker_options_ = defaults(lorank_ranker_defaults);
  Handle<lorank_plsa> topics_;
  Handle<lorank_ranker> ranker_;
  std::map<bool, Image> images_;
  double start_ = 0;
  uint32_t call_count_ = 1;
  double pass_seconds_ = 0;
  double bytes_ = 0;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 9)
    throw std::runtime_error(
        "expected MATRIX.csr TAGS.csr RANK PASSES INSTRUCTION_SET WORKERS BLOCKS FEATURE...");
  Jobs jobs(argv[1], argv[2], std::stoul(argv[3]), std::stoul(argv[4]), isa_named(argv[5]),
            std::stoul(argv[6]), std::stoul(argv[7]));
  for (int index = 8; index < argc; ++index) jobs.time(argv[index]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "lorank-jobs: %s\n", error.what());
  return 1;
}
