// Puts some users' questions to a model and to each simple rule, and adds up their metrics.
#pragma once

#include <cstdint>

#include "counts/past.hpp"
#include "kernels/tile.hpp"

namespace lorank {

// A rule that gives everyone the same scores. One search then says how many items reach any score.
struct SharedScores {
  const float* by_item;  // Not negative.
  const float* falling;  // Those of the items on offer.
};

// What every worker reads.
struct Exam {
  const Model& model;
  const lorank_evaluation_options& options;
  Past train;
  Past test;
  uint32_t item_count;  // The model's, with its overlay's.
  uint32_t offered_count;
  // The items, as tile.hpp packs them. After its factors each has 0, or minus infinity if it is not
  // on offer.
  const float* panels;
  SharedScores popularity;
  SharedScores recent_popularity;
  const Mix* follow_counts;

  bool is_offered(uint32_t item) const { return item < item_count && is_listed(model, item); }
};

// The questions that share one pass over the items.
constexpr uint32_t questions_per_strip = 4 * tile_rows;

// For one worker, where the data has that many columns.
size_t examiner_size(const Model& model, uint32_t column_count);

// Adds to the counts and the sums of the metrics. Returns the work done.
size_t examine(const Exam& exam, Range users, uint32_t column_count, void* scratch,
               lorank_evaluation& sums);

}  // namespace lorank
