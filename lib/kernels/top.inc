#include "kernels/rows.inc"
#include "simd/int8.inc"
// This builds on those.
#include "kernels/scan.inc"

// Calls keep(i) where factor values[i] + addends[i] >= least, for up to norm_block values, or with
// no addends where values[i] >= least. Vectors first gather a bit for each, so that only one loop's
// end is mispredicted.
template <class Keep>
LORANK_ALWAYS_INLINE void for_each_at_least(const float* values, float factor, const float* addends,
                                            size_t count, float least, Keep keep) {
  size_t i = 0;
  if constexpr (max_lanes > 1) {
    size_t bits = 0;
    for (; i + lanes() <= count; i += lanes()) {
      Floats sums = load(values + i);
      if (addends != nullptr) sums = mul_add(sums, splat(factor), load(addends + i));
      bits |= size_t{lanes_at_least(sums, splat(least))} << i;
    }
    for (; bits != 0; bits &= bits - 1) keep(lowest_bit(bits));
  }
  for (; i < count; ++i) {
    const float sum = addends == nullptr ? values[i] : values[i] * factor + addends[i];
    if (sum >= least) keep(static_cast<uint32_t>(i));
  }
}

[[maybe_unused]] void select(const float* norms, Reach reach, Range& rows, Candidates& candidates) {
  const float least = reach.biases != nullptr ? reach.score : std::max(0.0F, reach.given(0));
  uint32_t count = 0;
  Range left = rows;
  while (left.begin < left.end && count < Candidates::capacity - norm_block) {
    const uint32_t size = std::min(left.size(), norm_block);
    const float* const biases = reach.biases == nullptr ? nullptr : reach.biases + left.begin;
    for_each_at_least(norms + left.begin, reach.length, biases, size, least, [&](uint32_t i) {
      candidates.rows[count] = left.begin + i;
      count += norms[left.begin + i] >= 0 ? 1 : 0;
    });
    left.begin += size;
  }
  rows = left;
  candidates.count = count;
}

// What the bounds of a panel's items must reach.
LORANK_INLINE int16_t threshold_of(const Sketch& sketch, uint32_t panel, uint32_t metric,
                                   float least) {
  const float norm = sketch.norms[panel];
  if (metric == LORANK_COSINE && least > 0) {
    least *= panel + 1 < sketch.panel_count ? sketch.norms[panel + 1] - Sketch::least_norm : 0;
  } else if (metric == LORANK_COSINE) {
    least *= norm;
  }
  // In this order, so that NaN becomes the lowest threshold.
  return static_cast<int16_t>(
      std::min(32767.0F, std::max(-32768.0F, least / norm * Sketch::full_score)));
}

LORANK_INLINE Words add_levels(Words words, const uint32_t* weights, Words bounds) {
  const Words low = add_words(mul_words(words, splat_words(weights[0])),
                              mul_words(shift_words<4>(words), splat_words(weights[1])));
  const Words high = add_words(mul_words(shift_words<8>(words), splat_words(weights[2])),
                               mul_words(shift_words<12>(words), splat_words(weights[3])));
  return add_words(add_words(low, high), bounds);
}

// What one step of a panel's biases takes off a bound, as a negative word twice over. A bound that
// wraps round only lets its item through.
LORANK_INLINE uint32_t step_of(const Sketch& sketch, uint32_t panel, float length) {
  constexpr float most = 32767 / Sketch::Biases::most_steps;
  const float step = sketch.biases[panel].step / length / sketch.norms[panel] * Sketch::full_score;
  return static_cast<uint16_t>(-static_cast<int32_t>(std::min(most, std::max(0.0F, step)))) *
         uint32_t{0x10001};
}

LORANK_INLINE Words first_bounds(const int16_t* margins, const int16_t* steps_below, Words step,
                                 Words offset) {
  return add_words(add_words(load_words(margins), offset),
                   mul_words(load_words(steps_below), step));
}

