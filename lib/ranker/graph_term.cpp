#include "ranker/graph_term.hpp"

#include <cfloat>

#include "core/top_k.hpp"
#include "ranker/ranker.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

static_assert(LORANK_MAX_ROWS <= LORANK_MAX_ENTRIES / neighbour_count);

// Of one item, where they are counted only to choose its neighbours from.
constexpr uint32_t own_links = 16;

// Steps on some graphs. Every item steps from its neighbours' old rows, so the order of the items
// does not matter: a round writes the spare rows, and the next copies them back.
struct Pull {
  Ranker& ranker;
  void* scratch;
  WeightedGraph graphs[max_graphs];
  uint32_t graph_count;
  float step_size;  // 0: they are rounds of smoothing.

  void add(const Transposition& graph, float weight) {
    graphs[graph_count++] = {graph.matrix, weight / 2};
    graphs[graph_count++] = {graph.result(), weight / 2};
  }

  uint32_t write_spare_rows(Range places) const {
    const RankerScratch& layout = ranker.scratch;
    const uint32_t* const items = layout.active_items.in(scratch) + places.begin;
    float strengths[max_pulled_items];
    for (uint32_t i = 0; i < places.size(); ++i) {
      const float rate = step_size / std::sqrt(layout.item_states.in(scratch)[items[i]].squares);
      const float boost = ranker.tables.user_counts.in(&ranker)[items[i]] == 0 ? cold_boost : 1;
      strengths[i] = step_size == 0 ? smoothing_strength : 2 * rate * boost;
    }
    float* const spare = layout.spare_items.in(scratch) + places.begin * ranker.items().stride;
    return places.size() +
           kernels<PairwiseKernels>(ranker.options.isa)
               .pull(ranker.items(), {items, strengths, places.size()}, graphs, graph_count, spare);
  }

  uint32_t copy_back(Range places, bool to_length_1) const {
    const Rows<float> rows = ranker.items();
    for (uint32_t place = places.begin; place < places.end; ++place) {
      float* const row = rows[ranker.scratch.active_items.in(scratch)[place]];
      std::copy_n(ranker.scratch.spare_items.in(scratch) + place * rows.stride, rows.stride, row);
      if (!to_length_1) continue;
      const float scale = 1 / std::max(norm_of(row, ranker.options.rank), FLT_MIN);
      for (uint32_t k = 0; k < ranker.options.rank; ++k) row[k] *= scale;
    }
    return places.size();
  }

  void run(uint32_t step_count, const lorank_executor* executor) const {
    const uint32_t item_count = ranker.active.items;
    const auto on_items = [&](Schedule::RunUnit run_unit) {
      ranker.steps.evenly(executor, row_block_count(item_count), item_count, max_pulled_items,
                          run_unit);
    };
    ranker.steps.nest(step_count, [&](uint32_t step) {
      const bool ends_smoothing = step_size == 0 && step + 1 == step_count;
      on_items([&](const Unit& unit) { return write_spare_rows(unit.rows); });
      on_items([&](const Unit& unit) { return copy_back(unit.rows, ends_smoothing); });
    });
  }
};

}  // namespace

void EdgeArrays::lay_out(uint32_t item_count, uint32_t edge_count, Arena& arena) {
  offsets = arena.take<uint32_t>(item_count + 1);
  columns = arena.take<uint32_t>(edge_count);
  values = arena.take<float>(edge_count);
}

Transposition EdgeArrays::of(const lorank_matrix& graph, void* scratch) const {
  return {graph, offsets.in(scratch), columns.in(scratch), values.in(scratch)};
}

void NeighbourGraph::lay_out(const lorank_matrix& interactions, bool counts_links, uint32_t workers,
                             Arena& arena) {
  item_count_ = interactions.column_count;
  counts_links_ = counts_links;
  forth_.lay_out(item_count_, neighbour_count * item_count_, arena);
  back_.lay_out(item_count_, neighbour_count * item_count_, arena);
  if (!counts_links) return;
  links_.lay_out(interactions, {}, item_count_, workers, arena);
  link_count_ = link_room(item_count_, own_links);
  mix_ = take_mix(arena, item_count_, 0, link_count_);
}

Transposition NeighbourGraph::edges(void* scratch) const {
  const uint32_t* const offsets = forth_.offsets.in(scratch);
  return back_.of({item_count_, item_count_, neighbour_count * item_count_, offsets,
                   forth_.columns.in(scratch), forth_.values.in(scratch)},
                  scratch);
}

void NeighbourGraph::choose(const Mix& mix, uint32_t item, void* scratch) {
  uint32_t* const offsets = forth_.offsets.in(scratch);
  if (item == 0) offsets[0] = 0;
  TopK best(forth_.columns.in(scratch) + offsets[item], forth_.values.in(scratch) + offsets[item],
            neighbour_count);
  // Rare items that share their one user would look closest, and say least.
  for (const Link& link : mix.links_from(item)) {
    if (!link.is_of_one_user()) best.offer(link.item(), std::sqrt(link.closeness()));
  }
  for (uint32_t place = 0; place < best.count(); ++place) total_weight_ += best.score(place);
  offsets[item + 1] = offsets[item] + best.count();
}

void NeighbourGraph::find(Ranker& ranker, const lorank_matrix& interactions,
                          const lorank_workspace& workspace) {
  Schedule& steps = ranker.steps;
  void* const scratch = workspace.scratch;
  if (counts_links_) {
    if (steps.once()) *mix_.in(scratch) = Mix::of_links(item_count_, link_count_, false);
    links_.run(steps, {interactions, {}, nullptr, false}, *mix_.in(scratch), workspace);
  }
  const Mix& mix = counts_links_ ? *mix_.in(scratch) : *ranker.mixer.whole_mix(&ranker);
  steps.for_each(item_count_, most_links, [&](uint32_t item) { choose(mix, item, scratch); });
  edges(scratch).run(steps);
}

void smooth_items(Ranker& ranker, const lorank_matrix* given, const lorank_workspace& workspace) {
  Pull pull = {ranker, workspace.scratch, {}, 0, 0};
  pull.add(ranker.neighbours.edges(workspace.scratch),
           ranker.options.neighbour_weight * ranker.neighbours.unit(ranker.active.items));
  if (ranker.options.graph_weight > 0)
    pull.add(ranker.scratch.given_back_edges.of(*given, workspace.scratch),
             ranker.options.graph_weight);
  pull.run(smoothing_count, workspace.executor);
}

// The last epoch always has one.
void pull_items(Ranker& ranker, const lorank_matrix* given, const lorank_workspace& workspace) {
  const lorank_ranker_options& options = ranker.options;
  const uint32_t epoch = ranker.progress.pass_count - 1;
  const uint32_t interval = options.graph_weight > 0 ? 1 : neighbour_interval;
  void* const scratch = workspace.scratch;
  Pull pull = {ranker, scratch, {}, 0, static_cast<float>(interval) * ranker.step_size(epoch)};
  if (options.neighbour_weight > 0)
    pull.add(ranker.neighbours.edges(scratch),
             options.neighbour_weight * ranker.neighbours.unit(ranker.active.items));
  if (options.graph_weight > 0)
    pull.add(ranker.scratch.given_back_edges.of(*given, scratch), options.graph_weight);
  const bool is_due = pull.graph_count > 0 && (options.epoch_count - 1 - epoch) % interval == 0;
  if (is_due) pull.run(1, workspace.executor);
}

}  // namespace lorank
