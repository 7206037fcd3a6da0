#include "ranker/graph_term.hpp"

namespace lorank {
namespace {

// On validation parts, six neighbours did worse than three, and a wider search no better.
constexpr uint32_t neighbour_count = 3;
constexpr uint32_t search_limit = 256;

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
  return *reinterpret_cast<GraphBuilder*>(builder_state_.in(scratch));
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

}  // namespace lorank
