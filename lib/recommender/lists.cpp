// A recommender's lists. With c(n) = 0.5 log(1 + n), an item's score is the sum of
//
//     the two models' scores      each by its share, and c(popularity) for a user it does not know
//     c(its liked events)         unless the image knows it
//     c(its recent fresh likes)   which no model has learnt from, by the trend's weight
//     2 latest_habit + habit      with repeats
//
// For an item that the learnt model knows, that model counts by the share of the log that it has
// seen, and the liked events and habits by the rest. So a stale model gives way to counting.
//
// The habits are those of search/bonus.hpp.
#include <cmath>
#include <cstring>

#include "core/arguments.hpp"
#include "core/order.hpp"
#include "recommender/recommender.hpp"
#include "search/bonus.hpp"

namespace lorank {
namespace {

float score_of_count(float count) { return 0.5F * std::log(1 + std::max(count, 0.0F)); }

// Beside an image, a learnt model of this many users counts for half in a list of new items. What a
// user does again, the log knows better than the image.
constexpr float half_trusted_users = 100;
constexpr float image_share_of_repeats = 0.5F;

// A like fades by e^this from the log's newest event to its oldest, as the trainer's trend does.
constexpr float fading_in_all = 8;

// A model's scores spread wider than a count's, and stay as they were learnt. So in a list of new
// items, what has happened since must count this many times to keep up with the news.
constexpr float trend_beside_a_model = 3;

constexpr Weights counting_weights = {{0, 0, 0, 0, 0, /*latest_habit=*/2, /*habit=*/1, 0, 0, 0, 0}};
constexpr Mix counting_mix = [] {
  Mix ordered = {};
  ordered.is_ordered = 1;
  return ordered;
}();

// An event that takes its place in a history, and adds nothing to a score.
constexpr uint32_t no_item = LORANK_SAME_BASKET - 1;

// In a list, the image's rows come first, then the learnt model's, and then the other items by the
// age of their latest events. That is also the order of equal scores.
class Ranking {
 public:
  Ranking(Recommender& own, lorank_text user, bool keeps_seen, uint32_t count)
      : own_(own),
        log_(own.log()),
        user_(user),
        user_slot_(log_.ids.find(LORANK_USERS, IdKey(user))),
        keeps_seen_(keeps_seen),
        count_(count),
        models_{own.model(from_image), own.model(from_log)},
        slot_count_(log_.ids.slot_count(LORANK_ITEMS)),
        fresh_share_(static_cast<float>(own.fresh_count) /
                     static_cast<float>(std::max<uint32_t>(log_.count, 1))),
        standings_(own.standings.in(&own)),
        filter_(own.filter.in(&own)),
        arena_(own.search.in(&own)),
        search_(arena_, std::max<uint32_t>({models_[0].rank, models_[1].rank, 1}), 1,
                own.search_size) {
    arena_.claim();
  }

  // Returns the list's count.
  uint32_t run() {
    read_log();
    count_fresh_likes();
    score_by_counting();
    for (uint32_t scorer = 0; scorer < scorer_count; ++scorer) score_by(scorer);
    TopK best = list_at(0, count_);
    best.resume(list_the_rest_of_the_image());
    for (uint32_t slot = 0; slot < slot_count_; ++slot) {
      const ItemStanding& item = standings_[slot];
      const bool has_support = item.like_count > 0 || row_of(from_image, slot) != LORANK_NONE;
      if (!item.is_barred && has_support && !std::isnan(item.score))
        best.offer(number_of(slot), item.score);
    }
    return best.finish();
  }

  // It lasts until the next call.
  lorank_text id_at(uint32_t place) {
    uint32_t number = own_.list_rows.in(&own_)[place];
    for (const Model& model : models_) {
      if (number < model.items.count) {
        return model.items.ids.offsets != nullptr ? id_of(model, LORANK_ITEMS, number)
                                                  : spell(number);
      }
      number -= model.items.count;
    }
    char* const bytes = own_.id.in(&own_);
    const uint32_t slot = log_.event(log_.count - 1 - number).column;
    return {bytes, log_.ids.read(LORANK_ITEMS, slot, bytes, own_.id_size)};
  }

