// Each step is compared with finite differences of its own objective, in float64.
#include "kernels/pairwise.hpp"

#include <functional>
#include <numeric>

#include "core/transpose.hpp"
#include "simd/isa.hpp"
#include "support/support.hpp"

using namespace lorank;
using support::near;

namespace {

using Doubles = std::vector<double>;

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

double dot(const double* a, const double* b, size_t size) {
  return std::inner_product(a, a + size, b, 0.0);
}

Doubles finite_differences(Doubles point, const std::function<double(const Doubles&)>& objective) {
  constexpr double h = 1e-5;
  Doubles gradient(point.size());
  for (size_t i = 0; i < point.size(); ++i) {
    point[i] += h;
    const double above = objective(point);
    point[i] -= 2 * h;
    gradient[i] = (above - objective(point)) / (2 * h);
    point[i] += h;
  }
  return gradient;
}

// One user in row 0, who has the first `owned` of the items in the rows after it.
struct Scene {
  uint32_t width;
  std::vector<float> rows;
  // So large that AdaGrad's rate is step.size / 1000 throughout.
  float user_squares = 1e6F;
  std::vector<ItemState> states;
  std::vector<Triple> triples;
  std::vector<float> slopes;
  std::vector<float> spare;
  Minibatch batch = {};

  Scene(uint32_t rank, std::vector<float> values, uint32_t owned)
      : width(padded(rank)),
        rows(std::move(values)),
        states(rows.size() / width - 1, {1e6F, 0, 0}),
        triples(owned + list_slack),
        slopes(owned + list_slack),
        spare(slopes.size() + width) {
    for (uint32_t item = 0; item < owned; ++item) triples[item] = {0, item, owned, 1};
    batch = {1, {0}, {owned}, triples.data(), owned};
  }

  Factors factors() {
    return {{rows.data(), width}, {rows.data() + width, width}, &user_squares, states.data(), {}};
  }
  uint32_t choose(uint32_t isa, Factors given, NegativeSampler sampler, uint32_t candidates) {
    std::vector<int8_t> shadow(states.size() * width);
    std::vector<int8_t> spare_rows(size_t{int8_user_rows} * width);
    given.shadow = {shadow.data(), width};
    const auto& pairwise = kernels<PairwiseKernels>(isa);
    pairwise.write_shadow(given, sampler.items, sampler.size);
    const uint32_t first = sampler.items[0];  // Its shadow is its row in its own unit, plus 64.
    const float units = given.items[first][0] / given.item_states[first].shadow_unit;
    const auto stored = static_cast<float>(given.shadow[first][0] - 64);
    CHECK((std::isnan(units) || std::abs(stored - units) <= 0.501F));
    return pairwise.choose_negatives(given, batch, sampler, candidates, spare_rows.data());
  }
  Doubles point() const { return {rows.begin(), rows.end()}; }
  float find_slopes(uint32_t isa, ClimfForm form) {
    return kernels<PairwiseKernels>(isa).climf_slopes(factors(), batch, form, slopes.data(),
                                                      spare.data());
  }

  // That the rows went down the gradient at this rate, with the decay taken implicitly.
  void check_descent(const Doubles& before, const Doubles& gradient, double rate,
                     double decay) const {
    double worst = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      worst = std::max(worst,
                       std::abs((before[i] - rows[i]) * (1 + rate * decay) / rate - gradient[i]));
    }
    CHECK(worst < 2e-3);
  }
};

Scene random_scene(uint32_t rank, uint32_t item_count, uint32_t owned) {
  std::vector<float> rows = support::random_rows(1 + item_count, rank, padded(rank), rank);
  for (float& value : rows) value /= std::sqrt(std::sqrt(static_cast<float>(rank)));
  return {rank, rows, owned};
}

// p = (1, -2), and the items (.5, 0) and (0, .25).
Scene known_scene(uint32_t owned) {
  std::vector<float> rows(3 * row_granule);
  rows[0] = 1;
  rows[1] = -2;
  rows[row_granule] = 0.5F;
  rows[2 * row_granule + 1] = 0.25F;
  return {2, rows, owned};
}

