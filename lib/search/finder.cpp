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
  const float unit = model.count_unit > 0 ? model.count_unit : 1;
  const float count =
      model.kind == LORANK_PLSA ? popularity_of(model, item) / unit : user_count_of(model, item);
  return count > 0 ? 1 - half_trusted / (std::max(1.0F, count) + half_trusted) : 1;
}

}  // namespace

Finder::Finder(const Model& model, const Search& search, const Question& question, Probe probe,
               TopK best, const FinderScratch& scratch)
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
  const auto& [trained, fresh] = subject.history;
  for (uint32_t event = 0; event < fresh.size; ++event) {
    if (subject.keeps_seen && trained.values == nullptr && fresh.is_liked(event)) continue;
    const uint32_t word = fresh.words[event];
    fresh_bits_[word / 8 % 32] |= 1 << word % 8;
  }
  if (scoring_.weights == nullptr) return;
  bool has_any = false;
  Bonus(model, *scoring_.weights, subject.history)
      .add_up(search.rows, scratch.tally, [&](Tally::Entry* entries, uint32_t count) {
        try_bonuses(entries, count);
        has_any = true;
      });
  has_bonuses_ = has_any;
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
  return has_row ? mix_of(model_)->bias_rows[scoring_.question] : LORANK_NONE;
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
          overlay->retires(search_.side, row));
}

// For a row that would enter without its bonus. If it has one, it is therefore in the list already,
// which is the quicker place to look unless the list is very long.
bool Finder::has_had_bonus(uint32_t row) const {
  constexpr uint32_t long_list = 1024;
  if (!has_bonuses_) return false;
  if (is_microcontroller || best_.count() < long_list) return best_.holds(row);
  return Bonus(model_, *scoring_.weights, question_.subject.history).covers(row);
}

// For a row that is in the search's range and is listed.
void Finder::offer(uint32_t row, float score, bool is_own) {
  if (best_.admits(row, score) && !contains(question_.seen, row) && search_.allows(row) &&
      !is_left_out(row, is_own)) {
    best_.offer(row, score);
  }
}

void Finder::try_bonuses(Tally::Entry* entries, uint32_t count) {
  const RowTable table = rows_of(model_, LORANK_ITEMS);
  const Overlay* const overlay = model_.overlay;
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
        try_overlay({place, place + 1}, entry.sum);
        continue;
      }
      const float norm = table.norms[entry.item];
      const float bias = bar.biases == nullptr ? 0 : bar.biases[entry.item];
      const float most = norm * bar.length + bias + entry.sum * (1 + 4 * FLT_EPSILON);
      chosen[chosen_count] = entry;
      chosen_count += static_cast<uint32_t>(norm >= 0) & static_cast<uint32_t>(most >= bar.score);
    }
    const Rows<const char> rows = bytes_of(table);
    for (uint32_t i = 0; i < chosen_count; ++i) {
      candidates_.rows[i] = chosen[i].item;
      prefetch(rows[chosen[i].item], rows.stride);
    }
    candidates_.count = chosen_count;
    kernels_.score(probe_, table, bar.biases, -HUGE_VALF, candidates_);
    for (uint32_t i = 0; i < candidates_.count; ++i) {
      const float score = as_stored(candidates_.scores[i] + chosen[i].sum);
      if (score >= best_.threshold()) offer(candidates_.rows[i], score, true);
    }
  }
}

// A score of NaN enters no list.
void Finder::to_cosines(Finder& finder, const float* norms, const Overlay* overlay) {
  const Search& search = finder.search_;
  Candidates& candidates = finder.candidates_;
  for (uint32_t i = 0; i < candidates.count; ++i) {
    const uint32_t place = candidates.rows[i];
    const uint32_t row = overlay == nullptr ? place : overlay->entry(search.side, place).row;
    float& score = candidates.scores[i];
    score = norms[place] > 0 ? std::clamp(score / norms[place], -1.0F, 1.0F) : 0;
    if (search.metric == LORANK_SIMILAR) {
      if (search.side == LORANK_ITEMS) score *= certainty_of(finder.model_, row);
      if (finder.length_ == 0) score = NAN;  // Nothing is similar to a row that has no vector.
    }
    if (row == finder.question_.self) score = self_cosine;
  }
}

void Finder::try_candidates() {
  const RowTable table = rows_of(model_, search_.side);
  kernels_.score(probe_, table, scoring_.biases,
                 search_.by_cosine() ? -HUGE_VALF : best_.threshold(), candidates_);
  offer_candidates(table, nullptr, 0);
}

