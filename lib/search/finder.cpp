#include "search/finder.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "model/model.hpp"
#include "model/overlay.hpp"
#include "model/sketch.hpp"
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

Finder::Finder(const lorank_model& model, const Search& search, SparseRow seen, Probe probe,
               Best best, Candidates& candidates)
    : model_(model),
      search_(search),
      seen_(seen),
      best_(best),
      probe_(probe),
      candidates_(candidates),
      kernels_(kernels<TopKernels>(model.isa)) {
  if (model.overlay != nullptr && search.side == LORANK_ITEMS)
    retired_ = overlay_of(model)->retired();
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

bool Finder::uses_sketch() const {
  return !is_microcontroller && model_.sketch != nullptr && kernels_.select_by_sketch != nullptr &&
         search_.side == LORANK_ITEMS && search_.allow.columns == nullptr &&
         search_.rows.begin == 0 && search_.rows.end >= model_.items.count &&
         length_ >= Sketch::least_norm;
}

bool Finder::scans() const {
  return search_.allow.columns == nullptr && !ranks_by_popularity() && !uses_sketch();
}

// Twice what rounding can add to a dot product, as a share of |query| |row|.
float Finder::rounding() const { return static_cast<float>(model_.rank + 16) * (2 * FLT_EPSILON); }

// What a row must score against a query of length 1. Here and below, FLT_MIN allows for underflow.
float Finder::least_reach() const {
  return (best_.threshold() - FLT_MIN) / (length_ * (1 + rounding()) + FLT_MIN) - FLT_MIN;
}

float Finder::least_norm() const {
  return search_.metric == LORANK_COSINE || length_ == 0 ? 0 : std::max(0.0F, least_reach());
}

void Finder::bound(float& slope, float& floor) const {
  const bool cosine = search_.metric == LORANK_COSINE;
  slope = length_ * rounding() - (cosine ? std::max(best_.threshold(), -2.0F) : 0);
  floor = (cosine ? 0 : best_.threshold()) - FLT_MIN;
}

// Items that the image has retired never come this far.
void Finder::offer(uint32_t row, float score) {
  if (!best_.admits(row, score)) return;
  const SparseRow* const lists[] = {&seen_, &search_.deny, &search_.history, &retired_};
  for (const SparseRow* excluded : lists) {
    if (excluded->size > 0 && contains(*excluded, row)) return;
  }
  best_.offer(row, score);
}

void Finder::try_candidates(const lorank_table& table, uint32_t first) {
  const bool cosine = search_.metric == LORANK_COSINE;
  const bool by_popularity = ranks_by_popularity();
  if (!by_popularity) {
    kernels_.score(probe_, table, cosine ? -HUGE_VALF : best_.threshold(), candidates_);
  }
  for (uint32_t i = 0; i < candidates_.count; ++i) {
    const uint32_t row = candidates_.rows[i];
    float score = by_popularity ? popularity_of(model_, first + row) : candidates_.scores[i];
    if (cosine)
      score = table.norms[row] > 0 ? std::clamp(score / table.norms[row], -1.0F, 1.0F) : 0;
    if (score >= best_.threshold()) offer(first + row, score);
  }
}

void Finder::try_row(const Part& part, uint32_t row) {
  candidates_.rows[0] = row;
  candidates_.count = 1;
  try_candidates(part.table, part.first);
}

void Finder::try_allowed(const Part& part) {
  const SparseRow& allow = search_.allow;
  for (uint32_t entry = 0; entry < allow.size;) {
    uint32_t count = 0;
    for (; entry < allow.size && count < Candidates::capacity; ++entry) {
      const uint32_t row = allow.columns[entry] - part.first;
      if (row - part.rows.begin < part.rows.size() && allow.holds(entry) &&
          part.table.norms[row] >= 0) {
        candidates_.rows[count++] = row;
      }
    }
    candidates_.count = count;
    try_candidates(part.table, part.first);
  }
}

void Finder::search_sketch() {
  weigh_for_sketch(probe_, model_.rank, length_);
  const Sketch sketch = sketch_of(model_);
  for (Range panels{0, sketch.panel_count}; panels.begin < panels.end;) {
    kernels_.select_by_sketch(sketch, probe_, search_.metric, least_reach(), panels, candidates_);
    try_candidates(model_.items, 0);
  }
}

void Finder::run() {
  Range rows = search_.rows;
  if (uses_sketch()) {
    search_sketch();
    rows.begin = model_.items.count;
  }
  while (rows.begin < rows.end) {
    Part part = take_part(model_, search_.side, rows);
    if (search_.allow.columns != nullptr) {
      try_allowed(part);
      continue;
    }
    while (part.rows.begin < part.rows.end) {
      kernels_.select(part.table.norms, least_norm(), part.rows, candidates_);
      try_candidates(part.table, part.first);
    }
  }
}

}  // namespace lorank
