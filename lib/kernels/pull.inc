// The step on the item graphs, and the additions of rows that it shares with the spectral start.

void add_rows(const RowAdditions& additions, uint32_t count, size_t width) {
  constexpr uint32_t lead = 12;
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t upcoming = std::min(i + lead, count - 1);
    const float* const next_source = additions.sources[upcoming];
    const float* const next_target = additions.targets[upcoming];
    const float* const source = additions.sources[i];
    float* const target = additions.targets[i];
    const Floats weight = splat(additions.weights[i]);
    for (size_t k = 0; k < width; k += lanes()) {
      const size_t left = width - k;
      if (max_lanes > 1) prefetch(next_source + k, 1), prefetch(next_target + k, 1);
      store(mul_add(weight, load(source + k, left), load(target + k, left)), target + k, left);
    }
  }
}

uint32_t pull(Rows<float> items, SparseRow chosen, const WeightedGraph* graphs,
              uint32_t graph_count, float* results) {
  const Rows<float> pulled = {results, items.stride};
  float totals[max_pulled_items];
  for (uint32_t i = 0; i < chosen.size; ++i) {
    std::copy_n(items[chosen.columns[i]], items.stride, pulled[i]);
    totals[i] = 1;
  }
  RowAdditions pulls;
  uint32_t count = 0;
  uint32_t edge_count = 0;
  for (const WeightedGraph* graph = graphs; graph != graphs + graph_count; ++graph) {
    for (uint32_t i = 0; i < chosen.size; ++i) {
      const SparseRow edges = row_of(graph->edges, chosen.columns[i]);
      const float strength = graph->weight * chosen.values[i];
      float total = totals[i];
      for (uint32_t edge = 0; edge < edges.size; ++edge) {
        const uint32_t other = edges.columns[edge];
        pulls.sources[count] = items[other];
        pulls.targets[count] = pulled[i];
        total += pulls.weights[count] =
            other == chosen.columns[i] ? 0 : strength * edges.value(edge);
        if (++count == RowAdditions::capacity)
          add_rows(pulls, std::exchange(count, 0), items.stride);
      }
      totals[i] = total;
      edge_count += edges.size;
    }
  }
  if (count > 0) add_rows(pulls, count, items.stride);
  for (uint32_t i = 0; i < chosen.size; ++i)
    combine(0, pulled[i], 1 / totals[i], pulled[i], items.stride);
  return edge_count;
}
