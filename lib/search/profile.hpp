// One user's latest likes and dislikes, and the vector that they give.
#pragma once

#include <cstdint>

#include "core/arena.hpp"
#include "search/history.hpp"

namespace lorank {

// Each update reads the whole history.
constexpr uint32_t max_history = 65536;

// How a model names its items. Two models with one id may differ in this.
struct Naming {
  static constexpr uint32_t ids_flag = 1U << 31;

  uint32_t bits;

  bool has_ids() const { return bits >= ids_flag; }
  uint32_t item_count() const { return bits & ~ids_flag; }  // Its own, without an overlay's.
};

// The start of the caller's buffer. The vector follows it, and then the history's three arrays,
// oldest first.
struct alignas(8) Profile {
  static constexpr uint32_t expected_signature = 0x52504C52;  // "RLPR"

  uint32_t signature;
  uint32_t rank;
  uint64_t model_id;
  Naming naming;  // Of the model that the keys come from.
  uint32_t capacity;
  uint32_t count;
  uint32_t lost_count;
  bool oldest_out;

  static constexpr Slot<float> vector() { return {sizeof(Profile)}; }
  // Of each item's id.
  Slot<uint64_t> keys() const { return {vector().offset + padded(rank) * sizeof(float)}; }
  Slot<uint32_t> items() const { return {keys().offset + capacity * sizeof(uint64_t)}; }
  // Negative for dislikes.
  Slot<float> clicks() const { return {items().offset + capacity * sizeof(uint32_t)}; }

  Events events() const {
    return {items().in(this), clicks().in(this), keys().in(this), count, false};
  }
};

// That a profile is of this model and its rows.
[[nodiscard]] Status check_profile(const Profile& profile, const Model& model, lorank_error* error);

}  // namespace lorank
