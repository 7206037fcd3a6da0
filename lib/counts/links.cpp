#include "counts/links.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "core/order.hpp"
#include "core/random.hpp"
#include "core/top_k.hpp"

namespace lorank {
namespace {

// k^-0.75, from k = 1.
constexpr float by_distance[] = {1,      0.595F, 0.439F, 0.354F, 0.299F,
                                 0.261F, 0.232F, 0.210F, 0.192F, 0.178F};

// The items that an event meets in its own basket, and again on each side of that.
constexpr uint32_t most_met = 128;

// What an item counts that came earlier, or in the same basket, where there is order.
constexpr float out_of_turn = 0.25F;

// Where there is order, what a link counts that only one user made.
constexpr float one_user_share = 0.6F;

// Added to an item's events, as a few say little.
constexpr uint32_t smoothing = 3;

// Fewer would not repay a thread.
constexpr uint32_t items_per_block = 256;

// Of one item, after which a step may stop.
constexpr uint32_t events_per_unit = is_microcontroller ? 8 : 4096;

float fourth_root(float value) { return std::sqrt(std::sqrt(value)); }

// The bits of a float that is not negative, which rise with it.
int32_t bits_of(float score) { return load<int32_t>(&score); }

// Bits that at least `count` of the peaks reach, and within a few percent of the most that do.
constexpr uint32_t peak_count = 2 * most_links;
int32_t reached_by(uint32_t count, const int32_t (&peaks)[peak_count]) {
  int32_t least = 0;
  for (int32_t bit = 1 << 30; bit >= 1 << 19; bit /= 2) {
    uint32_t reaching = 0;
    for (const int32_t peak : peaks) reaching += peak >= (least | bit) ? 1 : 0;
    least |= reaching >= count ? bit : 0;
  }
  return least;
}

}  // namespace

void LinkCounter::lay_out(const lorank_matrix& matrix, const lorank_histories& histories,
                          uint32_t item_count, uint32_t workers, Arena& scratch) {
  item_count_ = item_count;
  block_count_ = std::min<uint32_t>({workers, item_count / items_per_block + 1, LORANK_MAX_BLOCKS});
  basket_room_ = std::max(std::min(matrix.row_count, matrix.entry_count), histories.event_count);
  event_room_ = std::max(matrix.entry_count, histories.event_count);
  baskets_ = scratch.take<Basket>(basket_room_);
  basket_offsets_ = scratch.take<uint32_t>(basket_room_ + 1);
  basket_items_ = scratch.take<uint32_t>(event_room_);
  item_offsets_ = scratch.take<uint32_t>(item_count + 1);
  item_baskets_ = scratch.take<uint32_t>(event_room_);
  discounts_ = scratch.take<float>(item_count);
  cells_ = scratch.take<Cell>(block_count_, item_count);
  met_ = scratch.take<uint32_t>(block_count_, item_count + 1);
  cursors_ = scratch.take<Cursor>(block_count_);
}

// Only liked events are copied, and only baskets that have one.
uint32_t LinkCounter::copy_baskets(const Past& past, uint32_t user, void* scratch) {
  uint32_t* const offsets = basket_offsets_.in(scratch);
  const Events events = past.events_by(user);
  uint32_t end = offsets[basket_count_];
  for (uint32_t event = 0; event < events.size && basket_count_ < basket_room_; ++event) {
    const uint32_t item = item_of(events.words[event]);
    if ((events.values == nullptr || events.values[event] > 0) && item < item_count_ &&
        end < event_room_) {
      basket_items_.in(scratch)[end++] = item;
    }
    const bool goes_on =
        event + 1 < events.size && (events.is_one_basket || joins_basket(events.words[event + 1]));
    if (goes_on || end == offsets[basket_count_]) continue;
    const auto size = static_cast<float>(end - offsets[basket_count_]);
    baskets_.in(scratch)[basket_count_] = {user, 1 / fourth_root(size)};
    offsets[++basket_count_] = end;
  }
  return 1 + events.size;
}

Transposition LinkCounter::index(void* scratch) const {
  const uint32_t* const offsets = basket_offsets_.in(scratch);
  return {{basket_count_, item_count_, offsets[basket_count_], offsets, basket_items_.in(scratch),
           nullptr},
          item_offsets_.in(scratch),
          item_baskets_.in(scratch),
          nullptr};
}

void LinkCounter::clear(uint32_t item, void* scratch) const {
  const uint32_t* const offset = item_offsets_.in(scratch) + item;
  discounts_.in(scratch)[item] =
      1 / std::sqrt(static_cast<float>(offset[1] - offset[0] + smoothing));
  for (size_t block = 0; block < block_count_; ++block) {
    cells_.in(scratch)[block * item_count_ + item] = {};
    if (item == 0) cursors_.in(scratch)[block] = {};
  }
}

// All that one item's events have met.
struct LinkCounter::Meetings {
  Cell* cells;
  const uint32_t* begin;
  uint32_t* end;
  size_t work;

