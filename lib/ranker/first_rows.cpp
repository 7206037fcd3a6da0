// The start of a run: which rows are active, the defaults that follow, and where the rows begin.
#include <cmath>

#include "core/random.hpp"
#include "ranker/ranker.hpp"

namespace lorank {
namespace {

bool is_trained(const float* row, uint32_t rank) {
  return std::any_of(row, row + rank, [](float value) { return value != 0; });
}

void copy_start(Ranker& ranker, const Model& start) {
  for (const uint32_t side : {LORANK_USERS, LORANK_ITEMS}) {
    const Rows<float> rows = side == LORANK_USERS ? ranker.users() : ranker.items();
    for (uint32_t row = 0; row < row_count(start, side); ++row)
      copy_row(start, side, row, rows[row]);
  }
}

void clear(float* row, uint32_t rank) { std::fill_n(row, rank, 0.0F); }

// Users start at zero. One with no items stays there, whatever a start had for them.
void start_users(Ranker& ranker, const lorank_matrix& data, void* memory) {
  for (uint32_t user = 0; user < data.row_count; ++user) {
    const uint32_t held = count_held(row_of(data, user));
    if (held == 0) {
      clear(ranker.users()[user], ranker.options.rank);
      continue;
    }
    ++ranker.active.users;
    ranker.active.entries += held;
    ranker.scratch.user_squares.in(memory)[user] = first_squares(
        is_trained(ranker.users()[user], ranker.options.rank) ? static_cast<float>(held) : 0);
  }
}

// Whether the start placed an item by other means than its users.
bool was_cold(const Model& start, uint32_t item) {
  return start.user_counts != nullptr && user_count_of(start, item) == 0;
}

// The list of active items first holds each item's number of users.
void count_users(Ranker& ranker, const lorank_matrix& data, void* memory) {
  uint32_t* const counts = ranker.scratch.active_items.in(memory);
  std::fill_n(counts, data.column_count, 0);
  const SparseRow all = entries_of(data, {0, data.entry_count});
  for (uint32_t entry = 0; entry < all.size; ++entry) {
    counts[all.columns[entry]] += all.holds(entry) ? 1 : 0;
  }
}

// Here and below, `graph` is null if it has no say.
bool is_active(const Ranker& ranker, uint32_t item, const lorank_matrix* graph, void* memory) {
  const uint32_t* const back = ranker.scratch.given_back_edges.offsets.in(memory);
  return ranker.scratch.active_items.in(memory)[item] > 0 ||
         (graph != nullptr &&
          (back[item] < back[item + 1] || count_held(row_of(*graph, item)) > 0));
}

// New weights need new vectors, which take no longer if the run has all its epochs. But an item
// that only the start can place would be lost among those.
bool starts_afresh(Ranker& ranker, const lorank_ranker_input& input, const lorank_matrix* graph,
                   const Model& start, void* memory) {
  if (!ranker.has_mix() || ranker.options.epoch_count != 0 || start.mix == nullptr ||
      !ranker.mixer.has_outgrown(*mix_of(start), ranker, input))
    return false;
  for (uint32_t item = 0; item < row_count(start, LORANK_ITEMS); ++item) {
    if (!is_active(ranker, item, graph, memory) && was_cold(start, item) && is_listed(start, item))
      return false;
  }
  return true;
}

void start_items(Ranker& ranker, const lorank_matrix& data, const lorank_matrix* graph,
                 const Model& start, void* memory) {
  const RankerScratch& scratch = ranker.scratch;
  uint32_t* const list =
      scratch.active_items.in(memory);  // Filled from the front, over the counts.
  const uint32_t rank = ranker.options.rank;
  const float spread = first_spread / std::sqrt(static_cast<float>(rank));
  uint64_t pair_count = 0;
  for (uint32_t item = 0; item < data.column_count; ++item) {
    const auto user_count = static_cast<float>(list[item]);
    pair_count += uint64_t{list[item]} * list[item];
    ranker.tables.user_counts.in(&ranker)[item] = user_count;
    ranker.tables.popularity.in(&ranker)[item] = user_count;
    scratch.item_blocks.in(memory)[item] = 0;
    float* const row = ranker.items()[item];
    // Otherwise, what a start knew of an item that no one has now came from users who are gone.
    if (list[item] == 0 && !was_cold(start, item)) clear(row, rank);
    if (!is_active(ranker, item, graph, memory)) continue;
    const bool trained = is_trained(row, rank);
    Random random(ranker.options.seed, ranker.active.items);
    for (uint32_t k = 0; k < rank && !trained; ++k) row[k] = spread * random.signed_unit();
    scratch.item_states.in(memory)[item] = {first_squares(trained ? user_count : 0), 0, 0};
    list[ranker.active.items++] = item;
  }
  const auto entries = static_cast<float>(ranker.active.entries);
  ranker.active.even_items = entries * entries / std::max(1.0F, static_cast<float>(pair_count));
}

// Lists the visits, cuts them into a run for each block, of about equal work, and counts the users
// who have no negative. All of a user's visits are in one run.
void list_visits(Ranker& ranker, const lorank_matrix& data, void* memory) {
  const uint32_t block_count = ranker.options.block_count;
  uint32_t* const edges = ranker.scratch.visit_edges.in(memory);
  const uint32_t all_work = ranker.active.users + ranker.active.entries;
  uint32_t block = 0;
  for (uint32_t user = 0, work = 0; user < data.row_count; ++user) {
    const uint32_t held = count_held(row_of(data, user));
    if (held == 0) continue;
    while (block < block_count && work >= even_part(all_work, block, block_count).begin) {
      edges[block++] = ranker.visit_count;
    }
    work += 1 + held;
    const uint16_t pieces = piece_count(ranker.options, ranker.active, held);
    for (uint16_t piece = 0; piece < pieces; ++piece) {
      ranker.scratch.visits.in(memory)[ranker.visit_count++] = {user, piece, pieces};
    }
    if (held == ranker.active.items && ranker.options.loss != LORANK_CLIMF_PUBLISHED) {
      ++ranker.progress.skipped_rows;
    }
  }
  std::fill(edges + block, edges + block_count + 1, ranker.visit_count);
}

}  // namespace

void Ranker::start(const Input& input, const lorank_workspace& workspace) {
  const lorank_matrix& data = *input.interactions;
  void* const memory = workspace.scratch;
  std::fill(users()[0], users()[row_count], 0.0F);
  std::fill(items()[0], items()[column_count], 0.0F);
  const Model first = input.start == nullptr ? Model{} : *input.start;
  for (uint32_t item = 0; item < column_count; ++item) {
    tables.retired.in(this)[item] =
        item < lorank::row_count(first, LORANK_ITEMS) && is_retired(first, item);
  }
  if (has_mix()) mixer.start(*this, input);
  const lorank_matrix* graph = options.graph_weight == 0 ? nullptr : input.graph;
  if (graph != nullptr) transpose(scratch.given_back_edges.of(*graph, memory));
  count_users(*this, data, memory);
  is_warm = input.start != nullptr && !starts_afresh(*this, input, graph, first, memory);
  if (is_warm) copy_start(*this, first);
  start_users(*this, data, memory);
  start_items(*this, data, graph, first, memory);
  settle(options, active, graph);
  if (has_mix()) mixer.plan_trial(*this, input, is_warm ? &first : nullptr);
  tables.prior.draw(this, data, tables.user_counts.in(this));
  list_visits(*this, data, memory);
  if (options.weighted != 0) weight_scale = find_weight_scale(entries_of(data, {0, entry_count}));
  std::fill_n(scratch.blocks.in(memory), options.block_count, ItemBlock{});
  progress.pass_limit = options.epoch_count;
  progress.block_count = options.block_count;
}

}  // namespace lorank
