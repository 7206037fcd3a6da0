#include "kernels/rows.inc"
#include "simd/int8.inc"

// Bit i is set where values[i] >= least, for up to norm_block values.
LORANK_INLINE size_t block_at_least(const float* values, size_t count, float least) {
  size_t bits = 0;
  size_t i = 0;
  for (; i + lanes() <= count; i += lanes()) {
    bits |= size_t{lanes_at_least(load(values + i), splat(least))} << i;
  }
  for (; i < count; ++i) bits |= size_t{values[i] >= least} << i;
  return bits;
}

void select(const float* norms, float least, Range& rows, Candidates& candidates) {
  uint32_t count = 0;
  Range left = rows;
  while (left.begin < left.end && count < norm_block) {
    const uint32_t size = std::min(left.size(), norm_block);
    size_t bits = block_at_least(norms + left.begin, size, least);
    for (; bits != 0; bits &= bits - 1) {
      candidates.rows[count++] = left.begin + __builtin_ctzl(bits);
    }
    left.begin += size;
  }
  rows = left;
  candidates.count = count;
}

LORANK_INLINE void dot_int8_group(const Probe& probe, const lorank_table& table,
                                  const uint32_t* group, float* products) {
  const size_t width = table.stride;
  const Rows<const int8_t> rows{static_cast<const int8_t*>(table.rows), width};
  const int8_t* row0 = rows[group[0]];
  const int8_t* row1 = rows[group[1]];
  const int8_t* row2 = rows[group[2]];
  const int8_t* row3 = rows[group[3]];
  Totals sum0 = no_totals();
  Totals sum1 = sum0;
  Totals sum2 = sum0;
  Totals sum3 = sum0;
  for (size_t k = 0; k < width; k += unit_lanes()) {
    const size_t left = width - k;
    const Units part = load_units(probe.units + k, left);
    sum0 = add_products(part, load_units(row0 + k, left), sum0);
    sum1 = add_products(part, load_units(row1 + k, left), sum1);
    sum2 = add_products(part, load_units(row2 + k, left), sum2);
    sum3 = add_products(part, load_units(row3 + k, left), sum3);
  }
  store_sums(to_floats(sum0), to_floats(sum1), to_floats(sum2), to_floats(sum3), products);
}

void score(const Probe& probe, const lorank_table& table, Candidates& candidates) {
  const size_t count = candidates.count;
  uint32_t* chosen = candidates.rows;
  float* scores = candidates.scores;
  for (size_t i = count; i % row_group != 0; ++i) chosen[i] = chosen[0];
  if (table.scales == nullptr) {
    const Rows<const float> rows{static_cast<const float*>(table.rows), table.stride};
    for (size_t i = 0; i < count; i += row_group) {
      dot_group(probe.floats, rows[chosen[i]], rows[chosen[i + 1]], rows[chosen[i + 2]],
                rows[chosen[i + 3]], rows.stride, scores + i);
    }
    return;
  }
  for (size_t i = 0; i < count; i += row_group)
    dot_int8_group(probe, table, chosen + i, scores + i);
  for (size_t i = 0; i < count; ++i) scores[i] = scores[i] * probe.unit * table.scales[chosen[i]];
}

constexpr TopKernels table = {select, score};
