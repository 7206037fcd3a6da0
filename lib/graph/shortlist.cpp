#include "graph/shortlist.hpp"

#include <algorithm>
#include <cfloat>
#include <cstring>

namespace lorank {
namespace {

constexpr uint32_t scramble = 0x9E3779B1U;
constexpr uint32_t unscramble = 0x0E8B2F51U;
static_assert(scramble * unscramble == 1);

// Positive floats are ordered as their bits are, so one integer holds a score and its tie-break.
uint64_t make_key(float score, uint32_t ring_place) {
  uint32_t bits = 0;
  std::memcpy(&bits, &score, sizeof bits);
  return uint64_t{bits} << 32 | ring_place;
}

float score_of(uint64_t key) {
  const auto bits = static_cast<uint32_t>(key >> 32);
  float score = 0;
  std::memcpy(&score, &bits, sizeof score);
  return score;
}

// Puts `key` at `hole` or below it, in a heap whose root is its lowest key.
void sink(uint64_t* heap, uint32_t size, uint32_t hole, uint64_t key) {
  for (uint32_t child = 2 * hole + 1; child < size; child = 2 * hole + 1) {
    child += static_cast<uint32_t>(heap[std::min(child + 1, size - 1)] < heap[child]);
    if (key <= heap[child]) break;
    heap[hole] = heap[child];
    hole = child;
  }
  heap[hole] = key;
}

void make_heap(uint64_t* heap, uint32_t size) {
  for (uint32_t parent = size / 2; parent-- > 0;) sink(heap, size, parent, heap[parent]);
}

}  // namespace

void keep_best(const NeighbourKernels& kernels, Shortlist& candidates, uint32_t limit,
               uint32_t anchor, Order order, uint64_t* heap) {
  uint32_t size = 0;
  float threshold = FLT_MIN;
  for (uint32_t place = 0;; ++place) {
    place = kernels.find_at_least(candidates.scores, place, candidates.count, threshold);
    if (place >= candidates.count) break;
    const uint64_t key =
        make_key(candidates.scores[place], (candidates.items[place] - anchor) * scramble);
    if (size < limit) {
      heap[size++] = key;
      if (size < limit) continue;
      make_heap(heap, size);
    } else if (key > heap[0]) {
      sink(heap, size, 0, key);
    }
    threshold = score_of(heap[0]);
  }

  // One heap sort gives either order: it puts the highest key first, so by item the keys lead with
  // ~item.
  const bool by_item = order == Order::by_item;
  const auto item_of = [&](uint64_t key) {
    return static_cast<uint32_t>(key) * unscramble + anchor;
  };
  for (uint32_t place = 0; by_item && place < size; ++place) {
    heap[place] = uint64_t{~item_of(heap[place])} << 32 | heap[place] >> 32;
  }
  make_heap(heap, size);
  candidates.count = size;
  while (size-- > 0) {
    const uint64_t key = heap[0];
    candidates.items[size] = by_item ? ~static_cast<uint32_t>(key >> 32) : item_of(key);
    candidates.scores[size] = score_of(by_item ? key << 32 : key);
    sink(heap, size, 0, heap[size]);
  }
}

}  // namespace lorank