// CLiMF's F without its decay, for weighted items.
double climf_objective(const Doubles& scores, const Scene& scene, double pair_scale) {
  double total = 0;
  for (size_t j = 0; j < scores.size(); ++j) {
    double term = std::log(sigmoid(scores[j]));
    for (size_t k = 0; k < scores.size(); ++k) {
      term += pair_scale * scene.triples[k].weight * std::log(1 - sigmoid(scores[k] - scores[j]));
    }
    total += scene.triples[j].weight * term;
  }
  return total;
}

Doubles scores_at(const Doubles& point, const Scene& scene) {
  Doubles scores(scene.batch.triple_count);
  for (size_t j = 0; j < scores.size(); ++j) {
    scores[j] = dot(point.data(), &point[(1 + j) * scene.width], scene.width);
  }
  return scores;
}

// Six deviations of the difference of two scores in int8, for values that are uniform within 1.
double int8_error(uint32_t rank) {
  return 6 * std::sqrt(2.0 * rank / 3 / 12) * std::hypot(1.0 / 63, 1.0 / 127);
}

double triple_loss(const Doubles& point, size_t width, double decay) {
  const double x = dot(&point[0], &point[width], width) - dot(&point[0], &point[2 * width], width);
  return -std::log(sigmoid(x)) + decay / 2 * dot(point.data(), point.data(), point.size());
}

}  // namespace

TEST_CASE("BPR's known loss and directions") {
  for (const uint32_t isa : support::isas()) {
    Scene scene = known_scene(1);
    const float loss =
        kernels<PairwiseKernels>(isa).descend(scene.factors(), scene.batch, nullptr, {1000, 0});
    CHECK(near(loss, 0.313262));
    CHECK(near(scene.rows[0] - 1, 0.134471));
    CHECK(near(scene.rows[1] + 2, -0.067235));
    CHECK(near(scene.rows[row_granule] - 0.5, 0.268941));
    CHECK(near(scene.rows[row_granule + 1], -0.537883));
    CHECK(near(scene.states[0].squares - 1e6, 0.268941 * 0.268941 * 5, 0.05));
  }
}

TEST_CASE("a BPR step follows finite differences of its weighted triple") {
  for (const uint32_t rank : support::ranks) {
    const Scene start = random_scene(rank, 2, 1);
    const Doubles gradient = finite_differences(start.point(), [&](const Doubles& point) {
      return 1.5 * triple_loss(point, start.width, 0.3);
    });
    for (const uint32_t isa : support::isas()) {
      INFO("rank ", rank, ", isa ", isa);
      Scene scene = random_scene(rank, 2, 1);
      scene.triples[0].weight = 1.5F;
      const float loss =
          kernels<PairwiseKernels>(isa).descend(scene.factors(), scene.batch, nullptr, {100, 0.3F});
      CHECK(near(loss, triple_loss(start.point(), start.width, 0)));
      scene.check_descent(start.point(), gradient, 0.1, 1.5 * 0.3);
    }
  }
}

TEST_CASE("a list of several batches steps every triple once") {
  constexpr uint32_t owned = 37;
  for (const uint32_t isa : support::isas()) {
    Scene scene = random_scene(7, 2 * owned, owned);
    for (uint32_t t = 0; t < owned; ++t) scene.triples[t].negative = owned + t;
    const Doubles before = scene.point();
    const float loss =
        kernels<PairwiseKernels>(isa).descend(scene.factors(), scene.batch, nullptr, {1, 0});
    double expected_loss = 0;
    for (uint32_t t = 0; t < owned; ++t) {
      const size_t i = (1 + t) * 8;
      const size_t j = (1 + owned + t) * 8;
      const double slope = sigmoid(dot(&before[0], &before[j], 8) - dot(&before[0], &before[i], 8));
      CHECK(near(1000 * (scene.rows[i] - before[i]), slope * before[0], 0.01));
      CHECK(near(1000 * (scene.rows[j] - before[j]), -slope * before[0], 0.01));
      expected_loss -= std::log(1 - slope) / owned;
    }
    CHECK(near(loss, expected_loss, 1e-3));
  }
}

