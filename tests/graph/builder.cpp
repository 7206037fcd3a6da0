#include <functional>
#include <numeric>

#include "core/matrix.hpp"
#include "graph/jobs.hpp"
#include "kernels/pairwise.hpp"
#include "simd/isa.hpp"

using jobs::Graph;
using jobs::graph_options;
using jobs::Table;
using jobs::table_of;
using jobs::transposed;
using support::Matrix;

namespace {

// Clipped at 0, over the features that `counts` lets through.
double cosine(const std::vector<double>& a, const std::vector<double>& b,
              const std::vector<double>& counts) {
  double ab = 0;
  double aa = 0;
  double bb = 0;
  for (size_t k = 0; k < a.size(); ++k) {
    if (!counts.empty() && counts[k] == 0) continue;
    ab += a[k] * b[k];
    aa += a[k] * a[k];
    bb += b[k] * b[k];
  }
  return ab <= 0 ? 0 : ab / std::sqrt(aa) / std::sqrt(bb);
}

void weigh_by_rarity(const Table& items, Table& rows) {
  const Table features = transposed(items);
  const auto count = static_cast<double>(items.size());
  for (size_t feature = 0; feature < features.size(); ++feature) {
    const auto lacking = std::count(features[feature].begin(), features[feature].end(), 0.0);
    const double rarity = 1 + std::log((1 + count) / (1 + count - static_cast<double>(lacking)));
    for (auto& row : rows) row[feature] *= rarity;
  }
}

// Every W_ij, as docs/graphs.md defines it.
Table reference(const lorank_graph_options& options, const lorank_graph_input& input) {
  const bool by_users = input.features == nullptr;
  Table items = by_users ? transposed(table_of(*input.interactions)) : table_of(*input.features);
  Table rows = input.newcomers == nullptr ? items : table_of(*input.newcomers);
  if (!by_users && input.features->offsets != nullptr && options.tf_idf != 0) {
    weigh_by_rarity(items, rows);
    weigh_by_rarity(items, items);
  }
  const bool clustered = input.clusters != nullptr;
  const Table memberships = clustered ? table_of(input.clusters->columns) : Table();
  const size_t cluster_count = clustered ? memberships[0].size() : 1;
  const Table users =
      clustered && by_users ? transposed(table_of(input.clusters->rows)) : Table(cluster_count);
  Table weights(rows.size(), std::vector<double>(items.size()));
  for (size_t i = 0; i < rows.size(); ++i) {
    for (size_t j = 0; j < items.size(); ++j) {
      for (size_t c = 0; c < cluster_count && (i != j || input.newcomers != nullptr); ++c) {
        const double both = clustered ? memberships[i][c] * memberships[j][c] : 1;
        if (both == 0) continue;
        weights[i][j] += (options.soft != 0 ? both : 1) * cosine(rows[i], items[j], users[c]);
      }
    }
  }
  return weights;
}

// Checks the graph's form and each of its weights. Returns its share of the best total weight.
double share_found(const lorank_graph_options& options, const lorank_graph_input& input) {
  const Matrix graph = Graph(options, input).weights;
  const lorank_matrix view = graph.view();
  REQUIRE(lorank::check_matrix(&view, nullptr) == LORANK_OK);
  Table expected = reference(options, input);
  REQUIRE(graph.row_count() == expected.size());
  REQUIRE(graph.column_count == expected[0].size());
  double best = 0;
  bool right = true;
  for (uint32_t row = 0; row < graph.row_count(); ++row) {
    right &= graph.offsets[row + 1] - graph.offsets[row] <= options.neighbour_count;
    for (uint32_t entry = graph.offsets[row]; entry < graph.offsets[row + 1]; ++entry) {
      right &= graph.values[entry] > 0 &&
               support::near(graph.values[entry], expected[row][graph.columns[entry]], 2e-6);
    }
    std::sort(expected[row].begin(), expected[row].end(), std::greater<>());
    expected[row].resize(options.neighbour_count);
    best = std::accumulate(expected[row].begin(), expected[row].end(), best);
  }
  CHECK(right);
  return std::accumulate(graph.values.begin(), graph.values.end(), 0.0) / best;
}

void check_exact(const lorank_graph_options& options, const lorank_graph_input& input) {
  CHECK(support::near(share_found(options, input), 1, 1e-6));
}

lorank_matrix dense_view(const std::vector<float>& values, uint32_t column_count) {
  const auto count = static_cast<uint32_t>(values.size());
  return {count / column_count, column_count, count, nullptr, nullptr, values.data()};
}

// Up to three of four clusters for each row, some of them stored zeros.
Matrix random_memberships(uint32_t row_count, uint64_t seed) {
  Matrix memberships = support::planted(row_count, 4, 4, 0.9F, 0.4F, seed);
  for (size_t entry = 0; entry < memberships.values.size(); ++entry) {
    memberships.values[entry] *= entry % 9 == 0 ? 0.0F : 0.3F;
  }
  return memberships;
}

uint32_t largest_in_degree(const Matrix& graph) {
  std::vector<uint32_t> degrees(graph.column_count);
  for (const uint32_t item : graph.columns) ++degrees[item];
  return *std::max_element(degrees.begin(), degrees.end());
}

}  // namespace

