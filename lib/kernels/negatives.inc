// Choosing BPR's negatives: uniformly, or as the hardest of several candidates.
//
// A triple's candidates are a run of the sampler's items. With R runs, triple t takes run t mod R,
// so a run serves several users while it is in the first-level cache.

// A user who has nearly every item may get no negative for a triple, but never a long wait.
constexpr uint32_t max_further_tries = 64;

struct Sharing {
  uint32_t uses;    // The most triples of one run.
  uint32_t spared;  // Only a user with more triples than this may meet a run twice.
};

// A single item costs one row to fetch, but a run of candidates costs the same however few use it.
constexpr Sharing uniform_sharing = {8, 256};
constexpr Sharing hardest_sharing = {panel_users, 8};

LORANK_INLINE uint32_t count_runs(const Minibatch& batch, Sharing sharing) {
  uint32_t longest = batch.ends[0];
  for (uint32_t member = 1; member < batch.user_count; ++member) {
    longest = std::max(longest, batch.ends[member] - batch.ends[member - 1]);
  }
  return std::max(divide_up(batch.triple_count, sharing.uses), std::min(longest, sharing.spared));
}

LORANK_INLINE const uint32_t* next_run(NegativeSampler& sampler, uint32_t length) {
  const uint32_t* run = sampler.items + sampler.position;
  sampler.position += length;
  if (sampler.position >= sampler.size) sampler.position -= sampler.size;
  return run;
}

LORANK_INLINE bool owns(const Factors& factors, uint32_t member, uint32_t item) {
  return (factors.item_states[item].owners >> member & 1) != 0;
}

// For a triple whose run held only the user's own items: the sampler's next item that is not.
LORANK_INLINE bool choose_again(const Factors& factors, Triple& triple, NegativeSampler& sampler) {
  for (uint32_t tries = max_further_tries; tries > 0; --tries) {
    triple.negative = *next_run(sampler, 1);
    if (!owns(factors, triple.member, triple.negative)) return true;
  }
  triple.weight = 0;
  return false;
}

// ---- One candidate ----

LORANK_INLINE uint32_t choose_uniform(const Factors& factors, Minibatch& batch,
                                      NegativeSampler& sampler) {
  const uint32_t run_count = std::min(count_runs(batch, uniform_sharing), sampler.size);
  const NegativeSampler start = sampler;
  next_run(sampler, run_count);
  uint32_t chosen = batch.triple_count;
  for (uint32_t first = 0; first < batch.triple_count; first += run_count) {
    NegativeSampler again = start;
    Triple* const end = batch.triples + std::min(first + run_count, batch.triple_count);
    for (Triple* triple = batch.triples + first; triple != end; ++triple) {
      triple->negative = *next_run(again, 1);
      if (first == 0) {
        prefetch(factors.items[triple->negative], factors.items.stride * sizeof(float));
      }
      if (!owns(factors, triple->member, triple->negative)) continue;
      if (!choose_again(factors, *triple, sampler)) --chosen;
    }
  }
  return chosen;
}

// ---- The hardest of several ----

// Candidates are scored in int8, which is exact enough to tell which is the hardest.
void write_shadow(const Factors& factors, const uint32_t* items, uint32_t count) {
  for (const uint32_t* item = items; item != items + count; ++item) {
    factors.item_states[*item].shadow_unit =
        unit_for(factors.items[*item], factors.items.stride, item_reach);
    update_shadow(factors, *item);
  }
}

// The users of the triples that share a run. Each has a lane, so that scoring the run is a small
// matrix product, and finding the hardest takes no step across lanes.
struct UserPanel {
  int8_t* quads;
  uint32_t bits[panel_users];   // Of each lane's user, as in ItemState::owners.
  int32_t starts[panel_users];  // Of each lane's totals, to take item_offset away again.
  float places[panel_users];    // Where in the run the hardest was, or -1.
};

// Holds the candidate at `place` against the best so far, and moves on to the next place.
LORANK_INLINE void keep_harder(Totals totals, const ItemState& item, const uint32_t* bits,
                               Floats& place, Floats& best_score, Floats& best_place) {
  const Floats score =
      if_bit(item.owners, bits, splat(-INFINITY), mul(to_floats(totals), splat(item.shadow_unit)));
  best_place = if_less(best_score, score, place, best_place);
  best_score = max(score, best_score);
  place = add(place, splat(1));
}

// Finds the hardest of a run for one vector of the panel, from `lane` on.
template <bool vnni>
LORANK_INLINE void score_run(const Factors& factors, const uint32_t* run, uint32_t length,
                             size_t width, UserPanel& panel, size_t lane) {
  constexpr uint32_t lead = 6 * row_group;
  static_assert(lead + row_group <= list_slack);
  const Rows<const int8_t> shadow = {factors.shadow.data, width};
  const ItemState* const states = factors.item_states;
  const int8_t* const quads = panel.quads + lane * quad_size;
  const uint32_t* const bits = panel.bits + lane;
  const Totals start = load_totals(panel.starts + lane);
  Floats best_score = splat(-INFINITY), best_place = splat(-1), place = zero();
  for (const uint32_t* const end = run + length; run < end; run += row_group) {
    for (uint32_t i = 0; i < row_group && (max_lanes == panel_users || lane == 0); ++i) {
      prefetch(shadow[run[lead + i]], width);
      prefetch(states + run[lead + i], 1);
    }
    // The sampler's items go on past the run, so a whole group can always be scored.
    Totals sum0 = start, sum1 = start, sum2 = start, sum3 = start;
    LORANK_UNROLL(16)
    for (size_t k = 0; k < width; k += quad_size) {
      const Quads users = load_quads(quads + k * panel_users);
      sum0 = add_quad_products<vnni>(splat_quad(shadow[run[0]] + k), users, sum0);
      sum1 = add_quad_products<vnni>(splat_quad(shadow[run[1]] + k), users, sum1);
      sum2 = add_quad_products<vnni>(splat_quad(shadow[run[2]] + k), users, sum2);
      sum3 = add_quad_products<vnni>(splat_quad(shadow[run[3]] + k), users, sum3);
    }
    keep_harder(sum0, states[run[0]], bits, place, best_score, best_place);
    if (run + 1 == end) break;
    keep_harder(sum1, states[run[1]], bits, place, best_score, best_place);
    if (run + 2 == end) break;
    keep_harder(sum2, states[run[2]], bits, place, best_score, best_place);
    if (run + 3 == end) break;
    keep_harder(sum3, states[run[3]], bits, place, best_score, best_place);
  }
  store(best_place, panel.places + lane);
}