// Bit i is set where the bound of the panel's item i reaches the threshold.
LORANK_INLINE uint64_t panel_at_least(const int16_t* panel, size_t word_count, const Probe& probe,
                                      const int16_t* steps_below, uint32_t step,
                                      int16_t threshold) {
  constexpr size_t size = Sketch::panel_size;
  constexpr size_t prefetch_ahead = 16 * size;
  const Words offset = splat_words(probe.offset);
  uint64_t bits = 0;
  for (size_t a = 0; a < size; a += 4 * word_lanes()) {
    // Four vectors share each weight. With the widest, the last two repeat the first two.
    const size_t b = a + word_lanes();
    const size_t c = (a + 2 * word_lanes()) % size;
    const size_t d = c + word_lanes();
    Words bounds_a = first_bounds(panel + a, steps_below + a, splat_words(step), offset);
    Words bounds_b = first_bounds(panel + b, steps_below + b, splat_words(step), offset);
    Words bounds_c = first_bounds(panel + c, steps_below + c, splat_words(step), offset);
    Words bounds_d = first_bounds(panel + d, steps_below + d, splat_words(step), offset);
    for (size_t word = 0; word < word_count; ++word) {
      const int16_t* words = panel + (1 + word) * size;
      const uint32_t* weights = probe.weights + 4 * word;
      prefetch(words + prefetch_ahead, size * sizeof(int16_t));
      bounds_a = add_levels(load_words(words + a), weights, bounds_a);
      bounds_b = add_levels(load_words(words + b), weights, bounds_b);
      bounds_c = add_levels(load_words(words + c), weights, bounds_c);
      bounds_d = add_levels(load_words(words + d), weights, bounds_d);
    }
    bits |= words_at_least(bounds_a, threshold) << a | words_at_least(bounds_b, threshold) << b |
            words_at_least(bounds_c, threshold) << c | words_at_least(bounds_d, threshold) << d;
  }
  return bits;
}

void select_by_sketch(const Sketch& sketch, const Probe& probe, uint32_t metric, Reach reach,
                      Range& panels, Candidates& candidates) {
  constexpr uint32_t enough = 16;  // Few, as scoring them raises `least`.
  uint32_t count = 0;
  for (; panels.begin < panels.end && count < enough; ++panels.begin) {
    const uint32_t panel = panels.begin;
    const Sketch::Biases* const biases = sketch.biases == nullptr ? nullptr : sketch.biases + panel;
    if (metric == LORANK_DOT &&
        sketch.norms[panel] < reach.given(biases == nullptr ? 0 : biases->most_from_here)) {
      panels.end = panel;
      break;
    }
    const uint32_t* rows = sketch.rows + panel * Sketch::panel_size;
    const float least = reach.given(biases == nullptr ? 0 : biases->most);
    // With no biases, any words will do for a step of 0.
    uint64_t bits = panel_at_least(sketch.panels[panel], sketch.word_count, probe,
                                   biases == nullptr ? sketch.panels[panel] : biases->steps_below,
                                   biases == nullptr ? 0 : step_of(sketch, panel, reach.length),
                                   threshold_of(sketch, panel, metric, least));
    for (; bits != 0; bits &= bits - 1) {
      const uint32_t row = rows[lowest_bit(bits)];
      if (row >= sketch.item_count) continue;
      candidates.rows[count++] = row;
      prefetch(sketch.items[row], sketch.items.stride);
    }
  }
  candidates.count = count;
}

