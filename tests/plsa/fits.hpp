// A trainer with its buffers, calls that measure their own scratch, and EM in float64.
#pragma once

#include <numeric>

#include "model/served.hpp"
#include "plsa/plsa.hpp"
#include "support/support.hpp"

namespace fits {

using served::Floats;
using support::Buffer;
using support::Matrix;

inline lorank_plsa_options defaults(uint32_t topic_count) {
  lorank_plsa_options options;
  lorank_plsa_defaults(&options, sizeof options, nullptr);
  options.topic_count = topic_count;
  return options;
}

inline lorank_plsa_options textbook(uint32_t topic_count, uint32_t pass_limit = 100) {
  lorank_plsa_options options = defaults(topic_count);
  options.document_prior = options.term_prior = options.tolerance = 0;
  options.accelerate = 0;
  options.pass_limit = pass_limit;
  return options;
}

// Priors that a test can name. They are the defaults for whole counts.
constexpr float prior = 0.1F;

inline lorank_sizes sizes_of(const lorank_plsa_options& options, const lorank_matrix& counts) {
  lorank_sizes sizes{};
  REQUIRE(lorank_plsa_measure(&options, &counts, 1, &sizes, nullptr) == LORANK_OK);
  return sizes;
}

// Borrows the counts.
struct Fit {
  Fit(const lorank_plsa_options& options, const lorank_matrix& matrix,
      const lorank_model* start = nullptr, const lorank_executor* threads = nullptr,
      const lorank_shards* hook = nullptr)
      : counts(matrix),
        state(sizes_of(options, matrix).state),
        scratch(sizes_of(options, matrix).scratch),
        executor(threads),
        shards(hook) {
    const lorank_workspace work = workspace();
    REQUIRE(lorank_plsa_init(plsa(), state.size(), &options, &counts, start, &work, nullptr) == 0);
  }

  lorank_plsa* plsa() const { return state.as<lorank_plsa>(); }
  lorank_workspace workspace() const { return {scratch.as(), scratch.size(), executor, shards}; }

  Fit& step(uint64_t budget = LORANK_ONE_PASS) {
    const lorank_workspace work = workspace();
    REQUIRE(lorank_plsa_step(plsa(), &counts, budget, &work, &progress, nullptr) == LORANK_OK);
    return *this;
  }
  // Up to the first pass.
  Fit& begin() {
    while (!state.as<lorank::Plsa>()->has_counted) step(1);
    return *this;
  }
  Fit& finish(uint64_t budget = LORANK_UNTIL_FINISHED) {
    while (progress.finished == 0) step(budget);
    return *this;
  }
  void stream(const lorank_matrix& batch) {
    const lorank_workspace work = workspace();
    REQUIRE(lorank_plsa_stream(plsa(), &batch, &work, &progress, nullptr) == LORANK_OK);
  }
  lorank_model model() const {
    auto view = served::sized<lorank_model>();
    REQUIRE(lorank_plsa_view(plsa(), &view, nullptr) == LORANK_OK);
    return view;
  }
  Floats rows(uint32_t side) const {
    const lorank_model view = model();
    const uint32_t count = side == LORANK_ITEMS ? view.items.count : view.users.count;
    Floats values(size_t{count} * view.rank);
    if (count > 0) REQUIRE(lorank_model_read(&view, side, 0, count, values.data(), nullptr) == 0);
    return values;
  }
  Floats topics() const { return rows(LORANK_ITEMS); }
  Floats mixtures() const { return rows(LORANK_USERS); }

  lorank_matrix counts;
  Buffer state;
  Buffer scratch;
  const lorank_executor* executor;
  const lorank_shards* shards;
  lorank_progress progress{};
};

inline lorank_model topic_model(uint32_t rank, const Floats& topics, const Floats& mixtures) {
  lorank_model model = served::import(rank, topics, mixtures);
  model.kind = LORANK_PLSA;
  return model;
}

// Measures a call's scratch, sees that one byte less is refused, and makes the call.
template <class Call>
void with_scratch(Call call, const lorank_executor* executor = nullptr) {
  lorank_error error;
  lorank_workspace work{nullptr, 0, executor, nullptr};
  REQUIRE(call(&work, &error) == LORANK_SHORT_BUFFER);
  const Buffer scratch(error.needed);
  work = {scratch.as(), scratch.size() - 1, executor, nullptr};
  REQUIRE(call(&work, &error) == LORANK_SHORT_BUFFER);
  ++work.scratch_size;
  REQUIRE(call(&work, &error) == LORANK_OK);
}

inline Floats infer(const lorank_model& model, const lorank_matrix& counts,
                    const lorank_executor* executor = nullptr) {
  Floats mixtures(size_t{counts.row_count} * model.rank);
  with_scratch(
      [&](auto* work, auto* error) {
        return lorank_model_infer(&model, &counts, mixtures.data(), work, error);
      },
      executor);
  return mixtures;
}

inline lorank_fit score(const lorank_model& model, const lorank_matrix& counts,
                        const float* mixtures = nullptr,
                        const lorank_executor* executor = nullptr) {
  lorank_fit fit{};
  with_scratch(
      [&](auto* work, auto* error) {
        return lorank_model_score(&model, &counts, mixtures, &fit, work, error);
      },
      executor);
  return fit;
}

inline Matrix slice(const Matrix& matrix, uint32_t begin, uint32_t end) {
  Matrix part;
  part.column_count = matrix.column_count;
  for (uint32_t row = begin; row < std::min(end, matrix.row_count()); ++row) {
    for (uint32_t entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
      part.add(matrix.columns[entry], matrix.values[entry]);
    }
    part.end_row();
  }
  return part;
}

template <class Actual, class Expected = std::vector<double>>
bool all_near(const Actual& actual, const Expected& expected, double tolerance = 1e-5) {
  return std::equal(actual.begin(), actual.end(), expected.begin(), expected.end(),
                    [&](double a, double b) { return std::abs(a - b) <= tolerance; });
}

// The worked example of docs/plsa.md, with a row for each term.
struct Example {
  Matrix counts = {{4, 2, 0, 1}, {0, 1, 3, 2}, {3, 0, 0, 1}};
  Floats mixtures = {.6F, .4F, .3F, .7F, .5F, .5F};
  Floats topics = {.4F, .1F, .3F, .2F, .2F, .3F, .1F, .4F};
};

// EM as it is printed, with a table of responsibilities for each entry.
struct Reference {
  uint32_t rank;
  std::vector<double> topics;
  std::vector<double> mixtures;
  std::vector<double> topic_totals;  // Empty until a step has counted the tokens.

