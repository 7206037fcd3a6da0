// The step on the item graphs.
//
// An item has a handful of edges, to rows that lie anywhere. So the edges of many items are listed
// first, and then added in one flat loop, which can fetch rows well ahead.

struct Pulls {
  static constexpr uint32_t capacity = for_speed ? 256 : 16;

  const float* sources[capacity];
  float* targets[capacity];
  float weights[capacity];
};

LORANK_INLINE void apply_pulls(const Pulls& pulls, uint32_t count, size_t width) {
  constexpr uint32_t lead = 8;
  for (uint32_t i = 0; i < count; ++i) {
    const float* const upcoming = pulls.sources[std::min(i + lead, count - 1)];
    const float* const source = pulls.sources[i];
    float* const target = pulls.targets[i];
    const Floats weight = splat(pulls.weights[i]);
    for (size_t k = 0; k < width; k += lanes()) {
      const size_t left = width - k;
      if (max_lanes > 1) prefetch(upcoming + k, 1);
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
  Pulls pulls;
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
        if (++count == Pulls::capacity) apply_pulls(pulls, std::exchange(count, 0), items.stride);
      }
      totals[i] = total;
      edge_count += edges.size;
    }
  }
  apply_pulls(pulls, count, items.stride);
  for (uint32_t i = 0; i < chosen.size; ++i)
    combine(0, pulled[i], 1 / totals[i], pulled[i], items.stride);
  return edge_count;
}