TEST_CASE("a graph keeps the nearest items by cosine, with a known answer") {
  const std::vector<float> values = {3, 4, 6, 8, 0, 0, -3, -4, 4, 3};
  const lorank_matrix features = dense_view(values, 2);
  const Matrix graph = Graph(graph_options(3), {&features, nullptr, nullptr, nullptr}).weights;
  CHECK(graph.offsets == std::vector<uint32_t>{0, 2, 4, 4, 4, 6});
  CHECK(graph.columns == std::vector<uint32_t>{1, 4, 0, 4, 0, 1});
  CHECK(support::near(graph.values[0], 1));
  CHECK(support::near(graph.values[1], 0.96));
}

TEST_CASE("sparse features, columns and newcomers match the float64 formula") {
  Matrix matrix = support::planted(50, 40, 3, 0.25F, 0.04F);
  matrix.end_row();
  matrix.values[5] = 0;
  const Matrix arrivals = support::planted(7, 40, 3, 0.3F, 0.05F, 2);
  lorank_matrix view = matrix.view();
  const lorank_matrix newcomers = arrivals.view();
  for (const uint32_t isa : support::isas()) {
    for (const uint32_t neighbour_count : {1, 6, 100}) {
      lorank_graph_options options = graph_options(neighbour_count, isa);
      options.tf_idf = neighbour_count % 2 == 0 ? 1 : 0;
      view.values = neighbour_count == 100 ? nullptr : matrix.values.data();
      check_exact(options, {&view, nullptr, nullptr, nullptr});
      check_exact(options, {nullptr, &view, nullptr, nullptr});
      check_exact(options, {&view, nullptr, nullptr, &newcomers});
    }
  }
}

TEST_CASE("dense features and newcomers match the float64 formula at every width") {
  for (const uint32_t isa : support::isas()) {
    for (const uint32_t width : support::ranks) {
      const std::vector<float> values = support::random_rows(23, width, width);
      const std::vector<float> arrivals = support::random_rows(3, width, width, 2);
      const lorank_matrix features = dense_view(values, width);
      const lorank_matrix newcomers = dense_view(arrivals, width);
      check_exact(graph_options(5, isa), {&features, nullptr, nullptr, nullptr});
      check_exact(graph_options(5, isa), {&features, nullptr, nullptr, &newcomers});
    }
  }
}

TEST_CASE("both co-cluster forms match the float64 formula") {
  const Matrix interactions = support::planted(36, 30, 4, 0.6F, 0.15F);
  const Matrix tags = support::planted(30, 12, 3, 0.5F, 0.1F);
  const std::vector<float> values = support::random_rows(30, 5, 5);
  const Matrix users = random_memberships(36, 2);
  const Matrix items = random_memberships(30, 3);
  const lorank_clusters clusters = {users.view(), items.view(), nullptr, 0};
  const lorank_matrix view = interactions.view();
  const lorank_matrix sparse = tags.view();
  const lorank_matrix dense = dense_view(values, 5);
  for (const uint32_t soft : {0, 1}) {
    for (const lorank_matrix* features :
         {static_cast<const lorank_matrix*>(nullptr), &sparse, &dense}) {
      for (const uint32_t neighbour_count : {4, 30}) {
        lorank_graph_options options = graph_options(neighbour_count);
        options.soft = soft;
        check_exact(options, {features, &view, &clusters, nullptr});
        options.search_limit = 6;
        CHECK(share_found(options, {features, &view, &clusters, nullptr}) > 0.4);
      }
    }
  }
}

