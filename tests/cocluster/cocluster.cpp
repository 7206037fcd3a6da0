#include <numeric>
#include <set>
#include <utility>

#include "core/matrix.hpp"
#include "graph/jobs.hpp"

using jobs::cocluster_options;
using jobs::Coclusters;
using jobs::Table;
using jobs::table_of;
using jobs::transposed;
using support::Matrix;
using support::near;

namespace {

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

std::vector<double> degrees(const Table& table, double smoothing) {
  std::vector<double> sums;
  for (const auto& row : table) sums.push_back(std::accumulate(row.begin(), row.end(), 0.0));
  const auto filled = std::count_if(sums.begin(), sums.end(), [](double sum) { return sum > 0; });
  const double mean = std::accumulate(sums.begin(), sums.end(), 0.0) / static_cast<double>(filled);
  for (double& sum : sums) sum += smoothing * mean + 1e-300;
  return sums;
}

// The whole float64 decomposition of the normalised matrix, by rotating its rows until they are
// orthogonal. The vectors are the rows of `left` and `right`.
struct Decomposition {
  Decomposition(const Matrix& matrix, double smoothing) : counts(table_of(matrix.view())) {
    row_degrees = degrees(counts, smoothing);
    column_degrees = degrees(transposed(counts), smoothing);
    Table rows = counts;
    for (size_t r = 0; r < rows.size(); ++r) {
      for (size_t c = 0; c < rows[r].size(); ++c) {
        rows[r][c] /= std::sqrt(row_degrees[r]) * std::sqrt(column_degrees[c]);
      }
    }
    const Table normalised = rows;
    for (int sweep = 0; sweep < 8; ++sweep) {
      for (size_t p = 0; p < rows.size(); ++p) {
        for (size_t q = p + 1; q < rows.size(); ++q) orthogonalise(rows[p], rows[q]);
      }
    }
    for (auto& row : rows) {
      values.push_back(std::sqrt(dot(row, row)));
      for (double& element : row) element /= values.back();
      right.push_back(row);
      left.emplace_back();
      for (const auto& other : normalised) left.back().push_back(dot(other, row) / values.back());
    }
  }

  // Leaves `a` the longer.
  static void orthogonalise(std::vector<double>& a, std::vector<double>& b) {
    const double angle = std::atan2(2 * dot(a, b), dot(a, a) - dot(b, b)) / 2;
    const double cosine = std::cos(angle);
    const double sine = std::sin(angle);
    for (size_t k = 0; k < a.size(); ++k) {
      b[k] = cosine * b[k] - sine * std::exchange(a[k], cosine * a[k] + sine * b[k]);
    }
  }

  // sum T_ui |A_u / sqrt(D_uu) - B_i / sqrt(D_ii)|^2
  double loss(uint32_t cluster_count) const {
    double total = 0;
    for (size_t c = 0; c < cluster_count; ++c) {
      for (size_t u = 0; u < counts.size(); ++u) {
        for (size_t i = 0; i < counts[u].size(); ++i) {
          const double gap =
              left[c][u] / std::sqrt(row_degrees[u]) - right[c][i] / std::sqrt(column_degrees[i]);
          total += counts[u][i] * gap * gap;
        }
      }
    }
    return total;
  }

  Table counts;
  std::vector<double> row_degrees;
  std::vector<double> column_degrees;
  std::vector<double> values;
  Table left;
  Table right;
};

// Each row's largest membership, or LORANK_NONE. Checks that memberships are distributions.
std::vector<uint32_t> labels(const lorank_matrix& memberships, uint32_t limit = 3) {
  REQUIRE(lorank::check_matrix(&memberships, nullptr) == LORANK_OK);
  std::vector<uint32_t> result;
  bool right = true;
  for (uint32_t row = 0; row < memberships.row_count; ++row) {
    const lorank::SparseRow entries = lorank::row_of(memberships, row);
    const float* end = entries.values + entries.size;
    right &= entries.size <= limit;
    right &= entries.size == 0 || near(std::accumulate(entries.values, end, 0.0), 1);
    result.push_back(entries.size == 0
                         ? LORANK_NONE
                         : entries.columns[std::max_element(entries.values, end) - entries.values]);
  }
  CHECK(right);
  return result;
}

// Whether row r and column c are in the clusters of their groups, and each group has its own.
bool finds_groups(const lorank_clusters& clusters, uint32_t group_count) {
  const std::vector<uint32_t> rows = labels(clusters.rows);
  bool found = std::set<uint32_t>(rows.begin(), rows.end()).size() == group_count;
  for (const auto& side : {rows, labels(clusters.columns)}) {
    for (size_t index = 0; index < side.size(); ++index) {
      found &= side[index] == rows[index % group_count];
    }
  }
  return found;
}

lorank_cocluster_options unsmoothed(uint32_t cluster_count) {
  lorank_cocluster_options options = cocluster_options(cluster_count);
  options.smoothing = 0;
  return options;
}

}  // namespace

