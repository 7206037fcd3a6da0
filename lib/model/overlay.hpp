// Rows that are added to a read-only model or stand in for its own, and the items retired from it.
#pragma once

#include <cstdint>

#include "core/arena.hpp"
#include "core/matrix.hpp"
#include "model/ids.hpp"

namespace lorank {

// What a place in an overlay is for.
struct OverlayEntry {
  uint32_t row;      // Its number in the model.
  uint32_t id_size;  // 0 if it stands in for one of the model's own rows, whose id that keeps.
  char id[LORANK_OVERLAY_ID_BYTES];
  uint32_t user_count;  // That its vector was folded in from.

  lorank_text text() const { return {id, id_size}; }
};

// The start of the caller's buffer. The retired items follow it, and then each side's arrays.
struct Overlay {
  static constexpr uint32_t expected_signature = 0x564F524C;  // "LROV"

  // Places are filled in order, and never move.
  struct Side {
    uint32_t own_count;    // The model's rows.
    uint32_t added_count;  // Rows numbered on from those.
    uint32_t count;        // Places in use.
    uint32_t capacity;
    size_t offset;

    Slot<OverlayEntry> entries() const { return {offset}; }
    // The added rows, by their ids.
    Slot<IndexEntry> index() const { return {offset + capacity * sizeof(OverlayEntry)}; }
    // The places, in the order of their rows.
    Slot<uint32_t> places() const { return {index().offset + capacity * sizeof(IndexEntry)}; }
    Slot<float> norms() const { return {places().offset + capacity * sizeof(uint32_t)}; }
    Slot<float> vectors() const { return {norms().offset + capacity * sizeof(float)}; }
  };

  // Of an item that was folded in from n users: base + slope log(1 + n).
  struct Bias {
    float base;
    float slope;

    bool operator==(const Bias& other) const { return base == other.base && slope == other.slope; }
  };

  uint32_t signature;
  uint32_t rank;
  uint64_t model_id;
  uint32_t retired_count;
  uint32_t retired_capacity;
  Side sides[2];
  Bias biases[question_count];

  // The vectors and norms, by place.
  RowTable table(uint32_t side) const {
    return {sides[side].vectors().in(this), nullptr, sides[side].norms().in(this), padded(rank)};
  }
  const OverlayEntry& entry(uint32_t side, uint32_t place) const {
    return sides[side].entries().in(this)[place];
  }
  // LORANK_NONE if the overlay does not hold that row.
  uint32_t find_place(uint32_t side, uint32_t row) const;

  // They rise. There is room for one in each place of an item, and for retired_capacity others.
  static constexpr Slot<uint32_t> retired_items() { return {sizeof(Overlay)}; }
  SparseRow retired() const { return {retired_items().in(this), nullptr, retired_count}; }
  bool retires(uint32_t side, uint32_t row) const {
    return side == LORANK_ITEMS && contains(retired(), row);
  }

  size_t end_of(uint32_t side) const {
    return sides[side].vectors().offset + sides[side].capacity * sizeof(float) * padded(rank);
  }
  Region region() const { return {this, end_of(LORANK_USERS)}; }
};

// For an added item. It is 0 for one that did not come from users.
float added_bias_of(const Model& model, uint32_t question, uint32_t item);

// All of lorank_overlay_open but the biases, which stay 0. `model` becomes a copy without it.
[[nodiscard]] Status open_overlay(lorank_overlay* buffer, uint64_t size, lorank_model* given,
                                  const lorank_overlay_options* given_options, const void* saved,
                                  uint64_t saved_size, Model& model, lorank_error* error);

}  // namespace lorank

struct lorank_overlay : lorank::Overlay {};
