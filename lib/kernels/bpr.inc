// BPR's step. A triple with x = p . (q_i - q_j) and weight w gives its positive the slope
// a = w s(-x), and its negative b = -w s(-x). CLiMF adds its own slope to a. Then
//
//     p   += rate_p (a q_i + b q_j - w lambda p)
//     q_i += rate_i (a p - w lambda q_i)
//     q_j += rate_j (b p - w lambda q_j)

// Triples whose slopes come from the same factors. Their exponentials and roots are then vector
// work, and the wait for them is shared.
constexpr uint32_t group_size = for_speed ? 32 : 16;
static_assert(2 * group_size <= list_slack);

// One of the three rows of each triple. Its step is row = keep row + gain direction.
struct GroupRows {
  float* rows[group_size];
  float sums[group_size];     // AdaGrad's, before the group.
  float squares[group_size];  // What each triple adds to them.
  float keeps[group_size];
  float gains[group_size];
};

struct TripleGroup {
  GroupRows users;
  GroupRows positives;
  GroupRows negatives;
  float weights[group_size];
  float margins[group_size];
  float negative_gains_of_users[group_size];
};

LORANK_INLINE void fill_group(TripleGroup& group, const Factors& factors, const uint32_t* users,
                              const Triple* triples) {
  for (uint32_t t = 0; t < group_size; ++t) {
    const Triple triple = triples[t];
    group.users.rows[t] = factors.users[users[triple.member]];
    group.positives.rows[t] = factors.items[triple.positive];
    group.negatives.rows[t] = factors.items[triple.negative];
    group.users.sums[t] = factors.user_squares[users[triple.member]];
    group.positives.sums[t] = factors.item_states[triple.positive].squares;
    group.negatives.sums[t] = factors.item_states[triple.negative].squares;
    group.weights[t] = triple.weight;
  }
}

LORANK_INLINE void measure_part(const TripleGroup& group, uint32_t t, size_t k, size_t left,
                                Floats& margin, Floats& user_square, Floats& gap_square) {
  const Floats p = load(group.users.rows[t] + k, left);
  const Floats gap =
      sub(load(group.positives.rows[t] + k, left), load(group.negatives.rows[t] + k, left));
  margin = mul_add(p, gap, margin);
  user_square = mul_add(p, p, user_square);
  gap_square = mul_add(gap, gap, gap_square);
}

// Finds x, and for AdaGrad |p|^2 and |q_i - q_j|^2, which cost no further loads.
LORANK_INLINE void measure_group(TripleGroup& group, size_t width) {
  for (uint32_t t = 0; t < group_size; t += row_group) {
    Floats x0 = zero(), x1 = zero(), x2 = zero(), x3 = zero();
    Floats p0 = zero(), p1 = zero(), p2 = zero(), p3 = zero();
    Floats gap0 = zero(), gap1 = zero(), gap2 = zero(), gap3 = zero();
    LORANK_UNROLL(4)
    for (size_t k = 0; k < width; k += lanes()) {
      measure_part(group, t, k, width - k, x0, p0, gap0);
      measure_part(group, t + 1, k, width - k, x1, p1, gap1);
      measure_part(group, t + 2, k, width - k, x2, p2, gap2);
      measure_part(group, t + 3, k, width - k, x3, p3, gap3);
    }
    store_sums(x0, x1, x2, x3, group.margins + t);
    store_sums(p0, p1, p2, p3, group.positives.squares + t);
    store_sums(gap0, gap1, gap2, gap3, group.users.squares + t);
  }
}

// Plans the steps of rows whose gradient is `slope` times a direction of squared length `length`.
// `crowd` is how many of the group's steps may land on one row. Returns the gain per unit of slope.
LORANK_INLINE Floats plan_rows(GroupRows& rows, size_t t, Floats slope, Floats length,
                               Floats weight, float crowd, Step step) {
  const size_t left = group_size - t;
  const Floats square = mul(mul(slope, slope), length);
  const Floats root = sqrt(mul_add(splat(crowd), square, load(rows.sums + t, left)));
  const Floats share = step_share(root, weight, step);
  const Floats unit_gain = mul(splat(step.size), share);
  store(square, rows.squares + t, left);
  store(mul(root, share), rows.keeps + t, left);
  store(mul(unit_gain, slope), rows.gains + t, left);
  return unit_gain;
}

