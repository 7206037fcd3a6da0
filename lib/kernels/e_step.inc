// The E-step of em.hpp. A document's entries go four at a time, so that one load of its mixture and
// of its sums serves them all.
//
// Nothing here reads as one vector what it has just stored in parts. Such a load waits for every
// earlier store, and the stores to the term sums often miss the cache.
#include "kernels/rows.inc"

// ---- The entries ----

// Some of a document's entries. Its last group is filled up with its last term, at a count of zero.
struct Group {
  size_t rows[row_group];  // Where each term's row starts, in either table.
  float counts[row_group];
};

LORANK_INLINE void read_group(const EmVisit& visit, uint32_t entry, uint32_t end, size_t width,
                              Group& group) {
  static constexpr float ones[] = {1, 1, 1, 1};
  static constexpr float limits[] = {INFINITY, INFINITY, INFINITY, INFINITY, 0, 0, 0};
  const uint32_t* terms = visit.columns + entry;
  const float* counts = visit.values == nullptr ? ones : visit.values + entry;
  const uint32_t size = end - entry;
  if (size >= row_group) {
    for (uint32_t i = 0; i < row_group; ++i) group.rows[i] = terms[i] * width;
    std::memcpy(group.counts, counts, sizeof group.counts);
    return;
  }
  for (uint32_t i = 0; i < row_group; ++i) group.rows[i] = terms[std::min(i, size - 1)] * width;
  float last_counts[row_group] = {};
  if (entry + row_group > visit.entry_count) {
    for (uint32_t i = 0; i < size; ++i) last_counts[i] = counts[i];
    counts = last_counts;
  }
  min_of_four(counts, limits + row_group - size, group.counts);
}

// With several term blocks a visit skips most entries, so the hardware cannot foresee it.
LORANK_INLINE void prefetch_entries(const EmVisit& visit, uint32_t document) {
  constexpr size_t bytes = 3 * cache_line;
  if (document >= visit.listed_count || visit.columns == nullptr) return;
  prefetch(visit.columns + visit.begins[document], bytes);
  if (visit.values != nullptr) prefetch(visit.values + visit.begins[document], bytes);
}

// The terms of the group whose rows are to be fetched now. It may be the next document's.
LORANK_INLINE const uint32_t* terms_ahead(const EmVisit& visit, uint32_t entry, uint32_t end,
                                          uint32_t next_begin, size_t width) {
  const uint32_t ahead = entry + (width <= 64 ? 4 : 2) * row_group;  // Measured best.
  const uint32_t place = ahead < end ? ahead : next_begin + (ahead - end) / row_group * row_group;
  return visit.columns + std::min(place, visit.entry_count - row_group);
}

LORANK_INLINE void prefetch_rows(const float* table, const uint32_t* terms, size_t width) {
  for (uint32_t i = 0; i < row_group; ++i)
    prefetch(table + terms[i] * width, width * sizeof *table);
}

// ---- The likelihood ----

// Groups wait here, so that their logarithms fill whole vectors.
struct Waiting {
  static constexpr size_t capacity = for_speed ? 256 : row_granule;

  float counts[capacity];
  float probabilities[capacity];
};

LORANK_INLINE Floats rounded(Floats value, float rounder) {
  return sub(add(value, splat(rounder)), splat(rounder));
}