TEST_CASE("CLiMF's known slopes, for close scores and for scores that overflow exp") {
  for (const uint32_t isa : support::isas()) {
    Scene scene = known_scene(2);
    CHECK(near(climf_objective(scores_at(scene.point(), scene), scene, 1), -4.460972));
    scene.find_slopes(isa, {1, false, 0});
    CHECK(near(scene.slopes[0], -0.084576));
    CHECK(near(scene.slopes[1], 1.084576));
    kernels<PairwiseKernels>(isa).climf_ascend(scene.factors(), scene.batch, scene.slopes.data(),
                                               {1000, 0}, scene.spare.data());
    CHECK(near(scene.rows[0] - 1, -0.042288));
    CHECK(near(scene.rows[1] + 2, 0.271144));

    std::vector<float> rows(4 * row_granule);
    rows[0] = 1;
    rows[row_granule] = 200;
    rows[3 * row_granule] = -1;
    Scene wide(1, rows, 3);
    wide.find_slopes(isa, {1, false, 0});
    CHECK(near(wide.slopes[0], -2));
    CHECK(near(wide.slopes[1], 1.037883));
    CHECK(near(wide.slopes[2], 2.193176));
  }
}

TEST_CASE("a step of published CLiMF follows finite differences of F") {
  const auto make = [](uint32_t rank) {
    const uint32_t owned = rank > 16 ? 3 : 19;
    Scene scene = random_scene(rank, owned, owned);
    scene.triples[1].weight = 0.5F;
    return scene;
  };
  for (const uint32_t rank : support::ranks) {
    const Scene start = make(rank);
    const Doubles gradient = finite_differences(start.point(), [&](const Doubles& point) {
      return 0.1 * dot(point.data(), point.data(), point.size()) -
             climf_objective(scores_at(point, start), start, 1);
    });
    for (const uint32_t isa : support::isas()) {
      INFO("rank ", rank, ", isa ", isa);
      Scene scene = make(rank);
      scene.user_squares = 1e10F;
      for (ItemState& state : scene.states) state.squares = 1e10F;
      scene.find_slopes(isa, {1, false, 0});
      kernels<PairwiseKernels>(isa).climf_ascend(scene.factors(), scene.batch, scene.slopes.data(),
                                                 {1e4F, 0.2F}, scene.spare.data());
      scene.check_descent(start.point(), gradient, 0.1, 0.2);
    }
  }
}

TEST_CASE("the two other forms of CLiMF's gradient that circulate fail finite differences") {
  const Scene scene = known_scene(2);
  const Doubles f = scores_at(scene.point(), scene);
  const Doubles gradient = finite_differences(scene.point(), [&](const Doubles& point) {
    return climf_objective(scores_at(point, scene), scene, 1);
  });
  const double pairs = std::tanh((f[1] - f[0]) / 2);
  const double u = -2;  // The second coordinate.
  const double expected = gradient[row_granule + 1];
  CHECK(near((sigmoid(-f[0]) + pairs) * u, expected));
  CHECK_FALSE(near((sigmoid(-f[0]) + sigmoid(0) + sigmoid(f[1] - f[0])) * u, expected, 0.1));
  CHECK_FALSE(near(sigmoid(-f[0]) + pairs * u, expected, 0.1));
}

TEST_CASE("default CLiMF adds its own terms, per item, to the triples'") {
  for (const uint32_t isa : support::isas()) {
    Scene scene = random_scene(7, 6, 5);
    const Doubles before = scene.point();
    const Doubles gradient = finite_differences(before, [&](const Doubles& point) {
      const Doubles scores = scores_at(point, scene);
      double loss = -0.4 * climf_objective(scores, scene, 1.0 / 5);
      for (const double score : scores)
        loss -= std::log(sigmoid(score - dot(&point[0], &point[6 * 8], 8)));
      return loss;
    });
    scene.find_slopes(isa, {0.4F, true, 0});
    kernels<PairwiseKernels>(isa).descend(scene.factors(), scene.batch, scene.slopes.data(),
                                          {0.25F, 0});
    scene.check_descent(before, gradient, 2.5e-4, 0);
  }
}

