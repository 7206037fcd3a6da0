#include "graph/jobs.hpp"

using support::Buffer;
using support::Matrix;

namespace {

// A job's calls, in buffers that are checked to be unchanged by each refusal.
template <class Handle, class Options, class Input, auto measure, auto init, auto step>
struct Attempt {
  Attempt(const Options& good_options, const Input& good_input)
      : options(good_options), input(good_input) {
    REQUIRE(measure(&options, &input, 1, &sizes, nullptr) == LORANK_OK);
    state = Buffer(sizes.state);
    scratch = Buffer(sizes.scratch);
    workspace = scratch.workspace();
  }

  int32_t start() {
    return init(state.as<Handle>(), sizes.state, &options, &input, &workspace, &error);
  }
  int32_t advance() {
    return step(state.as<Handle>(), &input, LORANK_UNTIL_FINISHED, &workspace, nullptr, &error);
  }
  bool refuses(int32_t (Attempt::*call)(), int32_t status, const char* words) {
    const Buffer state_before = state;
    const Buffer scratch_before = scratch;
    return (this->*call)() == status && support::says(error, words) && state == state_before &&
           scratch == scratch_before;
  }
  bool refuses_start(int32_t status, const char* words) {
    return refuses(&Attempt::start, status, words);
  }
  bool refuses_step(int32_t status, const char* words) {
    return refuses(&Attempt::advance, status, words);
  }

  void check_buffers() {
    CHECK(refuses_step(LORANK_BAD_ARGUMENT, "not initialised"));
    for (uint64_t* size : {&sizes.state, &workspace.scratch_size}) {
      --*size;
      CHECK(refuses_start(LORANK_SHORT_BUFFER, "needs"));
      CHECK(error.needed == ++*size);
    }
    options.isa = 99;
    CHECK(refuses_start(LORANK_UNSUPPORTED, "instruction set"));
    options.isa = LORANK_ISA_BEST;
    REQUIRE(start() == LORANK_OK);
    --workspace.scratch_size;
    CHECK(refuses_step(LORANK_SHORT_BUFFER, "needs"));
    ++workspace.scratch_size;
  }

  Options options;
  Input input;
  lorank_sizes sizes{};
  Buffer state;
  Buffer scratch;
  lorank_workspace workspace{};
  lorank_error error{};
};

using GraphAttempt = Attempt<lorank_graph, lorank_graph_options, lorank_graph_input,
                             lorank_graph_measure, lorank_graph_init, lorank_graph_step>;
using CoclusterAttempt =
    Attempt<lorank_cocluster, lorank_cocluster_options, lorank_matrix, lorank_cocluster_measure,
            lorank_cocluster_init, lorank_cocluster_step>;

}  // namespace

TEST_CASE("the graph builder refuses bad options, inputs and buffers, and changes nothing") {
  Matrix matrix = {{1, 0, 2}, {0, 1, 1}};
  lorank_matrix features = matrix.view();
  GraphAttempt job(jobs::graph_options(2), {&features, nullptr, nullptr, nullptr});
  for (const uint32_t count : {0U, LORANK_MAX_NEIGHBOURS + 1}) {
    job.options.neighbour_count = count;
    CHECK(job.refuses_start(LORANK_BAD_ARGUMENT, "neighbour_count"));
  }
  job.options.neighbour_count = 100;
  features.row_count = LORANK_MAX_ROWS;
  CHECK(job.refuses_start(LORANK_TOO_LARGE, "edges"));
  features = matrix.view();
  job.input.features = nullptr;
  CHECK(job.refuses_start(LORANK_BAD_ARGUMENT, "NULL"));
  job.input.features = &features;
  matrix.values[2] = -1;
  CHECK(job.refuses_start(LORANK_BAD_MATRIX, "row 1, column 1 is negative"));
  matrix.values[2] = 1;

  job.check_buffers();
  lorank_matrix weights;
  CHECK(lorank_graph_view(job.state.as<lorank_graph>(), &weights, nullptr) == LORANK_BAD_ARGUMENT);
  job.input = {nullptr, &features, nullptr, nullptr};
  CHECK(job.refuses_step(LORANK_BAD_ARGUMENT, "inputs of init"));
  job.input = {&features, nullptr, nullptr, nullptr};
  const lorank_executor executor = support::executor(2);
  job.workspace.executor = &executor;
  CHECK(job.refuses_step(LORANK_BAD_ARGUMENT, "workers"));
  job.workspace.executor = nullptr;
  features.column_count = 4;
  CHECK(job.refuses_step(LORANK_SHAPE_MISMATCH, "2 x 4 where 2 x 3"));
  features.column_count = 3;
  CHECK(job.advance() == LORANK_OK);
  job.workspace = {};
  CHECK(job.advance() == LORANK_OK);  // A finished job needs no scratch.
}

