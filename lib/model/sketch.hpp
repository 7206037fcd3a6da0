// An index that lets top-N rule out nearly all of a large catalogue without reading its rows.
//
// It holds each item x as 4-bit levels n, with x = step (n + r), and a margin for what they miss. A
// query of length 1, scaled by L, is rounded to whole numbers w, each off by at most 1/2. Then
//
//     L q . x / step  <=  w . n + margin,    where margin = L |r| + sum |n| / 2,
//
// and the right side fits in 16 bits. An item is scored only if that could put it in the list, so
// lists are the same with a sketch and without. Items lie in panels, longest first: a panel shares
// one step, good items come early, and the search stops where the rest are too short.
//
// With biases, a panel's largest is taken off what its items must reach, and each item's bound is
// lowered by the whole steps that its own bias lies below that.
#pragma once

#include <cstdint>

#include "kernels/top.hpp"
#include "model/model.hpp"

namespace lorank {

// Smaller catalogues stay in the cache, and are quick enough without.
constexpr bool deserves_sketch(uint32_t item_count, uint32_t rank) {
  return uint64_t{item_count} * rank >= 1U << 17;
}

constexpr uint32_t sketch_panel_count(uint32_t item_count) {
  return divide_up(item_count, Sketch::panel_size);
}

// Bytes for each panel: the margins and levels, the rows and the norm, and then its biases.
constexpr uint32_t sketch_panel_bytes(uint32_t rank, uint32_t bias_row_count) {
  return Sketch::panel_size * (2 * (1 + divide_up(rank, 4)) + 4) + 4 +
         bias_row_count * sizeof(Sketch::Biases);
}

// For a model that has one, and a row of its mix's biases or LORANK_NONE.
Sketch sketch_of(const Model& model, uint32_t bias_row);

// Fills in the zeroed `memory` of the sketch of an image whose items have been written.
void build_sketch(const Model& model, void* memory);

// Sets the probe's weights from its floats, which have this length.
void weigh_for_sketch(Probe& probe, uint32_t rank, float length);

}  // namespace lorank