TEST_CASE("above 256 items CLiMF's samples average to the whole sum") {
  constexpr uint32_t owned = 600;  // Three samples of 200.
  Scene scene = random_scene(1, owned, owned);
  const Doubles f = scores_at(scene.point(), scene);
  double exact = sigmoid(-f[5]);
  for (const double other : f) exact += std::tanh((other - f[5]) / 2);
  double mean = 0;
  for (uint32_t shift = 0; shift < 3; ++shift) {
    scene.find_slopes(support::isas()[0], {1, false, shift});
    CHECK_FALSE(near(scene.slopes[5], exact, 1e-4));
    mean += scene.slopes[5] / 3.0;
  }
  CHECK(near(mean, exact, 1e-4));
}

TEST_CASE("the negative is the hardest candidate that the user lacks") {
  constexpr uint32_t item_count = 40;
  std::vector<uint32_t> order(2 * item_count + list_slack);
  for (uint32_t i = 0; i < order.size(); ++i) order[i] = i * 7 % item_count;
  for (const uint32_t isa : support::isas()) {
    for (const uint32_t rank : support::ranks) {
      for (const uint32_t candidates : {1, 3, 8, 21, 40}) {
        INFO("rank ", rank, ", isa ", isa, ", candidates ", candidates);
        Scene scene = random_scene(rank, item_count, 12);
        const Doubles point = scene.point();
        const auto score = [&](uint32_t item) {
          return dot(&point[0], &point[(1 + item) * scene.width], scene.width);
        };
        NegativeSampler sampler = {order.data(), item_count, 2};
        CHECK(scene.choose(isa, scene.factors(), sampler, candidates) == 12);
        for (uint32_t t = 0; t < 12; ++t) CHECK(scene.triples[t].negative >= 12);
        for (uint32_t place = 2; place < 2 + candidates; ++place) {
          if (order[place] >= 12)
            CHECK(score(scene.triples[0].negative) >=
                  score(order[place]) - int8_error(rank) / std::sqrt(rank));
        }
        for (const ItemState& state : scene.states) CHECK(state.owners == 0);
      }
    }
  }
}

TEST_CASE("users who share a run each get their own hardest, and repeats weigh less") {
  constexpr uint32_t item_count = 150;
  constexpr uint32_t candidates = 22;
  constexpr uint32_t run_count = 13;  // For 204 triples, 16 at a time.
  const auto size_of = [](uint32_t member) { return member == 31 ? 52 : 2 + member % 4 * 2; };
  const auto has = [&](uint32_t member, uint32_t item) {
    return item >= member && item < member + size_of(member);
  };
  std::vector<uint32_t> order(item_count + candidates + list_slack);
  for (uint32_t i = 0; i < order.size(); ++i) order[i] = i * 7 % item_count;
  for (const uint32_t isa : support::isas()) {
    for (const uint32_t rank : {7, 50}) {
      Scene scene = random_scene(rank, item_count, 0);
      auto users = support::random_rows(max_minibatch_users, rank, scene.width);
      scene.triples.clear();
      for (uint32_t v = 0; v < max_minibatch_users; ++v) {
        for (uint32_t i = 0; i < size_of(v); ++i) scene.triples.push_back({v, v + i, 0, 1});
        scene.batch.users[v] = v;
        scene.batch.ends[v] = scene.batch.triple_count = scene.triples.size();
      }
      scene.batch.user_count = max_minibatch_users;
      scene.batch.triples = scene.triples.data();
      REQUIRE(divide_up(scene.batch.triple_count, panel_users) == run_count);
      Factors factors = scene.factors();
      factors.users.data = users.data();
      NegativeSampler sampler = {order.data(), item_count, 0};
      scene.choose(isa, factors, sampler, candidates);

      for (uint32_t t = 0; t < scene.batch.triple_count; ++t) {
        const Triple triple = scene.triples[t];
        const float* user = factors.users[triple.member];
        const auto score = [&](uint32_t item) {
          return has(triple.member, item)
                     ? -HUGE_VAL
                     : std::inner_product(user, user + rank, factors.items[item], 0.0);
        };
        const uint32_t* run = &order[t % run_count * candidates % item_count];
        const uint32_t hardest = *std::max_element(
            run, run + candidates, [&](uint32_t a, uint32_t b) { return score(a) < score(b); });
        CHECK(std::count(run, run + candidates, triple.negative) == 1);
        CHECK(score(triple.negative) >= score(hardest) - int8_error(rank));
        CHECK(triple.weight == (triple.member == 31 ? 0.5F : 1));
      }
    }
  }
}