void Finder::offer_candidates(const RowTable& table, const Overlay* overlay, float bonus) {
  if (search_.by_cosine()) search_.to_cosines(*this, table.norms, overlay);
  uint32_t count = candidates_.count;
  if (!is_microcontroller && overlay == nullptr && question_.seen.size > 0) {
    // Many good rows are seen ones. With no branch on which, the searches for them overlap.
    const float least = best_.threshold();
    count = 0;
    for (uint32_t i = 0; i < candidates_.count; ++i) {
      if (!(candidates_.scores[i] >= least)) continue;
      candidates_.scores[count] = candidates_.scores[i];
      candidates_.rows[count] = candidates_.rows[i];
      count += contains(question_.seen, candidates_.rows[i]) ? 0 : 1;
    }
  }
  for (uint32_t i = 0; i < count; ++i) {
    uint32_t row = candidates_.rows[i];
    float score = candidates_.scores[i];
    if (overlay != nullptr) {
      row = overlay->entry(search_.side, row).row;
      score = as_stored(score + scoring_.bias_of(model_, row) + bonus);
    }
    if (score >= best_.threshold() && !has_had_bonus(row)) offer(row, score, overlay == nullptr);
  }
}

void Finder::try_allowed() {
  const Range rows = search_.own_rows(model_);
  const float* norms = rows_of(model_, search_.side).norms;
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
  for (const Link& link : mix_of(model_)->links_from(question_.self)) {
    const uint32_t item = link.item();
    if (item != question_.self && search_.rows.holds(item) && is_listed(model_, item) &&
        link.closeness() > 0) {
      offer(item, std::sqrt(std::min(link.closeness(), 1.0F)), false);
    }
  }
}

void Finder::try_retired() {
  for (uint32_t item = search_.rows.begin; item < search_.rows.end; ++item) {
    if (is_retired(model_, item)) offer(item, 0, false);
  }
}

LORANK_NEVER_INLINE void Finder::try_overlay(Range places, float bonus) {
  const Overlay& overlay = *model_.overlay;
  const RowTable table = overlay.table(search_.side);
  for (uint32_t place = places.begin; place < places.end;) {
    uint32_t count = 0;
    for (; place < places.end && count < Candidates::capacity; ++place) {
      const uint32_t row = overlay.entry(search_.side, place).row;
      if (search_.rows.holds(row) && !overlay.retires(search_.side, row))
        candidates_.rows[count++] = place;
    }
    candidates_.count = count;
    kernels_.score(probe_, table, nullptr, -HUGE_VALF, candidates_);
    offer_candidates(table, &overlay, bonus);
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

void Finder::run() { search_.run_narrowly != nullptr ? search_.run_narrowly(*this) : search_all(); }

// No search of vectors meets an item that is in no list, and no item links to itself.
bool Finder::misses_self() const {
  const uint32_t self = question_.self;
  return search_.metric == LORANK_SIMILAR && search_.side == LORANK_ITEMS &&
         search_.rows.holds(self) &&
         (search_.among == Search::Among::linked || !is_listed(model_, self)) &&
         !is_retired(model_, self);
}

void Finder::run_narrowly() {
  if (search_.among == Search::Among::retired) return try_retired();
  if (misses_self()) offer(question_.self, self_cosine, false);
  if (search_.among == Search::Among::linked) return try_links();
  search_.allow.columns != nullptr ? try_allowed() : search_all();
}

void Finder::search_all() {
  if (uses_sketch()) return search_sketch();
  const RowTable table = rows_of(model_, search_.side);
  bool asks_norms = false;
  for (Range rows = search_.own_rows(model_); rows.begin < rows.end;) {
    const Reach bar = search_.by_cosine() ? Reach{-HUGE_VALF, 1, nullptr} : reach();
    if (is_microcontroller) {
      kernels_.scan(probe_, table, bar, rows, asks_norms, candidates_);
    } else {
      kernels_.select(table.norms, bar, rows, candidates_);
    }
    try_candidates();
  }
}

uint32_t Finder::finish() {
  if (model_.overlay != nullptr && search_.by_vectors()) {
    try_overlay({0, model_.overlay->sides[search_.side].count}, 0);
  }
  const uint32_t count = best_.finish();
  if (count > 0 && best_.row(0) == question_.self) best_.score(0) = length_;  // 1, or else 0.
  return count;
}

}  // namespace lorank