// Adds the triples' weighted losses, and their weights, lane by lane.
LORANK_INLINE void plan_group(TripleGroup& group, const float* extra_slopes, Step step,
                              Floats& loss, Floats& weights) {
  for (size_t t = 0; t < group_size; t += lanes()) {
    const size_t left = group_size - t;
    const Floats x = load(group.margins + t, left);
    const Floats weight = load(group.weights + t, left);
    const Floats slope = logistic_slope(x);
    const Floats a =
        mul(weight, extra_slopes == nullptr ? slope : add(slope, load(extra_slopes + t, left)));
    const Floats b = sub(zero(), mul(weight, slope));
    const Floats user_square = load(group.positives.squares + t, left);
    const Floats gap_square = load(group.users.squares + t, left);
    plan_rows(group.positives, t, a, user_square, weight, 1, step);
    plan_rows(group.negatives, t, b, user_square, weight, 1, step);
    const Floats unit_gain = plan_rows(group.users, t, a, gap_square, weight, group_size, step);
    store(mul(unit_gain, b), group.negative_gains_of_users + t, left);
    loss = mul_add(weight, logistic_loss(x, slope), loss);
    weights = add(weights, weight);
  }
}

// An item keeps its unit through an epoch.
LORANK_INLINE void update_shadow(const Factors& factors, uint32_t item) {
  quantise(factors.items[item], factors.items.stride, factors.item_states[item].shadow_unit,
           item_reach, item_offset, factors.shadow[item]);
}

// Also fetches two rows that the next group will need.
LORANK_INLINE void move_rows(const TripleGroup& group, uint32_t t, size_t width,
                             const float* next_positive, const float* next_negative) {
  float* const user = group.users.rows[t];
  float* const positive = group.positives.rows[t];
  float* const negative = group.negatives.rows[t];
  const Floats keep_p = splat(group.users.keeps[t]);
  const Floats keep_i = splat(group.positives.keeps[t]);
  const Floats keep_j = splat(group.negatives.keeps[t]);
  const Floats gain_pi = splat(group.users.gains[t]);
  const Floats gain_pj = splat(group.negative_gains_of_users[t]);
  const Floats gain_i = splat(group.positives.gains[t]);
  const Floats gain_j = splat(group.negatives.gains[t]);
  for (size_t k = 0; k < width; k += lanes()) {
    const size_t left = width - k;
    if (max_lanes > 1 || k % row_granule == 0) {
      prefetch(next_positive + k, 1);
      prefetch(next_negative + k, 1);
    }
    const Floats p = load(user + k, left);
    const Floats q_i = load(positive + k, left);
    const Floats q_j = load(negative + k, left);
    store(mul_add(keep_p, p, mul_add(gain_pi, q_i, mul(gain_pj, q_j))), user + k, left);
    store(mul_add(keep_i, q_i, mul(gain_i, p)), positive + k, left);
    store(mul_add(keep_j, q_j, mul(gain_j, p)), negative + k, left);
  }
}

LORANK_INLINE float descend_at_width(const Factors& shared_factors, Minibatch& batch,
                                     const float* extra_slopes, Step step, size_t width) {
  Factors factors = shared_factors;  // A copy, which no store to a row can alias.
  factors.users.stride = factors.items.stride = factors.shadow.stride = width;
  const uint32_t count = batch.triple_count;
  Triple idle = batch.triples[count - 1];
  idle.weight = 0;
  std::fill_n(batch.triples + count, list_slack, idle);

  Floats loss = zero();
  Floats weights = zero();
  TripleGroup group;
  for (uint32_t first = 0; first < count; first += group_size) {
    const Triple* const triples = batch.triples + first;
    fill_group(group, factors, batch.users, triples);
    measure_group(group, width);
    plan_group(group, extra_slopes == nullptr ? nullptr : extra_slopes + first, step, loss,
               weights);
    for (uint32_t t = 0; t < group_size; ++t) {
      const Triple triple = triples[t];
      factors.user_squares[batch.users[triple.member]] += group.users.squares[t];
      factors.item_states[triple.positive].squares += group.positives.squares[t];
      factors.item_states[triple.negative].squares += group.negatives.squares[t];
      move_rows(group, t, width, factors.items[triples[t + group_size].positive],
                factors.items[triples[t + group_size].negative]);
    }
    // A negative that kept its old score would be chosen again and again.
    if (factors.shadow.data == nullptr) continue;
    for (uint32_t t = 0; t < group_size; ++t) update_shadow(factors, triples[t].negative);
  }
  return sum(loss) / std::max(sum(weights), std::numeric_limits<float>::min());
}

// As in em.inc, the compiler is told the width where a loop would cost as much as its arithmetic.
float descend(const Factors& factors, Minibatch& batch, const float* extra_slopes, Step step) {
  const size_t width = factors.items.stride;
  if (for_speed) {
    if (width == 16) return descend_at_width(factors, batch, extra_slopes, step, 16);
    if (width == 32) return descend_at_width(factors, batch, extra_slopes, step, 32);
    if (width == 128) return descend_at_width(factors, batch, extra_slopes, step, 128);
    if (width == 64) return descend_at_width(factors, batch, extra_slopes, step, 64);
  }
  return descend_at_width(factors, batch, extra_slopes, step, width);
}
