#include "kernels/rows.inc"
#include "simd/int8.inc"

uint32_t panel_width() { return static_cast<uint32_t>(2 * lanes()); }

LORANK_INLINE void store_pair(Floats left, Floats right, float* to) {
  store(left, to);
  store(right, to + lanes());
}

LORANK_INLINE void multiply_tile(const float* panel, size_t depth, const float* const* rows,
                                 Rows<float> products) {
  Floats left0 = zero(), left1 = left0, left2 = left0, left3 = left0, left4 = left0, left5 = left0;
  Floats right0 = left0, right1 = left0, right2 = left0, right3 = left0, right4 = left0,
         right5 = left0;
  for (size_t k = 0; k < depth; ++k, panel += 2 * lanes()) {
    const Floats left = load(panel);
    const Floats right = load(panel + lanes());
    add_scaled(rows[0][k], left, right, left0, right0);
    add_scaled(rows[1][k], left, right, left1, right1);
    add_scaled(rows[2][k], left, right, left2, right2);
    add_scaled(rows[3][k], left, right, left3, right3);
    add_scaled(rows[4][k], left, right, left4, right4);
    add_scaled(rows[5][k], left, right, left5, right5);
  }
  store_pair(left0, right0, products[0]);
  store_pair(left1, right1, products[1]);
  store_pair(left2, right2, products[2]);
  store_pair(left3, right3, products[3]);
  store_pair(left4, right4, products[4]);
  store_pair(left5, right5, products[5]);
}

void multiply(const float* panel, size_t depth, Rows<const float> rows, size_t count,
              Rows<float> products) {
  for (size_t first = 0; first < count; first += tile_rows) {
    const float* group[tile_rows];
    for (size_t r = 0; r < tile_rows; ++r) group[r] = rows[first + r];
    multiply_tile(panel, depth, group, {products[first], products.stride});
  }
}

// A row as floats: in place, or in `buffer`.
LORANK_INLINE const float* floats_of(const lorank_table& table, size_t row, size_t width,
                                     float* buffer) {
  if (table.scales == nullptr) return static_cast<const float*>(table.rows) + row * table.stride;
  const int8_t* units = static_cast<const int8_t*>(table.rows) + row * table.stride;
  const Floats scale = splat(table.scales[row]);
  for (size_t k = 0; k < width; k += lanes()) {
    store(mul(scale, load_as_floats(units + k, width - k)), buffer + k, width - k);
  }
  return buffer;
}

LORANK_INLINE uint32_t half_hits(const Sieve& sieve, size_t candidate, size_t first, float norm) {
  const Floats products = load(sieve.products[candidate] + first);
  return lanes_at_least(mul_add(load(sieve.slopes + first), splat(norm), products),
                        load(sieve.floors + first))
         << first;
}

void sift(const float* panel, size_t rank, const lorank_table& table, const Candidates& candidates,
          float* buffer, Sieve& sieve) {
  const size_t count = candidates.count;
  const size_t width = padded(static_cast<uint32_t>(rank));
  const Rows<const char> stored = bytes_of(table);
  for (size_t first = 0; first < count; first += tile_rows) {
    const float* group[tile_rows];
    for (size_t r = 0; r < tile_rows; ++r) {
      const uint32_t row = candidates.rows[std::min<size_t>(first + r, count - 1)];
      group[r] = floats_of(table, row, width, buffer + r * width);
      prefetch(stored[candidates.rows[std::min<size_t>(first + r + tile_rows, count - 1)]],
               stored.stride);
    }
    multiply_tile(panel, rank, group, {sieve.products[first], max_panel_width});
  }
  for (size_t i = 0; i < count; ++i) {
    const float norm = table.norms[candidates.rows[i]];
    sieve.hits[i] = half_hits(sieve, i, 0, norm) | half_hits(sieve, i, lanes(), norm);
  }
}

void count_not_below(const float* scores, size_t size, const float* bars, size_t bar_count,
                     uint32_t* counts) {
  for (size_t i = 0; i < bar_count; ++i) {
    const Floats bar = splat(bars[i]);
    Floats left = zero();
    Floats right = zero();
    for (size_t k = 0; k < size; k += 2 * lanes()) {
      left = add(left, if_less(load(scores + k), bar, zero(), splat(1)));
      right = add(right, if_less(load(scores + k + lanes()), bar, zero(), splat(1)));
    }
    counts[i] += static_cast<uint32_t>(sum(add(left, right)));
  }
}

constexpr TileKernels table = {panel_width, multiply, max_lanes > 1 ? sift : nullptr,
                               count_not_below};
