#include "ranker/options.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/pairwise.hpp"
#include "ranker/spectral_start.hpp"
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
// fewer updates. A task must also outlast the waking of a thread.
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

float default_graph_weight(const lorank_matrix& graph, DataSize data) {
  constexpr float least_sum = 1e-20F;
  const float mean_sum = mean_of(entries_of(graph, {0, graph.entry_count}), data.items);
  return mean_sum > least_sum ? default_graph_pull / mean_sum : 0;
}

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
  if (options.epoch_count == 0) options.epoch_count = default_epoch_count(data, is_plain(options));
  const lorank_matrix counts = {data.users, data.items, data.entries, nullptr, nullptr, nullptr};
  if (data.entries == 0 || !may_have_neighbours(options, counts)) options.neighbour_weight = 0;
  if (options.neighbour_weight == LORANK_AUTO)
    options.neighbour_weight = default_neighbour_weight(data, graph != nullptr);
  if (options.step_size == LORANK_AUTO) {
    options.step_size =
        published ? published_step_size
                  : default_step_size(data, options.epoch_count,
                                      has_spectral_start(options, data.users, data.items));
  }
  if (options.weight_decay == LORANK_AUTO) {
    options.weight_decay =
        published ? published_weight_decay
                  : default_weight_decay(data, options.candidates, options.neighbour_weight != 0);
  }
  if (graph == nullptr) {
    options.graph_weight = 0;
  } else if (options.graph_weight == LORANK_AUTO) {
    options.graph_weight = default_graph_weight(*graph, data);
  }
}

uint32_t most_blocks(const lorank_ranker_options& options, uint32_t entry_count) {
  if (options.block_count != 0) return options.block_count;
  return default_block_count({0, LORANK_MAX_ROWS, entry_count, 0}, options.candidates);
}

// Neighbours do not repay their memory to a small trainer. Textbook BPR and published CLiMF have
// none.
bool may_have_neighbours(const lorank_ranker_options& options, const lorank_matrix& counts) {
  if (options.neighbour_weight != LORANK_AUTO) return options.neighbour_weight != 0;
  return !is_plain(options) && counts.entry_count >= small_entry_count;
}

bool has_spectral_start(const lorank_ranker_options& options, uint32_t user_count,
                        uint32_t item_count) {
  return !is_plain(options) && SpectralStart::suits(options.rank, user_count, item_count);
}

// Each visit reads all of the user's entries in its block, so their number has a limit. The
// published sum over pairs needs all of a user's items at once.
uint16_t piece_count(const lorank_ranker_options& options, DataSize data, uint32_t entry_count) {
  constexpr uint32_t most_visits = 32;
  if (options.loss == LORANK_CLIMF_PUBLISHED) return 1;
  return static_cast<uint16_t>(divide_up(
      std::min(divide_up(entry_count, piece_size(data)), most_visits), options.block_count));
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
      const bool capped = scale * root > most_entry_weight;
      weight_left -= static_cast<double>(capped ? most_entry_weight : 0);
      roots += static_cast<double>(capped ? 0 : root);
    }
    const float next = roots > 0 ? static_cast<float>(weight_left / roots) : 0;
    if (next <= 1.001F * scale) break;
    scale = next;
  }
  return scale;
}

}  // namespace lorank
