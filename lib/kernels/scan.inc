// A microcontroller's pass over a table, a block at a time. Unless their norms rule nearly all out,
// int8 rows are multiplied by the probe in integers, and those that may enter the list are kept.
#include "simd/strip.inc"

// A block's last few rows, which fill no granule, are all kept.
constexpr uint32_t scan_granule = std::max<uint32_t>(8, max_lanes);

LORANK_NEVER_INLINE void fill_totals(int32_t* totals, size_t count, int32_t value) {
  const int32_t* const end = totals + count;
  do totals[0] = totals[1] = totals[2] = totals[3] = value;
  while ((totals += 4) != end);
}

// Writes each row's dot product with the query, plus the slack, where that is one strip long.
LORANK_NEVER_INLINE void multiply_narrow(const int16_t* query, const int8_t* row, size_t count,
                                         int32_t slack, int32_t* totals) {
  constexpr size_t trip = most_strips > 1 ? 8 : has_fpu ? 2 : 1;
  const Strip strip(query);
  const int32_t* const end = totals + count;
  do {
    LORANK_ALWAYS_UNROLL(8)
    for (size_t i = 0; i < trip; ++i) *totals++ = strip.product_with(row, slack);
  } while (totals != end);
}

// The same for any width. Such a total is rounded on its way to a score, so it starts too high by
// more than that can take.
LORANK_NEVER_INLINE void multiply_wide(const int16_t* query, const int8_t* rows, size_t width,
                                       size_t count, int32_t slack, int32_t* totals) {
  slack += static_cast<int32_t>(1024 / strip_step);
  const int32_t* const end = totals + count;
  size_t k = 0;
  if (most_strips == 4 && width >= 4 * strip_width) {
    const Strip a(query), b(query + strip_width), c(query + 2 * strip_width),
        d(query + 3 * strip_width);
    k = 4 * strip_width;
    const int8_t* row = rows;
    int32_t* total = totals;
    do {
      int32_t sum = a.product_with(row, slack);
      sum = b.product_with(row, sum);
      sum = c.product_with(row, sum);
      *total = d.product_with(row, sum);
      row += width - k;
    } while (++total != end);
  } else {
    fill_totals(totals, count, slack);
  }
  for (; k < width; k += strip_width) {
    const Strip strip(query + k);
    const int8_t* row = rows + k;
    int32_t* total = totals;
    do {
      *total = strip.product_with(row, *total);
      row += width - strip_width;
    } while (++total != end);
  }
}

// Rows whose bounds are unit * total * scale + bias.
struct Bounds {
  const int32_t* totals;
  const float* scales;
  const float* biases;  // Or null.
  float unit;
  uint32_t count;
  bool has_products;  // Otherwise the totals are all the same.
};

LORANK_ALWAYS_INLINE Floats bounds_at(const int32_t* totals, const float* scales,
                                      const float* biases, Floats unit, size_t i) {
  return mul_add(mul(to_floats(load_totals(totals + i)), unit), load(scales + i), load(biases + i));
}

// The largest of some floats, or 0. Those above 0 are in the order of their bits.
[[maybe_unused]] LORANK_NEVER_INLINE float most_of(const float* values, size_t count) {
  const float* const end = values + count;
  int32_t most = 0;
  do {
    LORANK_ALWAYS_UNROLL(4)
    for (size_t i = 0; i < 4; ++i) most = std::max(most, bit_cast<int32_t>(values[i]));
  } while ((values += 4) != end);
  return bit_cast<float>(most);
}

