#include "ranker/graph_term.hpp"

#include <cfloat>

#include "ranker/ranker.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

// On validation parts, six neighbours did worse than three, and a wider search no better.
constexpr uint32_t neighbour_count = 3;
constexpr uint32_t search_limit = 256;

// All that is known of an item that no one has is its neighbours, so they pull it this much harder.
constexpr float cold_boost = 500;

// In a round of smoothing, neighbours pull so hard that little is left of an item's own row.
constexpr float smoothing_strength = 10;

// Lays the builder out in these buffers, which are null to measure. No count that a ranker accepts
// is refused, and the ranker's own arena notices a size that overflows.
GraphBuilder plan_builder(const lorank_matrix& counts, uint32_t workers, void* state,
                          void* scratch) {
  static_assert(LORANK_MAX_ROWS <= LORANK_MAX_ENTRIES / neighbour_count);
  GraphBuilder builder{};
  builder.worker_count = workers;
  builder.options = GraphBuilder::defaults;
  builder.options.neighbour_count = neighbour_count;
  builder.options.search_limit = search_limit;
  builder.ignores_values = true;
  if (lay_out_job(builder, {{nullptr, &counts, nullptr, nullptr}}, state, scratch, nullptr) !=
      LORANK_OK) {
    builder.scratch_extent.size = SIZE_MAX;
  }
  return builder;
}

}  // namespace

void BackEdges::lay_out(uint32_t item_count, uint32_t edge_count, Arena& arena) {
  offsets = arena.take<uint32_t>(item_count + 1);
  columns = arena.take<uint32_t>(edge_count);
  values = arena.take<float>(edge_count);
}

Transposition BackEdges::of(const lorank_matrix& graph, void* scratch) const {
  return {graph, offsets.in(scratch), columns.in(scratch), values.in(scratch)};
}

void NeighbourGraph::lay_out(const lorank_matrix& counts, uint32_t workers, Arena& arena) {
  counts_ = counts;
  workers_ = workers;
  const GraphBuilder measured = plan_builder(counts, workers, nullptr, nullptr);
  builder_state_ = arena.take<char>(measured.state_extent.size);
  builder_scratch_ = arena.take<char>(measured.scratch_extent.size);
  back_.lay_out(counts.column_count, neighbour_count * counts.column_count, arena);
}

GraphBuilder& NeighbourGraph::builder(void* scratch) const {
  return *Slot<GraphBuilder>{builder_state_.offset}.in(scratch);
}

void NeighbourGraph::start(const lorank_matrix& interactions, uint32_t isa,
                           const lorank_workspace& workspace) {
  void* const state = builder_state_.in(workspace.scratch);
  lorank_workspace inner = workspace;
  inner.scratch = builder_scratch_.in(workspace.scratch);
  auto* const job = new (state) GraphBuilder(plan_builder(counts_, workers_, state, inner.scratch));
  job->options.isa = isa;
  job->start({{nullptr, &interactions, nullptr, nullptr}}, inner);
}

bool NeighbourGraph::build(const lorank_matrix& interactions, Budget& budget,
                           const lorank_workspace& workspace) {
  GraphBuilder& job = builder(workspace.scratch);
  lorank_workspace inner = workspace;
  inner.scratch = builder_scratch_.in(workspace.scratch);
  // A ranker's step may have more workers than the scratch was measured for.
  if (worker_count(inner.executor) > workers_) inner.executor = nullptr;
  static_cast<void>(job.step({{nullptr, &interactions, nullptr, nullptr}}, budget, inner, nullptr));
  if (job.progress.finished == 0) return false;

  const Transposition graph = edges(workspace.scratch);
  for (; next_unit_ < graph.unit_count() && !budget.exhausted(); ++next_unit_) {
    budget.spend(graph.run(next_unit_));
    if (next_unit_ < graph.matrix.row_count)
      total_weight_ += sum_of(row_of(graph.matrix, next_unit_));
  }
  return next_unit_ == graph.unit_count();
}

Transposition NeighbourGraph::edges(void* scratch) const {
  return back_.of(builder(scratch).view(), scratch);
}

// Every item steps from its neighbours' old rows, so the order of the items does not matter.
uint32_t pull_items(Ranker& ranker, const lorank_matrix* given, Range places, float step_size,
                    void* scratch) {
  const lorank_ranker_options& options = ranker.options;
  const RankerScratch& layout = ranker.scratch;
  const bool smoothing = ranker.smoothings_left > 0;
  WeightedGraph graphs[max_graphs];
  uint32_t count = 0;
  const auto add = [&](const Transposition& graph, float weight) {
    graphs[count++] = {graph.matrix, weight / 2};
    graphs[count++] = {graph.result(), weight / 2};
  };
  if (options.neighbour_weight > 0) {
    add(layout.neighbours.edges(scratch), smoothing ? 1 : options.neighbour_weight);
  }
  if (options.graph_weight > 0 && !smoothing) {
    add(layout.given_back_edges.of(*given, scratch), options.graph_weight);
  }
  const uint32_t* const items = layout.active_items.in(scratch) + places.begin;
  float strengths[max_pulled_items];
  for (uint32_t i = 0; i < places.size(); ++i) {
    const float rate = step_size / std::sqrt(layout.item_states.in(scratch)[items[i]].squares);
    const float boost = ranker.tables.user_counts.in(&ranker)[items[i]] == 0 ? cold_boost : 1;
    strengths[i] = smoothing ? smoothing_strength
                             : 2 * rate * boost * static_cast<float>(pull_interval(options));
  }
  float* const pulled = layout.pulled.in(scratch) + places.begin * ranker.items().stride;
  return places.size() +
         kernels<PairwiseKernels>(options.isa)
             .pull(ranker.items(), {items, strengths, places.size()}, graphs, count, pulled);
}

uint32_t copy_pulled(Ranker& ranker, Range places, void* scratch) {
  const RankerScratch& layout = ranker.scratch;
  const Rows<float> rows = ranker.items();
  for (uint32_t place = places.begin; place < places.end; ++place) {
    float* const row = rows[layout.active_items.in(scratch)[place]];
    std::copy_n(layout.pulled.in(scratch) + place * rows.stride, rows.stride, row);
    if (ranker.smoothings_left != 1) continue;
    // Averaging has shortened the rows, and the first epoch does best from length 1.
    const float scale = 1 / std::max(norm_of(row, ranker.options.rank), FLT_MIN);
    for (uint32_t k = 0; k < ranker.options.rank; ++k) row[k] *= scale;
  }
  return places.size();
}

}  // namespace lorank
