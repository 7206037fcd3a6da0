// The E-step of em.hpp. A document's entries go four at a time, so that one load of its mixture and
// of its sums serves them all.
//
// A group's work is one long chain of sums and divisions, and its rows are seldom in the cache. So
// groups are first listed in a batch, whatever their documents, and then go through a pipeline:
// while one has its rows fetched, earlier ones are weighed, have their tokens left out, and are
// added to the sums.
#include "kernels/rows.inc"

// ---- A batch ----

// A document's last group is filled up with its last term, at a count of zero.
struct Batch {
  static constexpr uint32_t capacity = for_speed ? 512 : row_granule;  // Entries.
  // They are copied this many at a time, and what is too much is then overwritten.
  static constexpr uint32_t piece = for_speed ? 16 : row_group;

  alignas(for_speed ? cache_line : 4) float probabilities[capacity];
  float ratios[capacity];  // X / P(t|d).
  float own[capacity];     // x, and once the group is weighed, x / P(t|d).
  float counts[capacity + piece];
  uint32_t terms[capacity + piece];
  uint32_t documents[(capacity + piece) / row_group];
  uint32_t size;
};

// How far a visit has come.
struct Cursor {
  uint32_t document;
  uint32_t entry;
};

LORANK_INLINE void prefetch_entries(const EmVisit& visit, size_t entry, size_t line_count) {
  if (entry + line_count * cache_line / sizeof(float) > visit.entry_count) return;
  prefetch(visit.columns + entry, line_count * cache_line);
  if (visit.values != nullptr) prefetch(visit.values + entry, line_count * cache_line);
}

// Lists `count` entries of a document, from a place where a group begins.
LORANK_INLINE void list_entries(const EmVisit& visit, Cursor from, uint32_t count, Batch& batch,
                                size_t place) {
  static constexpr float ones[] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
  for (size_t done = 0; done < count; done += Batch::piece) {
    const size_t entry = from.entry + done;
    const auto copy = [&](size_t size) {
      std::memcpy(batch.terms + place + done, visit.columns + entry, size * sizeof(uint32_t));
      std::memcpy(batch.counts + place + done,
                  visit.values == nullptr ? ones : visit.values + entry, size * sizeof(float));
    };
    if (entry + Batch::piece <= visit.entry_count) {
      copy(Batch::piece);
    } else {
      copy(visit.entry_count - entry);
    }
    if (done > 0) prefetch_entries(visit, entry + Batch::capacity, 1);  // For the next batch.
    for (size_t group = 0; group < Batch::piece / row_group; ++group) {
      batch.documents[(place + done) / row_group + group] = from.document;
    }
  }
  const uint32_t last_term = visit.columns[from.entry + count - 1];
  for (size_t i = 0; i + 1 < row_group; ++i) {
    batch.terms[place + count + i] = last_term;
    batch.counts[place + count + i] = 0;
  }
}

// Lists the next groups, and returns whether there were any.
bool list_groups(const EmVisit& given, Cursor& cursor, Batch& batch) {
  constexpr uint32_t ahead = 8;  // Documents.
  const EmVisit visit = given;
  Cursor at = cursor;
  uint32_t size = 0;
  for (; at.document < visit.document_count && size < Batch::capacity; ++at.document) {
    // With several term blocks a visit skips most entries, so the hardware cannot foresee it.
    if (for_speed && at.document + ahead < visit.listed_count) {
      prefetch_entries(visit, visit.begins[at.document + ahead], 2);
    }
    const uint32_t end = std::min(visit.ends[at.document], visit.end_entry);
    at.entry = std::max(at.entry, visit.begins[at.document]);
    if (at.entry >= end) continue;
    const uint32_t count = std::min(end - at.entry, Batch::capacity - size);
    list_entries(visit, at, count, batch, size);
    size += round_up(count, row_group);
    at.entry += count;
    if (at.entry < end) break;
  }
  cursor = at;
  batch.size = size;
  // For the loops over a whole batch, which go by granules.
  for (; size % row_granule != 0; ++size) batch.counts[size] = batch.probabilities[size] = 0;
  return size > 0;
}

void find_tokens(Batch& batch, float count_unit) {
  const size_t size = round_up(batch.size, row_granule);
  for (size_t i = 0; i < size; i += lanes()) {
    store(min(load(batch.counts + i, size - i), splat(count_unit)), batch.own + i, size - i);
  }
}

// ---- The likelihood ----

LORANK_INLINE Floats rounded(Floats value, float rounder) {
  return sub(add(value, splat(rounder)), splat(rounder));
}

double log_likelihood(Batch& batch, float rounder) {
  constexpr float least_normal = 0x1p-126F;
  const size_t size = round_up(batch.size, row_granule);
  Floats coarse_total = zero();
  Floats fine_total = zero();
  for (size_t i = 0; i < size; i += lanes()) {
    const Floats count = load(batch.counts + i, size - i);
    const Floats probability = load(batch.probabilities + i, size - i);
    const Floats least = splat(least_normal);
    const Floats part = mul(count, log(max(probability, least)));
    const Floats coarse = rounded(part, rounder);
    const Floats log_of_zero = if_less(zero(), count, splat(-INFINITY), zero());
    coarse_total = add(coarse_total, if_less(probability, least, log_of_zero, coarse));
    fine_total = add(fine_total, rounded(sub(part, coarse), 0x1p-16F * rounder));
  }
  return static_cast<double>(sum(coarse_total)) + static_cast<double>(sum(fine_total));
}

