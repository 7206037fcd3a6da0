#include "graph/search.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/random.hpp"

namespace lorank {

bool SearchTables::is_in(uint32_t feature, uint32_t cluster) const {
  return user_clusters == nullptr || value_at(row_of(*user_clusters, feature), cluster) != 0;
}

NeighbourSearch::NeighbourSearch(const SearchTables& tables, const SearchScratch& own, uint32_t row)
    : tables_(tables),
      own_(own),
      row_(row),
      anchor_(tables.newcomers ? Random(row).below(tables.item_count()) : row),
      self_(tables.newcomers ? LORANK_NONE : row) {}

// The `limit` postings around the anchor. Every common feature then shows an item about the same
// stretch of the catalogue, so their products add up, and different items see different stretches.
Range NeighbourSearch::window_of(SparseRow postings, uint32_t limit) const {
  if (postings.size <= limit) return {0, postings.size};
  const uint32_t middle = std::max(place_of(postings, anchor_), limit / 2);
  const uint32_t begin = std::min(middle - limit / 2, postings.size - limit);
  return {begin, begin + limit};
}

// ---- Sparse rows: an inverted index ----

Neighbours NeighbourSearch::run_sparse() {
  walk_features(Walk::accumulate);
  float* const sums = own_.sums;
  uint32_t* const items = own_.items;
  if (self_ != LORANK_NONE) sums[self_] = 0;
  // A full list may have missed some, and going through all items costs no more. An item that is
  // listed again scores 0 there.
  if (met_count_ == tables_.item_count()) std::iota(items, items + met_count_, 0U);
  const uint32_t limit = tables_.neighbour_count;
  Shortlist best(own_.shortlists, cut_short_ ? rescored_per_neighbour * limit : limit, anchor_);
  for (const uint32_t *item = items, *end = items + met_count_; item != end; ++item)
    best.offer(*item, std::exchange(sums[*item], 0.0F));
  candidates_ = best.by_item();
  if (!cut_short_) return candidates_;

  walk_features(Walk::complete);
  best = Shortlist(own_.shortlists, limit, anchor_);
  for (const Neighbour& candidate : candidates_) best.offer(candidate.item, candidate.score);
  return best.by_item();
}

void NeighbourSearch::walk_features(Walk walk) {
  const uint32_t only_cluster = 0;
  const bool clustered = tables_.item_clusters != nullptr;
  const SparseRow clusters =
      clustered ? row_of(*tables_.item_clusters, row_) : SparseRow{&only_cluster, nullptr, 1};
  const SparseRow features = row_of(tables_.queries, row_);
  for (uint32_t member = 0; member < clusters.size; ++member) {
    const uint32_t cluster = clusters.columns[member];
    const float* gains = clustered ? tables_.gains[cluster] : nullptr;
    for (uint32_t entry = 0; entry < features.size; ++entry) {
      const float weight = features.values[entry] * (clustered ? gains[row_] : 1);
      if (weight == 0 || !tables_.is_in(features.columns[entry], cluster)) continue;
      const SparseRow postings = row_of(tables_.postings, features.columns[entry]);
      const Range window = window_of(postings, tables_.search_limit);
      if (walk == Walk::accumulate) {
        accumulate(postings, window, weight, gains);
      } else if (window.size() < postings.size) {
        complete(postings, window, weight, gains);
      }
    }
  }
}

// Adds one feature's products to the sums, and lists all its items while there is room. To list
// only those that are new would make each step of the loop wait for the one before.
void NeighbourSearch::accumulate(SparseRow postings, Range window, float weight,
                                 const float* gains) {
  float* sums = own_.sums;
  for (uint32_t entry = window.begin; entry < window.end; ++entry) {
    const uint32_t item = postings.columns[entry];
    const float value = postings.values[entry];
    sums[item] += weight * (gains == nullptr ? value : value * gains[item]);
  }
  const uint32_t listed = std::min(window.size(), tables_.item_count() - met_count_);
  std::copy_n(postings.columns + window.begin, listed, own_.items + met_count_);
  met_count_ += listed;
  work_ += 1 + window.size();
  cut_short_ |= window.size() < postings.size;
}

// Adds the products that lay outside a common feature's window, for the candidates that are left.
void NeighbourSearch::complete(SparseRow postings, Range window, float weight, const float* gains) {
  const uint32_t first_met = postings.columns[window.begin];
  const uint32_t last_met = postings.columns[window.end - 1];
  for (auto& [item, score] : candidates_) {
    if (item >= first_met && item <= last_met) continue;
    const float value = value_at(postings, item);
    score += weight * (gains == nullptr ? value : value * gains[item]);
  }
}

// ---- Dense rows: the items of the nearest cells ----

// Scores the rows at place_at(number), and calls take(item, cosine) for those that reach `least`.
template <class PlaceAt, class Take>
void NeighbourSearch::score_dense(Range numbers, PlaceAt place_at, float least, Take take) {
  const Rows<float> rows = tables_.dense_rows;
  const size_t own_place = tables_.newcomers ? tables_.item_count() + row_ : tables_.places[row_];
  const Probe probe = {rows[own_place], nullptr, nullptr, 0, 0};
  const RowTable table = {rows.data, nullptr, nullptr, static_cast<uint32_t>(rows.stride)};
  Candidates batch;
  for (uint32_t first = numbers.begin; first < numbers.end; first += Candidates::capacity) {
    const uint32_t count = std::min(numbers.end - first, Candidates::capacity);
    for (uint32_t i = 0; i < count; ++i) batch.rows[i] = place_at(first + i);
    batch.count = count;
    tables_.kernels->score(probe, table, nullptr, least, batch);
    for (uint32_t i = 0; i < batch.count; ++i)
      take(tables_.postings.columns[batch.rows[i]], batch.scores[i]);
  }
  work_ += 1 + numbers.size();
}

// Only positive scores are kept, and any pivot may be the nearest, so each has 2 added.
Neighbours NeighbourSearch::find_pivots(uint32_t count) {
  Shortlist best(own_.shortlists, count, anchor_);
  score_dense(
      {0, tables_.pivots.size},
      [&](uint32_t cell) { return tables_.places[tables_.pivots.columns[cell]]; }, -HUGE_VALF,
      [&](uint32_t pivot, float cosine) { best.offer(pivot, cosine + 2); });
  return best.best_first();
}

// The sum of g_ic g_jc.
float NeighbourSearch::shared_gain(uint32_t item) const {
  const SparseRow clusters = row_of(*tables_.item_clusters, row_);
  float shared = 0;
  for (uint32_t member = 0; member < clusters.size; ++member) {
    const float* gains = tables_.gains[clusters.columns[member]];
    shared += gains[row_] * gains[item];
  }
  return shared;
}

Neighbours NeighbourSearch::run_dense() {
  const bool clustered = tables_.item_clusters != nullptr;
  Shortlist best(own_.shortlists + size_t{2} * probed_cells, tables_.neighbour_count, anchor_);
  uint32_t left = 2 * tables_.search_limit;
  for (const Neighbour& pivot : find_pivots(probed_cells)) {
    const SparseRow cell = row_of(tables_.postings, pivot.item);
    const Range window = window_of(cell, left);
    const uint32_t first = tables_.postings.offsets[pivot.item];
    score_dense(
        window, [first](uint32_t entry) { return first + entry; }, clustered ? 0 : best.floor(),
        [&](uint32_t item, float cosine) {
          if (item != self_) best.offer(item, clustered ? cosine * shared_gain(item) : cosine);
        });
    if ((left -= window.size()) == 0) break;
  }
  return best.by_item();
}

}  // namespace lorank
