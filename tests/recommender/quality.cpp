// That learning pays, on made-up people, against counting and against an image alone.
#include "recommender/door.hpp"

namespace {

using namespace door;

constexpr uint32_t film_count = 600;

// Everyone likes the popular films, and those of their own genre a little more.
std::vector<Ids> viewers(uint32_t count, uint32_t film_count_each, lorank::Random& random) {
  std::vector<Ids> all(count);
  for (Ids& films : all) {
    const uint32_t genre = random.below(4);
    while (films.size() < film_count_each) {
      const auto film = static_cast<uint32_t>(10 * std::pow(film_count / 10.0F, random.unit()));
      const std::string id = std::to_string(film);
      if ((film % 4 == genre || random.below(2) == 0) &&
          std::count(films.begin(), films.end(), id) == 0)
        films.push_back(id);
    }
  }
  return all;
}

Happenings first_of(const std::vector<Ids>& all, uint32_t count, const std::string& name) {
  Happenings events;
  for (size_t user = 0; user < all.size(); ++user) {
    for (uint32_t place = 0; place < count; ++place)
      events.push_back(
          {name + std::to_string(user), all[user][place], static_cast<double>(NAN), 1});
  }
  return events;
}

// How many of the viewers' other films are in their lists, before learning and after.
std::pair<double, double> hits_of_twenty_viewers(const Buffer* image) {
  constexpr uint32_t known_count = 16;
  lorank::Random random(1);
  double hits[2] = {};
  for (int group = 0; group < 8; ++group) {
    const std::vector<Ids> all = viewers(20, 2 * known_count, random);
    Door door({400, 20, 400, 8, 8}, image);
    door.add(first_of(all, known_count, "u"));
    for (double& sum : hits) {
      for (size_t user = 0; user < all.size(); ++user) {
        const List list = door.top("u" + std::to_string(user), false, 10);
        for (const std::string& film : all[user]) sum += list.has(film) ? 1 : 0;
      }
      CHECK(door.learn());
    }
  }
  return {hits[0], hits[1]};
}

}  // namespace

TEST_CASE("learning from twenty users loses little to popularity, or to an image") {
  lorank::Random random(2);
  const Buffer image = image_of(first_of(viewers(400, 16, random), 16, "other "), 8, true);
  for (const Buffer* given : {static_cast<const Buffer*>(nullptr), &image}) {
    const auto [before, after] = hits_of_twenty_viewers(given);
    CHECK(after > 0.9 * before);
  }
}

TEST_CASE("a habit outlasts learning, with times or none, and beside an image of other tastes") {
  lorank::Random random(3);
  const Buffer image = image_of(first_of(viewers(100, 16, random), 16, "other "), 8, true);
  for (const Buffer* given : {static_cast<const Buffer*>(nullptr), &image}) {
    for (const double step : {1.0, static_cast<double>(NAN)}) {
      Door door({400, 1, 60, 8, 8}, given);
      for (uint32_t use = 0; use < 150; ++use) {
        const uint32_t app = use % 2 == 0 ? 10 + random.below(40) : 700 + random.below(2);
        CHECK(door.add("me", std::to_string(app), use * step) == LORANK_OK);
      }
      CHECK(door.learn());
      const List list = door.top("me", true, 2);
      CHECK((list.has("700") && list.has("701")));
    }
  }
}

TEST_CASE("one person's newest habit survives learning") {
  for (uint64_t seed = 0; seed < 8; ++seed) {
    Door door({1000, 1, 40, 8, 8});
    lorank::Random random(seed);
    uint32_t pair[2] = {};  // Two apps take turns for a while.
    for (uint32_t use = 0; use <= 1000; ++use) {
      if (random.below(4) == 0) pair[use % 2] = random.below(1 + random.below(30));
      if (use > 980) pair[1] = 99;
      CHECK(door.add("me", std::to_string(pair[use % 2]), use) == LORANK_OK);
    }
    CHECK(door.learn());
    CHECK(door.top("me", true, 4).has("99"));
  }
}

TEST_CASE("a model that has seen none of the log's events has no say") {
  Door stale({200, 1, 20, 8, 8}), counting({200, 1, 20, 8, 0});
  lorank::Random random(5);
  for (uint32_t use = 0; use < 400; ++use) {
    const uint32_t app = use < 200 ? use % 10 : 9 - random.below(1 + random.below(10));
    for (Door* door : {&stale, &counting})
      CHECK(door->add("me", std::to_string(app), use) == LORANK_OK);
    if (use == 199) CHECK(stale.learn());
  }
  CHECK(stale.top("me", true, 10) == counting.top("me", true, 10));
}

TEST_CASE("what several others have just liked rises at once, and what one has does not") {
  lorank::Random random(4);
  const Buffer image = image_of(first_of(viewers(100, 16, random), 16, "other "), 8, true);
  Door door({400, 40, 60, 8, 0}, &image);
  CHECK(door.add("me", "10", 0) == LORANK_OK);
  const List before = door.top("me", false, 10);
  for (int time = 1; time < 30; ++time) CHECK(door.add("fan", before.ids[9], time) == LORANK_OK);
  CHECK(door.top("me", false, 10) == before);
  for (int time = 30; time < 60; ++time)
    CHECK(door.add("u" + std::to_string(time), before.ids[9], time) == LORANK_OK);
  CHECK(door.top("me", false, 1).has(before.ids[9]));
}
