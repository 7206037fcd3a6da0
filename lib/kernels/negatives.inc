// Choosing BPR's negatives.
//
// A triple's candidates are a run of the ring. With R runs, triple t takes run t mod R, so a run
// serves several users while it is in the first-level cache.

// A user who has nearly every item may get no negative for a triple, but never a long wait.
constexpr uint32_t max_further_tries = 64;

struct Sharing {
  uint32_t uses;    // The most triples of one run.
  uint32_t spared;  // Only a user with more triples than this may meet a run twice.
};

// A single item costs one row to fetch, but a run of candidates costs the same however few use it.
constexpr Sharing uniform_sharing = {8, 256};
constexpr Sharing hardest_sharing = {seat_count, 8};

LORANK_INLINE uint32_t count_runs(const Visit& visit, Sharing sharing) {
  uint32_t longest = visit.ends[0];
  for (uint32_t v = 1; v < visit.visitor_count; ++v) {
    longest = std::max(longest, visit.ends[v] - visit.ends[v - 1]);
  }
  return std::max(divide_up(visit.triple_count, sharing.uses), std::min(longest, sharing.spared));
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
  const uint32_t run_count = std::min(count_runs(visit, uniform_sharing), ring.size);
  const Ring start = ring;
  next_run(ring, run_count);
  uint32_t chosen = visit.triple_count;
  for (uint32_t first = 0; first < visit.triple_count; first += run_count) {
    Ring again = start;
    Triple* const end = visit.triples + std::min(first + run_count, visit.triple_count);
    for (Triple* triple = visit.triples + first; triple != end; ++triple) {
      triple->negative = *next_run(again, 1);
      if (first == 0)
        prefetch(factors.items[triple->negative], factors.items.stride * sizeof(float));
      if (owns(factors, triple->visitor, triple->negative) && !choose_again(factors, *triple, ring))
        --chosen;
    }
  }
  return chosen;
}

// The triples that share a run. Each has a lane, so that scoring the run is a small matrix product,
// and finding the hardest takes no step across lanes.
struct Seats {
  float* panel;               // Element [k * seat_count + s] is value k of the user in seat s.
  uint32_t bits[seat_count];  // Of each seat's visitor, as in ItemState::owners.
  float scores[seat_count];   // The highest so far.
  float places[seat_count];   // Where in the run that was.
};

struct CandidateGroup {
  const float* rows[row_group];
  const float* upcoming[row_group];
  uint32_t owners[row_group];
  float first_place;
};

LORANK_INLINE void take_seat(Seats& seats, uint32_t seat, uint32_t visitor, const float* user,
                             size_t width) {
  seats.scores[seat] = -INFINITY;
  if (seats.bits[seat] == 1U << visitor) return;
  seats.bits[seat] = 1U << visitor;
  float* to = seats.panel + seat;
  for (const float* end = user + width; user != end; user += row_granule) {
    for (size_t k = 0; k < row_granule; ++k, to += seat_count) *to = user[k];
  }
}

LORANK_INLINE void keep_harder(Floats score, const CandidateGroup& group, uint32_t i, size_t seat,
                               Seats& seats) {
  const Floats best = load(seats.scores + seat);
  score = if_bit(group.owners[i], seats.bits + seat, best, score);
  const Floats place = splat(group.first_place + static_cast<float>(i));
  store(if_less(best, score, place, load(seats.places + seat)), seats.places + seat);
  store(if_less(best, score, score, best), seats.scores + seat);
}

// Scores a group for two vectors of seats: eight chains of multiply-adds, for two multipliers.
LORANK_INLINE void score_group(const CandidateGroup& group, size_t width, size_t left, size_t right,
                               Seats& seats) {
  Floats left0 = zero(), left1 = zero(), left2 = zero(), left3 = zero();
  Floats right0 = zero(), right1 = zero(), right2 = zero(), right3 = zero();
  for (size_t first = 0; first < width; first += row_group) {
    // A line at a time, from each row in turn: a burst would stall the multipliers.
    prefetch(group.upcoming[first / row_group % row_group] + first, 1);
    for (size_t i = 0; i < row_group; ++i) {
      const size_t k = first + i;
      const Floats left_users = load(seats.panel + k * seat_count + left);
      const Floats right_users = load(seats.panel + k * seat_count + right);
      add_scaled(group.rows[0][k], left_users, right_users, left0, right0);
      add_scaled(group.rows[1][k], left_users, right_users, left1, right1);
      add_scaled(group.rows[2][k], left_users, right_users, left2, right2);
      add_scaled(group.rows[3][k], left_users, right_users, left3, right3);
    }
  }
  keep_harder(left0, group, 0, left, seats);
  keep_harder(left1, group, 1, left, seats);
  keep_harder(left2, group, 2, left, seats);
  keep_harder(left3, group, 3, left, seats);
  keep_harder(right0, group, 0, right, seats);
  keep_harder(right1, group, 1, right, seats);
  keep_harder(right2, group, 2, right, seats);
  keep_harder(right3, group, 3, right, seats);
}

