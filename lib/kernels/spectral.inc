// Four vectors of a row are summed at once, which hides the latency of the additions. Where fewer
// are left, the spare ones repeat the row's last whole vector, so that no load needs a branch.
void multiply_sparse(const lorank_matrix& matrix, Range rows, Rows<float> table,
                     Recurrence recurrence, Rows<float> current, Rows<float> result) {
  constexpr uint32_t look_ahead = 16;
  const uint32_t last_entry = matrix.offsets[rows.end] - 1;
  const size_t width = table.stride;
  const size_t whole = std::min(width, lanes());
  for (size_t start = 0; start < width; start += 4 * lanes()) {
    const auto place = [&](size_t vector) {
      return std::min(start + vector * lanes(), width - whole);
    };
    const size_t k0 = place(0), k1 = place(1), k2 = place(2), k3 = place(3);
    for (uint32_t row = rows.begin; row < rows.end; ++row) {
      Floats sum0 = zero();
      Floats sum1 = zero();
      Floats sum2 = zero();
      Floats sum3 = zero();
      for (uint32_t entry = matrix.offsets[row]; entry < matrix.offsets[row + 1]; ++entry) {
        const float* const upcoming =
            table[matrix.columns[std::min(entry + look_ahead, last_entry)]];
        prefetch(upcoming + k0, 1);
        if (max_lanes > 4) prefetch(upcoming + k2, 1);
        if (max_lanes > 8) prefetch(upcoming + k1, 1);
        if (max_lanes > 8) prefetch(upcoming + k3, 1);
        const float* other = table[matrix.columns[entry]];
        const Floats value = splat(matrix.values[entry]);
        sum0 = mul_add(value, load(other + k0, whole), sum0);
        sum1 = mul_add(value, load(other + k1, whole), sum1);
        sum2 = mul_add(value, load(other + k2, whole), sum2);
        sum3 = mul_add(value, load(other + k3, whole), sum3);
      }
      float sums[4 * max_lanes];
      store(sum0, sums);
      store(sum1, sums + (k1 - k0));
      store(sum2, sums + (k2 - k0));
      store(sum3, sums + (k3 - k0));
      for (size_t k = start; k < std::min(width, start + 4 * lanes()); k += lanes()) {
        const size_t left = width - k;
        Floats next = mul(splat(recurrence.product), load(sums + (k - k0), left));
        next = mul_add(splat(recurrence.current), load(current[row] + k, left), next);
        next = mul_add(splat(recurrence.previous), load(result[row] + k, left), next);
        store(next, result[row] + k, left);
      }
    }
  }
}

// Eight rows share each load of the right side.
void multiply_dense(Strided left, Rows<float> right, uint32_t row_count, uint32_t depth,
                    Rows<float> result) {
  static_assert(row_granule == 8);
  const size_t step = left.row_step;
  for (size_t row = 0; row < row_count; row += row_granule) {
    for (size_t k = 0; k < result.stride; k += lanes()) {
      const size_t rest = result.stride - k;
      Floats sum0 = zero();
      Floats sum1 = zero();
      Floats sum2 = zero();
      Floats sum3 = zero();
      Floats sum4 = zero();
      Floats sum5 = zero();
      Floats sum6 = zero();
      Floats sum7 = zero();
      for (size_t term = 0; term < depth; ++term) {
        const float* factors = left.data + row * step + term * left.column_step;
        const Floats part = load(right[term] + k, rest);
        sum0 = mul_add(splat(factors[0]), part, sum0);
        sum1 = mul_add(splat(factors[step]), part, sum1);
        sum2 = mul_add(splat(factors[2 * step]), part, sum2);
        sum3 = mul_add(splat(factors[3 * step]), part, sum3);
        sum4 = mul_add(splat(factors[4 * step]), part, sum4);
        sum5 = mul_add(splat(factors[5 * step]), part, sum5);
        sum6 = mul_add(splat(factors[6 * step]), part, sum6);
        sum7 = mul_add(splat(factors[7 * step]), part, sum7);
      }
      store(sum0, result[row] + k, rest);
      store(sum1, result[row + 1] + k, rest);
      store(sum2, result[row + 2] + k, rest);
      store(sum3, result[row + 3] + k, rest);
      store(sum4, result[row + 4] + k, rest);
      store(sum5, result[row + 5] + k, rest);
      store(sum6, result[row + 6] + k, rest);
      store(sum7, result[row + 7] + k, rest);
    }
  }
}

// The floor keeps later products clear of denormal numbers.
LORANK_INLINE Floats power(Floats base, float exponent) {
  return exp(max(mul(log(base), splat(exponent)), splat(-40)));
}

// With r = nearest / d and S = sum r^(1 / (m - 1)), u^m = r r^(1 / (m - 1)) S^-m, so each element
// takes one power. Each loop covers the whole tile, so that its rows overlap in the pipeline.
void weigh_memberships(Rows<float> distances, float fuzzifier) {
  constexpr float least_distance = 1e-6F;  // Rounding takes a distance of 0 to either side.
  const size_t width = distances.stride;
  float scales[strip_rows + max_lanes];
  for (uint32_t row = 0; row < strip_rows; ++row) {
    Floats closeness = zero();
    for (size_t k = 0; k < width; k += lanes()) {
      float* at = distances[row] + k;
      store(div(splat(1), max(load(at, width - k), splat(least_distance))), at, width - k);
      closeness = max(closeness, load(at, width - k));
    }
    scales[row] = 1 / largest(closeness);
  }
  for (uint32_t row = 0; row < strip_rows; ++row) {
    Floats total = zero();
    for (size_t k = 0; k < width; k += lanes()) {
      float* at = distances[row] + k;
      const Floats ratio = mul(load(at, width - k), splat(scales[row]));
      const Floats share = power(max(ratio, splat(1e-30F)), 1 / (fuzzifier - 1));
      total = add(total, share);
      store(mul(max(ratio, splat(1e-8F)), share), at, width - k);
    }
    scales[row] = sum(total);
  }
  std::fill_n(scales + strip_rows, max_lanes, 1.0F);
  for (size_t row = 0; row < strip_rows; row += lanes()) {
    store(power(load(scales + row), -fuzzifier), scales + row);
  }
  for (uint32_t row = 0; row < strip_rows; ++row) {
    for (size_t k = 0; k < width; k += lanes()) {
      float* at = distances[row] + k;
      store(mul(load(at, width - k), splat(scales[row])), at, width - k);
    }
  }
}

constexpr SpectralKernels table = {multiply_sparse, multiply_dense, weigh_memberships};
