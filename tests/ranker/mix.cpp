// What a fit's weights find, and what they must not depend on.
#include <functional>

#include "evaluation/evaluate.hpp"
#include "model/model.hpp"
#include "ranker/fitted.hpp"

using namespace served;
using trainer::Fitted;
using trainer::Trainer;

namespace {

constexpr uint32_t item_count = 120;

// Picks a user's next item. The time runs from 0 to 1 over all the users.
using Habit = std::function<uint32_t(uint32_t user, const Story&, double time, lorank::Random&)>;

// Each user's last event is kept for a test.
struct Planted {
  Stories train = {{}, item_count};
  Stories test = {{}, item_count};

  explicit Planted(const Habit& next, uint32_t user_count = 200, uint32_t length = 14) {
    lorank::Random random(1);
    std::vector<Story> before(user_count);
    std::vector<Story> after;
    for (uint32_t user = 0; user < user_count; ++user) {
      Story& story = before[user];
      for (uint32_t step = 0; step < length; ++step) {
        const double time = (step + random.unit()) / length;
        story.push_back({next(user, story, time, random), false, 1, time});
      }
      after.push_back({{next(user, story, 1, random), false, 1, 1}});
    }
    train = {before, item_count};
    test = {after, item_count};
  }

  lorank_evaluation score(const lorank_model& model, bool keeps_seen) const {
    const lorank_matrix matrices[] = {train.liked.view(), test.liked.view()};
    const lorank_histories histories[] = {train.view(), test.view()};
    return evaluate({sizeof(lorank_evaluation_options), 10, keeps_seen, 0},
                    {&model, matrices, matrices + 1, histories, histories + 1});
  }
};

uint32_t chain(uint32_t, const Story& story, double, lorank::Random& random) {
  if (story.empty() || random.below(4) == 0) return random.below(item_count);
  return (story.back().item * 7 + 1) % item_count;
}
uint32_t repeat(uint32_t, const Story& story, double, lorank::Random& random) {
  if (story.empty() || random.below(2) == 0) return random.below(item_count);
  return story[random.below(static_cast<uint32_t>(story.size()))].item;
}
uint32_t fashion(uint32_t, const Story&, double time, lorank::Random& random) {
  if (random.below(3) == 0) return random.below(item_count);
  return static_cast<uint32_t>(std::min(time, 0.99) * 4) * 30 + random.below(8);
}
uint32_t group(uint32_t user, const Story&, double, lorank::Random& random) {
  return random.below(item_count / 6) * 6 + user % 6;
}

lorank_ranker_options quick() { return trainer::options(8, 12); }

}  // namespace

TEST_CASE("the weights find chains") {
  const Planted data(chain);
  const Fitted model(quick(), data.train);
  const lorank_evaluation result = data.score(model, false);
  CHECK(result.model.ndcg > 0.6);
  CHECK(result.model.ndcg > 0.95 * result.follow_counts.ndcg);  // Which made the data.
  CHECK(data.score(Model(write(model, true, true)), false).model.ndcg > 0.95 * result.model.ndcg);
}

TEST_CASE("the weights find repeats, for what next and not for what new") {
  const Planted data(repeat);
  const Fitted model(quick(), data.train);
  const lorank_evaluation result = data.score(model, true);
  CHECK(result.model.recall > 2 * result.popularity.recall);
  CHECK(result.model.ndcg > 0.9 * result.most_used.ndcg);
  for (const lorank_weights* weights : {model.mix->known, model.mix->visitor}) {
    CHECK(weights[0].habit + weights[0].latest_habit == 0);
    CHECK(weights[1].habit + weights[1].latest_habit > 0);
  }
}

TEST_CASE("the weights find a trend") {
  const Planted data(fashion);
  const Fitted model(quick(), data.train);
  const lorank_evaluation result = data.score(model, false);
  CHECK(result.model.ndcg > 0.9 * result.recent_popularity.ndcg);
  CHECK(result.model.ndcg > 2 * result.popularity.ndcg);
  CHECK(model.mix->known[0].trend + model.mix->known[0].latest_trend > 0);
}