TEST_CASE("the graph kernel follows each co-cluster form's penalty, by finite differences") {
  const Matrix interactions = support::planted(20, 15, 3, 0.7F, 0.25F);
  const lorank_matrix view = interactions.view();
  lorank_cocluster_options clustering = jobs::cocluster_options(3);
  clustering.fuzzifier = 2;
  const jobs::Coclusters found(clustering, interactions);
  REQUIRE(found.view.columns.entry_count > 15);
  const lorank_graph_input input = {nullptr, &view, &found.view, nullptr};
  std::vector<float> factors = support::random_rows(15, 1, lorank::row_granule);
  const lorank::Rows<float> items = {factors.data(), lorank::row_granule};
  for (const uint32_t soft : {0, 1}) {
    lorank_graph_options options = graph_options(15);
    options.soft = soft;
    const Table weights = reference(options, input);
    const auto penalty = [&](size_t moved, double shift) {
      const auto at = [&](size_t item) { return items[item][0] + (item == moved ? shift : 0); };
      double total = 0;
      for (size_t i = 0; i < 15; ++i) {
        for (size_t j = 0; j < 15; ++j) total += weights[i][j] * std::pow(at(i) - at(j), 2) / 2;
      }
      return total;
    };
    const Matrix graph = Graph(options, input).weights;
    for (uint32_t item = 0; item < 15; ++item) {
      const lorank::WeightedGraph weighted = {graph.view(), 1};
      const float h = 2;
      float pulled[lorank::row_granule];
      lorank::kernels<lorank::PairwiseKernels>(support::isas()[0])
          .pull(items, {&item, &h, 1}, &weighted, 1, pulled);
      // An implicit step of size 1 is minus the gradient where it ends.
      const double step = double{pulled[0]} - items[item][0];
      const double gradient = (penalty(item, step + 1e-4) - penalty(item, step - 1e-4)) / 2e-4;
      CHECK(support::near(-step, gradient, 1e-4));
    }
  }
}

TEST_CASE("past the search limit, weights stay exact and most of the best are found") {
  const Matrix genres = support::planted(240, 12, 4, 0.6F, 0.1F);
  const std::vector<float> values = support::random_rows(400, 3, 3);
  const lorank_matrix sparse = genres.view();
  const lorank_matrix dense = dense_view(values, 3);
  lorank_graph_options options = graph_options(4);
  options.search_limit = 32;
  CHECK(share_found(options, {&sparse, nullptr, nullptr, nullptr}) > 0.95);
  CHECK(share_found(options, {&sparse, nullptr, nullptr, &sparse}) > 0.9);
  CHECK(share_found(options, {&dense, nullptr, nullptr, nullptr}) > 0.95);
  options.search_limit = 0;
  check_exact(options, {&sparse, nullptr, nullptr, nullptr});
}

TEST_CASE("past the search limit, dense newcomers find as much of the best as items do") {
  const std::vector<float> values = support::random_rows(600, 4, 4);
  const std::vector<float> arrivals = support::random_rows(30, 4, 4, 2);
  const lorank_matrix features = dense_view(values, 4);
  const lorank_matrix newcomers = dense_view(arrivals, 4);
  lorank_graph_options options = graph_options(5);
  options.search_limit = 40;
  CHECK(share_found(options, {&features, nullptr, nullptr, &newcomers}) >
        0.97 * share_found(options, {&features, nullptr, nullptr, nullptr}));
}

