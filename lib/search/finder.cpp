#include "search/finder.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "model/model.hpp"
#include "model/overlay.hpp"
#include "model/sketch.hpp"
#include "search/bonus.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

// How far an item's vector can be trusted, from 0 to 1. One that did not come from counted users is
// taken at its word.
float certainty_of(const Model& model, uint32_t item) {
  constexpr float half_trusted = 3;  // Users. This predicted a user's other items best.
  const float unit = model.settings.count_unit > 0 ? model.settings.count_unit : 1;
  const float count =
      model.kind == LORANK_PLSA ? popularity_of(model, item) / unit : user_count_of(model, item);
  return count > 0 ? 1 - half_trusted / (std::max(1.0F, count) + half_trusted) : 1;
}

}  // namespace

Finder::Finder(const Model& model, const Search& search, const Question& question, Probe probe,
               TopK best, FinderScratch& scratch)
    : model_(model),
      search_(search),
      question_(question),
      best_(best),
      probe_(probe),
      candidates_(scratch.candidates),
      kernels_(row_kernels<TopKernels>(model.isa, model.rank)) {
  const Subject& subject = question.subject;
  if (question.is_of_user) {
    scoring_ = Taste(model, scratch.rows).write_query(subject, probe.floats);
  } else if (subject.vector != nullptr) {
    copy_floats(subject.vector, model.rank, probe.floats);
  } else {
    copy_row(model, question.side, subject.user, probe.floats);
  }
  prepare_probe();
  for (uint32_t event = 0; event < subject.history.fresh.size; ++event) {
    const uint32_t word = subject.history.fresh.words[event];
    fresh_bits_[word / 8 % 32] |= 1 << word % 8;
  }
  if (scoring_.weights == nullptr) return;
  Bonus(model, *scoring_.weights, subject.history)
      .add_up(search.rows, scratch.tally,
              [&](Tally::Entry* entries, uint32_t count) { try_bonuses(entries, count); });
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

uint32_t Finder::bias_row() const {
  const bool has_row = scoring_.weights != nullptr && scoring_.biases != nullptr;
  return has_row ? model_.mix->bias_rows[scoring_.question] : LORANK_NONE;
}

bool Finder::uses_sketch() const {
  return search_.covers_sketch(model_) && kernels_.select_by_sketch != nullptr &&
         length_ >= Sketch::least_norm;
}

// Twice what rounding can add to a dot product, as a share of |query| |row|.
float Finder::rounding() const { return static_cast<float>(model_.rank + 16) * (2 * FLT_EPSILON); }

// Certainty draws a negative cosine up towards 0. Adding a bias rounds once more.
Reach Finder::reach() const {
  float least = best_.threshold();
  if (search_.metric == LORANK_SIMILAR && least <= 0) least = -HUGE_VALF;
  if (scoring_.biases != nullptr) least -= (std::abs(least) + most_bias) * (4 * FLT_EPSILON);
  return {least, length_ * (1 + rounding()), scoring_.biases};
}

float Finder::least_norm(float bias) const {
  return search_.by_cosine() ? 0 : std::max(0.0F, reach().given(bias));
}

void Finder::bound(float& slope, float& floor) const {
  const bool cosine = search_.by_cosine();
  slope = length_ * rounding() - (cosine ? std::max(reach().score, -2.0F) : 0);
  floor = (cosine ? 0 : reach().score) - FLT_MIN;
}

// Seen rows, and items that the image does not list, never come this far.
bool Finder::is_left_out(uint32_t row, bool is_own) const {
  const Subject& subject = question_.subject;
  if (search_.deny.size > 0 && contains(search_.deny, row)) return true;
  const auto& [trained, fresh] = subject.history;
  const bool may_be_fresh = (fresh_bits_[row / 8 % 32] >> row % 8 & 1) != 0;
  uint32_t last = may_be_fresh ? fresh.last_of(model_, row) : LORANK_NONE;
  if (last != LORANK_NONE) {
    if (!subject.keeps_seen || !fresh.is_liked(last)) return true;
  } else if (trained.values != nullptr && !trained.is_one_basket) {  // A stored zero is no event.
    last = trained.last_of(model_, row);
    if (last != LORANK_NONE && !trained.is_liked(last)) return true;
  }
  const Overlay* overlay = model_.overlay;
  return is_own && overlay != nullptr &&
         (overlay->find_place(search_.side, row) != LORANK_NONE ||
          (search_.side == LORANK_ITEMS && contains(overlay->retired(), row)));
}

// For a row that would enter without its bonus. If it has one, it is therefore in the list already,
// which is the quicker place to look unless the list is very long.
bool Finder::has_had_bonus(uint32_t row) const {
  constexpr uint32_t long_list = 1024;
  if (!has_bonuses_) return false;
  if (best_.count() < long_list) return best_.holds(row);
  return Bonus(model_, *scoring_.weights, question_.subject.history).covers(row);
}

void Finder::try_bonus_in_overlay(const Tally::Entry& entry, uint32_t place) {
  const lorank_table table = model_.overlay->table(LORANK_ITEMS);
  candidates_.rows[0] = place;
  candidates_.count = 1;
  kernels_.score(probe_, table, nullptr, -HUGE_VALF, candidates_);
  const float score =
      as_stored(candidates_.scores[0] + scoring_.bias_of(model_, entry.item) + entry.sum);
  if (table.norms[place] >= 0 && !std::isnan(score) && search_.allows(entry.item) &&
      !contains(question_.seen, entry.item) && !is_left_out(entry.item, false)) {
    best_.offer(entry.item, score);
  }
}

void Finder::try_bonuses(Tally::Entry* entries, uint32_t count) {
  const lorank_table& table = model_.items;
  const Overlay* const overlay = model_.overlay;
  has_bonuses_ = true;
  // The first batches are small, as each raises the bar for the next.
  for (uint32_t next = 0, size = 32; next < count;
       size = std::min(2 * size, Candidates::capacity)) {
    const Reach bar = reach();
    Tally::Entry* const chosen = entries + next;
    uint32_t chosen_count = 0;
    for (; next < count && chosen_count < size; ++next) {
      const Tally::Entry entry = entries[next];
      const uint32_t place =
          overlay == nullptr ? LORANK_NONE : overlay->find_place(LORANK_ITEMS, entry.item);
      if (place != LORANK_NONE) {
        try_bonus_in_overlay(entry, place);
        continue;
      }
      const float norm = table.norms[entry.item];
      const float bias = bar.biases == nullptr ? 0 : bar.biases[entry.item];
      const float most = norm * bar.length + bias + entry.sum * (1 + 4 * FLT_EPSILON);
      chosen[chosen_count] = entry;
      chosen_count += static_cast<uint32_t>(norm >= 0) & static_cast<uint32_t>(most >= bar.score);
    }
    for (uint32_t i = 0; i < chosen_count; ++i) candidates_.rows[i] = chosen[i].item;
    candidates_.count = chosen_count;
    kernels_.score(probe_, table, bar.biases, -HUGE_VALF, candidates_);
    for (uint32_t i = 0; i < candidates_.count; ++i) {
      const uint32_t row = candidates_.rows[i];
      const float score = as_stored(candidates_.scores[i] + chosen[i].sum);
      if (score >= best_.threshold() && best_.admits(row, score) &&
          !contains(question_.seen, row) && search_.allows(row) && !is_left_out(row, true)) {
        best_.offer(row, score);
      }
    }
  }
}

void Finder::try_candidates(const lorank_table& table, const Overlay* overlay) {
  const uint32_t side = search_.side;
  const bool cosine = search_.by_cosine();
  const float least = best_.threshold();
  kernels_.score(probe_, table, overlay == nullptr ? scoring_.biases : nullptr,
                 cosine || overlay != nullptr ? -HUGE_VALF : least, candidates_);
  // Many good rows are seen ones. With no branch on which, the searches for them overlap.
  uint32_t count = 0;
  for (uint32_t i = 0; i < candidates_.count; ++i) {
    const uint32_t place = candidates_.rows[i];
    const uint32_t row = overlay == nullptr ? place : overlay->entry(side, place).row;
    float score = candidates_.scores[i] + (overlay == nullptr ? 0 : scoring_.bias_of(model_, row));
    if (cosine) {
      score = table.norms[place] > 0 ? std::clamp(score / table.norms[place], -1.0F, 1.0F) : 0;
      if (search_.metric == LORANK_SIMILAR && side == LORANK_ITEMS) {
        score *= certainty_of(model_, row);
      }
      if (row == question_.self) score = self_cosine;
      // Nothing is similar to a row that has no vector.
      if (search_.metric == LORANK_SIMILAR && length_ == 0 && row != question_.self) continue;
    }
    score = as_stored(score);
    if (!(score >= least)) continue;
    candidates_.rows[count] = row;
    candidates_.scores[count] = score;
    count += question_.seen.size > 0 && contains(question_.seen, row) ? 0 : 1;
  }
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t row = candidates_.rows[i];
    const float score = candidates_.scores[i];
    if (best_.admits(row, score) && !has_had_bonus(row) && !is_left_out(row, overlay == nullptr)) {
      best_.offer(row, score);
    }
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

// The root of a link's closeness is the cosine of its two items' counts.
void Finder::try_links() {
  const auto offer = [&](uint32_t item, float score) {
    if (search_.rows.holds(item) && is_listed(model_, item) && search_.allows(item) &&
        !contains(question_.seen, item) && !is_left_out(item, false)) {
      best_.offer(item, score);
    }
  };
  offer(question_.self, self_cosine);
  for (const Link& link : model_.mix->links_from(question_.self)) {
    if (link.item() == question_.self || !(link.closeness() > 0)) continue;
    offer(link.item(), std::sqrt(std::min(link.closeness(), 1.0F)));
  }
}

LORANK_NEVER_INLINE void Finder::try_overlay(const Overlay& overlay) {
  const lorank_table table = overlay.table(search_.side);
  for (uint32_t place = 0; place < table.count;) {
    uint32_t count = 0;
    for (; place < table.count && count < Candidates::capacity; ++place) {
      const uint32_t row = overlay.entry(search_.side, place).row;
      if (search_.allows(row) && search_.rows.holds(row) && table.norms[place] >= 0) {
        candidates_.rows[count++] = place;
      }
    }
    candidates_.count = count;
    try_candidates(table, &overlay);
  }
}

void Finder::search_sketch() {
  weigh_for_sketch(probe_, model_.rank, length_);
  const Sketch sketch = sketch_of(model_, bias_row());
  const uint32_t metric = search_.by_cosine() ? LORANK_COSINE : LORANK_DOT;
  for (Range panels{0, sketch.panel_count}; panels.begin < panels.end;) {
    kernels<TopKernels>(model_.isa)
        .select_by_sketch(sketch, probe_, metric, reach(), panels, candidates_);
    try_candidates();
  }
}

void Finder::run() {
  if (search_.by_links) return try_links();
  if (uses_sketch()) return search_sketch();
  if (search_.allow.columns != nullptr) return try_allowed();
  const lorank_table& table = table_of(model_, search_.side);
  for (Range rows = search_.own_rows(model_); rows.begin < rows.end;) {
    if (is_microcontroller && table.scales != nullptr && !search_.by_cosine()) {
      kernels_.scan(probe_, table, reach(), rows, candidates_);
    } else {
      kernels_.select(table.norms, search_.by_cosine() ? Reach{-HUGE_VALF, 1, nullptr} : reach(),
                      rows, candidates_);
    }
    try_candidates();
  }
}

uint32_t Finder::finish() {
  if (model_.overlay != nullptr && !search_.by_links) try_overlay(*model_.overlay);
  const uint32_t count = best_.finish();
  if (count > 0 && best_.row(0) == question_.self) best_.score(0) = length_;  // 1, or else 0.
  return count;
}

}  // namespace lorank
