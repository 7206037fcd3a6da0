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
  LORANK_TRY(
      require(is_auto_or_up_to(options.weight_decay, 1e6F) &&
                  is_auto_or_up_to(options.graph_weight, 1e6F) &&
                  is_auto_or_up_to(options.neighbour_weight, 1e6F) && options.climf_weight >= 0 &&
                  options.climf_weight <= 1e6F,
              "weight decay, graph weight, neighbour weight and CLiMF weight must be from 0 to 1e6",
              error));
  return require(options.mix <= LORANK_NO_MIX, "the mix is neither on, off nor auto", error);
}

// More blocks feed more threads, but shorten each visit to a user, whose cost is then shared by
// fewer updates. A task must also outlast the start of a thread.
constexpr uint32_t least_entries_per_task = 16384;

uint32_t default_block_count(DataSize data, uint32_t candidates) {
  constexpr uint32_t least_entries_per_visit = 6;
  constexpr uint32_t least_items = 16;
  // With one candidate an update takes half as long.
  const uint32_t work = candidates == 1 ? data.entries / 2 : data.entries;
  uint32_t count = 1;
  for (uint32_t more = 2; more <= LORANK_MAX_BLOCKS; more *= 2) {
    if (work / (more * more) < least_entries_per_task) break;
    if (data.items / more < least_items) break;
    if (data.entries / more / least_entries_per_visit < data.users && more > 2) break;
    count = more;
  }
  return count;
}

float entries_per(uint32_t count, DataSize data) {
  return static_cast<float>(data.entries) / static_cast<float>(std::max<uint32_t>(count, 1));
}

// The hardest of many is too often an item that the user would like. A large catalogue and short
// histories make that rarer. Candidates are scored in fours.
uint32_t default_candidates(DataSize data) {
  constexpr float items_per_candidate = 64;  // With one item a user.
  const float history = std::max(1.0F, entries_per(data.users, data));
  const auto ideal = static_cast<uint32_t>(static_cast<float>(data.items) /
                                           (items_per_candidate * std::sqrt(history)));
  return ideal == 0 ? 2 : round_up(std::min(ideal, most_default_candidates), 4);
}

// Quality still rises slowly at 48 epochs, but they should take less time than ALS would. Small
// data can afford more, and so can the cheap epochs of few candidates. Very large data gets fewer.
uint32_t default_epoch_count(DataSize data, uint32_t candidates, bool is_plain) {
  constexpr uint32_t most_epochs = 100;
  const float usual_epochs = candidates <= 8 && !is_plain ? 80 : 48;
  constexpr uint32_t fewest_epochs = 20;
  constexpr uint32_t plain_epochs = 40;    // Without hard negatives, for any larger data.
  constexpr float small_entries = 4.8e4F;  // Between these two, a run has the usual epochs.
  constexpr float large_entries = 3e6F;
  const auto entries = static_cast<float>(data.entries + 1);
  const float usual_entries =
      is_plain ? small_entries : std::clamp(entries, small_entries, large_entries);
  const auto ideal = static_cast<uint32_t>(usual_epochs * std::sqrt(usual_entries / entries));
  return std::clamp(ideal, is_plain ? plain_epochs : fewest_epochs, most_epochs);
}

// A short run needs long steps to get there, and a long one gains by less noise.
float default_step_size(uint32_t epoch_count) {
  constexpr float for_one_epoch = 8;
  constexpr float shortest = 0.8F;
  constexpr float longest = 1.5F;
  return std::clamp(for_one_epoch / std::sqrt(static_cast<float>(epoch_count)), shortest, longest);
}

// Rows with more entries behind them need less holding back. So do rows that neighbours hold, and
// easy negatives, whose slopes are small.
float default_weight_decay(DataSize data, const lorank_ranker_options& options) {
  constexpr float with_hard_negatives = 0.24F;
  constexpr float with_neighbours = 0.19F;
  constexpr float with_uniform_negatives = 0.09F;
  constexpr float entries_of_any_row = 13;  // Keeps the decay moderate on the thinnest data.
  const float hard = options.neighbour_weight == 0 ? with_hard_negatives : with_neighbours;
  return (options.candidates == 1 ? with_uniform_negatives : hard) /
         std::sqrt(entries_of_any_row + entries_per(data.users + data.items, data));
}

// A gentle pull, as nothing is known of how well the caller's graph fits the users' tastes.
float default_graph_weight(const lorank_matrix& graph, DataSize data) {
  constexpr float pull = 0.3F;  // On an item whose edges add up to the mean.
  constexpr float least_sum = 1e-20F;
  const float mean_sum = mean_of(entries_of(graph, {0, graph.entry_count}), data.items);
  return mean_sum > least_sum ? pull / mean_sum : 0;
}

