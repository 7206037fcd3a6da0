// What a recommender should do, by docs/c-api.md, on a list of events and the calls behind the
// door.
#pragma once

#include <map>
#include <set>

#include "recommender/door.hpp"

namespace door {

using Scores = std::map<std::string, double>;

inline double score_of_count(double count) { return 0.5 * std::log(1 + count); }

// An image, opened with one more item that stands for any that it lacks.
class Judge {
 public:
  explicit Judge(const Buffer& image) : image_(image), overlay_(LORANK_OVERLAY_SIZE(16, 1, 0, 0)) {
    const lorank_overlay_options room = {sizeof room, 1, 0, 0};
    const float zeros[16] = {};
    CHECK(lorank_model_open(&model_, image_.as(), image_.size(), 0, nullptr) == LORANK_OK);
    CHECK(lorank_overlay_open(overlay_.as<lorank_overlay>(), overlay_.size(), &model_, &room,
                              nullptr, 0, nullptr) == LORANK_OK);
    CHECK(lorank_overlay_add(&model_, LORANK_ITEMS, {"?", 1}, zeros, 0, &no_item_, nullptr) == 0);
  }

  uint32_t row(uint32_t side, const std::string& id) const {
    uint32_t found = LORANK_NONE;
    lorank_model_find(&model_, side, logs::text(id), &found, nullptr);
    return gone[side].count(id) != 0 ? LORANK_NONE : found;
  }
  bool knows(const std::string& item) const {
    const uint32_t found = row(LORANK_ITEMS, item);
    return found != LORANK_NONE &&
           (lorank::is_listed(model_, found) || lorank::is_retired(model_, found));
  }
  uint32_t user_count() const { return model_.users.count; }
  bool holds(const std::string& user, const std::string& item) const {
    const uint32_t found = row(LORANK_USERS, user);
    if (item.empty()) return found != LORANK_NONE;
    const lorank_matrix& seen = model_.seen;
    return found != LORANK_NONE &&
           std::count(seen.columns + seen.offsets[found], seen.columns + seen.offsets[found + 1],
                      row(LORANK_ITEMS, item)) != 0;
  }

  // The first `trained_count` of the user's events replace those that the image holds, unless that
  // is LORANK_NONE. A user whom it does not hold is a visitor.
  Scores scores(const std::string& user, const Happenings& events, uint32_t trained_count,
                bool keeps_seen) const {
    std::vector<uint32_t> words;
    std::vector<float> values;
    for (size_t at = 0; at < events.size(); ++at) {
      const bool counts = events[at].value > 0 && knows(events[at].item);
      const bool joins = at > 0 && events[at - 1].time == events[at].time;
      words.push_back((counts ? row(LORANK_ITEMS, events[at].item) : no_item_) |
                      (joins ? LORANK_SAME_BASKET : 0));
      values.push_back(counts ? 1 : 0);
    }
    words.push_back(0);  // So that neither array is null.
    values.push_back(0);
    lorank_model model = model_;
    const uint32_t user_row = row(LORANK_USERS, user);
    uint32_t first = trained_count == LORANK_NONE || user_row == LORANK_NONE ? 0 : trained_count;
    while (words[first] >= LORANK_SAME_BASKET) --first;
    std::vector<uint32_t> offsets(model.users.count + 1);
    if (trained_count != LORANK_NONE && user_row != LORANK_NONE) {
      std::fill(offsets.begin() + user_row + 1, offsets.end(), first);
      model.histories = {model.users.count, first, offsets.data(), words.data(), values.data(),
                         nullptr,           0};
      model.seen = {};
    }
    const uint32_t ends[] = {0, static_cast<uint32_t>(events.size()) - first};
    const lorank_histories fresh = {
        1, ends[1], ends, words.data() + first, values.data() + first, nullptr, 0};
    auto query = logs::sized<lorank_query>();
    query.count = 1;
    query.users = user_row == LORANK_NONE ? nullptr : &user_row;
    query.histories = &fresh;
    query.keep_seen = keeps_seen;
    query.deny = &no_item_;
    query.deny_count = 1;
    uint32_t rows[64], count = 0;
    float found[64];
    const lorank_list list = {64, rows, found, &count};
    const Buffer scratch(LORANK_SERVING_SCRATCH(16));
    const lorank_workspace work = scratch.workspace();
    CHECK(lorank_model_top(&model, &query, &list, &work, nullptr) == LORANK_OK);

    bool is_by_popularity = true;
    for (uint32_t place = 0; place < count; ++place)
      is_by_popularity = is_by_popularity && found[place] == model.popularity[rows[place]];
    Scores all;
    for (uint32_t place = 0; place < count; ++place) {
      lorank_text id;
      lorank_model_name(&model, LORANK_ITEMS, rows[place], &id, nullptr, nullptr);
      const std::string item(id.bytes, id.size);
      if (knows(item)) all[item] = is_by_popularity ? score_of_count(found[place]) : found[place];
    }
    return all;
  }

  std::set<std::string> gone[2];  // Forgotten, on each side.

 private:
  Buffer image_;
  Buffer overlay_;
  lorank_model model_ = logs::sized<lorank_model>();
  uint32_t no_item_ = 0;
};

// It can be copied, to stand for a save.
struct Reference {
  Room room;
  Happenings events;
  size_t fresh_count = 0;  // The latest events, which the learnt model has not seen.
  std::shared_ptr<Judge> image, learnt;
  bool knows_forgotten = false;