// ---- One group ----

// Far below any P of a floored model, yet the largest count divided by it is finite.
constexpr float least_divisor = 1e-22F;

// A group of a batch, at a width that the compiler may know.
struct Group {
  const EmVisit& visit;
  size_t width;
  uint32_t document;
  size_t rows[row_group];  // Where each term's row starts, in either table.
  const float* counts;
  float* probabilities;
  float* ratios;
  float* own;   // Null if nothing is left out.
  float* kept;  // Room for its shares, or null if they are to be found twice.

  const float* mixture() const { return visit.mixtures + document * width; }
  const float* topics(uint32_t i) const { return visit.topics + rows[i]; }
  float* term_sums(uint32_t i) const { return visit.term_sums + rows[i]; }
};

LORANK_INLINE void weigh(const Group& group) {
  dot_group(group.mixture(), group.topics(0), group.topics(1), group.topics(2), group.topics(3),
            group.width, group.probabilities);
  if (group.own == nullptr) {
    divide_four(group.counts, group.probabilities, least_divisor, group.ratios);
    return;
  }
  divide_four(group.own, group.probabilities, least_divisor, group.own);
}

// theta phi for one vector of topics, with the token's own share, own theta phi, taken out of both.
LORANK_INLINE Floats share_without(float own, Floats theta, Floats phi, float document_scale,
                                   Floats topic_scale, const LeaveOut& priors) {
  const Floats part = mul(phi, splat(own));
  const Floats rest_of_theta = mul_add(part, mul(theta, splat(-document_scale)), theta);
  const Floats rest_of_phi = mul_add(part, mul(theta, sub(zero(), topic_scale)), phi);
  return mul(max(rest_of_theta, splat(priors.document_prior * document_scale)),
             max(rest_of_phi, mul(splat(priors.term_prior), topic_scale)));
}

// The shares of a group's entries in one vector of topics, before they are scaled to their counts.
LORANK_INLINE void find_shares(const Group& group, size_t k, Floats& a, Floats& b, Floats& c,
                               Floats& d) {
  const size_t left = group.width - k;
  const Floats theta = load(group.mixture() + k, left);
  a = load(group.topics(0) + k, left);
  b = load(group.topics(1) + k, left);
  c = load(group.topics(2) + k, left);
  d = load(group.topics(3) + k, left);
  if (group.own == nullptr) {
    a = mul(theta, a);
    b = mul(theta, b);
    c = mul(theta, c);
    d = mul(theta, d);
    return;
  }
  const LeaveOut& priors = group.visit.leave_out;
  const float scale = priors.document_scales[group.document];
  const Floats scales =
      priors.topic_scales == nullptr ? zero() : load(priors.topic_scales + k, left);
  a = share_without(group.own[0], theta, a, scale, scales, priors);
  b = share_without(group.own[1], theta, b, scale, scales, priors);
  c = share_without(group.own[2], theta, c, scale, scales, priors);
  d = share_without(group.own[3], theta, d, scale, scales, priors);
}

// Turns each P(t|d) into what it is without its own token.
LORANK_INLINE void leave_out(const Group& group) {
  Floats total0 = zero(), total1 = zero(), total2 = zero(), total3 = zero();
  for (size_t k = 0; k < group.width; k += lanes()) {
    Floats a, b, c, d;
    find_shares(group, k, a, b, c, d);
    total0 = k == 0 ? a : add(total0, a);
    total1 = k == 0 ? b : add(total1, b);
    total2 = k == 0 ? c : add(total2, c);
    total3 = k == 0 ? d : add(total3, d);
    if (group.kept == nullptr) continue;
    store(a, group.kept + row_group * k);
    store(b, group.kept + row_group * k + lanes());
    store(c, group.kept + row_group * k + 2 * lanes());
    store(d, group.kept + row_group * k + 3 * lanes());
  }
  store_sums(total0, total1, total2, total3, group.probabilities);
  divide_four(group.counts, group.probabilities, least_divisor, group.ratios);
}

LORANK_INLINE void add_to(float* sums, size_t left, float ratio, Floats share) {
  store(mul_add(splat(ratio), share, load(sums, left)), sums, left);
}