LORANK_INLINE void score_run(const Factors& factors, const uint32_t* run, uint32_t length,
                             Seats& seats) {
  constexpr uint32_t lead = 2 * row_group;  // The ring goes on into the next run.
  const size_t width = factors.items.stride;
  for (uint32_t first = 0; first < length; first += row_group) {
    CandidateGroup group;
    group.first_place = static_cast<float>(first);
    for (uint32_t i = 0; i < row_group; ++i) {
      const uint32_t place = first + i;
      group.rows[i] = factors.items[run[place]];
      group.owners[i] = place < length ? factors.item_states[run[place]].owners : ~0U;
      group.upcoming[i] = factors.items[run[place + lead]];
      prefetch(factors.item_states + run[place + lead], 1);
    }
    // Where one vector holds all the seats, it is both halves.
    for (size_t seat = 0; seat < seat_count; seat += 2 * lanes()) {
      score_group(group, width, seat, (seat + lanes()) % seat_count, seats);
    }
  }
}

// A user who meets each run m times gets each negative m times. That is noisier than m different
// ones, and a weight of 1 / sqrt(m) makes up for it.
LORANK_INLINE void discount_repeats(Visit& visit, uint32_t run_count) {
  for (uint32_t v = 0, begin = 0; v < visit.visitor_count; begin = visit.ends[v++]) {
    const uint32_t count = visit.ends[v] - begin;
    if (count <= run_count) continue;
    const float share = std::sqrt(static_cast<float>(run_count) / static_cast<float>(count));
    for (uint32_t t = begin; t < visit.ends[v]; ++t) visit.triples[t].weight *= share;
  }
}

LORANK_INLINE uint32_t choose_hardest(const Factors& factors, Visit& visit, Ring& ring,
                                      uint32_t candidates, float* panel) {
  const uint32_t run_count = count_runs(visit, hardest_sharing);
  discount_repeats(visit, run_count);
  uint32_t chosen = visit.triple_count;
  Seats seats = {panel, {}, {}, {}};
  for (uint32_t first = 0; first < run_count; ++first) {
    for (uint32_t seat = 0; seat < seat_count; ++seat) {
      const uint32_t t = std::min(first + seat * run_count, visit.triple_count - 1);
      const uint32_t visitor = visit.triples[t].visitor;
      take_seat(seats, seat, visitor, factors.users[visit.users[visitor]], factors.users.stride);
    }
    const uint32_t* run = next_run(ring, candidates);
    score_run(factors, run, candidates, seats);
    for (uint32_t t = first, seat = 0; t < visit.triple_count; t += run_count, ++seat) {
      Triple& triple = visit.triples[t];
      triple.negative = run[static_cast<uint32_t>(seats.places[seat])];
      if (!(seats.scores[seat] > -INFINITY) && !choose_again(factors, triple, ring)) --chosen;
    }
  }
  return chosen;
}

uint32_t choose_negatives(const Factors& shared_factors, Visit& visit, Ring& shared_ring,
                          uint32_t candidates, float* panel) {
  // Copies, which no store to a triple can alias.
  const Factors factors = shared_factors;
  Ring ring = shared_ring;
  const Triple* const end = visit.triples + visit.triple_count;
  for (const Triple* triple = visit.triples; triple != end; ++triple) {
    factors.item_states[triple->positive].owners |= 1U << triple->visitor;
  }
  const uint32_t chosen = candidates == 1 ? choose_uniform(factors, visit, ring)
                                          : choose_hardest(factors, visit, ring, candidates, panel);
  for (const Triple* triple = visit.triples; triple != end; ++triple) {
    factors.item_states[triple->positive].owners = 0;
  }
  shared_ring = ring;
  return chosen;
}
