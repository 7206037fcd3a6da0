#include "graph/shortlist.hpp"

#include <algorithm>
#include <cfloat>

#include "core/order.hpp"
#include "core/top_k.hpp"

namespace lorank {
namespace {

// Multiplying by one of these, modulo 2^32, shuffles the items, and the other undoes it.
constexpr uint32_t scramble = 0x9E3779B1U;
constexpr uint32_t unscramble = 0x0E8B2F51U;
static_assert(scramble * unscramble == 1);

}  // namespace

void keep_best(const NeighbourKernels& kernels, Shortlist& candidates, uint32_t limit,
               uint32_t anchor, Order order, Neighbour* spare) {
  limit = std::min(limit, candidates.count);
  auto* places = reinterpret_cast<uint32_t*>(spare);
  auto* scores = reinterpret_cast<float*>(places + limit);
  TopK best(places, scores, limit);
  for (uint32_t next = 0;; ++next) {
    const float threshold = std::max(best.threshold(), FLT_MIN);
    next = kernels.find_at_least(candidates.scores, next, candidates.count, threshold);
    if (next >= candidates.count) break;
    best.offer(~((candidates.items[next] - anchor) * scramble), candidates.scores[next]);
  }
  const uint32_t count = candidates.count = best.finish();
  for (uint32_t i = 0; i < count; ++i) {
    candidates.items[i] = ~places[i] * unscramble + anchor;
    candidates.scores[i] = scores[i];
  }
  if (order == Order::best_first) return;

  for (uint32_t i = 0; i < count; ++i) spare[i] = {candidates.items[i], candidates.scores[i]};
  heap_sort(spare, count, [](Neighbour a, Neighbour b) { return a.item < b.item; });
  for (uint32_t i = 0; i < count; ++i) {
    candidates.items[i] = spare[i].item;
    candidates.scores[i] = spare[i].score;
  }
}

}  // namespace lorank