// A user who meets each run m times gets each negative m times. That is noisier than m different
// ones, and a weight of 1 / sqrt(m) makes up for it.
LORANK_INLINE void discount_repeats(Minibatch& batch, uint32_t run_count) {
  for (uint32_t member = 0, begin = 0; member < batch.user_count; begin = batch.ends[member++]) {
    const uint32_t count = batch.ends[member] - begin;
    if (count <= run_count) continue;
    const float share = std::sqrt(static_cast<float>(run_count) / static_cast<float>(count));
    for (uint32_t t = begin; t < batch.ends[member]; ++t) batch.triples[t].weight *= share;
  }
}

// Writes the minibatch's users in int8, and where the totals of each start.
LORANK_INLINE void quantise_users(const Factors& factors, const Minibatch& batch,
                                  Rows<int8_t> users, int32_t* starts) {
  const size_t width = users.stride;
  for (uint32_t member = 0; member < batch.user_count; ++member) {
    const float* const user = factors.users[batch.users[member]];
    quantise(user, width, unit_for(user, width, query_reach), query_reach, 0, users[member]);
  }
  for (uint32_t member = 0; member < batch.user_count; ++member) {
    starts[member] = start_of_totals(users[member], width);
  }
}

template <bool vnni>
LORANK_INLINE uint32_t choose_at_width(const Factors& factors, Minibatch& batch,
                                       NegativeSampler& sampler, uint32_t candidates, int8_t* spare,
                                       size_t width) {
  const Rows<int8_t> users = {spare + panel_users * width, width};
  int32_t starts[max_minibatch_users];
  quantise_users(factors, batch, users, starts);

  const uint32_t run_count = count_runs(batch, hardest_sharing);
  discount_repeats(batch, run_count);
  uint32_t chosen = batch.triple_count;
  UserPanel panel = {spare, {}, {}, {}};
  for (uint32_t first = 0; first < run_count; ++first) {
    uint32_t lane_count = 0;
    for (uint32_t t = first; t < batch.triple_count; t += run_count, ++lane_count) {
      const uint32_t member = batch.triples[t].member;
      if (panel.bits[lane_count] == 1U << member) continue;
      panel.bits[lane_count] = 1U << member;
      panel.starts[lane_count] = starts[member];
      set_lane(panel.quads, panel_users, lane_count, users[member], width);
    }
    const uint32_t* run = next_run(sampler, candidates);
    for (size_t lane = 0; lane < lane_count; lane += lanes()) {
      score_run<vnni>(factors, run, candidates, width, panel, lane);
    }
    for (uint32_t lane = 0; lane < lane_count; ++lane) {
      Triple& triple = batch.triples[first + lane * run_count];
      if (panel.places[lane] >= 0) {
        triple.negative = run[static_cast<int32_t>(panel.places[lane])];
      } else if (!choose_again(factors, triple, sampler)) {
        --chosen;
      }
    }
  }
  return chosen;
}

template <bool vnni>
uint32_t choose_hardest(const Factors& shared_factors, Minibatch& batch, NegativeSampler& sampler,
                        uint32_t candidates, int8_t* spare) {
  const Factors factors = shared_factors;  // A copy, which no store of bytes can alias.
  const size_t width = factors.items.stride;
  if (for_speed && width == 32)
    return choose_at_width<vnni>(factors, batch, sampler, candidates, spare, 32);
  if (for_speed && width == 64)
    return choose_at_width<vnni>(factors, batch, sampler, candidates, spare, 64);
  return choose_at_width<vnni>(factors, batch, sampler, candidates, spare, width);
}

uint32_t choose_negatives(const Factors& shared_factors, Minibatch& batch,
                          NegativeSampler& shared_sampler, uint32_t candidates, int8_t* spare) {
  // Copies, which no store to a triple can alias.
  const Factors factors = shared_factors;
  NegativeSampler sampler = shared_sampler;
  const Triple* const end = batch.triples + batch.triple_count;
  for (const Triple* triple = batch.triples; triple != end; ++triple) {
    factors.item_states[triple->positive].owners |= 1U << triple->member;
  }
  uint32_t chosen = 0;
  if (candidates == 1) {
    chosen = choose_uniform(factors, batch, sampler);
    shared_sampler = sampler;
  } else {
    auto* choose = choose_hardest<false>;
    if (may_have_vnni && cpu_has_vnni()) choose = choose_hardest<may_have_vnni>;
    chosen = choose(shared_factors, batch, shared_sampler, candidates, spare);
  }
  for (const Triple* triple = batch.triples; triple != end; ++triple) {
    factors.item_states[triple->positive].owners = 0;
  }
  return chosen;
}
