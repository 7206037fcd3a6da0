#include "evaluation/split.hpp"

#include <algorithm>
#include <cmath>

#include "core/arguments.hpp"
#include "core/matrix.hpp"
#include "core/random.hpp"

namespace lorank {
namespace {

// Above this, a count is split by the normal approximation, so that time does not grow with it.
constexpr float most_tokens_drawn = 256;

float hold_whole(float value, float fraction, Random& random) {
  return random.unit() < fraction ? value : 0;
}

// For a value that is not negative. From 2^23 on, every float is whole.
float whole_part(float value) {
  return value < 0x1p23F ? static_cast<float>(static_cast<int32_t>(value)) : value;
}

// A binomial draw. What is left over from whole tokens goes to one side.
float hold_tokens(float count, float fraction, Random& random) {
  const float tokens = whole_part(count);
  float held = 0;
  if (tokens <= most_tokens_drawn) {
    for (auto left = static_cast<uint32_t>(tokens); left > 0; --left) {
      held += hold_whole(1, fraction, random);
    }
  } else {
    float normal = -6;  // Twelve uniform numbers add up to a variance of 1.
    for (int draw = 0; draw < 12; ++draw) normal += random.unit();
    const float mean = tokens * fraction;
    held = whole_part(
        std::clamp(mean + normal * std::sqrt(mean * (1 - fraction)) + 0.5F, 0.0F, tokens));
  }
  return count == tokens ? held : held + hold_whole(count - tokens, fraction, random);
}

}  // namespace

void split_matrix(const lorank_matrix& matrix, uint32_t unit, float fraction, uint64_t seed,
                  float* kept, float* held) {
  const auto hold = unit == LORANK_SPLIT_TOKENS ? hold_tokens : hold_whole;
  for (uint32_t row = 0; row < matrix.row_count; ++row) {
    Random random(seed, row);
    const SparseRow entries = row_of(matrix, row);
    for (uint32_t entry = 0; entry < entries.size; ++entry) {
      const float value = entries.value(entry);
      *held = value == 0 ? 0 : hold(value, fraction, random);
      *kept++ = value - *held++;
    }
  }
}

}  // namespace lorank

using namespace lorank;

int32_t lorank_matrix_split(const lorank_matrix* matrix, uint32_t unit, float fraction,
                            uint64_t seed, float* kept, float* held, lorank_error* error) {
  LORANK_TRY(check_matrix(matrix, error));
  if (matrix->entry_count > 0) LORANK_TRY(require_all(error, kept, held));
  LORANK_TRY(require(unit <= LORANK_SPLIT_TOKENS, "the unit is neither entries nor tokens", error));
  LORANK_TRY(require(fraction >= 0 && fraction <= 1, "fraction must be from 0 to 1", error));
  const Region first = region_of(kept, matrix->entry_count);
  const Region second = region_of(held, matrix->entry_count);
  LORANK_TRY(require(!overlaps(first, second), "the two parts overlap", error));
  LORANK_TRY(check_apart(first, *matrix, error));
  LORANK_TRY(check_apart(second, *matrix, error));
  split_matrix(*matrix, unit, fraction, seed, kept, held);
  return LORANK_OK;
}