LORANK_INLINE void dot_int8_group(const int16_t* query, Rows<const int8_t> rows,
                                  const uint32_t* group, float* products) {
  const int8_t* row0 = rows[group[0]];
  const int8_t* row1 = rows[group[1]];
  const int8_t* row2 = rows[group[2]];
  const int8_t* row3 = rows[group[3]];
  Totals sum0 = no_totals();
  Totals sum1 = sum0;
  Totals sum2 = sum0;
  Totals sum3 = sum0;
  for (size_t k = 0; k < rows.stride; k += unit_lanes()) {
    const size_t left = rows.stride - k;
    const Units part = load_units(query + k, left);
    sum0 = add_products(part, load_units(row0 + k, left), sum0);
    sum1 = add_products(part, load_units(row1 + k, left), sum1);
    sum2 = add_products(part, load_units(row2 + k, left), sum2);
    sum3 = add_products(part, load_units(row3 + k, left), sum3);
  }
  store_sums(to_floats(sum0), to_floats(sum1), to_floats(sum2), to_floats(sum3), products);
}

// A microcontroller, or any CPU without vectors, has no registers to spare for a group.
LORANK_INLINE float dot_int8(const int16_t* query, const int8_t* row, size_t width) {
  Totals total = no_totals();
  const int8_t* const end = row + width;
  do {
    total = add_products(load_units(query, width), load_units(row, width), total);
    query += unit_lanes();
  } while ((row += unit_lanes()) != end);
  return sum(to_floats(total));
}

// The last group is filled up with the first row.
LORANK_INLINE void fill_last_group(Candidates& candidates) {
  for (size_t i = candidates.count; i % row_group != 0; ++i)
    candidates.rows[i] = candidates.rows[0];
}

// Out of line, so that int8 rows do not pay for its stack.
LORANK_NEVER_INLINE void multiply_floats(const float* query, const RowTable& table,
                                         Candidates& candidates) {
  const Rows<const float> rows{static_cast<const float*>(table.rows), table.stride};
  const uint32_t* const chosen = candidates.rows;
  fill_last_group(candidates);
  for (size_t i = 0, count = candidates.count; i < count; i += row_group) {
    dot_group(query, rows[chosen[i]], rows[chosen[i + 1]], rows[chosen[i + 2]], rows[chosen[i + 3]],
              rows.stride, candidates.scores + i);
  }
}

void score(const Probe& probe, const RowTable& table, const float* biases, float threshold,
           Candidates& candidates) {
  constexpr bool by_groups = max_lanes > 1 && !is_microcontroller;
  const size_t count = candidates.count;
  uint32_t* const chosen = candidates.rows;
  float* const scores = candidates.scores;
  if (table.scales == nullptr) {
    multiply_floats(probe.floats, table, candidates);
  } else {
    const Rows<const int8_t> rows{static_cast<const int8_t*>(table.rows), table.stride};
    const int16_t* const query = probe.units;
    const float* const scales = table.scales;
    const float unit = probe.unit;
    if constexpr (by_groups) {
      fill_last_group(candidates);
      for (size_t i = 0; i < count; i += row_group)
        dot_int8_group(query, rows, chosen + i, scores + i);
    }
    for (size_t i = 0; i < count; ++i) {
      const float total = by_groups ? scores[i] : dot_int8(query, rows[chosen[i]], rows.stride);
      scores[i] = total * unit * scales[chosen[i]];
    }
  }
  for (size_t i = 0; biases != nullptr && i < count; ++i) scores[i] += biases[chosen[i]];
  uint32_t kept = 0;
  const auto keep = [&](size_t i) {
    chosen[kept] = chosen[i];
    scores[kept++] = scores[i];
  };
  if constexpr (by_groups) {
    for (size_t first = 0; first < count; first += norm_block) {
      for_each_at_least(scores + first, 1, nullptr, std::min<size_t>(count - first, norm_block),
                        threshold, [&](uint32_t i) { keep(first + i); });
    }
  } else {
    for (size_t i = 0; i < count; ++i) {
      if (scores[i] >= threshold) keep(i);
    }
  }
  candidates.count = kept;
}

constexpr bool has_sketches = max_lanes > 1 && !is_microcontroller;
constexpr TopKernels table = {
    dot,  combine, is_microcontroller ? nullptr : select, has_sketches ? select_by_sketch : nullptr,
    scan, score};
