#include "graph/search.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/random.hpp"

namespace lorank {

bool Catalogue::is_in(uint32_t feature, uint32_t cluster) const {
  return user_clusters == nullptr || value_at(row_of(*user_clusters, feature), cluster) != 0;
}

NeighbourSearch::NeighbourSearch(const Catalogue& catalogue, const SearchScratch& own, uint32_t row)
    : catalogue_(catalogue),
      own_(own),
      row_(row),
      anchor_(catalogue.newcomers ? Random(row).below(catalogue.item_count()) : row),
      self_(catalogue.newcomers ? LORANK_NONE : row),
      found_{own.items, own.scores, 0} {}

void NeighbourSearch::keep(uint32_t limit, Order order) {
  keep_best(*catalogue_.kernels, found_, limit, anchor_, order, own_.heap);
}

// Lists items while there is room.
void NeighbourSearch::list(const uint32_t* items, uint32_t count) {
  const uint32_t listed = found_.count;
  found_.count = std::min(listed + count, catalogue_.item_count());
  std::copy_n(items, found_.count - listed, found_.items + listed);
  work_ += 1 + count;
}

// The `limit` postings around the anchor. Every common feature then shows an item about the same
// stretch of the catalogue, so their products add up, and different items see different stretches.
Range NeighbourSearch::window_of(SparseRow postings, uint32_t limit) const {
  if (postings.size <= limit) return {0, postings.size};
  const uint32_t middle = std::max(place_of(postings, anchor_), limit / 2);
  const uint32_t begin = std::min(middle - limit / 2, postings.size - limit);
  return {begin, begin + limit};
}

// ---- Sparse rows: an inverted index ----

void NeighbourSearch::run_sparse() {
  walk_features(Walk::accumulate);
  if (self_ != LORANK_NONE) own_.sums[self_] = 0;
  // A full list may have missed some, and going through all items costs no more. An item that is
  // listed again scores 0 there.
  const auto [items, scores, count] = found_;
  if (count == catalogue_.item_count()) std::iota(items, items + count, 0U);
  for (uint32_t place = 0; place < count; ++place) {
    scores[place] = std::exchange(own_.sums[items[place]], 0.0F);
  }
  if (cut_short_) {
    keep(rescored_per_neighbour * catalogue_.neighbour_count, Order::by_item);
    walk_features(Walk::complete);
  }
  keep(catalogue_.neighbour_count, Order::by_item);
}

void NeighbourSearch::walk_features(Walk walk) {
  const uint32_t only_cluster = 0;
  const bool clustered = catalogue_.item_clusters != nullptr;
  const SparseRow clusters =
      clustered ? row_of(*catalogue_.item_clusters, row_) : SparseRow{&only_cluster, nullptr, 1};
  const SparseRow features = row_of(catalogue_.queries, row_);
  for (uint32_t member = 0; member < clusters.size; ++member) {
    const uint32_t cluster = clusters.columns[member];
    const float* gains = clustered ? catalogue_.gains[cluster] : nullptr;
    for (uint32_t entry = 0; entry < features.size; ++entry) {
      const float weight = features.values[entry] * (clustered ? gains[row_] : 1);
      if (weight == 0 || !catalogue_.is_in(features.columns[entry], cluster)) continue;
      const SparseRow postings = row_of(catalogue_.postings, features.columns[entry]);
      const Range window = window_of(postings, catalogue_.search_limit);
      if (walk == Walk::accumulate) {
        accumulate(postings, window, weight, gains);
      } else if (window.size() < postings.size) {
        complete(postings, window, weight, gains);
      }
    }
  }
}

// Adds one feature's products to the sums, and lists all its items. To list only those that are
// new would make each step of the loop wait for the one before.
void NeighbourSearch::accumulate(SparseRow postings, Range window, float weight,
                                 const float* gains) {
  float* sums = own_.sums;
  for (uint32_t entry = window.begin; entry < window.end; ++entry) {
    const uint32_t item = postings.columns[entry];
    const float value = postings.values[entry];
    sums[item] += weight * (gains == nullptr ? value : value * gains[item]);
  }
  list(postings.columns + window.begin, window.size());
  cut_short_ |= window.size() < postings.size;
}

// Adds the products that lay outside a common feature's window, for the candidates that are left.
void NeighbourSearch::complete(SparseRow postings, Range window, float weight, const float* gains) {
  const uint32_t first_met = postings.columns[window.begin];
  const uint32_t last_met = postings.columns[window.end - 1];
  for (uint32_t place = 0; place < found_.count; ++place) {
    const uint32_t item = found_.items[place];
    if (item >= first_met && item <= last_met) continue;
    const float value = value_at(postings, item);
    found_.scores[place] += weight * (gains == nullptr ? value : value * gains[item]);
  }
}

// ---- Dense rows: the items of the nearest cells ----

void NeighbourSearch::find_cells(const float* query, uint32_t count) {
  found_.count = catalogue_.postings.row_count;
  catalogue_.kernels->score_rows(query, catalogue_.pivots, found_.count, found_.scores);
  for (uint32_t cell = 0; cell < found_.count; ++cell) {
    found_.items[cell] = cell;
    found_.scores[cell] += 2;  // Only positive scores are kept, and any cell may be the nearest.
  }
  work_ += found_.count;
  keep(count, Order::best_first);
}

void NeighbourSearch::run_dense() {
  const float* query =
      catalogue_.dense_rows[catalogue_.newcomers ? catalogue_.item_count() + row_ : row_];
  find_cells(query, probed_cells);
  uint32_t cells[probed_cells];
  const uint32_t cell_count = std::exchange(found_.count, 0);
  std::copy_n(found_.items, cell_count, cells);
  const uint32_t limit = 2 * catalogue_.search_limit;
  for (uint32_t probe = 0; probe < cell_count && found_.count < limit; ++probe) {
    const SparseRow postings = row_of(catalogue_.postings, cells[probe]);
    const Range window = window_of(postings, limit - found_.count);
    const uint32_t first = catalogue_.postings.offsets[cells[probe]] + window.begin;
    float* scores = found_.scores + found_.count;
    catalogue_.kernels->score_rows(query,
                                   {catalogue_.rows_by_cell[first], catalogue_.rows_by_cell.stride},
                                   window.size(), scores);
    const SparseRow met = {postings.columns + window.begin, nullptr, window.size()};
    if (value_at(met, self_) != 0) scores[place_of(met, self_)] = 0;
    list(met.columns, met.size);
  }
  if (catalogue_.item_clusters != nullptr) {
    const SparseRow clusters = row_of(*catalogue_.item_clusters, row_);
    for (uint32_t place = 0; place < found_.count; ++place) {
      float shared = 0;
      for (uint32_t member = 0; member < clusters.size; ++member) {
        const float* gains = catalogue_.gains[clusters.columns[member]];
        shared += gains[row_] * gains[found_.items[place]];
      }
      found_.scores[place] *= shared;
    }
  }
  keep(catalogue_.neighbour_count, Order::by_item);
}

}  // namespace lorank