TEST_CASE("where order and time say nothing, a mix loses nothing to the factors alone") {
  const Planted data(group);
  lorank_ranker_options options = quick();
  for (options.seed = 0; options.seed < 3; ++options.seed) {
    Fitted model(options, data.train);
    CHECK(trainer::group_precision(model, 6) > 0.97);
    const double mixed = data.score(model, false).model.recall;
    model.mix = nullptr;
    CHECK(mixed > 0.9 * data.score(model, false).model.recall);
  }
}

TEST_CASE("a fit that is stopped after any epoch has its links and weights") {
  const Planted data(chain);
  Trainer trainer(quick(), data.train.liked);
  trainer.histories = data.train.view();
  REQUIRE(trainer.init() == LORANK_OK);
  while (trainer.progress.finished == 0) {
    REQUIRE(trainer.step(LORANK_ONE_PASS) == LORANK_OK);
    lorank_model model = trainer.view();
    model.seen = trainer.data;
    model.histories = trainer.histories;
    const double mixed = data.score(model, false).model.ndcg;
    model.mix = nullptr;
    CHECK(mixed > 1.2 * data.score(model, false).model.ndcg);
  }
}

TEST_CASE(
    "a fit that is stopped after any epoch lists the items that only the latest events have") {
  const Planted data([](uint32_t user, const Story&, double time, lorank::Random& random) {
    return time > 0.97 && user % 4 == 0 ? item_count - 1 : random.below(item_count - 1);
  });
  Trainer trainer(quick(), data.train.liked);
  trainer.histories = data.train.view();
  REQUIRE(trainer.init() == LORANK_OK);
  while (trainer.progress.finished == 0) {
    REQUIRE(trainer.step(LORANK_ONE_PASS) == LORANK_OK);
    CHECK(lorank::is_listed(trainer.view(), item_count - 1));
  }
}

TEST_CASE("a start that the data has outgrown keeps an item that nothing else can place") {
  const auto but_the_last = [](uint32_t, const Story&, double, lorank::Random& random) {
    return random.below(item_count - 1);
  };
  const Planted few(but_the_last, 40, 8);
  const Planted many(but_the_last, 130, 8);
  support::Matrix graph;
  graph.column_count = item_count;
  graph.add(item_count - 1, 1);
  for (uint32_t item = 0; item < item_count; ++item) graph.end_row();
  Trainer first(trainer::options(8, 3), few.train.liked, &graph);
  const lorank_model start = first.fit();
  Trainer second(trainer::options(8, 0), many.train.liked);
  const lorank_model grown = second.fit(&start);
  CHECK(lorank::is_listed(grown, item_count - 1));
  CHECK(read(grown, LORANK_ITEMS, 1, item_count - 1) ==
        read(start, LORANK_ITEMS, 1, item_count - 1));
}

TEST_CASE("a log of one user trains a model that foresees them") {
  // They keep to a few items, and one of those often follows another.
  const Habit launcher = [](uint32_t, const Story& story, double, lorank::Random& random) {
    if (!story.empty() && random.below(2) == 0) return (story.back().item * 5 + 3) % 24;
    return random.below(1 + random.below(24));
  };
  const Story all = Planted(launcher, 1, 1000).train.rows[0];
  const Stories train({{all.begin(), all.begin() + 700}}, 24);
  const Stories test({{all.begin() + 700, all.end()}}, 24);
  const Fitted model(trainer::options(16, 0), train);
  const lorank_matrix matrices[] = {train.liked.view(), test.liked.view()};
  const lorank_histories histories[] = {train.view(), test.view()};
  const lorank_evaluation result =
      evaluate({sizeof(lorank_evaluation_options), 4, 1, 1},
               {&model, matrices, matrices + 1, histories, histories + 1});
  CHECK(result.question_count == 300);
  CHECK(result.model.recall > 0.55);
  CHECK(result.model.recall > 1.5 * std::max(result.most_recent.recall, result.most_used.recall));
  // That rule is the one that made the data, and the weights come from under 100 events.
  CHECK(result.model.recall > 0.88 * result.follow_counts.recall);
}

