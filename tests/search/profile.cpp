#include "model/checksum.hpp"
#include "model/served.hpp"

using served::Floats;
using served::Ids;
using Bytes = std::vector<unsigned char>;

namespace {

// Items 0 to 2 point east, 3 to 5 north, 6 and 7 west. The last are the most popular.
struct Compass {
  Floats items = {3, 0, 3, 0.2F, 2.8F, 0.5F, 0, 3, 0.2F, 3, 0.4F, 2.8F, -3, 0, -3, -1};
  Floats popularity = {1, 2, 3, 4, 5, 6, 7, 8};
  served::Strings ids = {"a", "b", "c", "d", "e", "f", "g", "h"};

  lorank_model source() const {
    lorank_model model = served::import(2, items, {});
    model.popularity = popularity.data();
    model.items.ids = ids.view();
    return model;
  }
};

struct Profile {
  const lorank_model* model;
  uint32_t capacity;
  support::Buffer memory;
  support::Buffer scratch{LORANK_SERVING_SCRATCH(2)};
  lorank_error error = {};

  Profile(const lorank_model& of, uint32_t places, uint32_t flags = 0)
      : model(&of), capacity(places), memory(LORANK_PROFILE_SIZE(2, places)) {
    REQUIRE(open(flags, {}) == LORANK_OK);
  }

  lorank_profile* handle() const { return memory.as<lorank_profile>(); }
  int32_t open(uint32_t flags, const Bytes& saved) {
    const lorank_workspace workspace = scratch.workspace();
    return lorank_profile_open(handle(), memory.size(), model, capacity, flags,
                               saved.empty() ? nullptr : saved.data(), saved.size(), &workspace,
                               &error);
  }
  int32_t update(const Ids& items, uint32_t feedback = LORANK_LIKE) {
    const lorank_workspace workspace = scratch.workspace();
    return lorank_profile_update(handle(), model, items.data(), static_cast<uint32_t>(items.size()),
                                 feedback, &workspace, &error);
  }
  Bytes save() const {
    Bytes bytes(LORANK_PROFILE_SIZE(2, capacity));
    uint64_t written = 0;
    REQUIRE(lorank_profile_save(handle(), bytes.data(), bytes.size(), &written, nullptr) ==
            LORANK_OK);
    bytes.resize(static_cast<size_t>(written));
    return bytes;
  }
  lorank_history history() const {
    auto held = served::sized<lorank_history>();
    REQUIRE(lorank_profile_view(handle(), &held, nullptr) == LORANK_OK);
    return held;
  }
  Ids items() const { return {history().items, history().items + history().count}; }
  served::Lists top(uint32_t count = 8) const {
    auto query = served::sized<lorank_query>();
    query.count = 1;
    query.profile = handle();
    return served::top(*model, query, count);
  }
};

}  // namespace

TEST_CASE("an empty history gives the popularity order, and clicks move it") {
  const served::Model model(Compass().source(), true);
  Profile profile(model, 4);
  CHECK(profile.top(3)[0] == Ids{7, 6, 5});
  REQUIRE(profile.update({7}, LORANK_DISLIKE) == LORANK_OK);
  CHECK(profile.top(2)[0] == Ids{6, 5});
  REQUIRE(profile.update({0, 1}) == LORANK_OK);
  CHECK(profile.top(1)[0] == Ids{2});
  CHECK(profile.top()[0].size() == 5);
}

TEST_CASE("a dislike lowers similar items") {
  const served::Model model(Compass().source());
  Profile plain(model, 4);
  REQUIRE(plain.update({0, 3}) == LORANK_OK);
  for (const uint32_t disliked : {1, 4}) {
    Profile profile = plain;
    REQUIRE(profile.update({disliked}, LORANK_DISLIKE) == LORANK_OK);
    CHECK(profile.top(1)[0][0] / 3 == (disliked == 1 ? 1 : 0));
  }
}

TEST_CASE("clicks one by one give what the whole history gives") {
  const served::Model model(Compass().source());
  Profile whole(model, 4);
  Profile clicked(model, 4);
  REQUIRE(whole.update({4, 0, 4, 2}) == LORANK_OK);
  for (const uint32_t item : {4, 0, 4, 2}) REQUIRE(clicked.update({item}) == LORANK_OK);
  CHECK(whole.save() == clicked.save());
  CHECK(whole.items() == Ids{4, 0, 4, 2});
}

TEST_CASE("a full history refuses, unless the oldest may go") {
  const served::Model model(Compass().source());
  Profile strict(model, 2);
  REQUIRE(strict.update({5, 1, 5, 5}) == LORANK_OK);
  CHECK(strict.items() == Ids{1, 5});
  CHECK(strict.history().clicks[1] == 3);
  const support::Buffer before = strict.memory;
  CHECK(strict.update({1, 3}) == LORANK_FULL);
  CHECK(support::says(strict.error, "capacity is 2"));
  CHECK(strict.update({8}) != LORANK_OK);
  CHECK(strict.update({1}, 2) == LORANK_BAD_ARGUMENT);
  CHECK(strict.memory == before);

  Profile rolling(model, 2, LORANK_OLDEST_OUT);
  REQUIRE(rolling.update({7, 3, 5, 5, 1, 5}) == LORANK_OK);
  CHECK(rolling.items() == Ids{1, 5});
}

