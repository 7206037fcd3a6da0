// Every way of asking gives the head of a float64 sort of the whole score.
#include <functional>

#include "search/reference.hpp"

using namespace served;

namespace {

using People = std::vector<Person>;

// A model, with the rows that its overlay has added and retired.
struct Shop {
  const Mixed& source;
  Model model;
  uint32_t item_count;
  uint32_t user_count = Mixed::user_count;
  Ids retired;

  Shop(const Mixed& mixed, bool int8, uint32_t isa = LORANK_ISA_BEST)
      : source(mixed), model(mixed, int8, isa), item_count(mixed.items.count) {}

  // Of the model's own items, some get new vectors and some are retired.
  void grow() {
    REQUIRE(model.attach(40, 0, 40) == LORANK_OK);
    for (uint32_t i = 0; i < 40; ++i) {
      const uint32_t row = i % 2 == 0 ? item_count++ : 3 * i;
      model.add(LORANK_ITEMS, std::to_string(row),
                support::random_rows(1, model.rank, model.rank, i));
    }
    for (uint32_t item = 1; item < item_count; item += 1 + item_count / 30) {
      REQUIRE(lorank_overlay_retire(&model, retired.emplace_back(item), nullptr) == LORANK_OK);
    }
  }

  Reference reference() const { return {model, item_count, user_count}; }

  // An int8 model also rounds the query.
  double tolerance() const { return model.items.scales == nullptr ? 1e-5 : 1e-3; }

  Doubles candidates(Doubles scores, const Person& person, const lorank_query& query) const {
    for (const Event& event : joined(person.trained, person.fresh)) {
      if (!person.keeps_seen || query.seen != nullptr) scores[event.item] = NAN;
    }
    for (const uint32_t item : last_unliked(joined(person.trained, person.fresh)))
      scores[item] = NAN;
    for (const uint32_t item : retired) scores[item] = NAN;
    for (uint32_t i = 0; i < query.deny_count; ++i) scores[query.deny[i]] = NAN;
    for (uint32_t item = 0; query.allow != nullptr && item < item_count; ++item) {
      if (!std::binary_search(query.allow, query.allow + query.allow_count, item))
        scores[item] = NAN;
    }
    return scores;
  }

  // `scores` has NaN for what is not on offer.
  void check_head(const Lists& lists, size_t index, const Doubles& scores) const {
    Doubles sorted;
    for (const double score : scores) {
      if (!std::isnan(score)) sorted.push_back(score);
    }
    std::sort(sorted.begin(), sorted.end(), std::greater<>());
    Ids rows = lists[index];
    REQUIRE(rows.size() == std::min<size_t>(lists.capacity, sorted.size()));
    const float* const listed = &lists.scores[index * lists.capacity];
    size_t right = 0;
    while (right < rows.size() && support::near(listed[right], scores[rows[right]], tolerance()) &&
           support::near(listed[right], sorted[right], tolerance())) {
      ++right;
    }
    CHECK(right == rows.size());
    CHECK(std::is_sorted(listed, listed + rows.size(), std::greater<>()));
    std::sort(rows.begin(), rows.end());
    CHECK(std::adjacent_find(rows.begin(), rows.end()) == rows.end());
  }

  Lists check(const lorank_query& query, const People& people, uint32_t capacity = 10) const {
    const Reference plain = reference();
    Lists lists = top(model, query, capacity);
    for (size_t index = 0; index < people.size(); ++index) {
      CAPTURE(index);
      check_head(lists, index, candidates(plain.scores(people[index]), people[index], query));
    }
    return lists;
  }

  People known(const Ids& users, bool keeps_seen) const {
    People people;
    for (const uint32_t user : users)
      people.push_back({user, source.stories.rows[user], {}, keeps_seen});
    return people;
  }

