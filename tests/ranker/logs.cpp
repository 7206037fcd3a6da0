// From a log to an image: what must not sway a recommender, and what a warm start keeps.
#include "log/logs.hpp"
#include "evaluation/evaluate.hpp"
#include "ranker/trainer.hpp"

using served::Floats;
using served::Model;
using support::Buffer;

namespace {

struct Click {
  std::string user;
  std::string item;
  double time;
  float stars = 5;
};
using Clicks = std::vector<Click>;

// With fewer, the quality of a fit varies by more than the tests allow.
constexpr uint32_t click_count = 16000;
constexpr uint32_t past_count = click_count / 20 * 17;

// Over 30 days, people keep to one of five groups, go on to the next item, or follow a fashion.
Clicks shop(uint32_t count) {
  constexpr uint32_t user_count = click_count / 27;
  lorank::Random random(1);
  std::vector<uint32_t> last(user_count);
  Clicks clicks;
  while (clicks.size() < count) {
    const uint32_t user = random.below(user_count);
    const double day = 30.0 * static_cast<double>(clicks.size()) / click_count;
    const uint32_t choices[] = {5 * random.below(40) + user % 5, (last[user] + 35) % 200,
                                static_cast<uint32_t>(day / 8) * 10 + random.below(10)};
    last[user] = choices[random.below(3)];
    clicks.push_back({"u" + std::to_string(user), "i" + std::to_string(last[user]), day});
  }
  return clicks;
}

logs::Log log_of(const Clicks& clicks) {
  logs::Log log(logs::room(static_cast<uint32_t>(clicks.size()), 600, 300, 4000));
  const float least = 4;
  for (const Click& click : clicks) {
    REQUIRE(log.add(click.user, click.item, click.stars, &click.time, &least) == LORANK_OK);
  }
  return log;
}

lorank_view_options starting(const lorank_model* start, double half_life = 0, bool adds = false) {
  auto options = served::sized<lorank_view_options>();
  options.start = start;
  options.half_life = half_life;
  options.add = adds;
  return options;
}

Buffer fit(const Clicks& clicks, const lorank_view_options& options = starting(nullptr),
           uint64_t seed = 0) {
  const logs::View view(log_of(clicks), options);
  REQUIRE(view.status == LORANK_OK);
  trainer::Trainer trainer(trainer::options(8, 16), {});
  trainer.options.seed = seed;
  trainer.data = view.matrix;
  trainer.histories = view.histories;
  lorank_model model = trainer.fit(view.start);
  REQUIRE(lorank_dataset_apply(&view, &model, nullptr, 0, nullptr) == LORANK_OK);
  return served::write(model);
}

[[maybe_unused]] Clicks past() { return shop(past_count); }
Clicks few() { return shop(3000); }

// NDCG of each click after past(), from all before it.
[[maybe_unused]] double quality(const Buffer& image, bool of_visitors = false) {
  const Model model(image);
  const Clicks all = shop(click_count);
  auto options = starting(nullptr);
  options.rows = {model.users.ids, model.users.count, LORANK_ONLY};
  options.columns = {model.items.ids, model.items.count, LORANK_ONLY};
  const logs::View test(log_of({all.begin() + past_count, all.end()}), options);
  const Model items_only(served::write(model, false, true));
  return served::evaluate({sizeof(lorank_evaluation_options), 10, 0, 1},
                          {of_visitors ? &items_only : &model, &model.seen, &test.matrix,
                           &model.histories, &test.histories})
      .model.ndcg;
}

}  // namespace

TEST_CASE("shuffling a timed log changes no byte of its model") {
  Clicks clicks = few();
  for (Click& click : clicks) click.time = std::floor(8 * click.time);  // So there are baskets.
  const Buffer image = fit(clicks);
  lorank::Random random(2);
  for (uint32_t place = 1; place < clicks.size(); ++place) {
    std::swap(clicks[place], clicks[random.below(place + 1)]);
  }
  CHECK(fit(clicks) == image);
}