double log_likelihood(Waiting& waiting, size_t size, float rounder) {
  constexpr float least_normal = 0x1p-126F;
  for (; size % row_granule != 0; ++size) waiting.counts[size] = waiting.probabilities[size] = 0;
  Floats coarse_total = zero();
  Floats fine_total = zero();
  for (size_t i = 0; i < size; i += lanes()) {
    const Floats count = load(waiting.counts + i, size - i);
    const Floats probability = load(waiting.probabilities + i, size - i);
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

// A document's rows, and what one of its tokens is worth in them.
struct Document {
  const float* mixture;
  float* sums;
  float scale;
};

// theta phi for one vector of topics, with the token's own share taken out of both. `own` is
// x / P(t|d).
LORANK_INLINE Floats share_without(float own, Floats theta, Floats phi, Floats topic_scale,
                                   const EmVisit& visit, const Document& document) {
  const Floats part = mul(mul(theta, phi), splat(own));
  const Floats least_theta = splat(visit.leave_out.document_prior * document.scale);
  const Floats least_phi = mul(splat(visit.leave_out.term_prior), topic_scale);
  return mul(max(sub(theta, mul(part, splat(document.scale))), least_theta),
             max(sub(phi, mul(part, topic_scale)), least_phi));
}

// The shares of a group's entries in one vector of topics, before they are scaled to their counts.
// `own` is null if nothing is left out.
LORANK_INLINE void find_shares(const EmVisit& visit, const Document& document, const Group& group,
                               const float* own, size_t k, size_t left, Floats& a, Floats& b,
                               Floats& c, Floats& d) {
  const Floats theta = load(document.mixture + k, left);
  a = load(visit.topics + group.rows[0] + k, left);
  b = load(visit.topics + group.rows[1] + k, left);
  c = load(visit.topics + group.rows[2] + k, left);
  d = load(visit.topics + group.rows[3] + k, left);
  if (own == nullptr) {
    a = mul(theta, a);
    b = mul(theta, b);
    c = mul(theta, c);
    d = mul(theta, d);
    return;
  }
  const float* topic_scales = visit.leave_out.topic_scales;
  const Floats scale = topic_scales == nullptr ? zero() : load(topic_scales + k, left);
  a = share_without(own[0], theta, a, scale, visit, document);
  b = share_without(own[1], theta, b, scale, visit, document);
  c = share_without(own[2], theta, c, scale, visit, document);
  d = share_without(own[3], theta, d, scale, visit, document);
}

// Turns each P(t|d) into what it is without its own token. Keeps the shares, unless `kept` is null.
LORANK_INLINE void leave_out(const EmVisit& visit, const Document& document, const Group& group,
                             const float* own, size_t width, float* kept, float* probabilities) {
  Floats total0 = zero(), total1 = zero(), total2 = zero(), total3 = zero();
  for (size_t k = 0; k < width; k += lanes()) {
    const size_t left = width - k;
    Floats a, b, c, d;
    find_shares(visit, document, group, own, k, left, a, b, c, d);
    total0 = k == 0 ? a : add(total0, a);
    total1 = k == 0 ? b : add(total1, b);
    total2 = k == 0 ? c : add(total2, c);
    total3 = k == 0 ? d : add(total3, d);
    if (kept == nullptr) continue;
    store(a, kept + row_group * k);
    store(b, kept + row_group * k + lanes());
    store(c, kept + row_group * k + 2 * lanes());
    store(d, kept + row_group * k + 3 * lanes());
  }
  store_sums(total0, total1, total2, total3, probabilities);
}

LORANK_INLINE void add_to(float* sums, size_t left, float ratio, Floats share) {
  store(mul_add(splat(ratio), share, load(sums, left)), sums, left);
}

// Adds ratio x share to the document's sums, and to each term's. A term may be there twice.
LORANK_INLINE void add_shares(const EmVisit& visit, const Document& document, const Group& group,
                              const float* own, size_t width, const float* kept,
                              const float* ratios, bool trains) {
  for (size_t k = 0; k < width; k += lanes()) {
    const size_t left = width - k;
    Floats a, b, c, d;
    if (kept == nullptr) {
      find_shares(visit, document, group, own, k, left, a, b, c, d);
    } else {
      a = load(kept + row_group * k);
      b = load(kept + row_group * k + lanes());
      c = load(kept + row_group * k + 2 * lanes());
      d = load(kept + row_group * k + 3 * lanes());
    }
    // One after another, so that the sum does not depend on where a group begins.
    Floats total = mul_add(splat(ratios[0]), a, load(document.sums + k, left));
    total = mul_add(splat(ratios[2]), c, mul_add(splat(ratios[1]), b, total));
    store(mul_add(splat(ratios[3]), d, total), document.sums + k, left);
    if (!trains) continue;
    add_to(visit.term_sums + group.rows[0] + k, left, ratios[0], a);
    add_to(visit.term_sums + group.rows[1] + k, left, ratios[1], b);
    add_to(visit.term_sums + group.rows[2] + k, left, ratios[2], c);
    add_to(visit.term_sums + group.rows[3] + k, left, ratios[3], d);
  }
}

// ---- A visit ----

// A fixed width of 0 means any width. `in_registers` is for training on narrow rows: it works on
// copies of a document's rows, which the compiler can hold in registers, and tests for no other
// use.
template <size_t fixed_width, bool leaves_out, bool in_registers = false>
double visit_with(const EmVisit& given) {
  constexpr size_t held_width = in_registers ? fixed_width : 0;
  const EmVisit visit = given;  // A copy, which no store can alias.
  const size_t width = fixed_width > 0 ? fixed_width : visit.width;
  const bool trains = in_registers || visit.term_sums != nullptr;
  const bool has_sums = trains || visit.mixture_sums != nullptr;
  const bool wants_likelihood = trains || !has_sums;
  const bool prefetches = in_registers || (for_speed && trains && visit.entry_count >= row_group);
  const float unit = visit.leave_out.count_unit;
  const float units[] = {unit, unit, unit, unit};
  Waiting waiting;
  size_t waiting_count = 0;
  double likelihood = 0;
  for (uint32_t number = 0; number < visit.document_count; ++number) {
    prefetch_entries(visit, number + 4);
    const float* mixture = visit.mixtures + number * width;
    float* sums = has_sums ? visit.mixture_sums + number * width : nullptr;
    float held_mixture[held_width + 1];
    float held_sums[held_width + 1];
    for (size_t k = 0; k < held_width; k += lanes()) {
      store(load(mixture + k, width - k), held_mixture + k, width - k);
      store(load(sums + k, width - k), held_sums + k, width - k);
    }
    const Document document = {in_registers ? held_mixture : mixture,
                               in_registers ? held_sums : sums,
                               leaves_out ? visit.leave_out.document_scales[number] : 0};
    const uint32_t end = std::min(visit.ends[number], visit.end_entry);
    const uint32_t next_begin = visit.begins[std::min(number + 1, visit.listed_count - 1)];
    for (uint32_t entry = std::max(visit.begins[number], visit.first_entry); entry < end;
         entry += row_group) {
      Group group;
      read_group(visit, entry, end, width, group);
      const uint32_t* ahead = terms_ahead(visit, entry, end, next_begin, width);
      if (prefetches) prefetch_rows(visit.topics, ahead, width);
      float* probabilities = waiting.probabilities + waiting_count;
      const float* topics = visit.topics;
      dot_group(document.mixture, topics + group.rows[0], topics + group.rows[1],
                topics + group.rows[2], topics + group.rows[3], width, probabilities);
      float own[row_group];
      alignas(for_speed ? cache_line
                        : 4) float shares[row_group * round_up(fixed_width, max_lanes) + 1];
      float* kept = leaves_out && fixed_width > 0 ? shares : nullptr;
      if (leaves_out) {
        min_of_four(group.counts, units, own);
        divide_four(own, probabilities, least_divisor, own);
        leave_out(visit, document, group, own, width, kept, probabilities);
      }
      if (prefetches) prefetch_rows(visit.term_sums, ahead, width);
      if (has_sums) {
        float ratios[row_group];
        divide_four(group.counts, probabilities, least_divisor, ratios);
        add_shares(visit, document, group, leaves_out ? own : nullptr, width, kept, ratios, trains);
      }
      if (!wants_likelihood) continue;
      std::memcpy(waiting.counts + waiting_count, group.counts, sizeof group.counts);
      waiting_count = (waiting_count + row_group) % Waiting::capacity;
      if (waiting_count == 0)
        likelihood += log_likelihood(waiting, Waiting::capacity, visit.rounder);
    }
    for (size_t k = 0; k < held_width; k += lanes()) {
      store(load(held_sums + k, width - k), sums + k, width - k);
    }
  }
  if (waiting_count == 0) return likelihood;
  return likelihood + log_likelihood(waiting, waiting_count, visit.rounder);
}

template <size_t width, bool leaves_out>
double visit_narrow(const EmVisit& visit) {
  const bool trains = visit.term_sums != nullptr && visit.entry_count >= row_group;
  return trains ? visit_with<width, leaves_out, true>(visit) : visit_with<width, leaves_out>(visit);
}

// Over a narrow row, a loop costs as much as its arithmetic, so the compiler is told the width.
template <bool leaves_out>
double visit_at_width(const EmVisit& visit) {
  if constexpr (for_speed) {
    if (visit.width == 8) return visit_narrow<8, leaves_out>(visit);
    if (visit.width == 16) return visit_narrow<16, leaves_out>(visit);
    if (visit.width == 24) return visit_narrow<24, leaves_out>(visit);
    if (visit.width == 32) return visit_narrow<32, leaves_out>(visit);
    if (visit.width == 64) return visit_with<64, leaves_out>(visit);
    if (visit.width == 128) return visit_with<128, leaves_out>(visit);
  }
  return visit_with<0, leaves_out>(visit);
}

double visit_documents(const EmVisit& visit) {
  return visit.leave_out.count_unit > 0 ? visit_at_width<true>(visit)
                                        : visit_at_width<false>(visit);
}