  // The first is empty.
  Stories fresh_events(uint32_t count) const {
    lorank::Random random(count);
    std::vector<Story> all(1);
    while (all.size() < count) {
      all.push_back(random_story(1 + random.below(40), item_count, random));
      all.back()[0].value = 1;
    }
    return {all, item_count};
  }
};

// In float32 and int8, with an overlay and without, and for "what new" and "what next".
void for_each_shop(const Mixed& source, const std::function<void(Shop&, bool keeps_seen)>& test) {
  const Ids isas = support::isas();
  for (uint32_t variant = 0; variant < 8; ++variant) {
    CAPTURE(variant);
    Shop shop(source, variant % 2 != 0, isas[variant * 7 / 3 % isas.size()]);
    if (variant >= 4) shop.grow();
    test(shop, variant / 2 % 2 != 0);
  }
}

lorank_query asking(const Ids& users, bool keeps_seen) {
  lorank_query query = for_users(users);
  query.keep_seen = keeps_seen;
  return query;
}

Lists top_in(uint64_t scratch_size, const lorank_model& model, const lorank_query& query) {
  const support::Buffer scratch(scratch_size);
  const lorank_workspace workspace = scratch.workspace();
  Lists lists(query.count, 10);
  const lorank_list list = lists.view();
  REQUIRE(lorank_model_top(&model, &query, &list, &workspace, nullptr) == LORANK_OK);
  return lists;
}

uint64_t needed_with(const lorank_workspace& workspace, const lorank_model& model,
                     const lorank_query& query) {
  Lists lists(query.count, 10);
  const lorank_list list = lists.view();
  lorank_error error;
  REQUIRE(lorank_model_top(&model, &query, &list, &workspace, &error) == LORANK_SHORT_BUFFER);
  return error.needed;
}

const Ids everyone = up_to(Mixed::user_count);

}  // namespace

TEST_CASE("known users get the head of the whole score, alone and in a batch, with order or none") {
  for (const uint32_t rank : {1, 7, 50}) {
    for_each_shop(Mixed(300, rank, rank != 7, rank), [](Shop& shop, bool keeps_seen) {
      const Lists batch =
          shop.check(asking(everyone, keeps_seen), shop.known(everyone, keeps_seen));
      for (const uint32_t user : everyone) {
        const Lists alone = top(shop.model, asking({user}, keeps_seen), 10);
        CHECK(alone[0] == batch[user]);
        CHECK(std::equal(alone.scores.begin(), alone.scores.end(), &batch.scores[10 * user]));
      }
    });
  }
}

TEST_CASE("a sketch changes no list of the whole score, alone or in a batch on threads") {
  Ids crowd;  // Enough to be sifted together.
  for (uint32_t i = 0; i < 80; ++i) crowd.push_back(i % Mixed::user_count);
  for_each_shop(Mixed(lorank::is_microcontroller ? 300 : 2100, 64), [&](Shop& shop,
                                                                        bool keeps_seen) {
    REQUIRE((lorank::is_microcontroller || lorank::own_of(shop.model).sketch != nullptr));
    const lorank_executor executor = support::executor(2);
    const Lists few = shop.check(asking(everyone, keeps_seen), shop.known(everyone, keeps_seen));
    const Lists many = top(shop.model, asking(crowd, keeps_seen), 10);
    CHECK(std::equal(few.rows.begin(), few.rows.end(), many.rows.begin()));
    CHECK(top(shop.model, asking(crowd, keeps_seen), 10, &executor) == many);
    lorank::own_of(shop.model).sketch = nullptr;
    CHECK(top(shop.model, asking(crowd, keeps_seen), 10) == many);
  });
}

TEST_CASE("filters, ranges of rows and any size of scratch keep to the whole score") {
  for_each_shop(Mixed(700, 7), [](Shop& shop, bool keeps_seen) {
    const Ids allow = up_to(shop.item_count, 3);
    const Ids deny = up_to(shop.item_count, 4);
    const Ids users = {0, 1, 2, 11};
    for (uint32_t filters = 0; filters < 4; ++filters) {
      lorank_query query = asking(filters == 1 ? everyone : users, keeps_seen);
      query.deny = deny.data();
      query.deny_count = filters % 2 == 0 ? 0 : static_cast<uint32_t>(deny.size());
      query.allow = filters < 2 ? nullptr : allow.data();
      query.allow_count = filters < 2 ? 0 : static_cast<uint32_t>(allow.size());
      const Lists whole =
          shop.check(query, shop.known(filters == 1 ? everyone : users, keeps_seen));
      CHECK(top_in(1 << 19, shop.model, query) == whole);
      const uint64_t least = needed_with(support::Buffer(8).workspace(), shop.model, query);
      CHECK(top_in(least, shop.model, query) == whole);
      if (filters != 1) CHECK(top_in(LORANK_SERVING_SCRATCH(7), shop.model, query) == whole);
      Lists merged(query.count, 10);
      for (query.row_count = 3; query.first_row < shop.item_count; query.row_count *= 3) {
        merged.fill(shop.model, query);
        query.first_row += query.row_count;
      }
      CHECK(merged == whole);
    }
  });
}