TEST_CASE("a dislike outlasts the likes of a full history, unless dislikes are most of it") {
  const served::Model model(Compass().source());
  Profile profile(model, 4, LORANK_OLDEST_OUT);
  REQUIRE(profile.update({5}, LORANK_DISLIKE) == LORANK_OK);
  REQUIRE(profile.update({0, 1, 2, 3, 4}) == LORANK_OK);
  CHECK(profile.items() == Ids{5, 2, 3, 4});
  REQUIRE(profile.update({6, 7}, LORANK_DISLIKE) == LORANK_OK);
  CHECK(profile.items() == Ids{5, 4, 6, 7});
  REQUIRE(profile.update({0}) == LORANK_OK);
  CHECK(profile.items() == Ids{4, 6, 7, 0});

  Profile smaller(model, 3);
  REQUIRE(smaller.open(LORANK_OLDEST_OUT, profile.save()) == LORANK_OK);
  CHECK(smaller.history().lost_count == 1);
}

TEST_CASE("another model refuses a profile, or takes its history over by ids") {
  Compass compass;
  const served::Model old_model(compass.source());
  Profile profile(old_model, 4);
  REQUIRE(profile.update({0, 6, 1}) == LORANK_OK);

  compass.ids = {"x", "y", "z", "b", "a", "c", "d", "e"};  // "g" is gone.
  compass.items[15] = -2;
  const served::Model new_model(compass.source());
  Profile carried(new_model, 2);
  CHECK(carried.open(0, profile.save()) == LORANK_WRONG_MODEL);
  REQUIRE(carried.open(LORANK_CARRY_OVER, profile.save()) == LORANK_OK);
  Profile fresh(new_model, 2);
  REQUIRE(fresh.update({4, 3}) == LORANK_OK);
  CHECK(carried.save() == fresh.save());

  profile.model = &new_model;
  CHECK(profile.update({2}) == LORANK_WRONG_MODEL);
}

TEST_CASE("an explanation names the liked items that add most") {
  const served::Model model(Compass().source());
  Profile profile(model, 4);
  REQUIRE(profile.update({0, 3}) == LORANK_OK);
  REQUIRE(profile.update({5}, LORANK_DISLIKE) == LORANK_OK);
  served::Lists reasons(1, 3);
  const lorank_list list = reasons.view();
  const lorank_workspace workspace = profile.scratch.workspace();
  auto query = served::sized<lorank_query>();
  query.count = 1;
  query.profile = profile.handle();
  REQUIRE(lorank_model_explain(&model, &query, 4, &list, &workspace, nullptr) == LORANK_OK);
  CHECK(reasons[0] == Ids{3, 0});
  CHECK(support::near(reasons.scores[0] / reasons.scores[1], 3 / 0.2));
}

TEST_CASE("keep_seen keeps a profile's history, and repeated clicks count for more") {
  const served::Model model(Compass().source());
  Profile profile(model, 4);
  REQUIRE(profile.update({0, 3}) == LORANK_OK);
  auto query = served::sized<lorank_query>();
  query.count = query.keep_seen = 1;
  query.profile = profile.handle();
  CHECK(served::top(model, query, 8)[0].size() == 8);
  REQUIRE(profile.update(Ids(100, 0)) == LORANK_OK);
  CHECK(profile.top(1)[0][0] < 3);
  REQUIRE(profile.update(Ids(10000, 3)) == LORANK_OK);
  CHECK(profile.top(1)[0][0] > 3);
}

TEST_CASE("a profile keeps its items on an export without ids, or is refused") {
  Compass compass;
  compass.ids = {"7", "6", "5", "4", "3", "2", "1", "0"};  // Each could be taken for a row.
  const served::Model named(compass.source());
  Profile profile(named, 4);
  REQUIRE(profile.update({0, 1}) == LORANK_OK);

  lorank_model source = named;
  source.items.ids = {};
  const served::Model bare(source);
  Profile restored(bare, 4);
  REQUIRE(restored.open(0, profile.save()) == LORANK_OK);
  CHECK(restored.items() == Ids{0, 1});

  compass.items[0] = 4;
  const served::Model retrained(served::import(2, compass.items, {}));
  CHECK(Profile(retrained, 4).open(LORANK_CARRY_OVER, profile.save()) == LORANK_WRONG_MODEL);
  CHECK(Profile(retrained, 4).open(LORANK_CARRY_OVER, restored.save()) == LORANK_WRONG_MODEL);
}

TEST_CASE("carrying a profile over counts the items that it lost") {
  Compass compass;
  const served::Model first(compass.source());
  Profile profile(first, 4);
  REQUIRE(profile.update({0, 1, 2}) == LORANK_OK);
  compass.items[0] = 4;
  compass.ids = {"a", "x", "c", "d", "e", "f", "g", "h"};
  const served::Model second(compass.source());
  Profile carried(second, 4);
  REQUIRE(carried.open(LORANK_CARRY_OVER, profile.save()) == LORANK_OK);
  CHECK((carried.history().count == 2 && carried.history().lost_count == 1));
}

TEST_CASE("a list that keeps seen items still leaves out a disliked one") {
  const Floats items = {1, 0, 1, 0.1F, 0, 1};
  const served::Model model(served::import(2, items, {}));
  Profile profile(model, 4);
  REQUIRE(profile.update({0}) == LORANK_OK);
  REQUIRE(profile.update({1}, LORANK_DISLIKE) == LORANK_OK);
  auto query = served::sized<lorank_query>();
  query.count = query.keep_seen = 1;
  query.profile = profile.handle();
  Ids listed = served::top(model, query, 3)[0];
  std::sort(listed.begin(), listed.end());
  CHECK(listed == Ids{0, 2});
}
