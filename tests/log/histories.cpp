// The order and the repeats that a view keeps.
#include "logs.hpp"

using namespace logs;

namespace {

void add_all(Log& log, const char* user,
             std::initializer_list<std::pair<double, const char*>> events) {
  for (const auto& [time, item] : events) REQUIRE(log.add_at(time, user, item) == LORANK_OK);
}

// A model that holds a view's events.
struct Holder : Saved {
  explicit Holder(const View& view) : Saved(LORANK_BPR, view.columns(), view.rows()) {
    REQUIRE(lorank_dataset_apply(&view, &model, nullptr, 0, nullptr) == LORANK_OK);
  }

  lorank_view_options adding() const {
    auto options = sized<lorank_view_options>();
    options.start = &model;
    options.add = 1;
    return options;
  }
};

}  // namespace

TEST_CASE("histories keep repeats, in the order of their times, and one time is one basket") {
  Log log;
  add_all(log, "u", {{3, "a"}, {-1, "c"}, {2, "b"}, {2, "a"}, {9, "a"}});
  add_all(log, "v", {{0.0, "b"}, {-0.0, "a"}});
  const View view(log);
  CHECK(view.stories(view.histories) == Ids{"c a+b a a", "a+b"});
  CHECK(std::vector(view.histories.times, view.histories.times + 5) ==
        std::vector<double>{-1, 2, 2, 3, 9});
  CHECK(view.pairs().at({"u", "a"}) == 3);
}

TEST_CASE("events with no times have histories only where the matrices do not say all") {
  Log log;
  for (const char* item : {"b", "a"}) REQUIRE(log.add("u", item) == LORANK_OK);
  CHECK(View(log).histories.offsets == nullptr);
  const float least = 4;
  REQUIRE(log.add("u", "c", 1, nullptr, &least) == LORANK_OK);
  const View view(log);
  CHECK(view.stories(view.histories) == Ids{"a+b+c:0"});
  CHECK(view.histories.times == nullptr);
}

TEST_CASE("of ratings the latest counts: by time, or else by arrival") {
  const float least = 3;
  const double times[] = {5, 1, 3, 2, 4};
  for (const bool is_timed : {true, false}) {
    Log log(room(9, 4, 4, 64, LORANK_RATINGS));
    const double* time = times;
    for (const auto& [item, stars] : {std::pair("a", 4), {"a", 5}, {"b", 3}, {"c", 5}, {"c", 1}}) {
      REQUIRE(log.add("u", item, static_cast<float>(stars), is_timed ? time++ : nullptr, &least) ==
              0);
    }
    const View view(log);
    CHECK(view.pairs() == Pairs{{{"u", "a"}, is_timed ? 4.0F : 5.0F}, {{"u", "b"}, 3}});
    CHECK(view.seen.entry_count == 3);
    CHECK(view.stories(view.histories) == Ids{is_timed ? "b:3 c:0 a:4" : "a:5+b:3+c:0"});
  }
}

TEST_CASE("a rating of 0 takes back an earlier one, with no threshold too") {
  Log log(room(9, 4, 4, 64, LORANK_RATINGS));
  for (const auto& [item, stars] : {std::pair("a", 5.0F), {"b", 4.0F}, {"a", 0.0F}})
    REQUIRE(log.add("u", item, stars) == LORANK_OK);
  const View view(log);
  CHECK(view.pairs() == Pairs{{{"u", "b"}, 4}});
  CHECK((view.seen.entry_count == 2 && view.low_count == 1));
}

TEST_CASE("each row's last basket is held out, unless it is the only one") {
  Log log;
  add_all(log, "u", {{1, "a"}, {2, "b"}, {3, "a"}, {3, "c"}});
  add_all(log, "v", {{7, "a"}, {7, "b"}});
  add_all(log, "w", {{0, "c"}, {1, "b"}});
  auto options = sized<lorank_view_options>();
  options.hold_out_each = 1;
  const View view(log, options);
  CHECK(view.stories(view.histories) == Ids{"a b", "a+b", "c"});
  CHECK(view.stories(view.held_out_histories) == Ids{"a+c", "", "b"});
  CHECK(view.pairs(view.held_out) == Pairs{{{"u", "a"}, 1}, {{"u", "c"}, 1}, {{"w", "b"}, 1}});
  CHECK(view.pairs().size() == 5);
  CHECK(view.pairs().at({"u", "a"}) == 1);
  options.hold_out_last = 0.5F;
  CHECK(View(log, options).status == LORANK_BAD_ARGUMENT);
}

TEST_CASE("adding events to a start gives the view of all the events") {
  for (uint32_t variant = 0; variant < 8; ++variant) {
    CAPTURE(variant);
    const bool is_timed = variant % 2 != 0;
    const lorank_log_options options =
        room(200, 20, 20, 200, variant / 2 % 2 != 0 ? LORANK_RATINGS : 0);
    Log all(options), early(options), late(options);
    lorank::Random random(variant);
    const float least = 2;
    for (uint32_t event = 0; event < 120; ++event) {
      const std::string user = std::to_string(random.below(4 + event / 20));
      const std::string item = "i" + std::to_string(random.below(5 + event / 10));
      const auto value = static_cast<float>(variant < 4 ? 1 + random.below(5) : 2);
      const double time = std::floor((event + 1) / 3.0);
      for (Log* log : {&all, event < 101 ? &early : &late}) {
        REQUIRE(log->add(user, item, value, is_timed ? &time : nullptr, &least) == LORANK_OK);
      }
    }
    const View before(early);
    const Holder start(before);
    const View added(late, start.adding());
    const View whole(all);
    REQUIRE(added.status == LORANK_OK);
    CHECK(added.pairs() == whole.pairs());
    CHECK(added.pairs(added.seen) == whole.pairs(whole.seen));
    CHECK(added.stories(added.histories) == whole.stories(whole.histories));
  }
}

TEST_CASE("events that a start already holds are not added twice") {
  Log early, overlapping;
  add_all(early, "u", {{1, "a"}, {2, "a"}, {2, "b"}, {2, "b"}, {3, "c"}});
  add_all(overlapping, "u", {{2, "b"}, {2, "b"}, {3, "c"}, {3, "a"}, {4, "c"}});
  add_all(overlapping, "v", {{1, "a"}});
  const View before(early);
  const Holder start(before);
  const View added(overlapping, start.adding());
  CHECK(added.stories(added.histories) == Ids{"a a+b+b a+c c", "a"});
  CHECK(added.repeated_count == 3);
  const View again(early, start.adding());
  CHECK(again.pairs() == before.pairs());
}

TEST_CASE("added events with times follow a start's that have none") {
  Log early;
  for (const char* item : {"b", "a"}) REQUIRE(early.add("u", item) == LORANK_OK);
  const View before(early);
  const Holder start(before);
  Log late;
  add_all(late, "u", {{-1e18, "c"}, {5, "a"}});
  const View added(late, start.adding());
  CHECK(added.stories(added.histories) == Ids{"a+b c a"});

  const Holder timed(added);
  const View refused(early, timed.adding());
  CHECK(refused.status == LORANK_WRONG_MODEL);
  CHECK(support::says(refused.error, "times"));
}

TEST_CASE("add needs a start that holds its users' events") {
  Log log;
  REQUIRE(log.add("u", "a") == LORANK_OK);
  auto options = sized<lorank_view_options>();
  options.add = 1;
  CHECK(View(log, options).status == LORANK_BAD_ARGUMENT);
  const Saved bare(LORANK_BPR, {"a"});
  options.start = &bare.model;
  CHECK(support::says(View(log, options).error, "histories"));
}
