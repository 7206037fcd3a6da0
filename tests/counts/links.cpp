// The links of a fit against the formulas of counts/links.hpp.
#include <map>
#include <set>

#include "ranker/fitted.hpp"

using namespace served;
using trainer::Fitted;

namespace {

struct Pair {
  double count = 0;
  std::set<size_t> users;
};

// Each user's baskets of liked items. With no order, they have one, in which nothing comes twice.
std::vector<Ids> baskets_of(const Story& story, bool is_ordered) {
  std::map<uint32_t, Ids, std::greater<>> by_age;
  const Ids ages = ages_of(story);
  for (size_t i = 0; i < story.size(); ++i) {
    if (!(story[i].value > 0)) continue;
    Ids& basket = by_age[is_ordered ? ages[i] : 0];
    if (is_ordered || std::count(basket.begin(), basket.end(), story[i].item) == 0) {
      basket.push_back(story[i].item);
    }
  }
  std::vector<Ids> baskets;
  baskets.reserve(by_age.size());
  for (const auto& [age, basket] : by_age) baskets.push_back(basket);
  return baskets;
}

void check_links(const Stories& stories, bool is_ordered, uint32_t rank, size_t most_links) {
  const uint32_t item_count = stories.liked.column_count;
  std::vector<std::map<uint32_t, Pair>> pairs(item_count);
  std::vector<double> events(item_count);
  for (size_t user = 0; user < stories.rows.size(); ++user) {
    const std::vector<Ids> baskets = baskets_of(stories.rows[user], is_ordered);
    for (size_t from = 0; from < baskets.size(); ++from) {
      for (const uint32_t a : baskets[from]) ++events[a];
      for (size_t to = from - std::min<size_t>(from, 10); to < baskets.size() && to <= from + 10;
           ++to) {
        const double weight = to > from    ? std::pow(to - from, -0.75)
                              : to < from  ? 0.25 * std::pow(from - to, -0.75)
                              : is_ordered ? 0.25
                                           : 1;
        for (const uint32_t a : baskets[from]) {
          for (const uint32_t b : baskets[to]) {
            if (a == b) continue;
            pairs[a][b].count +=
                weight * std::pow(baskets[from].size() * baskets[to].size(), -0.25);
            pairs[a][b].users.insert(user);
          }
        }
      }
    }
  }

  const Fitted model(trainer::counting_only(rank), stories);
  REQUIRE(mix_of(model).is_ordered == is_ordered);
  for (uint32_t a = 0; a < item_count; ++a) {
    CAPTURE(a);
    for (auto& [b, pair] : pairs[a]) pair.count *= is_ordered && pair.users.size() == 1 ? 0.6 : 1;
    const auto closeness = [&](uint32_t b) {
      return std::pow(pairs[a][b].count, 2) / ((events[a] + 3) * (events[b] + 3));
    };
    const auto strength = [&](uint32_t b) {
      const double events_of_both = std::pow(events[a] + 3, 0.75) * std::pow(events[b] + 3, 0.25);
      return std::pow(pairs[a][b].count / events_of_both, 0.75);
    };
    // Each is stored in 8 bits, and the weights of distances have three digits.
    const auto is_close = [](double stored, double exact) {
      return std::abs(stored / exact - 1) < 0.013;
    };
    const lorank::LinkRow links = mix_of(model).links_from(a);
    REQUIRE(static_cast<size_t>(links.end() - links.begin()) ==
            std::min(most_links, pairs[a].size()));
    double weakest = HUGE_VAL;
    for (const lorank::Link& link : links) {
      const uint32_t b = link.item();
      CHECK((&link == links.begin() || (&link - 1)->item() < b));
      CHECK(is_close(link.strength(), strength(b)));
      CHECK(is_close(link.closeness(), closeness(b)));
      CHECK(link.is_of_one_user() == (pairs[a][b].users.size() == 1));
      weakest = std::min(weakest, closeness(b));
      pairs[a].erase(b);
    }
    for (const auto& [b, dropped] : pairs[a]) CHECK(closeness(b) <= 1.01 * weakest);
  }
}

}  // namespace

TEST_CASE("each item keeps its closest links, as a plain count gives them") {
  for (const bool is_ordered : {true, false}) {
    for (const uint32_t item_count : {25, 300}) {
      lorank::Random random(item_count);
      std::vector<Story> all;
      for (uint32_t user = 0; user < 40; ++user) {
        all.push_back(random_story(random.below(30), item_count, random));
        for (size_t i = 1; !is_ordered && i < all.back().size(); ++i) all.back()[i].joins = true;
      }
      check_links({all, item_count}, is_ordered, 17, 32);
      check_links({all, item_count}, is_ordered, 4, 16);
    }
  }
}

TEST_CASE("a user who has everything costs links, memory and work in proportion to the data") {
  constexpr uint64_t budget = 4096;
  for (const uint32_t basket_size : {1U, 200U, LORANK_NONE}) {
    CAPTURE(basket_size);
    const auto costs = [&](uint32_t item_count) {
      std::vector<Story> all(2);
      for (uint32_t item = 0; item < item_count; ++item) {
        all[0].push_back({item, item % basket_size != 0});
      }
      all[1] = {{0}};
      const Stories stories(all, item_count);
      trainer::Trainer trainer(trainer::counting_only(2), stories.liked);
      trainer.histories = stories.view();
      REQUIRE(trainer.init() == LORANK_OK);
      double step_count = 0;
      for (; trainer.progress.finished == 0; ++step_count) REQUIRE(trainer.step(budget) == 0);
      const Model image(trainer.view(), false);
      CHECK(mix_of(image).link_count > item_count);
      CHECK(mix_of(image).link_count <= 16 * item_count);
      return std::pair(step_count,
                       static_cast<double>(trainer.state.size() + trainer.scratch.size()));
    };
    const auto [steps, bytes] = costs(1000);
    const auto [more_steps, more_bytes] = costs(4000);
    CHECK(more_steps <= 4.4 * (steps + 1));
    CHECK(more_bytes <= 4 * bytes);
  }
}