 private:
  lorank_text spell(uint32_t number) {
    uint32_t size = 0;
    for (; number > 0 || size == 0; number /= 10)
      digits_[sizeof digits_ - ++size] = static_cast<char>('0' + number % 10);
    return {digits_ + sizeof digits_ - size, size};
  }

  // A model learns nothing of repeats from events that have no times, though the log has their
  // order.
  uint32_t row_of(uint32_t scorer, uint32_t slot) const {
    if (scorer == from_log && keeps_seen_ && log_.notes.is_timed == 0) return LORANK_NONE;
    const bool is_in_use = log_.ids.event_count(LORANK_ITEMS, slot) > 0;
    return is_in_use ? own_.rows[scorer].in(&own_)[slot] : LORANK_NONE;
  }

  uint32_t number_of(uint32_t slot) const {
    uint32_t first = 0;
    for (uint32_t scorer = 0; scorer < scorer_count; ++scorer) {
      if (row_of(scorer, slot) != LORANK_NONE) return first + row_of(scorer, slot);
      first += models_[scorer].items.count;
    }
    return first + standings_[slot].age;
  }

  TopK list_at(uint32_t first, uint32_t capacity) const {
    return {own_.list_rows.in(&own_) + first, own_.list_scores.in(&own_) + first, capacity};
  }

  void read_log() {
    std::fill_n(standings_, slot_count_, ItemStanding{});
    for (uint32_t index = 0; index < log_.count; ++index) {
      const Event& event = log_.event(index);
      ItemStanding& item = standings_[event.column];
      item.like_count += event.value > 0 ? 1 : 0;
      item.age = log_.count - 1 - index;
      if (event.row == user_slot_ && item.age < own_.fresh_count) ++fresh_count_;
    }
    for (uint32_t place = 0, size = gather(); place < size; ++place) {
      const Event& event = log_.event(own_.history.in(&own_)[place]);
      standings_[event.column].is_barred = !keeps_seen_ || event.value == 0;
    }
  }

  // Writes the indices of the user's events, in the order of their times, and counts them.
  uint32_t gather() const {
    uint32_t* const indices = own_.history.in(&own_);
    uint32_t size = 0;
    for (uint32_t index = 0; index < log_.count; ++index) {
      if (log_.event(index).row == user_slot_) indices[size++] = index;
    }
    const auto is_earlier = [&](uint32_t a, uint32_t b) {
      return a < b ? log_.time(a) <= log_.time(b) : log_.time(a) < log_.time(b);
    };
    if (!std::is_sorted(indices, indices + size, is_earlier)) heap_sort(indices, size, is_earlier);
    return size;
  }

  // Each index gives way to its event. `rows` numbers the items, unless it is null.
  Events history(const uint32_t* rows) const {
    uint32_t* const words = own_.history.in(&own_);
    const uint32_t size = gather();
    for (uint32_t place = size; place-- > 0;) {
      const Event& event = log_.event(words[place]);
      const bool joins = place > 0 && log_.notes.is_timed != 0 &&
                         log_.time(words[place - 1]) == log_.time(words[place]);
      const uint32_t item = rows == nullptr ? event.column : rows[event.column];
      words[place] =
          (event.value > 0 ? std::min(item, no_item) : no_item) | (joins ? LORANK_SAME_BASKET : 0);
    }
    return {words, nullptr, nullptr, size, false};
  }

  // Leaves their sum in each score. They are the likes of others, and of each item one user's are
  // left out, so that no one can make a trend alone. With no times, none is older than another.
  void count_fresh_likes() {
    uint32_t* const latest_users = own_.slots.in(&own_);
    std::fill_n(latest_users, slot_count_, LORANK_NONE);
    const auto count = static_cast<float>(log_.count);
    const float rate = log_.notes.is_timed != 0 ? count / (count + fading_in_all) : 1;
    float weight = 1;
    for (uint32_t age = 0; age < own_.fresh_count; ++age, weight *= rate) {
      const Event& event = log_.event(log_.count - 1 - age);
      if (event.row == user_slot_ || event.value == 0) continue;
      if (latest_users[event.column] == LORANK_NONE) latest_users[event.column] = event.row;
      if (latest_users[event.column] != event.row) standings_[event.column].score += weight;
    }
  }

