// What an image keeps of a mix and of histories, and what an export leaves out.
#include <ctime>

#include "model/mixed.hpp"

using namespace served;

namespace {

Lists for_visitors(const lorank_model& model, const Stories& stories, bool keeps_seen,
                   uint32_t capacity = 10) {
  const lorank_histories histories = stories.view();
  auto query = sized<lorank_query>();
  query.count = histories.row_count;
  query.histories = &histories;
  query.keep_seen = keeps_seen;
  return top(model, query, capacity);
}

Ids similar_to(const lorank_model& model, uint32_t item) {
  const Ids items = {item};
  lorank_query query = for_users(items);
  std::swap(query.users, query.items);
  query.metric = LORANK_SIMILAR;
  return top(model, query, 3)[0];
}

}  // namespace

TEST_CASE("an image keeps histories and a mix, and an items-only one serves visitors as it does") {
  Mixed source(60, 5);
  std::vector<double> times(source.histories.event_count);
  for (size_t event = 0; event < times.size(); ++event)
    times[event] = 0.1 * static_cast<double>(event);
  source.histories.times = times.data();
  const Model model(source);
  CHECK(write(model) == model.image);
  CHECK(std::memcmp(model.histories.times, times.data(), 8 * times.size()) == 0);
  CHECK(std::equal(source.histories.events, source.histories.events + times.size(),
                   model.histories.events));
  CHECK(std::equal(source.histories.values, source.histories.values + times.size(),
                   model.histories.values));
  const Model exported(write(source, false, true, /*keep_rare=*/true));
  CHECK(exported.histories.offsets == nullptr);
  for (const bool keeps_seen : {false, true}) {
    CHECK(for_visitors(exported, source.stories, keeps_seen) ==
          for_visitors(model, source.stories, keeps_seen));
  }
}

TEST_CASE("a part that no question weighs takes no room in an image") {
  constexpr uint32_t item_count = 160;
  Mixed source(item_count, 5);
  const uint64_t whole = write(source).size();
  const uint64_t link_count = mix_of(Model(source)).link_count;
  using namespace lorank::part;
  for (lorank::Weights& weights : source.parts().weights) {
    weights[latest_links] = weights[links] = weights[close_links] = 0;
  }
  const uint64_t unlinked = write(source).size();
  CHECK(whole - unlinked >= 8 * link_count + 4 * item_count);
  std::fill_n(source.parts().bias_rows, lorank::question_count, LORANK_NONE);
  const uint64_t unbiased = write(source).size();
  CHECK(unlinked - unbiased == 3 * 4 * item_count);
  source.mix = nullptr;
  CHECK(unbiased - write(source).size() ==
        lorank::round_up(sizeof(lorank::Mix), lorank::cache_line));
}

TEST_CASE("sorting an export's items moves every part with its id, and gives a new model id") {
  constexpr uint32_t item_count = 70;
  const auto moved = [](uint32_t item) { return item * 11 % item_count; };
  Mixed source(item_count, 5);
  Strings ids;
  Strings labels;
  for (uint32_t item = 0; item < item_count; ++item) {
    ids.add(std::to_string(moved(item)));
    labels.add("was " + std::to_string(item));
  }
  source.items.ids = ids.view();
  source.items.labels = labels.view();
  source.counts[4] = 1;
  std::vector<Story> renamed = source.stories.rows;
  for (Story& story : renamed) {
    for (Event& event : story) event.item = moved(event.item);
  }
  for (const bool int8 : {false, true}) {
    Model model(source, int8);
    REQUIRE(model.attach(0, 0, 1) == LORANK_OK);
    REQUIRE(lorank_overlay_retire(&model, 9, nullptr) == LORANK_OK);
    const Model plain(write(model, int8, true));
    const Model sorted(write(model, int8, true, false, /*sort_items=*/true));
    CHECK(sorted.id != plain.id);
    CHECK(write(sorted, int8, true, false, true) == sorted.image);
    for (uint32_t item = 0; item < item_count; ++item) {
      lorank_text label;
      REQUIRE(lorank_model_name(&sorted, LORANK_ITEMS, moved(item), nullptr, &label, nullptr) == 0);
      CHECK(string(label) == "was " + std::to_string(item));
      CHECK(find(sorted, LORANK_ITEMS, std::to_string(item)) == item);
      CHECK(sorted.popularity[moved(item)] == plain.popularity[item]);
      CHECK(sorted.user_counts[moved(item)] == plain.user_counts[item]);
    }
    for (const bool keeps_seen : {false, true}) {
      Lists expected = for_visitors(plain, source.stories, keeps_seen, item_count);
      for (uint32_t& row : expected.rows) row = row == LORANK_NONE ? row : moved(row);
      CHECK(for_visitors(sorted, {renamed, item_count}, keeps_seen, item_count) == expected);
    }
  }
}

