// A unit that is too large smooths real structure away, and one that is too small only tends to
// textbook EM. So where in doubt, these rules choose the smaller.
#include "plsa/count_unit.hpp"

#include <algorithm>
#include <cmath>

#include "core/matrix.hpp"

namespace lorank {
namespace {

// In a smaller table, whole numbers may well share a factor by chance.
constexpr uint32_t telling_entries = 100;

// Priors below this would vanish beside the kernels' own floors.
constexpr float least_unit = 1e-20F;

bool are_multiples(SparseRow entries, float unit) {
  constexpr float rounding = 1e-5F;  // Relative, and enough for a few operations in float32.
  const float scale = 1 / unit;
  for (uint32_t entry = 0; entry < entries.size; ++entry) {
    const float tokens = entries.value(entry) * scale;
    if (!(tokens < 0x1p31F)) return false;
    const float fraction = tokens - static_cast<float>(static_cast<uint32_t>(tokens));
    if (std::min(fraction, 1 - fraction) > rounding * tokens) return false;
  }
  return true;
}

}  // namespace

float count_unit_of(const lorank_matrix& counts, double occupied) {
  const SparseRow entries = entries_of(counts, {0, counts.entry_count});
  const uint32_t held = count_held(entries);
  if (counts.values == nullptr || held == 0) return 1;
  float least = HUGE_VALF;
  for (uint32_t entry = 0; entry < entries.size; ++entry) {
    if (entries.holds(entry)) least = std::min(least, entries.value(entry));
  }
  if (least < least_unit) return 0;
  if (held < telling_entries && are_multiples(entries, 1)) return 1;
  if (are_multiples(entries, least)) return least;
  if (are_multiples(entries, 1)) return 1;

  // These are weights, such as tf-idf. The sparser the table, the more its typical entry is one
  // token, and a table with no gaps has nothing to smooth.
  double log_total = 0;
  for (uint32_t entry = 0; entry < entries.size; ++entry) {
    if (entries.holds(entry)) log_total += static_cast<double>(std::log(entries.value(entry)));
  }
  const double gaps = std::max(0.0, 1 - held / occupied);
  return static_cast<float>(gaps * gaps * std::exp(log_total / held));
}

}  // namespace lorank