  float counted_share(uint32_t slot) const {
    return row_of(from_log, slot) == LORANK_NONE ? 1 : fresh_share_;
  }

  void score_by_counting() {
    const bool has_model = own_.image_size > 0 || own_.learnt_size > 0;
    const float trend_weight =
        has_model && log_.notes.is_timed != 0 && !keeps_seen_ ? trend_beside_a_model : 1;
    bool has_habits = false;
    for (uint32_t slot = 0; slot < slot_count_; ++slot) {
      ItemStanding& item = standings_[slot];
      if (item.like_count == 0) continue;
      if (item.score > 0) item.score = trend_weight * score_of_count(item.score);
      if (counted_share(slot) == 0) continue;
      if (row_of(from_image, slot) == LORANK_NONE)
        item.score += counted_share(slot) * score_of_count(static_cast<float>(item.like_count));
      has_habits = keeps_seen_;
    }
    if (!has_habits) return;
    Model counts = {};
    counts.items.count = slot_count_;
    set_mix(counts, &counting_mix);
    const History past = {{}, history(nullptr)};
    const FinderScratch scratch = search_.shared(own_.search.in(&own_));
    Bonus(counts, counting_weights, past)
        .add_up({0, slot_count_}, scratch.tally, [&](const Tally::Entry* entries, uint32_t count) {
          for (const Tally::Entry* entry = entries; entry != entries + count; ++entry) {
            standings_[entry->item].score += counted_share(entry->item) * entry->sum;
          }
        });
  }

  // The image has learnt from none of the log's events, and may have some of its own.
  Question question_to(uint32_t scorer) const {
    const Model& model = models_[scorer];
    const uint32_t user = row_for(model, LORANK_USERS, user_);
    Events fresh = history(own_.rows[scorer].in(&own_));
    Events trained = fresh;
    const SparseRow seen = seen_by(model, user);
    if (scorer == from_image) {
      trained = events_by(model, user, seen);
    } else {
      trained.size -= user == LORANK_NONE ? trained.size : fresh_count_;
      while (trained.size < fresh.size && joins_basket(fresh.words[trained.size])) --trained.size;
      fresh.words += trained.size;
      fresh.size -= trained.size;
    }
    return {{user, nullptr, {trained, fresh}, keeps_seen_},
            true,
            LORANK_USERS,
            keeps_seen_ ? SparseRow{} : seen,
            LORANK_NONE};
  }

  float share_of(uint32_t scorer) const {
    if (scorer == from_image) return keeps_seen_ ? image_share_of_repeats : 1;
    const auto users = static_cast<float>(models_[from_log].users.count);
    return (1 - fresh_share_) *
           (keeps_seen_ || own_.image_size == 0 ? 1 : users / (users + half_trusted_users));
  }

  uint32_t find(uint32_t scorer, SparseRow deny, SparseRow allow, TopK best) const {
    const Model& model = models_[scorer];
    Search search = {LORANK_ITEMS, LORANK_DOT, deny, allow, {0, model.items.count}};
    if (allow.columns != nullptr) search.run_narrowly = Finder::run_narrowly;
    const Question question = question_to(scorer);
    const FinderScratch scratch = search_.shared(own_.search.in(&own_));
    Finder finder(model, search, question, search_.probe(own_.search.in(&own_), 0), best, scratch);
    finder.run();
    const uint32_t count = finder.finish();
    for (uint32_t place = 0; place < count; ++place) {
      float& score = best.score(place);
      if (finder.biases() == model.popularity) score = score_of_count(score);
      score *= share_of(scorer);
    }
    return count;
  }

