#include "serving/finder.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "serving/model.hpp"
#include "simd/isa.hpp"

namespace lorank {

Part take_part(const lorank_model& model, uint32_t side, Range& rows) {
  uint32_t begin = rows.begin;
  Part part{table_holding(model, side, begin), {}, 0};
  part.first = rows.begin - begin;
  part.rows = {begin, std::min(part.table.count, rows.end - part.first)};
  rows.begin += part.rows.size();
  return part;
}

Finder::Finder(const lorank_model& model, const Search& search, Probe probe, Best best,
               Candidates& candidates)
    : model_(model),
      search_(search),
      probe_(probe),
      best_(best),
      candidates_(candidates),
      kernels_(kernels<TopKernels>(model.isa)) {
  prepare_probe();
}

// Works in fractions of the largest value, whose squares can neither overflow nor vanish.
void Finder::prepare_probe() {
  float* floats = probe_.floats;
  const uint32_t width = LORANK_PADDED(model_.rank);
  float largest = 0;
  for (uint32_t k = 0; k < width; ++k) {
    // Only a damaged image gives a query that is not finite.
    if (k >= model_.rank || !std::isfinite(floats[k])) floats[k] = 0;
    largest = std::max(largest, std::abs(floats[k]));
  }
  const bool int8 = table_of(model_, search_.side).scales != nullptr;
  probe_.unit = largest / Probe::most_units;
  float squares = 0;
  for (uint32_t k = 0; k < width; ++k) {
    float fraction = largest > 0 ? floats[k] / largest : 0;
    if (int8) {
      probe_.units[k] =
          static_cast<int16_t>(fraction * Probe::most_units + std::copysign(0.5F, fraction));
      fraction = static_cast<float>(probe_.units[k]) * (1 / Probe::most_units);
      floats[k] = fraction * largest;
    }
    squares += fraction * fraction;
  }
  length_ = largest * std::sqrt(squares);
  if (search_.metric != LORANK_COSINE || length_ == 0) return;
  for (uint32_t k = 0; k < width; ++k) floats[k] /= length_;
  probe_.unit /= length_;
  length_ = 1;
}

bool Finder::ranks_by_popularity() const {
  return length_ == 0 && search_.metric == LORANK_DOT && search_.side == LORANK_ITEMS;
}

bool Finder::scans() const { return search_.allow.columns == nullptr && !ranks_by_popularity(); }

// Twice what rounding can add to a dot product, as a share of |query| |row|. FLT_MIN, below, does
// the same for underflow.
float Finder::rounding() const { return static_cast<float>(model_.rank + 16) * (2 * FLT_EPSILON); }

float Finder::least_norm() const {
  if (search_.metric == LORANK_COSINE) return 0;
  const float reach = length_ * (1 + rounding()) + FLT_MIN;
  return std::max(0.0F, (best_.threshold() - FLT_MIN) / reach - FLT_MIN);
}

void Finder::bound(float& slope, float& floor) const {
  const bool cosine = search_.metric == LORANK_COSINE;
  slope = length_ * rounding() - (cosine ? std::max(best_.threshold(), -2.0F) : 0);
  floor = (cosine ? 0 : best_.threshold()) - FLT_MIN;
}

void Finder::offer(uint32_t row, float score) {
  if (!best_.admits(row, score) || contains(search_.seen, row) || contains(search_.deny, row) ||
      contains(search_.history, row) || (search_.side == LORANK_ITEMS && is_retired(model_, row))) {
    return;
  }
  best_.offer(row, score);
}

void Finder::try_candidates(const Part& part) {
  const uint32_t count = candidates_.count;
  const uint32_t* rows = candidates_.rows;
  float* scores = candidates_.scores;
  if (ranks_by_popularity()) {
    for (uint32_t i = 0; i < count; ++i) scores[i] = popularity_of(model_, part.first + rows[i]);
  } else {
    kernels_.score(probe_, part.table, candidates_);
  }
  for (uint32_t i = 0; search_.metric == LORANK_COSINE && i < count; ++i) {
    const float norm = part.table.norms[rows[i]];
    scores[i] = norm > 0 ? std::clamp(scores[i] / norm, -1.0F, 1.0F) : 0;
  }
  const float threshold = best_.threshold();
  for (uint32_t i = 0; i < count; ++i) {
    if (scores[i] >= threshold) offer(part.first + rows[i], scores[i]);
  }
}

void Finder::try_row(const Part& part, uint32_t row) {
  candidates_.rows[0] = row;
  candidates_.count = 1;
  try_candidates(part);
}

void Finder::try_allowed(const Part& part) {
  const SparseRow& allow = search_.allow;
  for (uint32_t entry = 0; entry < allow.size;) {
    uint32_t count = 0;
    for (; entry < allow.size && count < Candidates::capacity; ++entry) {
      const uint32_t row = allow.columns[entry] - part.first;
      if (row - part.rows.begin < part.rows.size() && allow.holds(entry)) {
        candidates_.rows[count++] = row;
      }
    }
    candidates_.count = count;
    try_candidates(part);
  }
}

void Finder::run() {
  for (Range rows = search_.rows; rows.begin < rows.end;) {
    Part part = take_part(model_, search_.side, rows);
    if (search_.allow.columns != nullptr) {
      try_allowed(part);
      continue;
    }
    while (part.rows.begin < part.rows.end) {
      kernels_.select(part.table.norms, scans() ? least_norm() : 0, part.rows, candidates_);
      try_candidates(part);
    }
  }
}

}  // namespace lorank