TEST_CASE("neither the unit of the times nor their origin changes a byte of an export") {
  const auto exported = [](double unit, double origin) {
    Clicks clicks = few();
    for (Click& click : clicks) click.time = origin + unit * click.time;
    return served::write(Model(fit(clicks)), false, true);
  };
  const Buffer in_days = exported(1, 0);
  CHECK(exported(86400, 1.7e9) == in_days);
  CHECK(exported(8.64e13, -1e18) == in_days);
}

#if defined(LORANK_TEST_THREADS)

TEST_CASE("one wild date costs under 2% of the quality, with a half-life or without") {
  for (const double half_life : {0, 3}) {
    const double sound = quality(fit(past(), starting(nullptr, half_life)));
    CHECK(sound > 0.3);
    for (const double wild : {365.0, 1e12, -1e12}) {
      Clicks clicks = past();
      clicks[1234].time = wild;
      CHECK(quality(fit(clicks, starting(nullptr, half_life))) > 0.98 * sound);
    }
  }
}

TEST_CASE("one wild date leaves a newcomer's list as it was") {
  const auto most_popular = [](const Clicks& clicks) {
    const Floats no_taste(8);
    auto query = served::sized<lorank_query>();
    query.count = 1;
    query.vectors = no_taste.data();
    served::Ids list = served::top(Model(fit(clicks, starting(nullptr, 1))), query, 10)[0];
    std::sort(list.begin(), list.end());
    return list;
  };
  Clicks clicks = few();
  const served::Ids sound = most_popular(clicks);
  clicks[1234].time = 365;
  CHECK(most_popular(clicks) == sound);
}

TEST_CASE("with a half-life, a visitor's history serves as well as their stored vector") {
  const Buffer image = fit(past(), starting(nullptr, 3));
  CHECK(quality(image, true) > 0.97 * quality(image));

  const Model model(image);
  const uint32_t offsets[] = {0, 1};
  uint32_t followed = 0;
  for (uint32_t item = 100; item < 120; ++item) {
    const uint32_t click = served::find(model, LORANK_ITEMS, "i" + std::to_string(item));
    const lorank_histories one = {1, 1, offsets, &click, nullptr, nullptr, 0};
    auto query = served::sized<lorank_query>();
    query.count = 1;
    query.histories = &one;
    const served::Ids list = served::top(model, query, 10)[0];
    const uint32_t next = served::find(model, LORANK_ITEMS, "i" + std::to_string(item + 35));
    followed += static_cast<uint32_t>(std::count(list.begin(), list.end(), next));
  }
  CHECK(followed >= 18);
}

TEST_CASE("warm starts again and again on the same events do not drift") {
  Buffer image = fit(past(), starting(nullptr, 3));
  const double cold = quality(image);
  for (int night = 0; night < 20; ++night) {
    const Model start(image);
    image = fit(past(), starting(&start, 3));
  }
  CHECK(quality(image) > 0.98 * cold);
}

TEST_CASE("a warm start on one day's events is refused, and with add is the same as one on all") {
  const Clicks all = past();
  const Clicks today(all.end() - click_count / 30, all.end());
  const Model start(fit({all.begin(), all.end() - click_count / 30}));
  const logs::View refused(log_of(today), starting(&start));
  CHECK(refused.status == LORANK_WRONG_MODEL);
  CHECK(support::says(refused.error, "use add"));

  support::Matrix part;
  part.column_count = start.items.count;
  part.add(0);
  for (uint32_t user = 0; user < start.users.count; ++user) part.end_row();
  trainer::Trainer trainer(trainer::options(8, 2), part);
  CHECK(trainer.init(&start) == LORANK_WRONG_MODEL);

  CHECK(fit(today, starting(&start, 0, true)) == fit(all, starting(&start)));
}

TEST_CASE("just after a fashion changes, a warm start is within 2% of a fit from scratch") {
  const Clicks all = past();
  double warm[2] = {};
  double cold[2] = {};
  for (uint64_t seed = 0; seed < 6; ++seed) {
    const Model start(fit({all.begin(), all.end() - click_count / 30}, starting(nullptr), seed));
    const Buffer images[] = {fit(all, starting(&start), seed), fit(all, starting(nullptr), seed)};
    for (const bool of_visitors : {false, true}) {
      warm[of_visitors] += quality(images[0], of_visitors);
      cold[of_visitors] += quality(images[1], of_visitors);
    }
  }
  CHECK(warm[0] > 0.98 * cold[0]);
  CHECK(warm[1] > 0.98 * cold[1]);
}

