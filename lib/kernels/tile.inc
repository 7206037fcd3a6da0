#include "kernels/rows.inc"
#include "simd/int8.inc"
// This builds on those.
#include "kernels/quantise.inc"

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
LORANK_INLINE const float* floats_of(const RowTable& table, size_t row, size_t width,
                                     float* buffer) {
  if (table.scales == nullptr) return table.floats(row);
  const int8_t* units = table.units(row);
  const Floats scale = splat(table.scales[row]);
  for (size_t k = 0; k < width; k += lanes()) {
    store(mul(scale, load_as_floats(units + k, width - k)), buffer + k, width - k);
  }
  return buffer;
}

// Rounding to int8 moves each value by up to half a unit, and float32 by a little more. So for a
// query of n units and a row r of m units,
//
//     query . r / query's unit  <=  (n . m + most_rounding sum |n|) row's unit + most_rounding
//     sqrt(width) |r|
constexpr float most_rounding = 0.501F;

void add_query(const float* query, size_t width, size_t lane, int8_t* panel, Sieve& sieve,
               int8_t* spare) {
  const float unit = unit_for(query, width, query_reach);
  quantise(query, width, unit, query_reach, 0, spare);
  set_lane(panel, panel_width(), lane, spare, width);
  Floats sizes = zero();
  for (size_t k = 0; k < width; k += lanes())
    sizes = add(sizes, abs(load_as_floats(spare + k, width - k)));
  sieve.scales[lane] = 1 / unit;
  sieve.starts[lane] =
      start_of_totals(spare, width) + static_cast<int32_t>(most_rounding * sum(sizes)) + 2;
}

void fill_tile(const RowTable& table, const float* biases, float* spare, RowTile& tile) {
  constexpr uint32_t lead = 8;
  const Rows<int8_t> values = tile.values;
  const Rows<const char> stored = bytes_of(table);
  const uint32_t last = tile.chosen.count - 1;
  for (uint32_t place = 0; place < round_up(last + 1, row_group); ++place) {
    const uint32_t row = tile.chosen.rows[std::min(place, last)];
    prefetch(stored[tile.chosen.rows[std::min(place + lead, last)]], stored.stride);
    const float* const floats = floats_of(table, row, values.stride, spare);
    tile.norms[place] = table.norms[row];
    tile.biases[place] = biases == nullptr ? 0 : biases[row];
    tile.units[place] = unit_for(floats, values.stride, item_reach);
    quantise(floats, values.stride, tile.units[place], item_reach, item_offset, values[place]);
  }
}

template <bool vnni>
LORANK_INLINE void add_quad(const int8_t* row, Quads left, Quads right, Totals& left_sum,
                            Totals& right_sum) {
  left_sum = add_quad_products<vnni>(splat_quad(row), left, left_sum);
  right_sum = add_quad_products<vnni>(splat_quad(row), right, right_sum);
}

// The queries' bounds in their own units.
struct UnitBounds {
  float slopes[max_panel_width];
  float floors[max_panel_width];
  float scales[max_panel_width];
};

LORANK_INLINE uint32_t half_hits(Totals totals, const UnitBounds& bounds, size_t lane, float unit,
                                 float norm, float bias) {
  const Floats rest = mul_add(load(bounds.slopes + lane), splat(norm),
                              mul(load(bounds.scales + lane), splat(bias)));
  const Floats reach = mul_add(to_floats(totals), splat(unit), rest);
  return lanes_at_least(reach, load(bounds.floors + lane)) << lane;
}

// A row that has no hit is written too, and overwritten: no branch could be predicted.
LORANK_INLINE void note_hits(Totals left, Totals right, const UnitBounds& bounds, uint32_t place,
                             RowTile& tile, uint32_t& count) {
  const float unit = tile.units[place];
  const float norm = tile.norms[place];
  const float bias = tile.biases[place];
  const uint32_t hits = half_hits(left, bounds, 0, unit, norm, bias) |
                        half_hits(right, bounds, lanes(), unit, norm, bias);
  tile.hits[count] = {place, hits};
  count += hits != 0 ? 1 : 0;
}

template <bool vnni>
uint32_t sift_with(const int8_t* panel, const Sieve& sieve, RowTile& tile) {
  const Rows<int8_t> rows = tile.values;
  const Floats rounding = splat(most_rounding * std::sqrt(static_cast<float>(rows.stride)));
  UnitBounds bounds;
  for (size_t lane = 0; lane < panel_width(); lane += lanes()) {
    const Floats scale = load(sieve.scales + lane);
    store(mul_add(load(sieve.slopes + lane), scale, rounding), bounds.slopes + lane);
    store(mul(load(sieve.floors + lane), scale), bounds.floors + lane);
    store(scale, bounds.scales + lane);
  }
  const uint32_t row_count = tile.chosen.count;
  uint32_t count = 0;
  for (uint32_t first = 0; first < row_count; first += row_group) {
    Totals left0 = load_totals(sieve.starts), left1 = left0, left2 = left0, left3 = left0;
    Totals right0 = load_totals(sieve.starts + lanes()), right1 = right0, right2 = right0,
           right3 = right0;
    LORANK_UNROLL(2)
    for (size_t k = 0; k < rows.stride; k += quad_size) {
      const Quads left = load_quads(panel + k * panel_width());
      const Quads right = load_quads(panel + k * panel_width() + lanes() * quad_size);
      add_quad<vnni>(rows[first] + k, left, right, left0, right0);
      add_quad<vnni>(rows[first + 1] + k, left, right, left1, right1);
      add_quad<vnni>(rows[first + 2] + k, left, right, left2, right2);
      add_quad<vnni>(rows[first + 3] + k, left, right, left3, right3);
    }
    note_hits(left0, right0, bounds, first, tile, count);
    note_hits(left1, right1, bounds, first + 1, tile, count);
    note_hits(left2, right2, bounds, first + 2, tile, count);
    note_hits(left3, right3, bounds, first + 3, tile, count);
  }
  // The rows that pad the last group are no hits.
  while (count > 0 && tile.hits[count - 1].place >= row_count) --count;
  return count;
}

uint32_t sift(const int8_t* panel, const Sieve& sieve, RowTile& tile) {
  if (may_have_vnni && cpu_has_vnni()) return sift_with<may_have_vnni>(panel, sieve, tile);
  return sift_with<false>(panel, sieve, tile);
}

void count_not_below(const float* scores, size_t size, const float* thresholds,
                     size_t threshold_count, uint32_t* counts) {
  for (size_t i = 0; i < threshold_count; ++i) {
    const Floats threshold = splat(thresholds[i]);
    Floats left = zero();
    Floats right = zero();
    for (size_t k = 0; k < size; k += 2 * lanes()) {
      left = add(left, if_less(load(scores + k), threshold, zero(), splat(1)));
      right = add(right, if_less(load(scores + k + lanes()), threshold, zero(), splat(1)));
    }
    counts[i] += static_cast<uint32_t>(sum(add(left, right)));
  }
}

constexpr TileKernels table = {
    panel_width, multiply, add_query, fill_tile, max_lanes > 1 ? sift : nullptr, count_not_below};