TEST_CASE("singular values and the loss have their known answers") {
  const Coclusters result(unsmoothed(2), {{1, 1, 0}, {0, 1, 1}});
  CHECK(near(result.view.singular_values[0], 1, 1e-6));
  CHECK(near(result.view.singular_values[1], 0.707107, 1e-6));
  CHECK(near(result.view.loss, 0.585786, 1e-6));
  CHECK(result.progress.objective == result.view.loss);
  CHECK(result.progress.converged == 1);
}

TEST_CASE("singular values and the loss match a float64 decomposition") {
  for (const Matrix& matrix :
       {support::planted(30, 70, 4, 0.5F, 0.08F), support::planted(40, 25, 2, 1, 0.9F)}) {
    for (const float smoothing : {0.0F, 1.0F}) {
      const Decomposition expected(matrix, smoothing);
      for (const uint32_t isa : support::isas()) {
        for (const uint32_t cluster_count : {1, 4, 9}) {
          lorank_cocluster_options options = cocluster_options(cluster_count, isa);
          options.smoothing = smoothing;
          const Coclusters result(options, matrix);
          CHECK(result.progress.converged == 1);
          for (uint32_t k = 0; k < cluster_count; ++k) {
            CHECK(near(result.view.singular_values[k], expected.values[k], 5e-5));
          }
          if (smoothing == 0) CHECK(near(result.view.loss, expected.loss(cluster_count), 1e-4));
        }
      }
    }
  }
}

TEST_CASE("memberships are a fixed point of fuzzy c-means on the float64 embedding") {
  const Matrix matrix = support::planted(24, 30, 3, 0.5F, 0.2F);
  lorank_cocluster_options options = cocluster_options(3);
  options.fuzzifier = 1.5F;
  options.tolerance = 2e-5F;
  const Coclusters result(options, matrix);
  const Decomposition expected(matrix, options.smoothing);
  Table points = transposed(expected.left);
  Table found = table_of(result.view.rows);
  for (const auto& row : transposed(expected.right)) points.push_back(row);
  for (const auto& row : table_of(result.view.columns)) found.push_back(row);
  for (auto& point : points) {
    point.resize(3);
    const double length = std::sqrt(dot(point, point));
    for (double& element : point) element /= length;
  }

  Table memberships = found;
  for (int pass = 0; pass < 30; ++pass) {
    Table weights = transposed(memberships);
    for (size_t c = 0; c < 3; ++c) {
      for (double& weight : weights[c]) weight *= std::sqrt(weight);
      const double total = std::accumulate(weights[c].begin(), weights[c].end(), 0.0);
      std::vector<double> centre;
      for (const auto& axis : transposed(points)) centre.push_back(dot(weights[c], axis) / total);
      for (size_t p = 0; p < points.size(); ++p) {
        memberships[p][c] = std::pow(1 - 2 * dot(points[p], centre) + dot(centre, centre), -2);
      }
    }
    for (auto& row : memberships) {
      const double total = row[0] + row[1] + row[2];
      for (double& membership : row) membership /= total;
    }
  }
  int overlap_count = 0;
  for (size_t p = 0; p < points.size(); ++p) {
    double kept = 0;
    for (size_t c = 0; c < 3; ++c) kept += found[p][c] > 0 ? memberships[p][c] : 0;
    CHECK(kept > 0.8);
    for (size_t c = 0; c < 3; ++c) {
      if (found[p][c] == 0) continue;
      CHECK(near(found[p][c], memberships[p][c] / kept, 2e-3));
      overlap_count += found[p][c] < 0.5 ? 1 : 0;
    }
  }
  CHECK(overlap_count >= 3);
}

TEST_CASE("two disconnected blocks are found for every seed, and an empty row is in none") {
  const Matrix blocks = {{1, 1, 0, 0}, {1, 1, 0, 0}, {0, 0, 1, 1}, {0, 0, 1, 1}, {0, 0, 0, 0}};
  for (uint64_t seed = 0; seed < 200; ++seed) {
    lorank_cocluster_options options = cocluster_options(seed % 4 < 2 ? 2 : 10);
    options.seed = seed;
    if (seed % 2 == 0) options.smoothing = 0;
    const Coclusters result(options, blocks);
    const std::vector<uint32_t> rows = labels(result.view.rows, 1);
    const uint32_t a = rows[0];
    const uint32_t b = 1 - a;
    CHECK(rows == std::vector<uint32_t>{a, a, b, b, LORANK_NONE});
    CHECK(labels(result.view.columns, 1) == std::vector<uint32_t>{a, a, b, b});
    CHECK(near(result.view.singular_values[1], result.view.singular_values[0]));
    CHECK(result.progress.converged == 1);
  }
}

TEST_CASE("a singular value is found as often as it repeats") {
  const Matrix islands = support::planted(120, 96, 12, 0.8F, 0);
  for (const uint32_t cluster_count : {3, 12, 13}) {
    const Coclusters result(unsmoothed(cluster_count), islands);
    CHECK(result.progress.converged == 1);
    for (uint32_t k = 0; k < cluster_count; ++k) {
      CHECK(near(result.view.singular_values[k], 1, 5e-5) == (k < 12));
    }
    if (cluster_count == 12) CHECK(finds_groups(result.view, 12));
  }
}