  void use(const Buffer* bytes) { image = bytes ? std::make_shared<Judge>(*bytes) : nullptr; }

  void add(const Happening& event) {
    make_room(&Happening::user, event.user, room.users);
    make_room(&Happening::item, event.item, room.items);
    if (events.size() == room.events) events.erase(events.begin());
    events.push_back(event);
    fresh_count = std::min(fresh_count + 1, events.size());
  }

  // An empty id stands for any.
  int32_t forget(const std::string& user, const std::string& item) {
    const uint32_t side = user.empty() ? LORANK_ITEMS : LORANK_USERS;
    const std::string& id = user.empty() ? item : user;
    const size_t count = events.size();
    const bool may_have_left = learnt && fresh_count > 0 &&
                               (user.empty() || learnt->row(LORANK_USERS, user) != LORANK_NONE) &&
                               (item.empty() || learnt->row(LORANK_ITEMS, item) != LORANK_NONE);
    for (size_t at = events.size(), age = 0, fresh = fresh_count; at-- > 0; ++age) {
      if (!(user.empty() || events[at].user == user) || !(item.empty() || events[at].item == item))
        continue;
      events.erase(events.begin() + static_cast<ptrdiff_t>(at));
      fresh_count -= age < fresh ? 1 : 0;
    }
    if (learnt && (may_have_left || events.size() < count)) {
      learnt->gone[side].insert(id);
      knows_forgotten = true;
    }
    return image && image->holds(user, item) ? LORANK_WRONG_MODEL : LORANK_OK;
  }

  Reference saved() const {
    Reference copy = *this;
    copy.knows_forgotten = false;
    if (knows_forgotten) copy.learnt = nullptr;
    if (!copy.learnt) copy.fresh_count = events.size();
    return copy;
  }

  // Of each item that may be in the user's list.
  Scores scores(const std::string& user, bool keeps_seen) const {
    Happenings own;
    uint32_t trained_count = 0;
    Scores likes;
    for (size_t at = 0; at < events.size(); ++at) {
      if (events[at].value > 0) ++likes[events[at].item];
      if (events[at].user != user) continue;
      const auto is_later = [&](const auto& other) { return other.time > events[at].time; };
      own.insert(std::find_if(own.begin(), own.end(), is_later), events[at]);
      trained_count += at < events.size() - fresh_count ? 1 : 0;
    }
    Scores all = image ? image->scores(user, own, LORANK_NONE, keeps_seen) : Scores{};
    for (auto& one : all) one.second *= keeps_seen ? 0.5 : 1;
    Scores by_learnt = learnt ? learnt->scores(user, own, trained_count, keeps_seen) : Scores{};
    const double users = learnt ? learnt->user_count() : 0;
    const double share = image && !keeps_seen ? users / (users + 100) : 1;
    for (const auto& [item, count] : likes) {
      const bool is_in_image = image && image->knows(item);
      const bool is_learnt = learnt && learnt->knows(item) && (is_timed() || !keeps_seen);
      if (is_in_image && all.count(item) == 0) continue;
      all[item] += ((image || learnt) && is_timed() && !keeps_seen ? 3 : 1) *
                   score_of_count(trend(user, item));
      const double counted =
          is_learnt ? static_cast<double>(fresh_count) / static_cast<double>(events.size()) : 1;
      if (is_learnt) all[item] += (1 - counted) * share * by_learnt[item];
      if (!is_in_image) all[item] += counted * score_of_count(count);
      if (keeps_seen) all[item] += counted * habit(own, item);
    }
    Scores last_values;
    for (const Happening& event : own) last_values[event.item] = event.value;
    for (const auto& [item, value] : last_values) {
      if (!keeps_seen || value == 0) all.erase(item);
    }
    return all;
  }

 private:
  bool is_timed() const { return !std::isnan(events[0].time); }

  double trend(const std::string& user, const std::string& item) const {
    const auto count = static_cast<double>(events.size());
    std::string latest;
    double sum = 0;
    for (size_t age = 0; age < fresh_count; ++age) {
      const Happening& event = events[events.size() - 1 - age];
      if (event.item != item || event.user == user || event.value == 0) continue;
      if (latest.empty()) latest = event.user;
      if (event.user != latest) sum += is_timed() ? std::pow(count / (count + 8), age) : 1;
    }
    return sum;
  }

  static double habit(const Happenings& own, const std::string& item) {
    double latest = 0, longer = 0;
    for (size_t at = own.size(), age = 0; at-- > 0;) {
      if (own[at].item == item && own[at].value > 0) {
        latest += age < 32 ? std::pow(0.8, age) : 0;
        longer += age < 256 ? std::pow(0.98, age) : 0;
      }
      if (at > 0 && own[at - 1].time != own[at].time) ++age;
    }
    return 2 * std::sqrt(latest) + std::log(1 + longer);
  }

  void make_room(std::string Happening::*side, const std::string& id, size_t capacity) {
    Ids latest_first;
    for (size_t at = events.size(); at-- > 0;) {
      if (events[at].*side == id) return;
      if (std::count(latest_first.begin(), latest_first.end(), events[at].*side) == 0)
        latest_first.push_back(events[at].*side);
    }
    if (latest_first.size() < capacity) return;
    const auto is_stalest = [&](const Happening& one) { return one.*side == latest_first.back(); };
    events.erase(std::remove_if(events.begin(), events.end(), is_stalest), events.end());
  }
};

}  // namespace door
