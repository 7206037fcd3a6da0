// The links between items, counted from what users had together and one after another.
//
// c(a, b) counts b coming k baskets after a, for k up to 10, as k^-0.75. The other order, and the
// same basket, count a quarter; with no order, a user's items are one basket, which counts whole.
// An event in a basket of s weighs s^-0.25. With n an item's events plus 3,
//
//     strength    G(a, b) = (c / (n_a^0.75 n_b^0.25))^0.75
//     closeness   C(a, b) = c^2 / (n_a n_b)
//
// and each item keeps its closest. An event meets a bounded number of others, so the time is in
// proportion to the events, however long a history is.
#pragma once

#include <cstdint>

#include "core/schedule.hpp"
#include "core/transpose.hpp"
#include "counts/past.hpp"

namespace lorank {

constexpr uint32_t most_links = 32;  // Of one item.

// Fewer than 32 cost up to 4% of NDCG, but whoever chooses a small rank wants a small model.
constexpr uint32_t links_per_item(uint32_t rank) { return rank <= 16 ? 16 : most_links; }

// For all the items.
inline uint32_t link_room(uint32_t item_count, uint32_t each) {
  return static_cast<uint32_t>(std::min<uint64_t>(uint64_t{item_count} * each, LORANK_MAX_ENTRIES));
}

class LinkCounter {
 public:
  // Reads only the counts.
  void lay_out(const lorank_matrix& matrix, const lorank_histories& histories, uint32_t item_count,
               uint32_t workers, Arena& scratch);

  // Fills in the links of a mix, which has an even share of room for each item. `is_wanted` is
  // null, or says which items get any.
  void run(Schedule& steps, const Past& past, Mix& mix, const lorank_workspace& workspace,
           const bool* is_wanted = nullptr);

 private:
  struct Basket {
    uint32_t user;
    float weight;
  };
  // One for each item, for each block.
  struct Cell {
    float count;    // c, which is 0 between items.
    uint32_t user;  // The only one who added to it, or LORANK_NONE.
  };

  // How far a block has come with its item.
  struct Cursor {
    uint32_t event_count;
    uint32_t met_count;
  };
  struct Meetings;

  uint32_t copy_baskets(const Past& past, uint32_t user, void* scratch);
  Transposition index(void* scratch) const;
  void clear(uint32_t item, void* scratch) const;
  void meet(uint32_t item, Range entries, bool is_ordered, Meetings& meetings, void* scratch) const;
  void link(uint32_t item, bool is_ordered, const Meetings& meetings, Mix& mix,
            void* scratch) const;
  size_t visit(uint32_t item, Unit& unit, bool is_ordered, Mix& mix, void* scratch) const;
  uint32_t gather(uint32_t item, Mix& mix) const;

  uint32_t item_count_;
  uint32_t block_count_;  // One for each worker. They change no link.
  uint32_t basket_room_;
  uint32_t event_room_;
  uint32_t basket_count_;
  Slot<Basket> baskets_;
  Slot<uint32_t> basket_offsets_;  // With the next, a matrix of baskets x items.
  Slot<uint32_t> basket_items_;
  Slot<uint32_t> item_offsets_;  // Its transpose.
  Slot<uint32_t> item_baskets_;
  Slot<float> discounts_;  // n^-0.5, for each item.
  Slot<Cell> cells_;
  Slot<uint32_t> met_;  // For each block, the items whose cells are in use.
  Slot<Cursor> cursors_;
};

}  // namespace lorank