TEST_CASE("centres stay apart, so each planted group gets a cluster") {
  for (const uint32_t isa : support::isas()) {
    CHECK(finds_groups(
        Coclusters(cocluster_options(10, isa), support::planted(150, 200, 10, 0.6F, 0.03F)).view,
        10));
  }
#if defined(LORANK_TEST_THREADS)
  CHECK(finds_groups(
      Coclusters(cocluster_options(60), support::planted(600, 480, 60, 0.9F, 0.003F)).view, 60));
#endif
}

#if defined(LORANK_TEST_THREADS)
TEST_CASE("centres stay apart in noise too, where a fixed fuzzifier lets them merge") {
  const Matrix noise = support::planted(500, 400, 1, 0.05F, 0);
  // Where centres have merged, a row's three memberships are all near a third.
  const auto mean_largest = [&](float fuzzifier) {
    lorank_cocluster_options options = cocluster_options(40);
    options.fuzzifier = fuzzifier;
    double total = 0;
    for (const auto& row : table_of(Coclusters(options, noise).view.rows)) {
      total += *std::max_element(row.begin(), row.end());
    }
    return total / noise.row_count();
  };
  CHECK(mean_largest(LORANK_AUTO) > 0.6);
  CHECK(mean_largest(1.2F) < 0.4);
}
#endif

TEST_CASE("co-clusters are the same for any workers and budget") {
#if defined(LORANK_TEST_THREADS)
  const Matrix matrix = support::planted(540, 520, 3, 0.6F, 0.25F);
#else
  const Matrix matrix = support::planted(130, 100, 3, 0.6F, 0.25F);
#endif
  lorank_cocluster_options options = cocluster_options(3);
  options.fuzzifier = 4;  // So that memberships show every bit.
  const Coclusters whole(options, matrix);
  CHECK(whole.view.rows.entry_count > matrix.row_count() + 50);
  CHECK((whole.progress.block_count > 1) == (matrix.row_count() > 500));
  CHECK(whole.step_count == whole.progress.pass_count + 1);
  for (const jobs::Schedule schedule :
       {jobs::Schedule{1, 1}, {2, 20000}, {5, LORANK_UNTIL_FINISHED}}) {
    const Coclusters pieces(options, matrix, schedule);
    CHECK(jobs::same(jobs::copy_of(pieces.view.rows), jobs::copy_of(whole.view.rows)));
    CHECK(jobs::same(jobs::copy_of(pieces.view.columns), jobs::copy_of(whole.view.columns)));
    CHECK(pieces.view.loss == whole.view.loss);
    CHECK(pieces.progress.update_count == whole.progress.update_count);
  }
}

TEST_CASE("the pass limit ends both halves, and the membership limit holds") {
  lorank_cocluster_options options = cocluster_options(6);
  options.pass_limit = 1;
  options.fuzzifier = 4;
  options.membership_limit = 2;
  const Coclusters result(options, support::planted(40, 50, 2, 0.3F, 0.2F));
  CHECK(result.progress.converged == 0);
  CHECK(result.progress.pass_count == 2);
  CHECK(labels(result.view.rows, 2).size() == 40);
  CHECK(result.view.rows.entry_count == 80);

  options = cocluster_options(2);
  options.pass_limit = 1U << 31;
  const Coclusters unlimited(options, support::planted(40, 50, 2, 0.3F, 0.2F));
  CHECK(unlimited.progress.pass_limit == UINT32_MAX);
}

TEST_CASE("co-clustering takes empty, tiny, low-rank and extreme matrices") {
  Matrix stored_zero = {{1, 0, 0}, {0, 0, 0}, {0, 0, 0}};
  stored_zero.values[0] = 0;
  for (const Matrix& empty : {Matrix(), stored_zero}) {
    const Coclusters result(cocluster_options(2), empty);
    CHECK(result.view.rows.entry_count + result.view.columns.entry_count == 0);
    CHECK(result.view.singular_values[0] == 0);
  }
  const Coclusters single(cocluster_options(16), {{0, 0, 0}, {0, 1, 0}, {0, 0, 0}});
  CHECK(labels(single.view.rows) == std::vector<uint32_t>{LORANK_NONE, 0, LORANK_NONE});

  Matrix rank_two;
  for (uint32_t row = 0; row < 90; ++row) {
    std::vector<float> values(70);
    for (uint32_t column = row % 2; column < 70; column += 2) values[column] = 1;
    rank_two.add_row(values);
  }
  const Coclusters halves(unsmoothed(5), rank_two);
  CHECK(finds_groups(halves.view, 2));
  CHECK(halves.view.singular_values[2] < 1e-4);
  CHECK(halves.progress.converged == 1);

  CHECK(finds_groups(Coclusters(unsmoothed(2), {{1e-45F, 0}, {0, 1e15F}}).view, 2));
  CHECK(finds_groups(Coclusters(cocluster_options(16), {{1, 0}, {0, 1}}).view, 2));
}