// Adds ratio x share to the document's sums, and to each term's. A term may be there twice.
LORANK_INLINE void add_shares(const Group& group) {
  float* sums = group.visit.mixture_sums + group.document * group.width;
  float ratios[row_group];
  for (uint32_t i = 0; i < row_group; ++i) ratios[i] = group.ratios[i];
  LORANK_UNROLL(8)
  for (size_t k = 0; k < group.width; k += lanes()) {
    const size_t left = group.width - k;
    Floats a, b, c, d;
    if (group.kept == nullptr) {
      find_shares(group, k, a, b, c, d);
    } else {
      a = load(group.kept + row_group * k);
      b = load(group.kept + row_group * k + lanes());
      c = load(group.kept + row_group * k + 2 * lanes());
      d = load(group.kept + row_group * k + 3 * lanes());
    }
    // One after another, so that the sum does not depend on where a group begins.
    Floats total = mul_add(splat(ratios[0]), a, load(sums + k, left));
    total = mul_add(splat(ratios[2]), c, mul_add(splat(ratios[1]), b, total));
    store(mul_add(splat(ratios[3]), d, total), sums + k, left);
    if (group.visit.term_sums == nullptr) continue;
    add_to(group.term_sums(0) + k, left, ratios[0], a);
    add_to(group.term_sums(1) + k, left, ratios[1], b);
    add_to(group.term_sums(2) + k, left, ratios[2], c);
    add_to(group.term_sums(3) + k, left, ratios[3], d);
  }
}

LORANK_INLINE void prefetch_rows(const float* table, const Group& group) {
  for (uint32_t i = 0; i < row_group; ++i) {
    prefetch(table + group.rows[i], group.width * sizeof *table);
  }
}

// ---- A visit ----

// A fixed width of 0 means any width.
template <size_t fixed_width, bool leaves_out>
void share_batch(const EmVisit& given, Batch& batch) {
  // In groups: from one step of the pipeline to the next, and from the fetch to the first.
  constexpr size_t lag = !for_speed ? 0 : fixed_width > 0 && fixed_width <= 32 ? 2 : 1;
  constexpr size_t fetch_lag = 3 * lag;
  constexpr size_t last_lag = fetch_lag + (leaves_out ? 2 : 1) * lag;
  constexpr size_t ring = lag == 0 ? 1 : 2 * lag;  // A power of 2 over the lag.
  constexpr size_t kept_size = leaves_out ? row_group * round_up(fixed_width, max_lanes) : 0;
  alignas(for_speed ? cache_line : 4) float kept[ring * kept_size + 1];
  const EmVisit visit = given;  // A copy, which no store can alias.
  const auto group = [&](size_t number) {
    const size_t first = number * row_group;
    const size_t width = fixed_width > 0 ? fixed_width : visit.width;
    const uint32_t* terms = batch.terms + first;
    return Group{visit,
                 width,
                 batch.documents[number],
                 {terms[0] * width, terms[1] * width, terms[2] * width, terms[3] * width},
                 batch.counts + first,
                 batch.probabilities + first,
                 batch.ratios + first,
                 leaves_out ? batch.own + first : nullptr,
                 kept_size > 0 ? kept + number % ring * kept_size : nullptr};
  };
  const size_t size = batch.size / row_group;
  const bool trains = visit.term_sums != nullptr;
  // Before a step's first group, its number wraps round to a large one.
  for (size_t turn = trains ? 0 : fetch_lag; turn < size + last_lag; ++turn) {
    if (trains && turn < size) prefetch_rows(visit.topics, group(turn));
    if (const size_t number = turn - fetch_lag; number < size) weigh(group(number));
    // Apart from the other fetch, as the cache can wait for only so many lines at once.
    if (const size_t number = turn - 2 * lag; trains && number < size) {
      prefetch_rows(visit.term_sums, group(number));
    }
    if (const size_t number = turn - fetch_lag - lag; leaves_out && number < size) {
      leave_out(group(number));
    }
    if (const size_t number = turn - last_lag; visit.mixture_sums != nullptr && number < size) {
      add_shares(group(number));
    }
  }
}

// Over a narrow row, a loop costs as much as its arithmetic, so the compiler is told the width.
template <bool leaves_out>
void share_at_width(const EmVisit& visit, Batch& batch) {
  if constexpr (for_speed) {
    if (visit.width == 8) return share_batch<8, leaves_out>(visit, batch);
    if (visit.width == 16) return share_batch<16, leaves_out>(visit, batch);
    if (visit.width == 24) return share_batch<24, leaves_out>(visit, batch);
    if (visit.width == 32) return share_batch<32, leaves_out>(visit, batch);
    if (visit.width == 64) return share_batch<64, leaves_out>(visit, batch);
    if (visit.width == 128) return share_batch<128, leaves_out>(visit, batch);
  }
  share_batch<0, leaves_out>(visit, batch);
}

double visit_documents(const EmVisit& visit) {
  const bool is_fold_in = visit.term_sums == nullptr && visit.mixture_sums != nullptr;
  double likelihood = 0;
  Batch batch;
  for (Cursor cursor = {0, visit.first_entry}; list_groups(visit, cursor, batch);) {
    if (visit.leave_out.count_unit > 0) {
      find_tokens(batch, visit.leave_out.count_unit);
      share_at_width<true>(visit, batch);
    } else {
      share_at_width<false>(visit, batch);
    }
    if (!is_fold_in) likelihood += log_likelihood(batch, visit.rounder);
  }
  return likelihood;
}