TEST_CASE("a long list, and one with room for everything, has each item once") {
  for_each_shop(Mixed(1500, 3), [](Shop& shop, bool keeps_seen) {
    const Ids users = {2, 9};
    for (const uint32_t capacity : {1100, 1600}) {
      shop.check(asking(users, keeps_seen), shop.known(users, keeps_seen), capacity);
    }
  });
}

TEST_CASE("fresh events count in the whole score, for a known user and for a visitor") {
  for (const bool is_ordered : {false, true}) {
    for_each_shop(Mixed(300, 7, is_ordered), [](Shop& shop, bool keeps_seen) {
      const Stories fresh = shop.fresh_events(Mixed::user_count);
      const lorank_histories histories = fresh.view();
      lorank_query query = asking(everyone, keeps_seen);
      query.histories = &histories;
      People people = shop.known(everyone, keeps_seen);
      for (const uint32_t user : everyone) people[user].fresh = fresh.rows[user];
      shop.check(query, people);

      query.users = nullptr;
      for (Person& person : people) person = {LORANK_NONE, {}, person.fresh, keeps_seen};
      shop.check(query, people);
    });
  }
}

TEST_CASE("a vector's seen items are its history, as one basket, and are always left out") {
  for_each_shop(Mixed(300, 7), [](Shop& shop, bool keeps_seen) {
    const lorank_matrix seen = shop.source.stories.seen.view();
    const Floats vectors = support::random_rows(seen.row_count, 7, 7);
    lorank_query query = asking(everyone, keeps_seen);
    query.users = nullptr;
    query.vectors = vectors.data();
    query.seen = &seen;
    People people;
    for (const uint32_t row : everyone) {
      Story basket;
      for (uint32_t entry = seen.offsets[row]; entry < seen.offsets[row + 1]; ++entry) {
        basket.push_back({seen.columns[entry], !basket.empty()});
      }
      const float* const vector = &vectors[7 * row];
      people.push_back({LORANK_NONE, basket, {}, keeps_seen, {vector, vector + 7}});
    }
    shop.check(query, people);
  });
}

TEST_CASE("a user whose history the model lacks gets the dot product alone") {
  for_each_shop(Mixed(300, 7), [](Shop& shop, bool keeps_seen) {
    shop.model.seen = {};
    shop.model.histories = {};
    People people;
    for (const uint32_t user : everyone) people.push_back({user, {}, {}, keeps_seen});
    shop.check(asking(everyone, keeps_seen), people);
  });
}

TEST_CASE("a profile gets the whole score of the events that it holds, click by click") {
  for_each_shop(Mixed(300, 7), [](Shop& shop, bool keeps_seen) {
    constexpr uint32_t capacity = 12;
    const support::Buffer memory(LORANK_PROFILE_SIZE(7, capacity));
    const support::Buffer scratch(LORANK_SERVING_SCRATCH(7));
    const lorank_workspace workspace = scratch.workspace();
    auto* const profile = memory.as<lorank_profile>();
    REQUIRE(lorank_profile_open(profile, memory.size(), &shop.model, capacity, LORANK_OLDEST_OUT,
                                nullptr, 0, nullptr, nullptr) == LORANK_OK);
    auto query = sized<lorank_query>();
    query.count = 1;
    query.profile = profile;
    query.keep_seen = keeps_seen;
    lorank::Random random(1);
    Story held;
    for (const Event& click : random_story(30, shop.item_count, random)) {
      const bool likes = held.empty() || click.value > 0;
      REQUIRE(lorank_profile_update(profile, &shop.model, &click.item, 1,
                                    likes ? LORANK_LIKE : LORANK_DISLIKE, &workspace,
                                    nullptr) == 0);
      const auto is_recanted = [&](Event old) {
        return old.item == click.item && (old.value > 0) != likes;
      };
      held.erase(std::remove_if(held.begin(), held.end(), is_recanted), held.end());
      const auto is_like = [](Event old) { return old.value > 0; };
      if (held.size() == capacity) {
        const bool spares = 2 * std::count_if(held.begin(), held.end(), is_like) >= int{capacity};
        held.erase(spares ? std::find_if(held.begin(), held.end(), is_like) : held.begin());
      }
      held.push_back({click.item, false, likes ? 1.0F : -1.0F});
      shop.check(query, {{LORANK_NONE, {}, held, keeps_seen}});
    }
  });
}

