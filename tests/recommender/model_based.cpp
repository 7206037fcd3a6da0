// Drives a recommender at random, and holds every list and save against the reference.
#include "recommender/reference.hpp"

namespace {

using namespace door;

std::string user_named(uint32_t number) { return "<user " + std::to_string(number) + ">"; }
std::string item_named(uint32_t number) {
  return (number % 4 == 0 ? "<a longer item " : "<item ") + std::to_string(number) + ">";
}

// Each lacks some of the session's users and items, and has others. The second is items-only.
std::vector<Buffer> some_images() {
  std::vector<Buffer> images;
  for (uint32_t number = 0; number < 3; ++number) {
    lorank::Random random(number);
    Happenings events;
    for (uint32_t time = 0; time < 60; ++time) {
      events.push_back({user_named(4 + random.below(8)), item_named(4 * number + random.below(14)),
                        static_cast<double>(time), 1});
    }
    images.push_back(
        image_of(events, 3 + 5 * number, number == 1, {item_named(9), item_named(5 * number)}));
  }
  return images;
}

class Session {
 public:
  Session(uint64_t seed, const std::vector<Buffer>& images)
      : random_(seed),
        images_(images),
        is_timed_(seed % 4 != 0),
        user_count_(seed % 3 == 0 ? 1 : 7),
        room_{20 + random_.below(30), 5 + random_.below(3), 12 + random_.below(6), 20,
              1 + random_.below(9)},
        door_(room_) {
    reference_.room = room_;
    saved_ = door_.save();
    saved_reference_ = reference_;
  }

  void act() {
    const uint32_t choice = random_.below(100);
    if (choice < 60) return add();
    if (choice < 72) return learn();
    if (choice < 78) return forget();
    if (choice < 86) return save();
    if (choice < 91) return reopen();
    if (choice < 96) return cut_a_save();
    const Door moved = door_;
    std::memset(door_.memory.as(), 0, static_cast<size_t>(door_.memory.size()));
    door_.memory = Buffer(1);
    door_ = moved;
  }

  void check_a_list() {
    const std::string user = any_user();
    const bool keeps_seen = random_.below(2) != 0;
    const uint32_t count = random_.below(2) != 0 ? 3 : 40;
    Scores expected = reference_.scores(user, keeps_seen);
    const List list = door_.top(user, keeps_seen, count);
    CHECK(list.ids.size() == std::min<size_t>(count, expected.size()));
    CHECK(std::is_sorted(list.scores.rbegin(), list.scores.rend()));
    for (size_t place = 0; place < list.ids.size(); ++place) {
      CAPTURE(list.ids[place]);
      CHECK(list.scores[place] == doctest::Approx(expected[list.ids[place]]).epsilon(1e-3));
      expected.erase(list.ids[place]);
    }
    for (const auto& left_out : expected)
      CHECK((!list.ids.empty() && left_out.second <= list.scores.back() + 1e-3));
  }

  uint32_t model_count = 0;

 private:
  std::string any_user() { return user_named(user_count_ == 1 ? 5 : random_.below(user_count_)); }
  std::string any_item() { return item_named(random_.below(16)); }

  // Some events share a time, and some come late.
  void add() {
    time_ += random_.below(4) != 0 ? 1 : 0;
    const double time = time_ - (random_.below(10) == 0 ? 5 : 0);
    const Happening event = {any_user(), any_item(), is_timed_ ? time : static_cast<double>(NAN),
                             static_cast<float>(random_.below(8))};
    door_.add({event});
    reference_.add(event);
    unseen_count_ = std::min(unseen_count_ + 1, reference_.events.size());
  }

  bool is_learning() const { return door_.inside().learning != lorank::Learning::idle; }

  // Only when a round of learning began and ended is read from the recommender.
  void learn() {
    const bool has_work = is_learning() || reference_.fresh_count > 0 || reference_.knows_forgotten;
    const bool is_whole = random_.below(4) == 0;
    const bool finished = door_.learn(is_whole ? LORANK_UNTIL_FINISHED : 1 + random_.below(20000));
    if (door_.inside().unseen_count == 0) {
      training_events_ = reference_.events;
      unseen_count_ = 0;
    }
    if (has_work && !is_learning()) {
      reference_.learnt = std::make_shared<Judge>(image_of(training_events_, room_.rank));
      reference_.fresh_count = unseen_count_;
      reference_.knows_forgotten = false;
      ++model_count;
    }
    CHECK(finished == (!is_learning() && reference_.fresh_count == 0));
    CHECK((finished || !is_whole));
  }

  void forget() {
    const uint32_t kind = random_.below(user_count_ == 1 ? 9 : 3);
    const std::string user = kind == 1 ? "" : any_user(), item = kind == 0 ? "" : any_item();
    const auto status =
        door_.forget(kind == 1 ? nullptr : user.c_str(), kind == 0 ? nullptr : item.c_str());
    CHECK(status == reference_.forget(user, item));
    if (kind < 2) CHECK(door_.save().find(user + item) == std::string::npos);
  }

  void save() {
    saved_ = door_.save(1 + random_.below(700));
    saved_reference_ = reference_.saved();
    CHECK(saved_ == door_.save(100000));
  }

  // From the last save, which may be old, and with any image or none.
  void reopen() {
    const uint32_t number = random_.below(5);
    const Buffer* const image = number < images_.size() ? &images_[number] : nullptr;
    const std::string slot = saved_ + "and what the flash held before";
    door_ = Door(room_, image, &slot);
    CHECK(door_.status == LORANK_OK);
    reference_ = saved_reference_;
    reference_.use(image);
    if (reference_.learnt) reference_.learnt->gone[0] = reference_.learnt->gone[1] = {};
  }

  // The rest of the slot is missing, erased, or as the last save left it.
  void cut_a_save() {
    const std::string whole = door_.save();
    std::string slot = whole.substr(0, random_.below(static_cast<uint32_t>(whole.size())));
    const uint32_t rest = random_.below(3);
    if (rest == 1) slot.resize(whole.size(), '\xFF');
    if (rest == 2) slot += saved_.substr(std::min(slot.size(), saved_.size()));
    const bool is_whole = slot.rfind(whole, 0) == 0 || slot.rfind(saved_, 0) == 0;
    CHECK(Door(room_, nullptr, &slot).status == (is_whole ? LORANK_OK : LORANK_CORRUPT));
  }

  lorank::Random random_;
  const std::vector<Buffer>& images_;
  const bool is_timed_;
  const uint32_t user_count_;
  const Room room_;
  Door door_;
  Reference reference_, saved_reference_;
  std::string saved_;
  Happenings training_events_;
  size_t unseen_count_ = 0;
  double time_ = 0;
};

}  // namespace

TEST_CASE("any calls on a recommender give the lists of a plain reference") {
  const std::vector<Buffer> images = some_images();
  uint32_t model_count = 0;
  for (uint64_t seed = 0; seed < 12; ++seed) {
    Session session(seed, images);
    for (uint32_t turn = 0; turn < 200; ++turn) {
      CAPTURE(seed);
      CAPTURE(turn);
      session.act();
      session.check_a_list();
    }
    model_count += session.model_count;
  }
  CHECK(model_count > 50);
}