TEST_CASE("a user with all but one of 1000 items gets that one or nothing") {
  std::vector<uint32_t> order(1000 + 4 + list_slack);
  for (uint32_t i = 0; i < order.size(); ++i) order[i] = i % 1000;
  for (const uint32_t candidates : {1, 4}) {
    Scene scene = random_scene(1, 1000, 999);
    NegativeSampler sampler = {order.data(), 1000, 0};
    const uint32_t chosen = scene.choose(support::isas()[0], scene.factors(), sampler, candidates);
    uint32_t used = 0;
    for (uint32_t t = 0; t < 999; ++t) {
      if (scene.triples[t].weight == 0) continue;
      ++used;
      CHECK(scene.triples[t].negative == 999);
    }
    CHECK(used == chosen);
    CHECK(used > 0);
  }
}

TEST_CASE("the search for a negative ends when scores are NaN") {
  std::vector<uint32_t> order(2 * 24 + list_slack);
  for (uint32_t i = 0; i < order.size(); ++i) order[i] = i % 24;
  for (const uint32_t isa : support::isas()) {
    Scene scene = random_scene(1, 24, 23);
    for (uint32_t item = 0; item < 16; ++item) scene.rows[(1 + item) * scene.width] = NAN;
    NegativeSampler sampler = {order.data(), 24, 0};
    CHECK(scene.choose(isa, scene.factors(), sampler, 24) == 23);
  }
}

TEST_CASE("the graph's known gradient") {
  const support::Matrix graph = {{0, 0.5F}, {0.5F, 0}};
  const WeightedGraph weighted = {graph.view(), 1};
  const uint32_t item = 0;
  const float h = 2 * 0.01F;
  for (const uint32_t isa : support::isas()) {
    std::vector<float> rows(2 * row_granule);
    std::vector<float> result(row_granule);
    rows[0] = 1;
    kernels<PairwiseKernels>(isa).pull({rows.data(), row_granule}, {&item, &h, 1}, &weighted, 1,
                                       result.data());
    CHECK(near((1 - result[0]) / result[0] / 0.01, 1, 1e-4));
    CHECK(result[1] == 0);
  }
}

TEST_CASE("the graph's implicit step follows finite differences of its penalty") {
  constexpr double rate = 0.2;
  constexpr double graph_weight = 0.7;
  const support::Matrix graph = support::planted(7, 7, 1, 0.8F, 0);  // Not symmetric, with loops.
  std::vector<uint32_t> offsets(8);
  std::vector<uint32_t> columns(49);
  std::vector<float> values(49);
  const lorank_matrix back =
      transpose({graph.view(), offsets.data(), columns.data(), values.data()});
  for (const uint32_t isa : support::isas()) {
    for (const uint32_t rank : support::ranks) {
      const uint32_t width = padded(rank);
      std::vector<float> rows = support::random_rows(7, rank, width);
      std::vector<float> result(width);
      const WeightedGraph halves[] = {{graph.view(), graph_weight / 2}, {back, graph_weight / 2}};
      const uint32_t item = 0;
      const float h = 2 * rate;
      kernels<PairwiseKernels>(isa).pull({rows.data(), width}, {&item, &h, 1}, halves, 2,
                                         result.data());
      // An implicit step ends where the gradient is, there, what it stepped by.
      for (const uint32_t k : {uint32_t{0}, rank - 1}) {
        Doubles point(7);
        for (uint32_t i = 0; i < 7; ++i) point[i] = i == 0 ? result[k] : rows[i * width + k];
        const Doubles gradient = finite_differences(point, [&](const Doubles& q) {
          double penalty = 0;
          for (uint32_t i = 0; i < 7; ++i) {
            for (uint32_t entry = graph.offsets[i]; entry < graph.offsets[i + 1]; ++entry) {
              penalty += graph_weight / 2 * graph.values[entry] *
                         std::pow(q[i] - q[graph.columns[entry]], 2);
            }
          }
          return penalty;
        });
        CHECK(near((rows[k] - result[k]) / rate, gradient[0], 1e-4));
      }
    }
  }
}