TEST_CASE("an explanation has the items that add most to a score, with what each really adds") {
  for_each_shop(Mixed(300, 7), [](Shop& shop, bool keeps_seen) {
    const Reference plain = shop.reference();
    const Stories fresh = shop.fresh_events(2 * Mixed::user_count + 1);
    for (uint32_t index = 0; index < 2 * Mixed::user_count; ++index) {
      CAPTURE(index);
      const Ids user = {index / 2};
      const Stories own({fresh.rows[index + 1]}, shop.item_count);
      const lorank_histories histories = own.view();
      lorank_query query = asking(user, keeps_seen);
      query.histories = &histories;
      Person person = shop.known(user, keeps_seen)[0];
      if (index % 2 != 0) {
        query.users = nullptr;
        person = {LORANK_NONE, {}, {}, keeps_seen};
      }
      person.fresh = own.rows[0];
      const uint32_t item = top(shop.model, query, 1)[0][0];
      Doubles amounts = plain.amounts(person, item);
      for (const uint32_t gone : shop.retired) amounts[gone] = NAN;

      Lists reasons(1, index % 3 == 0 ? 3 : 500);
      const lorank_list list = reasons.view();
      lorank_error error;
      REQUIRE(lorank_model_explain(&shop.model, &query, item, &list, nullptr, &error) ==
              LORANK_SHORT_BUFFER);
      const support::Buffer scratch(index % 4 < 2 ? error.needed : LORANK_SERVING_SCRATCH(7));
      const lorank_workspace workspace = scratch.workspace();
      REQUIRE(lorank_model_explain(&shop.model, &query, item, &list, &workspace, &error) == 0);
      shop.check_head(reasons, 0, amounts);
    }
  });
}

TEST_CASE("what next leaves out what was not liked, until it has been liked since") {
  Mixed source(30, 3);
  std::vector<Story> all(Mixed::user_count, Story{{9}});
  all[0] = {{1, false, 0}, {2, false, -1}, {3, false, -1}, {3}, {4}, {4, false, 0}, {5}};
  const Stories trained(all, 30);
  source.seen = trained.seen.view();
  source.histories = trained.view();
  const Model model(source);
  const Ids user = {0};
  lorank_query query = asking(user, true);
  const auto missing = [&] {
    Ids items = up_to(30);
    for (const uint32_t item : top(model, query, 30)[0]) {
      items.erase(std::find(items.begin(), items.end(), item));
    }
    return items;
  };
  CHECK(missing() == Ids{1, 2, 4});
  const Stories fresh({{{2}, {5, false, 0}, {6, false, -1}, {6}}}, 30);
  const lorank_histories histories = fresh.view();
  query.histories = &histories;
  CHECK(missing() == Ids{1, 4, 5});
}

TEST_CASE("no event adds to a bonus that has stopped at 0") {
  Mixed source(30, 3);
  const uint32_t target = source.parts().links_from(1).end()[-1].item();
  REQUIRE(target != 1);
  const Stories events({{{1}, {target}}}, 30);
  const lorank_histories histories = events.view();
  auto query = sized<lorank_query>();
  query.count = query.keep_seen = 1;
  query.histories = &histories;
  const support::Buffer scratch(LORANK_SERVING_SCRATCH(3));
  const lorank_workspace workspace = scratch.workspace();
  // The score, less the sum of its reasons, is what no event accounts for.
  const auto rest_with = [&](float again) {
    source.parts().weights[5][lorank::part::again] = again;
    const Model model(source);
    Lists reasons(1, 2);
    const lorank_list list = reasons.view();
    REQUIRE(lorank_model_explain(&model, &query, target, &list, &workspace, nullptr) == LORANK_OK);
    const Lists all = top(model, query, 30);
    const auto place = std::find(all.rows.begin(), all.rows.end(), target) - all.rows.begin();
    return all.scores[place] - reasons.scores[0] - reasons.scores[1];
  };
  CHECK(support::near(rest_with(-100), rest_with(1), 1e-4));
}

