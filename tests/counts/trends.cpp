// The counts and trends of a fit against the formulas of counts/item_counts.hpp.
#include <functional>
#include <numeric>

#include "ranker/fitted.hpp"

using namespace served;
using trainer::Fitted;
using Doubles = std::vector<double>;

namespace {

constexpr uint32_t item_count = 20;
constexpr double present = 100;

// Everyone's last event is at the present.
Stories timed_stories(uint32_t user_count) {
  lorank::Random random(user_count);
  std::vector<Story> all;
  for (uint32_t user = 0; user < user_count; ++user) {
    Story story = random_story(8, item_count, random);
    double time = present;
    for (size_t i = story.size(); i-- > 0;) {
      story[i].time = time;
      if (!story[i].joins) time -= 12 * random.unit();
    }
    all.push_back(story);
  }
  return {all, item_count};
}

void check_counts(const Stories& stories, const std::function<double(double time)>& halvings) {
  Doubles parts[3];
  const Fitted model(trainer::counting_only(), stories);
  for (uint32_t item = 0; item < item_count; ++item) {
    Doubles times;  // Each user's last.
    for (const Story& story : stories.rows) {
      const auto last = std::find_if(story.rbegin(), story.rend(), [&](const Event& event) {
        return event.item == item && event.value > 0;
      });
      if (last != story.rend()) times.push_back(last->time);
    }
    const auto users = static_cast<double>(times.size());
    REQUIRE(users > 0);
    times.erase(std::max_element(times.begin(), times.end()));
    double trend = 0;
    double latest_trend = 0;
    for (const double time : times) {
      trend += std::pow(0.5, halvings(time));
      latest_trend += std::pow(0.5, 5 * halvings(time));
    }
    CHECK(model.user_counts[item] == users);
    CHECK(support::near(model.popularity[item], trend + 5 * latest_trend + users / 128));
    parts[0].push_back(std::log(1 + users));
    parts[1].push_back(std::log(0.5 + trend));
    parts[2].push_back(std::log(0.5 + latest_trend));
  }

  const lorank_weights& weights = model.mix->known[0];
  REQUIRE(weights.trend * weights.latest_trend > 0);
  const float* const biases = mix_of(model).biases_for(0);
  REQUIRE(biases != nullptr);
  for (uint32_t item = 0; item < item_count; ++item) {
    const auto centred = [&](const Doubles& part) {
      return part[item] - std::accumulate(part.begin(), part.end(), 0.0) / item_count;
    };
    CHECK(support::near(biases[item], weights.popularity * centred(parts[0]) +
                                          weights.trend * centred(parts[1]) +
                                          weights.latest_trend * centred(parts[2])));
  }
}

}  // namespace

TEST_CASE("with a half-life, the trend halves by the clock, and leaves out its most recent user") {
  Stories stories = timed_stories(60);
  stories.half_life = 30;
  check_counts(stories, [](double time) { return (present - time) / 30; });
}

TEST_CASE("with none, it halves with each twelfth of the events") {
  // So few that the clock has them all.
  Stories stories = timed_stories(8);
  for (uint32_t item = 0; item < item_count; ++item) {
    Event& event = stories.rows[item % 8][item / 8];
    event.item = item;
    event.value = 1;
  }
  stories = Stories(stories.rows, item_count);
  const lorank_histories all = stories.view();
  check_counts(stories, [&](double time) {
    const auto is_later = [&](double other) { return other > time; };
    return 12.0 * static_cast<double>(std::count_if(all.times, all.times + 64, is_later)) / 64;
  });
}

TEST_CASE("with no times there is no trend, and popularity counts the users") {
  Stories stories = timed_stories(60);
  stories.has_times = false;
  const Fitted model(trainer::options(4, 8), stories);
  for (const lorank::Weights& weights : mix_of(model).weights) {
    CHECK(weights[lorank::part::trend] == 0);
    CHECK(weights[lorank::part::latest_trend] == 0);
  }
  for (uint32_t item = 0; item < item_count; ++item) {
    const Ids& entries = stories.liked.columns;
    CHECK(model.popularity[item] == std::count(entries.begin(), entries.end(), item));
  }
}
