// A ranker's defaults, and how each follows the data. They were chosen on validation parts, and
// docs/bpr.md and docs/score.md describe them for users. The numbers that define the score's parts
// stand beside their formulas.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "model/mix.hpp"

namespace lorank {

// The users, items and entries that take part in training.
struct DataSize {
  uint32_t users;
  uint32_t items;
  uint32_t entries;
  float even_items;  // One over the chance that two entries are of the same item.

  float entries_per(uint32_t count) const {
    return static_cast<float>(entries) / static_cast<float>(std::max<uint32_t>(count, 1));
  }
};

// Data of fewer entries may be training on a small chip, so it gets short steps and no neighbours.
constexpr uint32_t small_entry_count = 32768;

// ---- Negatives ----

constexpr uint32_t most_default_candidates = 96;  // More gained on one set, and lost on another.

// The hardest of many is too often an item that the user would like. A large catalogue, evenly
// used, and short histories make that rarer. This is how many candidates they can take.
inline float ideal_candidates(DataSize data) {
  constexpr float items_per_candidate = 45;  // If all are as popular, and a user has one.
  const float history = std::max(1.0F, data.entries_per(data.users));
  const auto all = static_cast<float>(data.items);
  const float items =
      all * std::pow(data.even_items / std::max(all, 1.0F), 0.125F) / std::sqrt(history);
  return std::min<float>(items / items_per_candidate, most_default_candidates);
}

// Candidates are scored in fours.
inline uint32_t default_candidates(DataSize data) {
  const auto fours = static_cast<uint32_t>(ideal_candidates(data) + 2) / 4;
  return fours == 0 ? 2 : 4 * fours;
}

// Between a default for dense data, whose singular vectors are nearly the answer, and one for a
// large and sparse catalogue, which has much more to learn.
inline float by_sparsity(float dense, float sparse, DataSize data) {
  const float sparsity = ideal_candidates(data) / most_default_candidates;
  return dense + (sparse - dense) * sparsity * sparsity;
}

// ---- The start ----

// New items are uniform within this, over the root of the rank: long enough to tell them apart, and
// short enough to be forgotten within a few epochs.
constexpr float first_spread = 0.5F;

// Of subspace iteration. More lose on dense data, whose weak singular vectors are noise.
inline uint32_t start_round_count(DataSize data) {
  return static_cast<uint32_t>(by_sparsity(3, 6, data));
}

// After those, the mean squared length of a user's row, and of an item's beside the share that it
// keeps of its random one.
constexpr float first_user_square = 0.7F;
constexpr float first_item_square = 0.35F;
constexpr float kept_share = 0.5F;

// Where AdaGrad's sum starts, for a row that has already learnt from that many entries. It keeps
// the first steps short, while a new row is still noise, and a trained row from a beginner's steps.
inline float first_squares(float learnt_entries) { return 10 * (1 + learnt_entries); }

// ---- Epochs ----

// Small data is soon overfitted, so more entries repay a few more epochs. Beyond the usual sizes,
// tiny data needs many epochs to have enough steps, and huge data has enough in a few.
inline uint32_t default_epoch_count(DataSize data, bool is_plain) {
  constexpr float least_usual = 5e4F;
  constexpr float most_usual = 3e6F;
  const auto entries = static_cast<float>(data.entries + 1);
  const float usual = is_plain ? least_usual : std::clamp(entries, least_usual, most_usual);
  const float epochs = is_plain ? 40 : 20 * std::pow(usual / least_usual, 0.08F);
  return std::clamp<uint32_t>(static_cast<uint32_t>(epochs * std::sqrt(usual / entries)),
                              is_plain ? 40 : 12, 100);
}

// A short run needs long steps to get there. A long one, or one that starts near its end, gains by
// less noise.
inline float default_step_size(DataSize data, uint32_t epoch_count, bool starts_near) {
  const float for_length = std::max(0.8F, 8 / std::sqrt(static_cast<float>(epoch_count)));
  return std::min(for_length, starts_near ? by_sparsity(0.6F, 1.2F, data) : 1.5F);
}

// In the epoch of that number, from 0: level, and then falling to 0 over the last third.
inline float share_of_step(uint32_t epoch, uint32_t epoch_count) {
  const float left = static_cast<float>(epoch_count - epoch) - 0.5F;
  return std::min(1.0F, 3 * left / static_cast<float>(epoch_count));
}

// Rows with more entries behind them need less holding back. So do rows that neighbours hold, and
// easy negatives, whose slopes are small.
inline float default_weight_decay(DataSize data, uint32_t candidates, bool has_neighbours) {
  constexpr float entries_of_any_row = 13;  // Keeps the decay moderate on the thinnest data.
  const float usual = candidates == 1 ? 0.09F : has_neighbours ? 0.155F : 0.21F;
  return usual / std::sqrt(entries_of_any_row + data.entries_per(data.users + data.items));
}

// Published CLiMF has no negatives to balance its steps, and does best with short ones.
constexpr float published_step_size = 0.1F;
constexpr float published_weight_decay = 0.001F;

// The most entries of a user that are learnt together. Smaller pieces of large data gain under 1%,
// in up to twice the time.
constexpr uint32_t least_piece = 16;
inline uint32_t piece_size(DataSize data) {
  return data.entries < small_entry_count ? least_piece : 256;
}

// Counts such as plays span many powers of ten, and the few largest would drown the rest. So an
// interaction weighs the root of its value, scaled to a mean of 1, and never more than this.
constexpr float most_entry_weight = 4;

// ---- Graphs ----

constexpr uint32_t neighbour_count = 3;  // Five did no better.

// Items with many users gain nothing from neighbours. Where most have hardly a user, all their
// neighbours are popular, and to pull towards those blurs a visitor's taste. A graph of the
// caller's takes over half of the work.
inline float default_neighbour_weight(DataSize data, bool has_graph) {
  const float users_each = data.entries_per(data.items);
  const float use = users_each > 100 ? 0 : std::min(1.0F, users_each / 10);
  return by_sparsity(0.5F, 1.7F, data) * use * use * (has_graph ? 0.5F : 1);
}

// On an item whose edges add up to the mean. It is gentle, as nothing is known of how well the
// caller's graph fits the users' tastes.
constexpr float default_graph_pull = 0.24F;

// All that is known of an item that no one has is its neighbours, so they pull it this much harder.
constexpr float cold_boost = 500;

// In a round of smoothing, a graph of weight 1 pulls twice as hard as an item's own row holds.
constexpr float smoothing_strength = 2;
constexpr uint32_t smoothing_count = 8;

// The ranker's own graph does as well with a longer step every few epochs, in less time.
constexpr uint32_t neighbour_interval = 3;

// ---- The score's weights ----

// The vectors of a few users are mostly noise, and popularity foresees more. This is from 1, with
// no users, to 0 with enough.
inline float doubt_of(DataSize data) {
  constexpr float enough_users = 256;
  return std::max(0.0F, 1 - static_cast<float>(data.users) / enough_users);
}

// Where their search starts, and what stands when there is too little to hold out.
inline Weights usual_weights(DataSize data) {
  const float doubt = doubt_of(data);
  return {{/*taste=*/1 - 0.95F * doubt, /*lately=*/0.5F * (1 - 0.75F * doubt), /*latest_links=*/2,
           /*links=*/0.5F, /*close_links=*/0, /*latest_habit=*/2, /*habit=*/1, /*again=*/0,
           /*popularity=*/doubt, /*trend=*/0.2F, /*latest_trend=*/0.1F}};
}

// Keeps one recent event of a rare item from looking like a trend.
constexpr float trend_smoothing = 0.5F;

// The epochs that leave the held-out events out. The others have time to make up for them.
inline uint32_t epochs_before_trial(uint32_t epoch_count) { return (epoch_count + 2) / 3; }

// Fewer cases than the first choose worse weights than the usual ones, and more than the second
// choose no better.
constexpr uint32_t least_cases = 24;
constexpr uint32_t enough_cases = 2048;

// So that the factors hardly miss what is held out, there is a case for this many events. Small
// data needs a larger share, until it has a few cases.
constexpr uint32_t events_per_case = 64;
constexpr uint32_t least_events_per_case = 8;
constexpr uint32_t few_cases = 256;

constexpr uint32_t most_held_entries = 4;  // Of one user, where there is no order.
constexpr float late_share = 0.05F;        // Of the events, where the users share a clock.

// The items that a case ranks. Half as many lost up to 6% where there is order, and nothing where
// there is none.
constexpr uint32_t list_size = 64;
constexpr uint32_t unordered_list_size = 32;

// A question may stop once it has listed a wanted item in this many cases for each part. Chance
// then costs the weights under 0.01 nats a case.
constexpr float cases_per_part = 60;

// The first weights count for as much as this many cases: the usual ones, and an earlier trial's.
constexpr float usual_cases = 3;
constexpr float chosen_cases = 20;

// A part costs memory and time, so it must add this much likelihood, in nats a case. Links cost as
// much again for each so many items of a history.
constexpr float least_gain = 0.002F;
constexpr float items_per_cost = 6;

// It must also add more than chance would, in nats, unless the cases are too few to show that.
constexpr float chance_gain = 2;
constexpr float most_needed_gain = 0.01F;

}  // namespace lorank
