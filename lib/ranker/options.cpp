#include "ranker/options.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/pairwise.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

bool is_auto_or_up_to(float value, float limit) {
  return value == LORANK_AUTO || (value >= 0 && value <= limit);
}

Status check_ranges(const lorank_ranker_options& options, lorank_error* error) {
  LORANK_TRY(require(options.loss >= LORANK_BPR && options.loss <= LORANK_CLIMF_PUBLISHED,
                     "the loss is not one of a ranker's", error));
  LORANK_TRY(require(options.rank >= 1 && options.rank <= LORANK_MAX_RANK,
                     "the rank must be from 1 to 1024", error));
  LORANK_TRY(
      require(options.candidates <= max_candidates, "candidates must be at most 1024", error));
  LORANK_TRY(require(options.block_count <= LORANK_MAX_BLOCKS, "blocks must be at most 64", error));
  LORANK_TRY(require(is_auto_or_up_to(options.step_size, 1e32F) && options.step_size != 0,
                     "the step size must be above 0 and at most 1e32", error));
  LORANK_TRY(require(is_auto_or_up_to(options.weight_decay, 1e6F) &&
                         is_auto_or_up_to(options.graph_weight, 1e6F) &&
                         options.climf_weight >= 0 && options.climf_weight <= 1e6F,
                     "weight decay, graph weight and CLiMF weight must be from 0 to 1e6", error));
  return require(
      options.user_capacity <= LORANK_MAX_ROWS && options.item_capacity <= LORANK_MAX_ROWS,
      "a capacity must be at most 2^28", error);
}

// More blocks feed more threads, but shorten each visit to a user, whose cost is then shared by
// fewer updates. Hard negatives make a task about twice as long.
uint32_t default_block_count(const lorank_matrix& data, uint32_t candidates) {
  const uint32_t least_entries_per_task = candidates == 1 ? 32768 : 16384;
  constexpr uint32_t least_entries_per_visit = 6;
  constexpr uint32_t least_items = 16;
  uint32_t count = 1;
  for (uint32_t more = 2; more <= LORANK_MAX_BLOCKS; more *= 2) {
    if (data.entry_count / (more * more) < least_entries_per_task) break;
    if (data.column_count / more < least_items) break;
    if (data.entry_count / more / least_entries_per_visit < data.row_count && more > 2) break;
    count = more;
  }
  return count;
}

float entries_per(uint32_t count, const lorank_matrix& data) {
  return static_cast<float>(data.entry_count) / static_cast<float>(std::max<uint32_t>(count, 1));
}

// The hardest of many is too often an item that the user would like. A large catalogue and short
// histories make that rarer. Candidates are scored in fours.
uint32_t default_candidates(const lorank_matrix& data) {
  const float history = std::max(1.0F, entries_per(data.row_count, data));
  const float ideal = static_cast<float>(data.column_count) / (80 * std::sqrt(history));
  return ideal < 1 ? 2 : round_up(std::min<uint32_t>(static_cast<uint32_t>(ideal), 48), 4);
}

// An epoch with few candidates teaches less, and costs less.
uint32_t default_epoch_count(const lorank_matrix& data, uint32_t candidates) {
  const float ideal = 10500 / std::sqrt(static_cast<float>(data.entry_count + 1));
  return std::clamp<uint32_t>(static_cast<uint32_t>(ideal),
                              std::max<uint32_t>(15, 1000 / (candidates + 24)), 100);
}

// A short run needs long steps to get there, and a long one gains by less noise.
float default_step_size(uint32_t epoch_count) {
  return std::clamp(5.7F / std::sqrt(static_cast<float>(epoch_count)), 0.8F, 1.5F);
}

// Rows with more entries behind them need less holding back. So do easy negatives, whose slopes
// are small.
float default_weight_decay(const lorank_matrix& data, uint32_t candidates) {
  return (candidates == 1 ? 0.09F : 0.24F) /
         std::sqrt(13 + entries_per(data.row_count + data.column_count, data));
}

}  // namespace

Status check_options(lorank_ranker_options& options, const lorank_matrix& interactions,
                     lorank_error* error) {
  LORANK_TRY(check_ranges(options, error));
  LORANK_TRY(choose_isa(options.isa, error));
  if (interactions.row_count > options.user_capacity ||
      interactions.column_count > options.item_capacity) {
    return fail(error, LORANK_FULL, "the data is {} x {} and the capacity {} x {}",
                interactions.row_count, interactions.column_count, options.user_capacity,
                options.item_capacity);
  }
  return LORANK_OK;
}

lorank_ranker_options settled(lorank_ranker_options options, const lorank_matrix& counts) {
  const bool published = options.loss == LORANK_CLIMF_PUBLISHED;
  if (options.candidates == 0) options.candidates = default_candidates(counts);
  // The published sum over pairs needs all of a user's items in one block.
  if (options.block_count == 0)
    options.block_count = published ? 1 : default_block_count(counts, options.candidates);
  // A block must have room for a positive and a negative.
  options.block_count = std::clamp<uint32_t>(counts.column_count / 2, 1, options.block_count);
  if (options.epoch_count == 0)
    options.epoch_count =
        default_epoch_count(counts, published ? max_candidates : options.candidates);
  if (options.step_size == LORANK_AUTO)
    options.step_size = published ? 0.1F : default_step_size(options.epoch_count);
  if (options.weight_decay == LORANK_AUTO) {
    options.weight_decay = published ? 0.001F : default_weight_decay(counts, options.candidates);
  }
  return options;
}

float default_graph_weight(const lorank_matrix& graph) {
  const float mean_row_sum = mean_of(entries_of(graph, {0, graph.entry_count}), graph.row_count);
  return mean_row_sum > 1e-20F ? 0.3F / mean_row_sum : 0;
}

}  // namespace lorank