TEST_CASE("an imported popularity of 1 does not mean one user") {
  const Floats items = {1, 2, 3, 4};
  const Floats popularity = {0.5F, 1};
  lorank_model source = import(2, items, {});
  source.popularity = popularity.data();
  const Model exported(write(source, false, true));
  CHECK(read(exported, LORANK_ITEMS, 2) == items);
  CHECK(for_visitors(exported, {{Story()}, 2}, false)[0] == Ids{1, 0});
}

TEST_CASE("an item that was folded in from one user is left out of an export") {
  const Floats items = {1, 2, 3, 4};
  Model model(import(2, items, items));
  REQUIRE(model.attach(4, 0, 0) == LORANK_OK);
  model.add(LORANK_ITEMS, "of one", {5, 6}, 1);
  model.add(LORANK_ITEMS, "of two", {7, 8}, 2);
  model.add(LORANK_ITEMS, "blended", {9, 9}, 0);
  model.add(LORANK_ITEMS, "0", {6, 5}, 1);
  const Floats expected = {0, 0, 3, 4, 0, 0, 7, 8, 9, 9};
  CHECK(read(Model(write(model, false, true)), LORANK_ITEMS, 5) == expected);
  // Saving on the way forgets nothing.
  REQUIRE(model.attach(4, 0, 0, model.save_overlay()) == LORANK_OK);
  CHECK(read(Model(write(Model(model, false), false, true)), LORANK_ITEMS, 5) == expected);
}

TEST_CASE("nothing is similar to an item with no vector, and added items are by what is known") {
  const Floats items = {1, 0, 0, 0, 4, 3, 3, 4};
  const Floats user_counts = {20, 1, 20, 20};
  const Floats popularity = {0.1F, 0.1F, 0.1F, 50};  // As a trend leaves it.
  lorank_model source = import(2, items, {});
  source.user_counts = user_counts.data();
  source.popularity = popularity.data();
  Model model(source);
  CHECK(similar_to(model, 1) == Ids{1});
  CHECK(similar_to(model, 0) == Ids{0, 2, 3});
  REQUIRE(model.attach(3, 0, 0) == LORANK_OK);
  model.add(LORANK_ITEMS, "new", {0, 1}, 30);
  model.add(LORANK_ITEMS, "blended", {0, 2}, 0);
  model.add(LORANK_ITEMS, "rare", {0, 3}, 1);
  CHECK(similar_to(model, 4) == Ids{4, 5, 3});
  CHECK(similar_to(model, 5) == Ids{5, 4, 3});
}

#if defined(LORANK_TEST_THREADS)

TEST_CASE("writing over an image takes about as long as writing into an empty buffer") {
  constexpr uint32_t count = 100000;
  const Floats items(count, 1);
  Strings ids;
  for (uint32_t item = 0; item < count; ++item) ids.add(std::to_string(item));
  lorank_model source = import(1, items, {});
  source.items.ids = ids.view();
  const support::Buffer full = write(source);
  const auto ticks = [&](const support::Buffer& buffer) {
    const std::clock_t start = std::clock();
    REQUIRE(lorank_image_write(&source, nullptr, buffer.as(), buffer.size(), nullptr) == LORANK_OK);
    return std::clock() - start;
  };
  const std::clock_t fresh = ticks(support::Buffer(full.size()));
  CHECK(ticks(full) < 2 * fresh + CLOCKS_PER_SEC / 50);
}

#endif