TEST_CASE(
    "an item from users gets the bias of its peers and makes up for its links, exported too") {
  for (const bool has_links : {false, true}) {
    CAPTURE(has_links);
    Mixed source(300, 3);
    lorank::Mix& mix = source.parts();
    for (uint32_t item = 0; item < 300; ++item) {
      mix.bias_row(0).in(&mix)[item] = 0.5F * std::log(1 + source.counts[item]) - 1;
    }
    mix.bias_rows[1] = LORANK_NONE;
    for (lorank::Weights& weights : mix.weights) weights = {{1, 0, 0, has_links ? 1.0F : 0.0F}};
    Model model(source);
    REQUIRE(model.attach(3, 0, 0) == LORANK_OK);
    Ids added;
    for (const uint32_t users : {0, 3, 99}) {
      added.push_back(model.add(LORANK_ITEMS, "new" + std::to_string(users), {0, 0, 0}, users));
    }
    const Ids user = {5};
    const auto biases = [&](const lorank_model& from, bool keeps_seen) {
      lorank_query query = asking(user, keeps_seen);
      query.allow_count = 1;
      Floats scores;
      for (const uint32_t& item : added) {
        query.allow = &item;
        scores.push_back(top(from, query, 1).scores[0]);
      }
      return scores;
    };
    const Floats with_own = biases(model, false);
    const Floats without = biases(model, true);
    CHECK(with_own[0] == 0);
    CHECK(without[1] == without[2]);
    CHECK((without[1] > 0) == has_links);
    CHECK(support::near(with_own[1] - without[1], 0.5 * std::log(4) - 1, 1e-4));
    CHECK(support::near(with_own[2] - without[2], 0.5 * std::log(100) - 1, 1e-4));
    const Model exported(static_cast<const lorank_model&>(model));
    CHECK(biases(exported, false) == with_own);
    CHECK(biases(exported, true) == without);
  }
}

TEST_CASE("a damaged image's links, in falling order, cannot keep a list from ending") {
  Mixed source(300, 3);
  lorank::Mix& mix = source.parts();
  for (uint32_t item = 0; item < 300; ++item) {
    mix.links().in(&mix)[item] = lorank::Link::of(299 - item, false, 1, 1);
    mix.link_offsets().in(&mix)[item + 1] = 300;
  }
  const Stories events({Story{{0}}}, 300);
  const lorank_histories histories = events.view();
  auto query = sized<lorank_query>();
  query.count = 1;
  query.histories = &histories;
  CHECK(top(Model(source), query, 10)[0].size() == 10);
}

TEST_CASE("bad histories in a query are refused with their cause") {
  const Model model(Mixed(30, 3));
  const support::Buffer scratch(LORANK_SERVING_SCRATCH(3));
  const lorank_workspace workspace = scratch.workspace();
  Lists lists(1, 2);
  const lorank_list list = lists.view();
  const auto refused = [&](const Stories& events, uint32_t metric, int32_t status,
                           const char* words) {
    const lorank_histories histories = events.view();
    auto query = sized<lorank_query>();
    query.count = 1;
    query.metric = metric;
    query.histories = &histories;
    lorank_error error;
    CHECK(lorank_model_top(&model, &query, &list, &workspace, &error) == status);
    CHECK_MESSAGE(support::says(error, words), std::string(error.reason));
    CHECK(lorank_model_explain(&model, &query, 0, &list, &workspace, &error) == status);
    CHECK(lists == Lists(1, 2));
  };
  const Story sound = {{1}};
  refused({{Story{{30}}}, 31}, LORANK_DOT, LORANK_BAD_MATRIX, "history 0");
  refused({{Story{{1, false, NAN}}}, 30}, LORANK_DOT, LORANK_BAD_MATRIX, "history 0");
  refused({{sound, sound}, 30}, LORANK_DOT, LORANK_SHAPE_MISMATCH, "2 histories");
  refused({{sound}, 30}, LORANK_COSINE, LORANK_BAD_ARGUMENT, "histories");
}

TEST_CASE("a caller who measures one query is told of room for its links, though less will do") {
  for_each_shop(Mixed(300, 7), [](Shop& shop, bool /*keeps_seen*/) {
    const Ids user = {0};
    const lorank_query query = for_users(user);
    const uint64_t measured = needed_with({}, shop.model, query);
    CHECK(measured > needed_with(support::Buffer(8).workspace(), shop.model, query));
    CHECK(measured <= LORANK_SERVING_SCRATCH(7));
  });
}
