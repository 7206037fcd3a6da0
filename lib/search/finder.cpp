#include "search/finder.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "model/model.hpp"
#include "model/overlay.hpp"
#include "model/sketch.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

// How far an item's vector can be trusted, from 0 to 1. A vector that the caller brought is taken
// at its word, as no one counted its users.
float certainty_of(const Model& model, uint32_t item) {
  constexpr float half_trusted = 3;  // Users. This predicted a user's other items best.
  const FoldSettings& settings = model.settings;
  const float count = popularity_of(model, item);
  if (!(count > 0) && (item >= model.items.count || settings.candidates == 0)) return 1;
  const float users = std::max(1.0F, settings.count_unit > 0 ? count / settings.count_unit : count);
  return 1 - half_trusted / (users + half_trusted);
}

}  // namespace

Finder::Finder(const Model& model, const Search& search, QueryRows query_rows, Probe probe,
               TopK best, Candidates& candidates)
    : model_(model),
      search_(search),
      query_rows_(query_rows),
      best_(best),
      probe_(probe),
      candidates_(candidates),
      kernels_(row_kernels<TopKernels>(model.isa, model.rank)) {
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
  if (!search_.by_cosine() || length_ == 0) return;
  for (uint32_t k = 0; k < width; ++k) floats[k] /= length_;
  probe_.unit /= length_;
  length_ = 1;
}

bool Finder::ranks_by_popularity() const {
  return length_ == 0 && search_.metric == LORANK_DOT && search_.side == LORANK_ITEMS;
}

bool Finder::uses_sketch() const {
  return search_.covers_sketch(model_) && kernels_.select_by_sketch != nullptr &&
         length_ >= Sketch::least_norm;
}

bool Finder::scans() const { return search_.allow.columns == nullptr && !ranks_by_popularity(); }

// Twice what rounding can add to a dot product, as a share of |query| |row|.
float Finder::rounding() const { return static_cast<float>(model_.rank + 16) * (2 * FLT_EPSILON); }

// The least dot product or cosine that can enter. Certainty draws a negative cosine up towards 0.
float Finder::threshold() const {
  const float least = best_.threshold();
  return search_.metric == LORANK_SIMILAR && least <= 0 ? -HUGE_VALF : least;
}

// What a row must score against a query of length 1. Here and below, FLT_MIN allows for underflow.
float Finder::least_reach() const {
  return (threshold() - FLT_MIN) / (length_ * (1 + rounding()) + FLT_MIN) - FLT_MIN;
}

float Finder::least_norm() const {
  return search_.by_cosine() || length_ == 0 ? 0 : std::max(0.0F, least_reach());
}

void Finder::bound(float& slope, float& floor) const {
  const bool cosine = search_.by_cosine();
  slope = length_ * rounding() - (cosine ? std::max(threshold(), -2.0F) : 0);
  floor = (cosine ? 0 : best_.threshold()) - FLT_MIN;
}

// Seen rows, and items that the image has retired, never come this far.
bool Finder::is_left_out(uint32_t row, bool is_own) const {
  if (contains(search_.deny, row)) return true;
  if (const Profile* profile = search_.profile) {
    const float clicks = profile->clicks_on(model_, row);
    if (search_.only_liked ? !(clicks > 0) : clicks != 0) return true;
  }
  const Overlay* overlay = model_.overlay;
  return is_own && overlay != nullptr &&
         (overlay->find_place(search_.side, row) != LORANK_NONE ||
          (search_.side == LORANK_ITEMS && contains(overlay->retired(), row)));
}

void Finder::try_candidates(const Overlay* overlay) {
  const uint32_t side = search_.side;
  const lorank_table& table = overlay == nullptr ? table_of(model_, side) : overlay->table(side);
  const bool cosine = search_.by_cosine();
  const bool by_popularity = ranks_by_popularity();
  if (!by_popularity) {
    kernels_.score(probe_, table, cosine ? -HUGE_VALF : best_.threshold(), candidates_);
  }
  // Many good rows are seen ones. With no branch on which, the searches for them overlap.
  const float least = best_.threshold();
  uint32_t count = 0;
  for (uint32_t i = 0; i < candidates_.count; ++i) {
    const uint32_t place = candidates_.rows[i];
    const uint32_t row = overlay == nullptr ? place : overlay->entry(side, place).row;
    float score = by_popularity ? popularity_of(model_, row) : candidates_.scores[i];
    if (cosine) {
      score = table.norms[place] > 0 ? std::clamp(score / table.norms[place], -1.0F, 1.0F) : 0;
      if (search_.metric == LORANK_SIMILAR && side == LORANK_ITEMS) {
        score *= certainty_of(model_, row);
      }
      if (row == query_rows_.self) score = self_cosine;
    }
    if (!(score >= least)) continue;
    candidates_.rows[count] = row;
    candidates_.scores[count] = score;
    count += contains(query_rows_.seen, row) ? 0 : 1;
  }
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t row = candidates_.rows[i];
    const float score = candidates_.scores[i];
    if (best_.admits(row, score) && !is_left_out(row, overlay == nullptr)) best_.offer(row, score);
  }
}

void Finder::try_allowed() {
  const Range rows = search_.own_rows(model_);
  const float* norms = table_of(model_, search_.side).norms;
  const SparseRow& allow = search_.allow;
  for (uint32_t entry = 0; entry < allow.size;) {
    uint32_t count = 0;
    for (; entry < allow.size && count < Candidates::capacity; ++entry) {
      const uint32_t row = allow.columns[entry];
      if (rows.holds(row) && norms[row] >= 0) candidates_.rows[count++] = row;
    }
    candidates_.count = count;
    try_candidates();
  }
}

void Finder::try_overlay(const Overlay& overlay) {
  const lorank_table table = overlay.table(search_.side);
  for (uint32_t place = 0; place < table.count;) {
    uint32_t count = 0;
    for (; place < table.count && count < Candidates::capacity; ++place) {
      const uint32_t row = overlay.entry(search_.side, place).row;
      const bool allowed = search_.allow.columns == nullptr || contains(search_.allow, row);
      if (allowed && search_.rows.holds(row) && table.norms[place] >= 0) {
        candidates_.rows[count++] = place;
      }
    }
    candidates_.count = count;
    try_candidates(&overlay);
  }
}

void Finder::search_sketch() {
  weigh_for_sketch(probe_, model_.rank, length_);
  const Sketch sketch = sketch_of(model_);
  const uint32_t metric = search_.by_cosine() ? LORANK_COSINE : LORANK_DOT;
  for (Range panels{0, sketch.panel_count}; panels.begin < panels.end;) {
    kernels<TopKernels>(model_.isa)
        .select_by_sketch(sketch, probe_, metric, least_reach(), panels, candidates_);
    try_candidates();
  }
}

void Finder::run() {
  if (uses_sketch()) return search_sketch();
  if (search_.allow.columns != nullptr) return try_allowed();
  for (Range rows = search_.own_rows(model_); rows.begin < rows.end;) {
    kernels_.select(table_of(model_, search_.side).norms, least_norm(), rows, candidates_);
    try_candidates();
  }
}

uint32_t Finder::finish() {
  if (model_.overlay != nullptr) try_overlay(*model_.overlay);
  const uint32_t count = best_.finish();
  if (count > 0 && best_.row(0) == query_rows_.self) best_.score(0) = length_;  // 1, or else 0.
  return count;
}

}  // namespace lorank