  // Which items are new cannot be predicted, so no branch is taken on it.
  LORANK_ALWAYS_INLINE void add(const uint32_t* items, uint32_t count, uint32_t user,
                                float weight) {
    for (const uint32_t* item = items; item != items + count; ++item) {
      const uint32_t other = *item;
      const Cell old = cells[other];
      const auto is_new = static_cast<uint32_t>(load<uint32_t>(&old.count) == 0);
      *end = other;
      end += is_new;
      cells[other] = {old.count + weight,
                      user | ((is_new | static_cast<uint32_t>(old.user == user)) - 1)};
    }
    work += count;
  }
};

void LinkCounter::meet(uint32_t item, Range entries, bool is_ordered, Meetings& shared_meetings,
                       void* scratch) const {
  const Transposition both = index(scratch);
  const Basket* const baskets = baskets_.in(scratch);
  Meetings meetings = shared_meetings;  // A copy, which no store to a cell can alias.
  // Counts up to `most` items of a basket, from a random one on, and returns how many.
  const auto meet_basket = [&](uint32_t basket, float weight, uint32_t most) {
    const SparseRow items = row_of(both.matrix, basket);
    const auto [user, basket_weight] = baskets[basket];
    const uint32_t count = std::min(items.size, most);
    const uint32_t first = count < items.size ? Random(item, basket).below(items.size) : 0;
    const uint32_t until_end = std::min(count, items.size - first);
    meetings.add(items.columns + first, until_end, user, weight * basket_weight);
    meetings.add(items.columns, count - until_end, user, weight * basket_weight);
    return count;
  };
  constexpr uint32_t lead = 4;
  const uint32_t* const own = both.columns;
  for (uint32_t entry = entries.begin; entry < entries.end; ++entry) {
    if (entry + 2 * lead < both.matrix.entry_count) {
      prefetch(both.matrix.offsets + own[entry + 2 * lead], 1);
      prefetch(baskets + own[entry + lead], 1);
      prefetch(row_of(both.matrix, own[entry + lead]).columns, 2 * cache_line);
    }
    const uint32_t basket = own[entry];
    const auto [user, weight] = baskets[basket];
    meet_basket(basket, is_ordered ? out_of_turn * weight : weight, most_met);
    for (uint32_t side = 0; is_ordered && side < 2; ++side) {
      const bool is_after = side == 0;
      uint32_t left = most_met;
      for (uint32_t k = 1; k <= std::size(by_distance) && left > 0; ++k) {
        const uint32_t other = is_after ? basket + k : basket - k;
        if (other >= basket_count_ || baskets[other].user != user) break;
        left -=
            meet_basket(other, (is_after ? 1 : out_of_turn) * by_distance[k - 1] * weight, left);
      }
    }
  }
  shared_meetings = meetings;
}

void LinkCounter::link(uint32_t item, bool is_ordered, const Meetings& meetings, Mix& mix,
                       void* scratch) const {
  const auto [cells, met, met_end, work] = meetings;
  const float* const discounts = discounts_.in(scratch);
  const float shares[] = {1, one_user_share};
  const uint32_t room = mix.link_count / item_count_;
  // Each count becomes a score. The peaks of some groups of them then spare the heap nearly all
  // that cannot stay in it.
  int32_t peaks[peak_count] = {};
  cells[item].count = 0;
  const auto met_count = static_cast<uint32_t>(met_end - met);
  for (uint32_t i = 0; i < met_count; ++i) {
    Cell& cell = cells[met[i]];
    float discount = discounts[met[i]];
    if (is_ordered) discount *= shares[cell.user != LORANK_NONE ? 1 : 0];
    cell.count *= discount;
    peaks[i % peak_count] = std::max(peaks[i % peak_count], bits_of(cell.count));
  }
  const int32_t least = met_count > room ? reached_by(room, peaks) : 0;
  uint32_t ends[most_links];
  float scores[most_links];
  TopK best(ends, scores, room);
  for (const uint32_t* other = met; other != met_end; ++other) {
    const float score = std::exchange(cells[*other].count, 0.0F);
    if (bits_of(score) >= least && *other != item) best.offer(*other, score);
  }

  const uint32_t count = best.count();
  Link* const links = mix.links().in(&mix) + size_t{item} * room;
  const float from = discounts[item];
  for (uint32_t place = 0; place < count; ++place) {
    const uint32_t other = ends[place];
    const float cosine = scores[place] * from;
    const float share = cosine * std::sqrt(from / discounts[other]);
    // Counting the lower items takes no branch, as a sort would.
    links[std::count_if(ends, ends + count, [other](uint32_t end) { return end < other; })] =
        Link::of(other, cells[other].user != LORANK_NONE, share / fourth_root(share),
                 cosine * cosine);
  }
  mix.link_offsets().in(&mix)[item + 1] = count;  // Until it is gathered.
}

size_t LinkCounter::visit(uint32_t item, Unit& unit, bool is_ordered, Mix& mix,
                          void* scratch) const {
  const uint32_t block = unit.block;
  const uint32_t* const offset = item_offsets_.in(scratch) + item;
  Cursor& cursor = cursors_.in(scratch)[block];
  uint32_t* const met = met_.in(scratch) + size_t{block} * (item_count_ + 1);
  Meetings meetings = {cells_.in(scratch) + size_t{block} * item_count_, met,
                       met + cursor.met_count, 1};
  const uint32_t first = offset[0] + cursor.event_count;
  const uint32_t end = std::min(first + events_per_unit, offset[1]);
  meet(item, {first, end}, is_ordered, meetings, scratch);
  if (end < offset[1]) {
    cursor = {end - offset[0], static_cast<uint32_t>(meetings.end - met)};
    unit.rows.end = unit.rows.begin;
  } else {
    link(item, is_ordered, meetings, mix, scratch);
    if (cursor.event_count > 0) cursor = {};
  }
  return meetings.work;
}

uint32_t LinkCounter::gather(uint32_t item, Mix& mix) const {
  uint32_t* const offsets = mix.link_offsets().in(&mix);
  Link* const links = mix.links().in(&mix);
  if (item == 0) offsets[0] = 0;
  const uint32_t count = offsets[item + 1];
  std::memmove(links + offsets[item], links + size_t{item} * (mix.link_count / item_count_),
               count * sizeof(Link));
  offsets[item + 1] += offsets[item];
  return 1 + count;
}

void LinkCounter::run(Schedule& steps, const Past& past, Mix& mix,
                      const lorank_workspace& workspace, const bool* is_wanted) {
  void* const scratch = workspace.scratch;
  if (steps.once()) basket_offsets_.in(scratch)[0] = basket_count_ = 0;
  steps.for_each(past.matrix.row_count,
                 [&](uint32_t user) { return copy_baskets(past, user, scratch); });
  steps.part([&] { index(scratch).run(steps); });
  steps.for_each(item_count_, block_count_, [&](uint32_t item) { clear(item, scratch); });
  // The blocks take the items in turn, as popular ones may lie together.
  const auto turns_of = [&](uint32_t block) {
    return Range{0, divide_up(item_count_ - block, block_count_)};
  };
  steps.in_blocks(workspace.executor, block_count_, turns_of, 1, [&](Unit& unit) -> size_t {
    const uint32_t item = unit.rows.begin * block_count_ + unit.block;
    if (is_wanted == nullptr || is_wanted[item])
      return visit(item, unit, past.is_ordered, mix, scratch);
    mix.link_offsets().in(&mix)[item + 1] = 0;
    return 1;
  });
  steps.for_each(item_count_, [&](uint32_t item) { return gather(item, mix); });
}

}  // namespace lorank