TEST_CASE("the graph builder refuses bad dense features and newcomers") {
  float values[] = {1, -2, 3, 4, 5, 6};
  lorank_matrix features = {3, 2, 6, nullptr, nullptr, values};
  const Matrix sparse = {{1, 2}};
  lorank_matrix newcomers = sparse.view();
  GraphAttempt job(jobs::graph_options(2), {&features, nullptr, nullptr, &newcomers});
  CHECK(job.refuses_start(LORANK_BAD_ARGUMENT, "dense"));
  newcomers = {1, 3, 3, nullptr, nullptr, values};
  CHECK(job.refuses_start(LORANK_SHAPE_MISMATCH, "1 x 3 where 1 x 2"));
  newcomers = {1, 2, 2, nullptr, nullptr, values};
  features.entry_count = 5;
  CHECK(job.refuses_start(LORANK_BAD_ARGUMENT, "rows x columns"));
  features.entry_count = 6;
  for (const float bad : {NAN, -INFINITY, 2e15F}) {
    values[5] = bad;
    CHECK(job.refuses_start(LORANK_BAD_MATRIX, "row 2, column 1"));
    CHECK(job.error.index == 2);
  }
  job.input = {nullptr, &features, nullptr, &newcomers};
  CHECK(job.refuses_start(LORANK_BAD_ARGUMENT, "newcomers need features"));
}

TEST_CASE("the graph builder refuses clusters that do not fit") {
  const Matrix matrix = {{1, 0, 2}, {0, 1, 1}};
  const Matrix users = {{1, 0}, {0, 1}};
  Matrix items = {{1, 0}, {0, 1}, {0.5F, 0.5F}};
  const lorank_matrix interactions = matrix.view();
  lorank_clusters clusters = {users.view(), items.view(), nullptr, 0};
  GraphAttempt job(jobs::graph_options(2), {nullptr, &interactions, &clusters, nullptr});
  items.values[0] = 1.5F;
  CHECK(job.refuses_start(LORANK_BAD_ARGUMENT, "membership is above 1"));
  clusters.rows = items.view();
  CHECK(job.refuses_start(LORANK_SHAPE_MISMATCH, "3 x 2 where 2 x 2"));
  clusters.columns = users.view();
  CHECK(job.refuses_start(LORANK_SHAPE_MISMATCH, "2 x 2 where 3 x 2"));
  clusters.columns.column_count = LORANK_MAX_CLUSTERS + 1;
  CHECK(job.refuses_start(LORANK_BAD_ARGUMENT, "256"));
}

TEST_CASE("co-clustering refuses bad options, inputs and buffers, and changes nothing") {
  using Options = lorank_cocluster_options;
  Matrix matrix = {{1, 0, 2}, {0, 1, 1}};
  const Options good = jobs::cocluster_options(2);
  CoclusterAttempt job(good, matrix.view());
  const auto refuses = [&](auto Options::*field, auto value, const char* words) {
    job.options.*field = value;
    CHECK(job.refuses_start(LORANK_BAD_ARGUMENT, words));
    job.options = good;
  };
  refuses(&Options::size, 4, "size");
  refuses(&Options::cluster_count, 0, "cluster_count");
  refuses(&Options::cluster_count, LORANK_MAX_CLUSTERS + 1, "cluster_count");
  refuses(&Options::membership_limit, 0, "membership_limit");
  refuses(&Options::pass_limit, 0, "pass_limit");
  refuses(&Options::tolerance, NAN, "tolerance");
  refuses(&Options::smoothing, -1.0F, "smoothing");
  refuses(&Options::fuzzifier, 1.0F, "fuzzifier");
  matrix.values[3] = NAN;
  CHECK(job.refuses_start(LORANK_BAD_MATRIX, "row 1, column 2 is NaN"));
  matrix.values[3] = 1;
  job.options.cluster_count = job.options.membership_limit = 16;
  job.input.row_count = LORANK_MAX_ROWS;
  CHECK(job.refuses_start(LORANK_TOO_LARGE, "memberships"));
  job.options = good;
  job.input = matrix.view();

  job.check_buffers();
  lorank_clusters clusters;
  CHECK(lorank_cocluster_view(job.state.as<lorank_cocluster>(), &clusters, nullptr) ==
        LORANK_BAD_ARGUMENT);
  job.input.row_count = 3;
  CHECK(job.refuses_step(LORANK_SHAPE_MISMATCH, "3 x 3 where 2 x 3"));
}