TEST_CASE("items that are all alike take linear work, and point at one another evenly") {
  const auto build = [](uint32_t item_count, bool dense, uint32_t search_limit) {
    Matrix matrix;
    for (uint32_t item = 0; item < item_count; ++item) matrix.add_row({1});
    const lorank_matrix features = dense ? dense_view(matrix.values, 1) : matrix.view();
    lorank_graph_options options = graph_options(5);
    options.search_limit = search_limit;
    return Graph(options, {&features, nullptr, nullptr, nullptr}, {1, 4000});
  };
  for (const bool dense : {false, true}) {
    CHECK(largest_in_degree(build(100, dense, 0).weights) == 5);
    const Graph small = build(500, dense, 32);
    const Graph large = build(2000, dense, 32);
    CHECK(large.weights.columns.size() == 2000 * 5);
    CHECK(largest_in_degree(large.weights) <= 15);
    CHECK(large.step_count <= 5 * small.step_count);
    CHECK(large.sizes.state + large.sizes.scratch <= 4 * (small.sizes.state + small.sizes.scratch));
  }
}

TEST_CASE("a graph is the same for any workers and budget") {
  const Matrix interactions = support::planted(60, 200, 4, 0.3F, 0.03F);
  const std::vector<float> values = support::random_rows(200, 6, 6);
  const Matrix users = random_memberships(60, 2);
  const Matrix items = random_memberships(200, 3);
  const lorank_clusters clusters = {users.view(), items.view(), nullptr, 0};
  const lorank_matrix view = interactions.view();
  const lorank_matrix dense = dense_view(values, 6);
  lorank_graph_options options = graph_options(5);
  options.search_limit = 16;
  for (const lorank_graph_input& input : {lorank_graph_input{nullptr, &view, &clusters, nullptr},
                                          lorank_graph_input{&dense, nullptr, nullptr, nullptr}}) {
    const Graph whole(options, input);
    CHECK(whole.step_count == 1);
    CHECK(whole.progress.update_count == whole.weights.columns.size());
    for (const jobs::Schedule schedule : {jobs::Schedule{1, 1}, {2, 3000}, {5, 0}}) {
      const Graph pieces(options, input, schedule);
      CHECK(jobs::same(pieces.weights, whole.weights));
      CHECK((pieces.step_count > 1) == (schedule.budget != 0));
    }
  }
}

TEST_CASE("no step of the smallest budget sorts all items into their cells") {
  const std::vector<float> values = support::random_rows(1000, 2, 2);
  const lorank_matrix features = dense_view(values, 2);
  const lorank_graph_input input = {&features, nullptr, nullptr, nullptr};
  lorank_graph_options options = graph_options(2);
  options.search_limit = 16;
  lorank_sizes sizes;
  REQUIRE(lorank_graph_measure(&options, &input, 1, &sizes, nullptr) == LORANK_OK);
  const support::Buffer state(sizes.state);
  const support::Buffer scratch(sizes.scratch);
  auto* const graph = state.as<lorank_graph>();
  const lorank_workspace workspace = scratch.workspace();
  REQUIRE(lorank_graph_init(graph, sizes.state, &options, &input, &workspace, nullptr) ==
          LORANK_OK);
  CHECK(support::most_written_by_a_step(scratch, [&] {
          lorank_progress progress;
          REQUIRE(lorank_graph_step(graph, &input, 1, &workspace, &progress, nullptr) == LORANK_OK);
          return progress.finished == 0;
        }) < 300);
}

TEST_CASE("a graph takes the smallest and largest values, and empty input") {
  const Matrix extremes = {{1e-45F, 0, 1e-45F}, {1e15F, 1e15F, 0}, {1e15F, 1e-45F, 0}, {0, 0, 0}};
  const lorank_matrix view = extremes.view();
  check_exact(graph_options(3), {&view, nullptr, nullptr, nullptr});
  check_exact(graph_options(3), {nullptr, &view, nullptr, nullptr});

  for (const Matrix& empty : {Matrix(), Matrix{{0, 0}, {0, 0}}, Matrix{{1}}}) {
    const lorank_matrix features = empty.view();
    const Matrix graph = Graph(graph_options(3), {&features, nullptr, nullptr, nullptr}).weights;
    CHECK(graph.offsets == std::vector<uint32_t>(empty.row_count() + 1));
  }
}