  // Adds a model's scores to those of the log's items that it has. Each is barred until the model
  // lists it, so those that the model leaves out stay out.
  void score_by(uint32_t scorer) {
    uint32_t* const slots = own_.slots.in(&own_);
    const uint32_t* const rows = own_.rows[scorer].in(&own_);
    uint32_t size = 0;
    for (uint32_t slot = 0; slot < slot_count_; ++slot) {
      ItemStanding& item = standings_[slot];
      if (row_of(scorer, slot) == LORANK_NONE || item.is_barred) continue;
      if (scorer == from_log && item.like_count == 0) continue;
      item.is_barred = true;
      slots[size++] = slot;
    }
    if (size == 0) return;
    heap_sort(slots, size, [&](uint32_t a, uint32_t b) { return rows[a] < rows[b]; });
    std::transform(slots, slots + size, filter_, [&](uint32_t slot) { return rows[slot]; });
    const SparseRow allow = {filter_, nullptr, size};
    // Where there is no sum to make, only a model's own best can be in the list.
    const bool is_alone = std::all_of(slots, slots + size,
                                      [&](uint32_t slot) { return standings_[slot].score == 0; }) &&
                          (scorer == from_log || own_.learnt_size == 0);
    TopK list = list_at(own_.list_room(), is_alone ? std::min(size, count_) : size);
    for (uint32_t place = find(scorer, {}, allow, list); place-- > 0;) {
      const uint32_t at = std::min(place_of(allow, list.row(place)), size - 1);
      standings_[slots[at]].score += list.score(place);
      standings_[slots[at]].is_barred = false;
    }
  }

  // Starts the list with the image's items that are not in the log.
  uint32_t list_the_rest_of_the_image() {
    if (own_.image_size == 0) return 0;
    uint32_t size = 0;
    for (uint32_t slot = 0; slot < slot_count_; ++slot) {
      if (row_of(from_image, slot) != LORANK_NONE) filter_[size++] = row_of(from_image, slot);
    }
    heap_sort(filter_, size, [](uint32_t a, uint32_t b) { return a < b; });
    return find(from_image, {filter_, nullptr, size}, {}, list_at(0, count_));
  }

  Recommender& own_;
  const Log& log_;
  const lorank_text user_;
  const uint32_t user_slot_;
  const bool keeps_seen_;
  const uint32_t count_;
  const Model models_[scorer_count];
  const uint32_t slot_count_;
  const float fresh_share_;  // Of the log, which the learnt model has not seen.
  ItemStanding* const standings_;
  uint32_t* const filter_;
  Arena arena_;
  const FinderSlots search_;
  uint32_t fresh_count_ = 0;  // Of the user's events.
  char digits_[10];
};

}  // namespace
}  // namespace lorank

using namespace lorank;

int32_t lorank_recommender_top(lorank_recommender* handle, const char* user, uint32_t keep_seen,
                               uint32_t count, void* ids, uint32_t id_size, float* scores) {
  OpenRecommender opened;
  LORANK_TRY(opened.open(handle));
  Recommender& own = *opened;
  if (count > own.list_room()) {
    return fail(&own.error, LORANK_TOO_LARGE, "a list has at most {} places", own.list_room());
  }
  if (count == 0) return LORANK_OK;
  LORANK_TRY(require(ids != nullptr && id_size > 0, "there is no room for the ids", &own.error));
  Ranking ranking(own, text_from(user), keep_seen != 0, count);
  const uint32_t found = ranking.run();
  for (uint32_t place = 0; place < found; ++place) {
    if (const uint32_t size = ranking.id_at(place).size; size >= id_size) {
      return fail(&own.error, LORANK_SHORT_BUFFER, "an id needs {} bytes, and its place has {}",
                  size + 1, id_size);
    }
  }
  std::memset(ids, 0, size_t{count} * id_size);
  for (uint32_t place = 0; place < found; ++place) {
    const lorank_text id = ranking.id_at(place);
    std::memcpy(static_cast<char*>(ids) + size_t{place} * id_size, id.bytes, id.size);
  }
  if (scores != nullptr) std::copy_n(own.list_scores.in(&own), count, scores);
  return LORANK_OK;
}
