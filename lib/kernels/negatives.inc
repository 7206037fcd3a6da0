// Choosing BPR's negatives.
//
// A triple's candidates are a run of the ring. Triple t takes run t mod R, and R is such that a
// run serves several users while it is in the first-level cache, but seldom one user twice.

// A user who has nearly every item may get no negative for a triple, but never a long wait.
constexpr uint32_t max_further_tries = 64;

LORANK_INLINE uint32_t count_runs(const Visit& visit) {
  constexpr uint32_t enough_for_one_user = 256;
  uint32_t longest = visit.ends[0];
  for (uint32_t v = 1; v < visit.visitor_count; ++v) {
    longest = std::max(longest, visit.ends[v] - visit.ends[v - 1]);
  }
  return std::max(divide_up(visit.triple_count, max_run_uses),
                  std::min(longest, enough_for_one_user));
}

LORANK_INLINE const uint32_t* next_run(Ring& ring, uint32_t length) {
  const uint32_t* run = ring.items + ring.position;
  ring.position += length;
  if (ring.position >= ring.size) ring.position -= ring.size;
  return run;
}

LORANK_INLINE bool owns(const Factors& factors, uint32_t visitor, uint32_t item) {
  return (factors.item_states[item].owners >> visitor & 1) != 0;
}

// Scores a run, and follows it with a vector of minus infinity.
LORANK_INLINE void score_run(const float* user, Rows<float> items, const uint32_t* run,
                             uint32_t length, float* scores) {
  for (uint32_t i = 0; i < length; i += row_group) {
    dot_group(user, items[run[i]], items[run[i + 1]], items[run[i + 2]], items[run[i + 3]],
              items.stride, scores + i);
  }
  store(splat(-INFINITY), scores + length);
}

// The place of a run's largest score, or `length` if none is above minus infinity.
LORANK_INLINE uint32_t place_of_largest(const float* scores, uint32_t length) {
  Floats most = splat(std::numeric_limits<float>::lowest());
  for (size_t i = 0; i < length; i += lanes()) most = max(most, load(scores + i));
  const Floats bar = splat(largest(most));
  uint32_t place = length;
  for (uint32_t i = 0; i < length; i += lanes()) {
    const uint32_t hits = lanes_at_least(load(scores + i), bar);
    const uint32_t hit = i + __builtin_ctz(hits | 1U << 31);
    place = hits != 0 ? hit : place;
  }
  return place;
}

// Few candidates are the user's own, so only a winner is checked.
LORANK_INLINE uint32_t hardest_of(const Factors& factors, uint32_t visitor, const uint32_t* run,
                                  uint32_t length, float* scores) {
  for (uint32_t tries = length; tries > 0; --tries) {
    const uint32_t place = place_of_largest(scores, length);
    if (place >= length) break;
    if (!owns(factors, visitor, run[place])) return run[place];
    scores[place] = -INFINITY;
  }
  return LORANK_NONE;
}

// For a triple whose run held only the user's own items: the next item of the ring that is not.
inline bool choose_again(const Factors& factors, Triple& triple, Ring& ring) {
  for (uint32_t tries = max_further_tries; tries > 0; --tries) {
    triple.negative = *next_run(ring, 1);
    if (!owns(factors, triple.visitor, triple.negative)) return true;
  }
  triple.weight = 0;
  return false;
}

LORANK_INLINE uint32_t choose_uniform(const Factors& factors, Visit& visit, Ring& ring) {
  const uint32_t run_count = std::min(count_runs(visit), ring.size);
  const Ring start = ring;
  next_run(ring, run_count);
  uint32_t chosen = visit.triple_count;
  for (uint32_t first = 0; first < visit.triple_count; first += run_count) {
    Ring again = start;
    Triple* const end = visit.triples + std::min(first + run_count, visit.triple_count);
    for (Triple* triple = visit.triples + first; triple != end; ++triple) {
      triple->negative = *next_run(again, 1);
      if (for_speed && first == 0)
        prefetch(factors.items[triple->negative], factors.items.stride * sizeof(float));
      if (owns(factors, triple->visitor, triple->negative) && !choose_again(factors, *triple, ring))
        --chosen;
    }
  }
  return chosen;
}

LORANK_INLINE uint32_t choose_hardest(const Factors& factors, Visit& visit, Ring& ring,
                                      uint32_t candidates, float* scores) {
  const uint32_t run_count = count_runs(visit);
  uint32_t chosen = visit.triple_count;
  for (uint32_t first = 0; first < run_count; ++first) {
    const uint32_t* run = next_run(ring, candidates);
    // All the scores first, so that they have reached memory before vectors load them back.
    const uint32_t use_count = divide_up(visit.triple_count - first, run_count);
    const uint32_t share = divide_up(candidates, use_count);
    float* own_scores = scores;
    uint32_t ahead = 0;
    for (uint32_t t = first; t < visit.triple_count;
         t += run_count, own_scores += score_stride(candidates)) {
      for (const uint32_t end = std::min(ahead + share, candidates); ahead < end; ++ahead) {
        prefetch(factors.items[ring.items[ring.position + ahead]],
                 factors.items.stride * sizeof(float));
      }
      score_run(factors.users[visit.users[visit.triples[t].visitor]], factors.items, run,
                candidates, own_scores);
    }
    own_scores = scores;
    for (uint32_t t = first; t < visit.triple_count;
         t += run_count, own_scores += score_stride(candidates)) {
      Triple& triple = visit.triples[t];
      triple.negative = hardest_of(factors, triple.visitor, run, candidates, own_scores);
      if (triple.negative == LORANK_NONE && !choose_again(factors, triple, ring)) --chosen;
    }
  }
  return chosen;
}

uint32_t choose_negatives(const Factors& shared_factors, Visit& visit, Ring& shared_ring,
                          uint32_t candidates, float* scores) {
  // Copies, which no store to a triple can alias.
  const Factors factors = shared_factors;
  Ring ring = shared_ring;
  const Triple* const end = visit.triples + visit.triple_count;
  for (const Triple* triple = visit.triples; triple != end; ++triple) {
    factors.item_states[triple->positive].owners |= 1U << triple->visitor;
  }
  const uint32_t chosen = candidates == 1
                              ? choose_uniform(factors, visit, ring)
                              : choose_hardest(factors, visit, ring, candidates, scores);
  for (const Triple* triple = visit.triples; triple != end; ++triple) {
    factors.item_states[triple->positive].owners = 0;
  }
  shared_ring = ring;
  return chosen;
}
