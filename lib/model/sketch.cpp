#include "model/sketch.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/order.hpp"

namespace lorank {
namespace {

constexpr uint32_t panel_size = Sketch::panel_size;

// Levels run from -7.5 to 7.5. For values with a normal spread, the least error is with a step of a
// third of their deviation. That is norm / steps_in_norm.
constexpr float middle_code = 7.5F;
float steps_in_norm(uint32_t rank) { return 3 * std::sqrt(static_cast<float>(rank)); }

// Covers all rounding, in the sketch and in a row's real score.
constexpr float spare_margin = 8;

// L in the formula. As |n| <= 3.5 sqrt(rank) and |r| <= 3.05 sqrt(rank), no bound passes
// 6.55 L sqrt(rank) + 3.5 rank + spare_margin + 1, which is below 2^15.
float query_scale(uint32_t rank) { return Sketch::full_score / steps_in_norm(rank); }

// Writes a lane's levels, four to a word, and its margin.
template <class Value>
void encode(const Value* values, float steps_per_value, uint32_t rank, int16_t* lane) {
  float missed = 0;
  float level_sum = 0;
  for (uint32_t k = 0; k < rank; ++k) {
    const float steps = static_cast<float>(values[k]) * steps_per_value;
    const auto code = static_cast<int>(std::clamp(steps + middle_code + 0.5F, 0.0F, 15.0F));
    const float level = static_cast<float>(code) - middle_code;
    missed += (steps - level) * (steps - level);
    level_sum += std::abs(level);
    int16_t& word = lane[(1 + k / 4) * panel_size];
    word = static_cast<int16_t>(word | code << (4 * (k % 4)));
  }
  lane[0] =
      static_cast<int16_t>(query_scale(rank) * std::sqrt(missed) + level_sum / 2 + spare_margin);
}

// Where the three parts of a sketch lie.
struct Parts {
  explicit Parts(const Model& model)
      : panel_count(sketch_panel_count(model.items.count)),
        word_count(divide_up(model.rank, 4)),
        panel_stride((1 + word_count) * panel_size),
        rows{panel_count * panel_stride * sizeof(int16_t)},
        norms{rows.offset + size_t{panel_count} * panel_size * sizeof(uint32_t)} {}

  Slot<Sketch::Biases> biases(uint32_t row) const {
    return {norms.offset + panel_count * (sizeof(float) + row * sizeof(Sketch::Biases))};
  }

  uint32_t panel_count;
  uint32_t word_count;
  size_t panel_stride;
  Slot<int16_t> panels = {0};
  Slot<uint32_t> rows;
  Slot<float> norms;
};

// From the last panel back, so that each knows the largest bias of those after it.
void sketch_biases(const float* biases, const uint32_t* rows, uint32_t panel_count,
                   Sketch::Biases* panels) {
  float most_from_here = -LORANK_MAX_VALUE;
  for (uint32_t panel = panel_count; panel-- > 0;) {
    const uint32_t* const items = rows + size_t{panel} * panel_size;
    float most = -LORANK_MAX_VALUE;
    float least = LORANK_MAX_VALUE;
    for (uint32_t lane = 0; lane < panel_size; ++lane) {
      if (items[lane] == LORANK_NONE) continue;
      most = std::max(most, biases[items[lane]]);
      least = std::min(least, biases[items[lane]]);
    }
    most_from_here = std::max(most_from_here, most);
    const float step = std::max(0.0F, most - least) / Sketch::Biases::most_steps;
    panels[panel] = {most, most_from_here, step, {}};
    for (uint32_t lane = 0; step > 0 && lane < panel_size; ++lane) {
      if (items[lane] == LORANK_NONE) continue;
      const float steps = (most - biases[items[lane]]) / step;
      panels[panel].steps_below[lane] =
          static_cast<int16_t>(std::min(Sketch::Biases::most_steps, std::max(0.0F, steps)));
    }
  }
}

}  // namespace

Sketch sketch_of(const Model& model, uint32_t bias_row) {
  const Parts parts(model);
  const void* const sketch = own_of(model).sketch;
  return {{parts.panels.in(sketch), parts.panel_stride},
          parts.rows.in(sketch),
          parts.norms.in(sketch),
          bias_row == LORANK_NONE ? nullptr : parts.biases(bias_row).in(sketch),
          bytes_of(rows_of(model, LORANK_ITEMS)),
          parts.word_count,
          parts.panel_count,
          model.items.count};
}

void build_sketch(const Model& model, void* memory) {
  const RowTable items = rows_of(model, LORANK_ITEMS);
  const Parts parts(model);
  const Rows<int16_t> panels = {parts.panels.in(memory), parts.panel_stride};
  uint32_t* rows = parts.rows.in(memory);
  std::fill_n(rows, parts.panel_count * panel_size, LORANK_NONE);
  std::iota(rows, rows + model.items.count, 0);
  const auto longer = [norms = items.norms](uint32_t a, uint32_t b) {
    return norms[a] > norms[b] || (norms[a] == norms[b] && a < b);
  };
  heap_sort(rows, model.items.count, longer);

  for (uint32_t place = 0; place < model.items.count; ++place) {
    const uint32_t item = rows[place];
    float& norm = parts.norms.in(memory)[place / panel_size];
    if (place % panel_size == 0) norm = std::max(items.norms[item], Sketch::least_norm);
    if (!is_listed(model, item)) {
      rows[place] = LORANK_NONE;
      continue;
    }
    const float steps = steps_in_norm(model.rank) / norm;
    int16_t* lane = panels[place / panel_size] + place % panel_size;
    if (items.scales == nullptr) {
      encode(items.floats(item), steps, model.rank, lane);
    } else {
      const float scale = items.norms[item] > 0 ? items.scales[item] : 0;  // Or it could overflow.
      encode(items.units(item), steps * scale, model.rank, lane);
    }
  }
  const Mix* const mix = mix_of(model);
  for (uint32_t row = 0; mix != nullptr && row < mix->bias_row_count; ++row) {
    sketch_biases(mix->bias_row(row).in(mix), rows, parts.panel_count,
                  parts.biases(row).in(memory));
  }
}

// The kernel shifts each word but masks nothing. A word shifted by j places still holds 16 times
// the word shifted by j + 1, so the next weight takes that away again. All of it is modulo 2^16.
void weigh_for_sketch(Probe& probe, uint32_t rank, float length) {
  const float scale = query_scale(rank) / length;
  int32_t sum = 0;
  int32_t previous = 0;
  for (uint32_t k = 0; k < round_up(rank, 4); ++k) {
    const float exact = probe.floats[k] * scale;
    const auto whole = static_cast<int32_t>(exact + std::copysign(0.5F, exact));
    const auto weight = static_cast<uint16_t>(k % 4 == 0 ? whole : whole - 16 * previous);
    probe.weights[k] = weight * uint32_t{0x10001};
    sum += previous = whole;
  }
  const auto offset = static_cast<int32_t>(-middle_code * static_cast<float>(sum));
  probe.offset = static_cast<uint16_t>(offset) * uint32_t{0x10001};
}

}  // namespace lorank