TEST_CASE("no budget and no number of threads changes a bit of a fit with a mix") {
  const Habit varied = [](uint32_t user, const Story& story, double time, lorank::Random& random) {
    return (user % 2 == 0 ? chain : repeat)(user, story, time, random);
  };
  // The largest has enough cases to take them in batches, and enough items to link on threads.
  for (uint32_t variant = 0; variant < (lorank::is_microcontroller ? 3 : 4); ++variant) {
    CAPTURE(variant);
    std::vector<Story> rows = Planted(varied, variant == 3 ? 2400 : 80).train.rows;
    for (size_t user = 0; variant == 3 && user < rows.size(); ++user) {
      for (Event& event : rows[user]) event.item += item_count * (user % 3);
    }
    Stories stories(rows, 3 * item_count);
    stories.has_times = variant % 2 != 0;
    Trainer trainer(trainer::options(4, 3), stories.liked);
    if (variant > 0) trainer.histories = stories.view();
    const support::Buffer whole = write(trainer.fit());
    for (const uint32_t workers : {1, 3}) {
      const lorank_executor executor = support::executor(trainer.worker_count = workers);
      REQUIRE(trainer.init() == LORANK_OK);
      do {
        REQUIRE(trainer.step(workers == 1 ? 1 : 5000, &executor) == LORANK_OK);
      } while (trainer.progress.finished == 0);
      CHECK(write(trainer.view()) == whole);
    }
  }
}

TEST_CASE("an items-only image has no link, trend or count that comes from one user alone") {
  // Two items come lately to user 0, who alone has both. A third is theirs alone.
  constexpr uint32_t first = item_count, second = first + 1, secret = first + 2;
  const auto fit = [&](bool has_secret, double time) {
    std::vector<Story> rows = Planted(chain, 60).train.rows;
    for (uint32_t user = 1; user < 5; ++user) rows[user][0].item = first + user % 2;
    for (uint32_t click = 0; click < 6; ++click) {
      rows[0].push_back(
          {has_secret && click == 5 ? secret : first + click % 2, false, 1, time + click * 1e-6});
    }
    Stories stories(rows, secret + 1);
    stories.half_life = 0.05;
    const Fitted model(trainer::counting_only(), stories);
    return std::pair(write(model, false, true), write(model, false, true, /*keep_rare=*/true));
  };
  const auto is_linked = [](const Model& model, uint32_t from, uint32_t to) {
    const lorank::LinkRow links = mix_of(model).links_from(from);
    return std::any_of(links.begin(), links.end(),
                       [&](lorank::Link link) { return link.item() == to; });
  };
  const auto [safe_image, whole_image] = fit(true, 0.999);
  const Model safe(safe_image);
  const Model whole(whole_image);
  CHECK((is_linked(whole, first, second) && is_linked(whole, first, secret)));
  CHECK(!is_linked(safe, first, second));
  CHECK(mix_of(safe).link_count > item_count);
  for (uint32_t item = 0; item <= secret; ++item) {
    CHECK((!is_linked(safe, item, secret) && !is_linked(safe, secret, item)));
    for (const lorank::Link& link : mix_of(safe).links_from(item)) CHECK(!link.is_of_one_user());
  }
  CHECK(safe.popularity[secret] == 0);
  CHECK(safe.user_counts[secret] == 0);
  CHECK(read(safe, LORANK_ITEMS, 1, secret) == Floats(safe.rank));
  CHECK(mix_of(safe).biases_for(2)[secret] == 0);
  // Their other users are 18 half-lives old, so those two count as they would with no trend.
  for (const uint32_t item : {first, second})
    CHECK(support::near(safe.popularity[item], 3.0 / 128, 1e-4));
}

TEST_CASE("bad histories are refused with their cause, and a step needs the same ones") {
  const Story sound = {{0, false, 1, 1}, {1, false, 1, 2}};
  const Stories data({sound, sound}, 3);
  Trainer trainer(trainer::options(2, 2), data.liked);
  const auto refused = [&](const Stories& stories, int32_t status, const char* words) {
    trainer.histories = stories.view();
    CHECK(trainer.init() == status);
    CHECK_MESSAGE(support::says(trainer.error, words), std::string(trainer.error.reason));
  };
  refused({{sound}, 3}, LORANK_SHAPE_MISMATCH, "1 histories where 2");
  refused({{sound, {{3}}}, 4}, LORANK_BAD_MATRIX, "history 1");
  refused({{sound, {{0, false, 1, NAN}}}, 3}, LORANK_BAD_MATRIX, "event 2");
  trainer.histories = data.view();
  REQUIRE(trainer.init() == LORANK_OK);
  trainer.histories = {};
  CHECK(trainer.step() == LORANK_BAD_ARGUMENT);
}