// Writes the place of each row that may reach `least`, and returns the end of those places.
LORANK_NEVER_INLINE uint32_t* find_in_reach(const Bounds& bounds, size_t width, float least,
                                            uint32_t* places) {
  const int32_t* totals = bounds.totals;
  const float* scales = bounds.scales;
  const uint32_t count = bounds.count;
  if constexpr (!has_fpu) {
    const IntegerBound bound(bounds.unit, width, least);
    const int32_t hopeless =
        !bounds.has_products
            ? INT32_MIN
            : bound.hopeless_total(most_of(scales, count),
                                   bounds.biases == nullptr ? 0 : most_of(bounds.biases, count));
    for (uint32_t place = 0; place < count; ++place) {
      if (totals[place] <= hopeless) continue;
      const float bias = bounds.biases == nullptr ? 0 : bounds.biases[place];
      if (bound.may_reach(totals[place], scales[place], bias)) *places++ = place;
    }
    return places;
  }
  static constexpr float no_biases[scan_granule] = {};
  const float* biases = bounds.biases == nullptr ? no_biases : bounds.biases;
  const size_t bias_step = bounds.biases == nullptr ? 0 : scan_granule;
  const Floats unit = splat(bounds.unit);
  for (uint32_t place = 0; place != count;
       place += scan_granule, totals += scan_granule, scales += scan_granule, biases += bias_step) {
    if (max_lanes == 4 && lanes_at_least(max(bounds_at(totals, scales, biases, unit, 0),
                                             bounds_at(totals, scales, biases, unit, 4)),
                                         splat(least)) == 0)
      continue;
    LORANK_ALWAYS_UNROLL(8)
    for (uint32_t i = 0; i < scan_granule; i += lanes()) {
      for (uint32_t bits = lanes_at_least(bounds_at(totals, scales, biases, unit, i), splat(least));
           bits != 0; bits &= bits - 1) {
        keep_as_branch();
        *places++ = place + i + lowest_bit(bits);
      }
    }
  }
  return places;
}

void scan(const Probe& probe, const RowTable& table, const Reach& reach, Range& rows,
          bool& asks_norms, Candidates& candidates) {
  constexpr uint32_t enough = 8;         // Few, as scoring them raises the threshold.
  constexpr uint32_t retry_rows = 1024;  // Norms that left too many are asked only this often.
  constexpr uint32_t most_left =
      has_fpu ? 4 : 2;  // To score more would take longer than the products do.
  constexpr int32_t full_total = 1 << 23;
  const size_t width = table.stride;
  const int32_t slack = strip_slack(probe.units, width);
  int32_t* const totals = candidates.totals;
  // Until the list is full every row is kept, so few are taken.
  const bool is_full = reach.score > -HUGE_VALF;
  const bool can_multiply = is_full && table.scales != nullptr;
  const uint32_t block =
      is_full ? (Candidates::capacity - enough) / scan_granule * scan_granule : 2 * enough;
  uint32_t* kept = candidates.rows;
  while (rows.begin < rows.end && kept <= candidates.rows + enough) {
    const uint32_t first = rows.begin;
    const uint32_t count = std::min(rows.size(), block);
    const uint32_t whole = count - count % scan_granule;
    rows.begin += count;
    Bounds bounds = {totals,
                     table.norms + first,
                     reach.biases == nullptr ? nullptr : reach.biases + first,
                     0,
                     whole,
                     false};
    uint32_t* end = kept;
    if (whole > 0 && (asks_norms || !can_multiply || first % retry_rows < count)) {
      // A norm bounds a score as a scale would, if every row had the same total.
      fill_totals(totals, whole, full_total);
      bounds.unit = reach.length * (1.0F / full_total) + FLT_MIN;
      end = find_in_reach(bounds, strip_width, reach.score - FLT_MIN, kept);
      asks_norms = end <= kept + most_left;
    }
    if (whole > 0 && can_multiply && !asks_norms) {
      const int8_t* const values = table.units(first);
      if (width == strip_width) {
        multiply_narrow(probe.units, values, whole, slack, totals);
      } else {
        multiply_wide(probe.units, values, width, whole, slack, totals);
      }
      bounds = {totals, table.scales + first, bounds.biases, probe.unit * strip_step, whole, true};
      end = find_in_reach(bounds, width, reach.score, kept);
    }
    for (uint32_t place = whole; place < count; ++place) *end++ = place;
    for (const uint32_t* place = kept; place != end; ++place) {
      const uint32_t row = first + *place;
      if (table.norms[row] >= 0) *kept++ = row;
    }
  }
  candidates.count = static_cast<uint32_t>(kept - candidates.rows);
}
