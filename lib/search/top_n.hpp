// Top-N for a checked lorank_query.
#pragma once

#include <cstdint>

#include "core/arena.hpp"
#include "search/finder.hpp"

namespace lorank {

// A checked call of lorank_model_top.
struct Request {
  const Model& model;
  const Search& search;
  const lorank_query& query;
  const float* vectors;  // The query's or its profile's, unless it names rows.
  const lorank_list& list;

  // Reads query number `index` into the probe, and starts or resumes its list.
  Finder finder(uint32_t index, Probe probe, Candidates& candidates) const;
};

// The memory of `count` probes.
class ProbeSlots {
 public:
  ProbeSlots(Arena& arena, uint32_t rank, uint32_t count)
      : width_(LORANK_PADDED(rank)),
        floats_(arena.take<float>(count, width_)),
        units_(arena.take<int16_t>(count, width_)),
        weights_(arena.take<uint32_t>(count, width_)) {}

  Probe in(void* scratch, size_t index) const {
    const size_t start = index * width_;
    return {floats_.in(scratch) + start, units_.in(scratch) + start, weights_.in(scratch) + start,
            0, 0};
  }

 private:
  size_t width_;
  Slot<float> floats_;
  Slot<int16_t> units_;
  Slot<uint32_t> weights_;
};

// Fewer queries are quicker one by one.
constexpr uint32_t smallest_batch = 6;

[[nodiscard]] Status top_in_batches(const Request& request, const lorank_workspace& workspace,
                                    lorank_error* error);

}  // namespace lorank
