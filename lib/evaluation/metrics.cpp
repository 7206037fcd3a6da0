#include "evaluation/metrics.hpp"

#include <algorithm>
#include <cmath>

namespace lorank {
namespace {

double gain_at(uint32_t position) { return 1 / std::log(static_cast<double>(position + 1)); }

}  // namespace

lorank_metrics metrics_of(const Standing& standing, uint32_t cutoff) {
  uint32_t hits = 0;
  uint64_t pairs_in_order = 0;
  double precisions = 0;
  double gain = 0;
  // With no other candidate, each ranked item counts as one pair in order.
  const uint32_t other_count = std::max(standing.other_count, uint32_t{1});
  for (uint32_t place = 0; place < standing.ranked_count; ++place) {
    pairs_in_order += other_count - standing.above[place];
    const uint32_t position = place + 1 + standing.above[place];
    if (position > cutoff) continue;
    precisions += static_cast<double>(++hits) / position;
    gain += gain_at(position);
  }
  const uint32_t best_hits = std::min(standing.wanted_count, cutoff);
  double best_gain = 0;
  for (uint32_t position = 1; position <= best_hits; ++position) best_gain += gain_at(position);
  const auto hit_count = static_cast<double>(hits);
  const auto wanted_count = static_cast<double>(standing.wanted_count);
  return {hit_count / cutoff,
          hit_count / wanted_count,
          precisions / best_hits,
          gain / best_gain,
          standing.ranked_count == 0 ? 0 : 1.0 / (1 + standing.above[0]),
          static_cast<double>(pairs_in_order) / other_count / wanted_count};
}

void add_to(lorank_metrics& sum, const lorank_metrics& term, double factor) {
  using Metrics = lorank_metrics;
  static constexpr double Metrics::*all[] = {&Metrics::precision, &Metrics::recall, &Metrics::map,
                                             &Metrics::ndcg,      &Metrics::mrr,    &Metrics::auc};
  for (const auto metric : all) sum.*metric += factor * term.*metric;
}

}  // namespace lorank
