#include "counts/links.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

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

float fourth_root(float value) { return std::sqrt(std::sqrt(value)); }

}  // namespace

void LinkCounter::lay_out(const lorank_matrix& matrix, const lorank_histories& histories,
                          uint32_t item_count, uint32_t workers, Arena& scratch) {
  item_count_ = item_count;
  worker_count_ = workers;
  basket_room_ = std::max(std::min(matrix.row_count, matrix.entry_count), histories.event_count);
  event_room_ = std::max(matrix.entry_count, histories.event_count);
  baskets_ = scratch.take<Basket>(basket_room_);
  basket_offsets_ = scratch.take<uint32_t>(basket_room_ + 1);
  basket_items_ = scratch.take<uint32_t>(event_room_);
  item_offsets_ = scratch.take<uint32_t>(item_count + 1);
  item_baskets_ = scratch.take<uint32_t>(event_room_);
  discounts_ = scratch.take<float>(item_count);
  cells_ = scratch.take<Cell>(workers, item_count);
  met_ = scratch.take<uint32_t>(workers, item_count + 1);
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

uint32_t LinkCounter::clear(uint32_t item, void* scratch) const {
  const uint32_t* const offset = item_offsets_.in(scratch) + item;
  discounts_.in(scratch)[item] =
      1 / fourth_root(static_cast<float>(offset[1] - offset[0] + smoothing));
  for (size_t worker = 0; worker < worker_count_; ++worker) {
    cells_.in(scratch)[worker * item_count_ + item] = {};
  }
  return worker_count_;
}

size_t LinkCounter::link(uint32_t item, uint32_t worker, bool is_ordered, Mix& mix,
                         void* scratch) const {
  const Transposition both = index(scratch);
  const lorank_matrix by_item = both.result();
  const Basket* const baskets = baskets_.in(scratch);
  Cell* const cells = cells_.in(scratch) + size_t{worker} * item_count_;
  uint32_t* const met = met_.in(scratch) + size_t{worker} * (item_count_ + 1);
  uint32_t met_count = 0;
  size_t work = 1;
  // Counts up to `most` items of a basket, from a random one on, and returns how many.
  const auto meet = [&](uint32_t basket, float weight, uint32_t most) {
    const SparseRow items = row_of(both.matrix, basket);
    const uint32_t count = std::min(items.size, most);
    const uint32_t user = baskets[basket].user;
    weight *= baskets[basket].weight;
    uint32_t place = count < items.size ? Random(item, basket).below(items.size) : 0;
    // Which items are new cannot be predicted, so no branch is taken on it.
    for (uint32_t left = count; left > 0; --left) {
      const uint32_t other = items.columns[place];
      place = place + 1 == items.size ? 0 : place + 1;
      Cell& cell = cells[other];
      const auto is_new = static_cast<uint32_t>(cell.count == 0);
      met[met_count] = other;
      met_count += is_new;
      cell = {cell.count + weight,
              user | ((is_new | static_cast<uint32_t>(cell.user == user)) - 1)};
    }
    work += count;
    return count;
  };
  const SparseRow own = row_of(by_item, item);
  for (uint32_t entry = 0; entry < own.size; ++entry) {
    const uint32_t basket = own.columns[entry];
    const auto [user, weight] = baskets[basket];
    if (entry + 4 < own.size)
      prefetch(row_of(both.matrix, own.columns[entry + 4]).columns, 2 * cache_line);
    meet(basket, is_ordered ? out_of_turn * weight : weight, most_met);
    for (const bool is_after : {true, false}) {
      uint32_t left = most_met;
      for (uint32_t k = 1; k <= std::size(by_distance) && left > 0; ++k) {
        const uint32_t other = is_after ? basket + k : basket - k;
        if (other >= basket_count_ || baskets[other].user != user) break;
        left -= meet(other, (is_after ? 1 : out_of_turn) * by_distance[k - 1] * weight, left);
      }
    }
  }

  const float* const discounts = discounts_.in(scratch);
  const auto count_of = [=](Cell cell) {
    return cell.count * (is_ordered && cell.user != LORANK_NONE ? one_user_share : 1);
  };
  const uint32_t room = mix.link_count / item_count_;
  uint32_t ends[most_links];
  float scores[most_links];
  TopK best(ends, scores, room);
  for (uint32_t place = 0; place < met_count; ++place) {
    const uint32_t other = met[place];
    const float score = count_of(cells[other]) * discounts[other] * discounts[other];
    if (score >= best.threshold() && other != item) best.offer(other, score);
  }
  const uint32_t count = best.count();
  heap_sort(ends, count, [](uint32_t a, uint32_t b) { return a < b; });
  Link* const links = mix.links().in(&mix) + size_t{item} * room;
  for (uint32_t place = 0; place < count; ++place) {
    const float together = count_of(cells[ends[place]]);
    const float from = discounts[item];
    const float to = discounts[ends[place]];
    const float share = together * from * from * from * to;
    const float strength = share / fourth_root(share);
    const float cosine = together * from * from * to * to;
    links[place] =
        Link::of(ends[place], cells[ends[place]].user != LORANK_NONE, strength, cosine * cosine);
  }
  mix.link_offsets().in(&mix)[item + 1] = count;  // Until it is gathered.
  for (uint32_t place = 0; place < met_count; ++place) cells[met[place]].count = 0;
  return work;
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

bool LinkCounter::run(const Past& past, Mix& mix, Stage& stage, Budget& budget,
                      const lorank_workspace& workspace) {
  constexpr uint32_t items_per_block = 256;  // Fewer would not repay a thread.
  void* const scratch = workspace.scratch;
  const auto run_unit = [&](uint32_t /*block*/, uint32_t unit, uint32_t worker) -> size_t {
    if (phase_ == Phase::copy_baskets) return copy_baskets(past, unit, scratch);
    if (phase_ == Phase::index_baskets) return index(scratch).run(unit);
    if (phase_ == Phase::clear) return clear(unit, scratch);
    if (phase_ == Phase::link) return link(unit, worker, past.is_ordered, mix, scratch);
    return gather(unit, mix);
  };
  // A step may have more workers than the scratch was measured for.
  const lorank_executor* const executor =
      worker_count(workspace.executor) <= worker_count_ ? workspace.executor : nullptr;
  basket_offsets_.in(scratch)[0] = 0;
  while (!budget.exhausted()) {
    const uint32_t unit_count = phase_ == Phase::copy_baskets    ? past.matrix.row_count
                                : phase_ == Phase::index_baskets ? index(scratch).unit_count()
                                                                 : item_count_;
    const uint32_t block_count =
        phase_ == Phase::link
            ? std::min<uint32_t>(item_count_ / items_per_block + 1, LORANK_MAX_BLOCKS)
            : 1;
    if (!stage.run_evenly(block_count, budget, executor, {0, unit_count}, run_unit)) continue;
    if (phase_ == Phase::gather) {
      phase_ = Phase::copy_baskets;
      basket_count_ = 0;
      return true;
    }
    phase_ = static_cast<Phase>(static_cast<uint32_t>(phase_) + 1);
  }
  return false;
}

}  // namespace lorank