#endif

TEST_CASE("after a warm start, nothing is in the model that a cold fit would lack") {
  Clicks before = few();
  for (const char* item : {"private", "of two", "withdrawn"})
    before.push_back({"leaver", item, 25});
  for (const char* item : {"of two", "withdrawn"}) before.push_back({"u1", item, 25});
  Clicks after = few();
  after.erase(after.begin(), after.begin() + 500);
  after.push_back({"u1", "of two", 25});
  Model start(fit(before));
  REQUIRE(start.attach(0, 0, 1) == LORANK_OK);
  REQUIRE(lorank_overlay_retire(&start, served::find(start, LORANK_ITEMS, "i7"), nullptr) == 0);

  const Model warm(fit(after, starting(&start)));
  const Model cold(fit(after));
  for (const char* id : {"leaver", "private", "withdrawn"}) CHECK(!warm.has_bytes(id));
  REQUIRE(warm.items.count == cold.items.count);
  const uint32_t count = warm.items.count;
  CHECK(std::equal(cold.user_counts, cold.user_counts + count, warm.user_counts));
  CHECK(std::equal(cold.popularity, cold.popularity + count, warm.popularity));
  CHECK(warm.seen.entry_count == cold.seen.entry_count);
  CHECK(warm.histories.event_count == after.size());

  const Model exported(served::write(warm, false, true));
  CHECK(served::read(exported, LORANK_ITEMS, 1, served::find(warm, LORANK_ITEMS, "of two")) ==
        Floats(8));
  auto query = served::for_users({});
  const uint32_t user = 0;
  query.users = &user;
  query.count = query.keep_seen = 1;
  const served::Ids list = served::top(warm, query, count)[0];
  CHECK(list.size() == count - 1);
  CHECK(std::count(list.begin(), list.end(), served::find(warm, LORANK_ITEMS, "i7")) == 0);
}

TEST_CASE("a start's added items keep their vectors by id, in the order that a graph is in") {
  Model start(fit(few()));
  REQUIRE(start.attach(1, 0, 0) == LORANK_OK);
  const Floats vector = support::random_rows(1, 8, 8);
  start.add(LORANK_ITEMS, "a cold item", vector);
  const Model grown(start, false);
  for (const uint32_t use : {LORANK_ALSO, LORANK_FIRST}) {
    auto options = starting(&start);
    options.columns = {grown.items.ids, grown.items.count, use};
    const logs::View view(log_of(few()), options);
    const uint32_t column = use == LORANK_ALSO ? 0 : start.items.count;
    CHECK(view.columns()[column] == "a cold item");
    const float* const row =
        static_cast<const float*>(view.start->items.rows) + column * view.start->items.stride;
    CHECK(Floats(row, row + 8) == vector);
  }
}

TEST_CASE("what a user rated under the threshold stays out of their lists, whatever they bring") {
  Clicks clicks = few();
  clicks.push_back({"u0", "i25", 26, 1});
  const auto has_it = [&](const Click& click) {
    return click.user == "u0" && click.item == "i25" && click.stars == 5;
  };
  clicks.erase(std::remove_if(clicks.begin(), clicks.end(), has_it), clicks.end());
  const Model model(fit(clicks));
  const served::Ids user = {served::find(model, LORANK_USERS, "u0")};
  support::Matrix liked;
  liked.column_count = model.items.count;
  liked.end_row();
  const lorank_matrix seen = liked.view();
  lorank_query query = served::for_users(user);
  for (const lorank_matrix* given : {static_cast<const lorank_matrix*>(nullptr), &seen}) {
    query.seen = given;
    const served::Ids list = served::top(model, query, model.items.count)[0];
    CHECK(std::count(list.begin(), list.end(), served::find(model, LORANK_ITEMS, "i25")) == 0);
  }
}
