// A recommender whose every part is random, and so owes nothing to a trainer.
#pragma once

#include "model/mix.hpp"
#include "model/prior.hpp"
#include "model/stories.hpp"

namespace served {

// Filled in as for an import.
struct Mixed : lorank_model {
  static constexpr uint32_t user_count = 12;
  static constexpr uint32_t most_links = 20;

  Floats item_rows;
  Floats user_rows;
  Floats counts;
  Floats prior_floats;
  Ids mix_words;
  Stories stories;

  Mixed(uint32_t item_count, uint32_t width, bool is_ordered = true, uint64_t seed = 1)
      : lorank_model(),
        item_rows(uneven_rows(item_count, width, seed)),
        user_rows(uneven_rows(user_count, width, seed + 1)),
        stories(make_stories(item_count, seed), item_count) {
    lorank::Random random(seed);
    for (uint32_t item = 0; item < item_count; ++item) {
      counts.push_back(static_cast<float>(2 + random.below(50)));
    }
    std::fill_n(&user_rows[width], width, 0);  // User 1 has events, and no vector.
    static_cast<lorank_model&>(*this) = import(width, item_rows, user_rows);
    popularity = user_counts = counts.data();
    seen = stories.seen.view();
    histories = stories.view();
    make_prior(random);
    make_mix(is_ordered, random);
  }
  Mixed(const Mixed&) = delete;

  lorank::Mix& parts() { return *reinterpret_cast<lorank::Mix*>(mix_words.data()); }

 private:
  // One is longer than any part of the score remembers.
  static std::vector<Story> make_stories(uint32_t item_count, uint64_t seed) {
    lorank::Random random(seed, 1);
    std::vector<Story> all;
    for (uint32_t user = 0; user < user_count; ++user) {
      all.push_back(random_story(user == 2 ? 400 : 1 + 6 * user, item_count, random));
      all.back()[0].value = 1;
    }
    return all;
  }

  void make_prior(lorank::Random& random) {
    prior_floats.resize(lorank::prior_size(rank));
    const lorank::Prior<float> parts(prior_floats.data(), rank);
    for (uint32_t k = 0; k < rank; ++k) {
      parts.mean_user[k] = 0.2F * random.signed_unit();
      parts.mean_item[k] = 0.1F * random.signed_unit();
    }
    for (uint32_t part = 0; part <= lorank::prior_directions; ++part) {
      if (part < std::min(rank, lorank::prior_directions)) parts.directions[part][part] = 1;
      parts.slopes[part] = 1 + 3 * random.unit();
      parts.half_counts[part] = 1 + 5 * random.unit();
    }
    lorank::own_of(*this).prior = prior_floats.data();
  }

  // Some questions share their biases or have none, and some have only the parts that forget
  // quickly.
  void make_mix(bool is_ordered, lorank::Random& random) {
    const uint32_t room = items.count * most_links;
    mix_words.resize(static_cast<size_t>(lorank::Mix::size_for(items.count, 3, room) / 4));
    lorank::Mix& own =
        parts() = {{}, {0, 1, 2, LORANK_NONE, 0, 2}, is_ordered, items.count, 3, room, 0, 0, {}};
    for (lorank::Weights& weights : own.weights) {
      for (float& weight : weights.values) weight = 0.1F + random.unit();
    }
    using namespace lorank::part;
    for (const uint32_t part : {links, close_links, habit}) own.weights[1][part] = 0;
    for (const uint32_t part : {latest_habit, habit}) own.weights[5][part] = 0;
    own.weights[1][again] = own.weights[5][again] = -1;
    std::generate_n(own.bias_row(0).in(&own), 3 * items.count,
                    [&] { return random.signed_unit(); });
    uint32_t count = 0;
    for (uint32_t item = 0; item < items.count; ++item) {
      const uint32_t gap = 1 + items.count / most_links;
      for (uint32_t other = random.below(gap); item % 9 != 0 && other < items.count;
           other += gap + random.below(gap)) {
        own.links().in(&own)[count++] =
            lorank::Link::of(other, random.below(5) == 0, 4 * random.unit(), random.unit());
      }
      own.link_offsets().in(&own)[item + 1] = count;
    }
    lorank::set_mix(*this, &own);
  }
};

inline const lorank::Mix& mix_of(const lorank_model& model) {
  REQUIRE(model.mix != nullptr);
  return *lorank::mix_of(model);
}

}  // namespace served
