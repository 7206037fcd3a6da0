// A microcontroller's pass over int8 rows, a block at a time. Unless their norms rule them all out,
// the rows are multiplied by the probe in integers, and those that may enter the list are kept.
#include "simd/strip.inc"

// A block's last few rows, which fill no granule, are all kept.
constexpr uint32_t scan_granule = std::max<uint32_t>(8, max_lanes);

// Writes each row's dot product with the query, where that is one strip long.
LORANK_NEVER_INLINE void multiply_narrow(const int16_t* query, const int8_t* row, size_t count,
                                         int32_t* totals) {
  constexpr size_t trip = has_fpu ? 2 : 1;
  const Strip strip(query);
  const int32_t* const end = totals + count;
  do {
    LORANK_ALWAYS_UNROLL(2)
    for (size_t i = 0; i < trip; ++i, row += strip_width) *totals++ = strip.product_with(row);
  } while (totals != end);
}

// The same for any width. Such a total is rounded on its way to a score, so it starts too high by
// more than that can take.
LORANK_NEVER_INLINE void multiply_wide(const int16_t* query, const int8_t* rows, size_t width,
                                       size_t count, int32_t* totals) {
  constexpr int32_t slack = 1024;
  const int32_t* const end = totals + count;
  for (int32_t* total = totals; total != end; total += 4) {
    total[0] = total[1] = total[2] = total[3] = slack;
  }
  for (size_t k = 0; k < width; k += strip_width) {
    const Strip strip(query + k);
    const int8_t* row = rows + k;
    int32_t* total = totals;
    do {
      *total += strip.product_with(row);
      row += width;
    } while (++total != end);
  }
}

// Rows whose bounds are unit * total * scale + bias.
struct Bounds {
  const int32_t* totals;
  const float* scales;
  const float* biases;
  float unit;
  uint32_t count;
};

LORANK_ALWAYS_INLINE Floats bounds_at(const int32_t* totals, const float* scales,
                                      const float* biases, Floats unit, size_t i) {
  return mul_add(mul(to_floats(load_totals(totals + i)), unit), load(scales + i), load(biases + i));
}

// Writes the place of each row that may reach `least`, and returns the end of those places.
LORANK_NEVER_INLINE uint32_t* find_in_reach(const Bounds& bounds, size_t width, float least,
                                            uint32_t* places) {
  const int32_t* totals = bounds.totals;
  const float* scales = bounds.scales;
  const float* biases = bounds.biases;
  const uint32_t count = bounds.count;
  if constexpr (!has_fpu) {
    const IntegerBound bound(bounds.unit, width, least);
    for (uint32_t place = 0; place < count; ++place) {
      if (bound.may_reach(totals[place], scales[place], biases[place])) *places++ = place;
    }
    return places;
  }
  const Floats unit = splat(bounds.unit);
  for (uint32_t place = 0; place != count; place += scan_granule, totals += scan_granule,
                scales += scan_granule, biases += scan_granule) {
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

// The largest of some floats, or 0. Those above 0 are in the order of their bits, and integers are
// quicker to compare than one float is.
LORANK_NEVER_INLINE float most_of(const float* values, size_t count) {
  const float* const end = values + count;
  int32_t most = 0;
  if constexpr (max_lanes > 1) {
    Floats peaks = zero();
    for (size_t left = count / lanes(); left > 0; --left, values += lanes()) {
      peaks = max(load(values), peaks);
    }
    most = bit_cast<int32_t>(largest(peaks));
  }
  while (values != end) most = std::max(most, bit_cast<int32_t>(*values++));
  return bit_cast<float>(most);
}

void scan(const Probe& probe, const lorank_table& table, Reach reach, Range& rows,
          Candidates& candidates) {
  constexpr uint32_t enough = 8;         // Few, as scoring them raises the threshold.
  constexpr uint32_t retry_rows = 1024;  // Norms that ruled nothing out are asked only this often.
  static constexpr float no_biases[Candidates::capacity] = {};
  const size_t width = table.stride;
  int32_t* const totals = candidates.totals;
  // Until the list is full every row is kept, so few are taken.
  const uint32_t block = reach.score > -HUGE_VALF
                             ? (Candidates::capacity - enough) / scan_granule * scan_granule
                             : 2 * enough;
  uint32_t* kept = candidates.rows;
  for (bool has_skipped = false; rows.begin < rows.end && kept <= candidates.rows + enough;) {
    const uint32_t first = rows.begin;
    const uint32_t count = std::min(rows.size(), block);
    const float* const biases = reach.biases == nullptr ? no_biases : reach.biases + first;
    rows.begin += count;
    if (has_skipped || first % retry_rows < count) {
      const float most =
          most_of(table.norms + first, count) * reach.length + most_of(biases, count);
      has_skipped = most + FLT_MIN < reach.score;
      if (has_skipped) continue;
    }
    const uint32_t whole = count - count % scan_granule;
    uint32_t* end = kept;
    if (whole > 0) {
      const int8_t* const values = static_cast<const int8_t*>(table.rows) + first * width;
      if (width == strip_width) {
        multiply_narrow(probe.units, values, whole, totals);
      } else {
        multiply_wide(probe.units, values, width, whole, totals);
      }
      end = find_in_reach({totals, table.scales + first, biases, probe.unit, whole}, width,
                          reach.score, kept);
    }
    for (uint32_t place = whole; place < count; ++place) *end++ = place;
    for (const uint32_t* place = kept; place != end; ++place) {
      const uint32_t row = first + *place;
      if (table.norms[row] >= 0) *kept++ = row;
    }
  }
  candidates.count = static_cast<uint32_t>(kept - candidates.rows);
}