  explicit Reference(const Fit& fit) : rank(fit.model().rank) {
    for (const float value : fit.topics()) topics.push_back(value);
    for (const float value : fit.mixtures()) mixtures.push_back(value);
  }

  void normalise() {
    std::vector<double> totals(rank);
    for (size_t i = 0; i < topics.size(); ++i) totals[i % rank] += topics[i];
    for (size_t i = 0; i < topics.size(); ++i) topics[i] /= totals[i % rank];
    totals.assign(mixtures.size() / rank, 0);
    for (size_t i = 0; i < mixtures.size(); ++i) totals[i / rank] += mixtures[i];
    for (size_t i = 0; i < mixtures.size(); ++i) mixtures[i] /= totals[i / rank];
  }

  // A probability, turned back into its expected count, less a token's own share.
  static double without(double own, double probability, double total, double pseudo_count) {
    return (std::max(probability * total - pseudo_count - own, 0.0) + pseudo_count) / total;
  }

  // Returns the likelihood per token before the step. Up to `unit` of each count is left out.
  double step(const Matrix& counts, double document_prior, double term_prior, double unit = 0) {
    std::vector<double> new_topics(topics.size());
    for (const uint32_t term : counts.columns)
      std::fill_n(&new_topics[term * rank], rank, term_prior);
    std::vector<double> new_mixtures(mixtures.size(), std::max(document_prior, 1e-30));
    double likelihood = 0;
    double tokens = 0;
    for (uint32_t row = 0; row < counts.row_count(); ++row) {
      const double length =
          std::accumulate(counts.values.begin() + counts.offsets[row],
                          counts.values.begin() + counts.offsets[row + 1], rank * document_prior);
      for (uint32_t entry = counts.offsets[row]; entry < counts.offsets[row + 1]; ++entry) {
        const size_t term = size_t{counts.columns[entry]} * rank;
        const double count = counts.values[entry];
        double total = 0;
        for (uint32_t k = 0; k < rank; ++k) total += mixtures[row * rank + k] * topics[term + k];
        std::vector<double> shares(rank);
        for (uint32_t k = 0; k < rank; ++k) {
          double theta = mixtures[row * rank + k];
          double phi = topics[term + k];
          const double own = std::min(count, unit) * theta * phi / total;
          if (unit > 0) theta = without(own, theta, length, document_prior);
          if (unit > 0 && !topic_totals.empty())
            phi = without(own, phi, topic_totals[k], term_prior);
          shares[k] = theta * phi;
        }
        total = std::accumulate(shares.begin(), shares.end(), 0.0);
        for (uint32_t k = 0; k < rank; ++k) {
          const double share = count * shares[k] / total;
          new_topics[term + k] += share;
          new_mixtures[row * rank + k] += share;
        }
        likelihood += count * std::log(total);
        tokens += count;
      }
    }
    topics = new_topics;
    mixtures = new_mixtures;
    topic_totals.assign(rank, 0);
    for (size_t i = 0; i < topics.size(); ++i) topic_totals[i % rank] += topics[i];
    normalise();
    return likelihood / tokens;
  }

  // As at the end of a fit that had no start.
  void sort_topics() {
    std::vector<uint32_t> order = served::up_to(rank);
    std::sort(order.begin(), order.end(),
              [&](auto a, auto b) { return topic_totals[a] > topic_totals[b]; });
    for (std::vector<double>* table : {&topics, &mixtures}) {
      const std::vector<double> before = *table;
      for (size_t i = 0; i < before.size(); ++i)
        (*table)[i] = before[i - i % rank + order[i % rank]];
    }
  }

  // As in the first pass, where every term is known and the start is also the last result.
  void extrapolate(const Reference& previous) {
    const auto push = [](std::vector<double>& values, const std::vector<double>& before) {
      for (size_t i = 0; i < values.size(); ++i) {
        const double u = std::min(values[i] / before[i], 4.0);
        const double q = std::max(u, 0.75);
        values[i] *= q * (0.9 + 0.1 * q) * (0.2 + 0.8 * u);
      }
    };
    push(topics, previous.topics);
    push(mixtures, previous.mixtures);
    const double lift = 0.1 * 0.85 * rank / static_cast<double>(topics.size());
    for (double& value : topics) value = std::max(value, lift);
    normalise();
  }
};

}  // namespace fits