// Published CLiMF has no negatives to balance its steps, and does best with short ones.
constexpr float published_step_size = 0.1F;
constexpr float published_weight_decay = 0.001F;

bool is_plain(const lorank_ranker_options& options) {
  return options.candidates == 1 || options.loss == LORANK_CLIMF_PUBLISHED;
}

}  // namespace

Status check_options(lorank_ranker_options& options, lorank_error* error) {
  LORANK_TRY(check_ranges(options, error));
  if (options.mix == 0) options.mix = is_plain(options) ? LORANK_NO_MIX : LORANK_MIX;
  return choose_isa(options.isa, error);
}

void settle(lorank_ranker_options& options, DataSize data, const lorank_matrix* graph) {
  const bool published = options.loss == LORANK_CLIMF_PUBLISHED;
  if (options.candidates == 0) options.candidates = default_candidates(data);
  // The published sum over pairs needs all of a user's items in one block.
  if (options.block_count == 0) {
    options.block_count = published ? 1 : default_block_count(data, options.candidates);
  }
  // A block must have room for a positive and a negative.
  options.block_count = std::clamp<uint32_t>(data.items / 2, 1, options.block_count);
  if (options.epoch_count == 0)
    options.epoch_count = default_epoch_count(data, options.candidates, is_plain(options));
  const lorank_matrix counts = {data.users, data.items, data.entries, nullptr, nullptr, nullptr};
  if (data.entries == 0 || data.entries > most_entries_for_neighbours(options, counts))
    options.neighbour_weight = 0;
  if (options.step_size == LORANK_AUTO) {
    options.step_size = published ? published_step_size : default_step_size(options.epoch_count);
  }
  if (options.weight_decay == LORANK_AUTO) {
    options.weight_decay = published ? published_weight_decay : default_weight_decay(data, options);
  }
  if (graph == nullptr) {
    options.graph_weight = 0;
  } else if (options.graph_weight == LORANK_AUTO) {
    options.graph_weight = default_graph_weight(*graph, data);
  }
}

uint32_t most_blocks(const lorank_ranker_options& options, uint32_t entry_count) {
  if (options.block_count != 0) return options.block_count;
  return default_block_count({0, LORANK_MAX_ROWS, entry_count}, options.candidates);
}

// Neighbours do not repay their memory to a small trainer, nor their time to a short run. Nor do
// they help items that have many users each. Textbook BPR and published CLiMF have none.
uint32_t most_entries_for_neighbours(const lorank_ranker_options& options,
                                     const lorank_matrix& counts) {
  constexpr uint32_t least_entries = 32768;
  constexpr uint32_t least_epochs = 10;
  constexpr uint64_t most_entries_per_item = 100;
  if (options.neighbour_weight != LORANK_AUTO)
    return options.neighbour_weight == 0 ? 0 : counts.entry_count;
  const bool is_short = options.epoch_count != 0 && options.epoch_count < least_epochs;
  if (is_plain(options) || is_short || counts.entry_count < least_entries) return 0;
  return static_cast<uint32_t>(
      std::min<uint64_t>(counts.entry_count, most_entries_per_item * counts.column_count));
}

// An item's three cosines add up to nearly 1 in well-filled data. A larger sum comes from rare
// items that share their few users, which says little, so the pull falls as the sum rises.
float default_neighbour_weight(double total_weight, DataSize data) {
  constexpr float pull_at_sum_1 = 2;
  constexpr float strongest_pull = 2.5F;
  const float mean_sum = static_cast<float>(total_weight) / static_cast<float>(data.items);
  return mean_sum > 0 ? std::min(pull_at_sum_1 / mean_sum, strongest_pull) / mean_sum : 0;
}

// The sum of the weights is concave in the scale, so Newton's method rises to it from 0. Each round
// allows for the weights that the last one capped.
float find_weight_scale(SparseRow entries) {
  constexpr uint32_t round_limit = 32;  // Keeps the time linear, whatever the values.
  float scale = 0;
  for (uint32_t round = 0; round < round_limit; ++round) {
    double weight_left = count_held(entries);
    double roots = 0;
    for (uint32_t entry = 0; entry < entries.size; ++entry) {
      const float root = std::sqrt(entries.value(entry));
      const bool capped = scale * root > most_weight;
      weight_left -= static_cast<double>(capped ? most_weight : 0);
      roots += static_cast<double>(capped ? 0 : root);
    }
    const float next = roots > 0 ? static_cast<float>(weight_left / roots) : 0;
    if (next <= 1.001F * scale) break;
    scale = next;
  }
  return scale;
}

}  // namespace lorank
