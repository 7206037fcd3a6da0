// The unit is what the bulk of the counts agree on, so no few of them can change it.
#include "plsa/count_unit.hpp"

#include <algorithm>
#include <functional>

#include "core/matrix.hpp"
#include "core/random.hpp"
#include "plsa/defaults.hpp"

namespace lorank {
namespace {

// Priors below this would vanish beside the kernels' own floors.
constexpr float least_unit = 1e-20F;

constexpr uint32_t sample_size = 127;

// One value from each of `size` equal runs of those that are held. Its place in the run varies, so
// that rows of one length do not all give the same column.
void draw_sample(SparseRow entries, uint32_t held, float* sample, uint32_t size) {
  for (uint32_t drawn = 0, passed = 0, entry = 0; drawn < size; ++drawn) {
    const Range run = even_part(held, drawn, size);
    const uint32_t place = run.begin + scale_below(drawn * 0x9E3779B9U, run.size());
    if (held == entries.size) passed = entry = place;  // There is no stored zero to pass over.
    for (; passed <= place; ++entry) passed += entries.holds(entry) ? 1 : 0;
    sample[drawn] = entries.value(entry - 1);
  }
}

// Whether nine in ten are whole multiples of the unit.
bool are_multiples(const float* sample, uint32_t size, float unit) {
  constexpr float rounding = 1e-5F;  // Relative, and enough for a few operations in float32.
  uint32_t others = 0;
  for (uint32_t place = 0; place < size && others <= size / 10; ++place) {
    const float tokens = std::min(sample[place] / unit, 0x1p24F);
    const float fraction = tokens - static_cast<float>(static_cast<uint32_t>(tokens));
    others += std::min(fraction, 1 - fraction) > rounding * tokens ? 1 : 0;
  }
  return others <= size / 10;
}

}  // namespace

CountUnit::CountUnit(const lorank_matrix& counts) {
  const SparseRow entries = entries_of(counts, {0, counts.entry_count});
  const uint32_t held = count_held(entries);
  if (counts.values == nullptr || held == 0) return;
  float sample[sample_size];
  const uint32_t size = std::min(held, sample_size);
  draw_sample(entries, held, sample, size);
  heap_sort(sample, size, std::less<>());
  const float median = sample[size / 2];
  if (median < least_unit) {
    typical_ = 0;
    return;
  }
  const bool are_whole = are_multiples(sample, size, 1);
  if (are_whole && held < plsa_defaults::telling_entries) return;
  for (uint32_t tokens = 1; tokens <= plsa_defaults::most_typical_tokens; ++tokens) {
    typical_ = median / static_cast<float>(tokens);
    if (are_multiples(sample, size, typical_)) return;
  }
  typical_ = are_whole ? 1 : median;
  weight_count_ = are_whole ? 0 : held;
}

// Of weights, such as tf-idf: the sparser the table, the more its typical entry is one token, and a
// table with no gaps has nothing to smooth.
float CountUnit::for_cells(double occupied) const {
  if (weight_count_ == 0) return typical_;
  const auto gaps = static_cast<float>(std::max(0.0, 1 - weight_count_ / occupied));
  return gaps * gaps * typical_;
}

}  // namespace lorank
