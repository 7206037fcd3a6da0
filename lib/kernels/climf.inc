// CLiMF. For one user, with scores f and weights w over their items,
//
//     F       = sum_j w_j [ log s(f_j) + sum_k w_k log(1 - s(f_k - f_j)) ]
//     dF/df_j = w_j c_j        c_j = s(-f_j) + sum_k w_k tanh((f_k - f_j) / 2)
//
// With e = exp(f), that tanh is (e_k - e_j) / (e_k + e_j): one exponential for each item, and not
// for each pair.

// With more items than this, the sum over k takes an evenly spaced sample and is rescaled.
constexpr uint32_t climf_sample = 256;

// Scores within this span, once centred, have exponentials that neither overflow nor vanish.
constexpr float climf_span = 120;

// sum_k w_k tanh((f_k - f) / 2) for k = 0, gap, 2 gap and so on. Both are e if `narrow`, or else f.
LORANK_INLINE Floats sum_pairs(Floats own, const float* others, const Triple* triples,
                               uint32_t count, uint32_t gap, bool narrow) {
  Floats total = zero();
  for (uint32_t k = 0; k < count; k += gap) {
    const Floats other = splat(others[k]);
    const Floats tanh = narrow ? div(sub(other, own), add(other, own))
                               : mul_add(splat(-2), logistic_slope(sub(other, own)), splat(1));
    total = mul_add(splat(triples[k].weight), tanh, total);
  }
  return total;
}

// Replaces one user's scores by c, and returns their weighted -log s(f). Both arrays are overrun to
// a whole vector.
LORANK_INLINE float scores_to_slopes(float* scores, const Triple* triples, uint32_t count,
                                     ClimfForm form, float* spare) {
  const auto [lowest, highest] = std::minmax_element(scores, scores + count);
  const bool narrow = *highest - *lowest <= climf_span;
  const Floats centre = splat((*lowest + *highest) / 2);
  store(centre, scores + count);
  for (size_t j = 0; j < count; j += lanes()) {
    store(narrow ? exp(sub(load(scores + j), centre)) : load(scores + j), spare + j);
  }

  const uint32_t gap = divide_up(count, climf_sample);
  const uint32_t start = form.sample_shift % gap;
  const auto sample_size = static_cast<float>(divide_up(count - start, gap));
  const Floats scale = splat((form.per_item ? 1 : static_cast<float>(count)) / sample_size);
  Floats loss = zero();
  for (size_t j = 0; j < count; j += lanes()) {
    float weights[max_lanes];
    for (size_t lane = 0; lane < lanes(); ++lane) {
      weights[lane] = j + lane < count ? triples[j + lane].weight : 0;
    }
    const Floats pairs =
        sum_pairs(load(spare + j), spare + start, triples + start, count - start, gap, narrow);
    const Floats f = load(scores + j);
    const Floats slope = logistic_slope(f);
    loss = mul_add(load(weights), logistic_loss(f, slope), loss);
    store(mul(splat(form.weight), mul_add(scale, pairs, slope)), scores + j);
  }
  return sum(loss);
}

float climf_slopes(const Factors& factors, const Minibatch& batch, ClimfForm form, float* slopes,
                   float* spare) {
  const Rows<float> items = factors.items;
  const Triple* const triples = batch.triples;
  const uint32_t last = batch.triple_count - 1;
  const auto row = [&](uint32_t t) { return items[triples[std::min(t, last)].positive]; };
  float loss = 0;
  for (uint32_t member = 0, begin = 0; member < batch.user_count; begin = batch.ends[member++]) {
    for (uint32_t t = begin; t < batch.ends[member]; t += row_group) {
      for (uint32_t i = 0; i < row_group; ++i) {
        prefetch(row(t + list_slack + i), items.stride * sizeof(float));
      }
      dot_group(factors.users[batch.users[member]], row(t), row(t + 1), row(t + 2), row(t + 3),
                items.stride, slopes + t);
    }
    loss +=
        scores_to_slopes(slopes + begin, triples + begin, batch.ends[member] - begin, form, spare);
  }
  std::fill_n(slopes + batch.triple_count, list_slack, 0.0F);
  return loss;
}

// dF/dv_j = w_j c_j u - lambda v_j, and dF/du = sum_j w_j c_j v_j - lambda u.
void climf_ascend(const Factors& factors, const Minibatch& batch, const float* slopes, Step step,
                  float* gradient) {
  const size_t width = factors.items.stride;
  for (uint32_t member = 0, t = 0; member < batch.user_count; ++member) {
    float* const user = factors.users[batch.users[member]];
    const float user_square = dot(user, user, width);
    std::fill_n(gradient, width, 0.0F);
    for (; t < batch.ends[member]; ++t) {
      const uint32_t item = batch.triples[t].positive;
      const float slope = batch.triples[t].weight * slopes[t];
      combine(slope, factors.items[item], 1, gradient, width);
      step_row(factors.items[item], factors.item_states[item].squares, slope, user, user_square,
               width, step);
    }
    step_row(user, factors.user_squares[batch.users[member]], 1, gradient,
             dot(gradient, gradient, width), width, step);
  }
}
