#include "logs.hpp"
#include "model/model.hpp"

using namespace logs;
using support::near;

TEST_CASE("ids are in order: plain numbers by value, and then the rest by their bytes") {
  const Ids ordered = {"0",
                       "9",
                       "10",
                       "1234567890123456789",
                       "99999999999999999999",
                       "-1",
                       "01",
                       "1.0",
                       "B",
                       "a long shared start 1",
                       "a long shared start 10",
                       "a long shared start 2",
                       "b",
                       "\xC3\xA9"};
  Log log;
  for (size_t step = 0; step < ordered.size(); ++step) {
    CHECK(log.add("u", ordered[step * 5 % ordered.size()]) == LORANK_OK);
  }
  CHECK(View(log).columns() == ordered);
}

TEST_CASE("the order of the events changes no bit of a view") {
  lorank::Random random(3);
  std::vector<uint32_t> order(600);
  for (uint32_t place = 0; place < order.size(); ++place) order[place] = place;
  auto options = sized<lorank_view_options>();
  options.half_life = 20;
  options.hold_out_last = 0.1F;
  Pairs first_pairs, first_held;
  Ids first_stories;
  std::vector<double> first_times;
  for (int trial = 0; trial < 3; ++trial) {
    Log log;
    for (const uint32_t event : order) {
      lorank::Random fields(event);
      const double time = fields.below(100);
      const std::string row = std::to_string(fields.below(8));
      const std::string column = "i" + std::to_string(fields.below(12));
      CHECK(log.add(row, column, 1 + fields.unit(), &time) == LORANK_OK);
    }
    const View view(log, options);
    const std::vector<double> times(view.histories.times,
                                    view.histories.times + view.histories.event_count);
    if (trial == 0) {
      first_pairs = view.pairs();
      first_held = view.pairs(view.held_out);
      first_stories = view.stories(view.histories);
      first_times = times;
    }
    CHECK(view.pairs() == first_pairs);
    CHECK(view.pairs(view.held_out) == first_held);
    CHECK(view.stories(view.histories) == first_stories);
    CHECK(times == first_times);
    for (uint32_t place = 1; place < order.size(); ++place) {
      std::swap(order[place], order[random.below(place + 1)]);
    }
  }
}

TEST_CASE("events under the threshold are seen, and not trained on") {
  Log log;
  const float least = 4;
  CHECK(log.add("u", "liked", 4, nullptr, &least) == LORANK_OK);
  CHECK(log.add("u", "poor", -1, nullptr, &least) == LORANK_OK);
  const View view(log);
  CHECK(view.pairs() == Pairs{{{"u", "liked"}, 4}});
  CHECK(view.pairs(view.seen) == Pairs{{{"u", "liked"}, 1}, {{"u", "poor"}, 1}});
  CHECK(view.low_count == 1);
}

TEST_CASE("values halve with each half-life before the latest event that is kept") {
  Log log;
  CHECK(log.add_at(-10, "u", "old") == LORANK_OK);
  CHECK(log.add_at(20, "u", "future") == LORANK_OK);
  CHECK(log.add_at(10, "u", "new") == LORANK_OK);
  CHECK(log.add_at(0, "v", "new") == LORANK_OK);
  auto options = sized<lorank_view_options>();
  options.half_life = 10;
  options.hold_out_last = 0.25F;
  const View view(log, options);
  CHECK(view.pairs(view.held_out) == Pairs{{{"u", "future"}, 1}});
  Pairs pairs = view.pairs();
  CHECK(pairs.size() == 3);
  CHECK(near(pairs[{"u", "old"}], 0.25));
  CHECK(near(pairs[{"v", "new"}], 0.5));
  CHECK(view.columns() == Ids{"future", "new", "old"});
  CHECK(view.stories(view.histories) == Ids{"old new", "new"});
  CHECK(view.stories(view.held_out_histories) == Ids{"future", ""});
  CHECK(view.histories.half_life == 10);

  Log untimed;
  CHECK(untimed.add("u", "i") == LORANK_OK);
  CHECK(View(untimed, options).status == LORANK_BAD_ARGUMENT);
}

TEST_CASE("a model takes its dataset's names and histories, and keeps its vectors") {
  Log log;
  for (const char* user : {"u", "v", "w"}) CHECK(log.add_at(0, user, "old") == LORANK_OK);
  for (const char* user : {"u", "v"}) CHECK(log.add_at(30, user, "new") == LORANK_OK);
  CHECK(log.add_at(30, "u", "rare") == LORANK_OK);
  auto options = sized<lorank_view_options>();
  options.half_life = 10;
  const View view(log, options);
  const Saved trained(LORANK_BPR, {"0", "1", "2"}, {"0", "1", "2"});
  lorank_model model = trained.model;
  CHECK(lorank_dataset_apply(&view, &model, nullptr, 0, nullptr) == LORANK_OK);
  CHECK(ids_of(model.items.ids, 3) == Ids{"new", "old", "rare"});
  CHECK(model.seen.entry_count == 6);
  CHECK(view.stories(model.histories) == Ids{"old new+rare", "old new", "old"});
  CHECK(model.items.rows == trained.model.items.rows);
  CHECK(model.users.rows == trained.model.users.rows);

  CHECK(log.add_at(40, "u", "later") == LORANK_OK);
  const View later(log);
  CHECK(lorank_dataset_apply(&later, &model, nullptr, 0, nullptr) == LORANK_SHAPE_MISMATCH);
}

TEST_CASE("a list of ids adds to a view's own, comes first, or is all") {
  Log log;
  for (const char* column : {"c", "a"}) CHECK(log.add("u", column) == LORANK_OK);
  const Strings listed({"c", "b"}), label_ids({"z", "c"}), labels({"Zed", "Sea"});
  auto options = sized<lorank_view_options>();
  options.columns = listed.list(LORANK_ALSO);
  options.label_count = 2;
  options.label_ids = label_ids.view();
  options.labels = labels.view();
  CHECK(View(log, options).columns() == Ids{"a", "b", "c"});
  CHECK(ids_of(View(log, options).labels, 3) == Ids{"", "", "Sea"});
  options.columns.use = LORANK_FIRST;
  CHECK(View(log, options).columns() == Ids{"c", "b", "a"});
  options.columns.use = LORANK_ONLY;
  const View only(log, options);
  CHECK(only.columns() == Ids{"c", "b"});
  CHECK(only.pairs() == Pairs{{{"u", "c"}, 1}});
  CHECK(only.unmatched_count == 1);
}

TEST_CASE("a start's factors follow their ids, and it lends no event") {
  const support::Matrix seen = {{1, 1}, {1, 0}};
  const Saved start(LORANK_BPR, {"tent", "stove"}, {"zoe", "gone"}, LORANK_WORDS, seen.view());
  Log log;
  CHECK(log.add("ann", "tent") == LORANK_OK);
  CHECK(log.add("zoe", "axe") == LORANK_OK);
  auto options = sized<lorank_view_options>();
  options.start = &start.model;
  options.columns = {start.model.items.ids, 2, LORANK_ALSO};
  const View view(log, options);
  CHECK(view.columns() == Ids{"axe", "stove", "tent"});
  const auto factors = [](const lorank_table& table) {
    std::vector<float> all;
    for (uint32_t row = 0; row < table.count; ++row) {
      const float* const first = static_cast<const float*>(table.rows) + row * table.stride;
      all.insert(all.end(), first, first + 2);
    }
    return all;
  };
  CHECK(factors(view.start->items) == std::vector<float>{0, 0, 2, 2, 1, 1});
  CHECK(factors(view.start->users) == std::vector<float>{0, 0, 10, 10});
  CHECK(view.matrix.entry_count == 2);
  CHECK(view.pairs(view.seen) == view.pairs());
  CHECK(view.absent_rows == 1);
  CHECK(view.shared_columns == 1);
}

TEST_CASE("a topic model's start keeps no stop word, and no word whose documents are gone") {
  const Saved start(LORANK_PLSA, {"fern", "moss", "secret"});
  Log log;
  CHECK(log.add_text("1", "fern moss") == LORANK_OK);
  const std::string more = "fern";
  auto options = sized<lorank_view_options>();
  options.start = &start.model;
  options.stop_words = text(more);
  const View view(log, options);
  CHECK(view.columns() == Ids{"moss"});
  REQUIRE(view.start->items.count == 1);
  CHECK(*static_cast<const float*>(view.start->items.rows) == 2);
}

TEST_CASE("a view's start needs nothing more of the model that it came from") {
  Saved start(LORANK_PLSA, {"fern", "moss"});
  float sizes[] = {0.25F, 0.75F};
  lorank::own_of(start.model).topic_sizes = sizes;
  Log log;
  CHECK(log.add_text("1", "fern moss") == LORANK_OK);
  auto options = sized<lorank_view_options>();
  options.start = &start.model;
  const View view(log, options);
  sizes[1] = 0;
  CHECK(lorank::own_of(*view.start).topic_sizes[1] == 0.75F);
}

TEST_CASE("a view has its start's stop words, unless it is given others") {
  Saved start(LORANK_PLSA, {"moss", "the"}, {"1"});
  Log log;
  CHECK(log.add_text("1", "the fern moss") == LORANK_OK);
  std::string list = "fern";
  auto options = sized<lorank_view_options>();
  options.stop_words = text(list);
  options.keep_english = 1;
  const View first(log, options);
  list.replace(0, 4, "pine");  // The dataset has a copy.
  REQUIRE(lorank_dataset_apply(&first, &start.model, nullptr, 0, nullptr) == LORANK_OK);
  const Buffer image(4096);
  auto saved = sized<lorank_model>();
  REQUIRE(lorank_image_write(&start.model, nullptr, image.as(), 4096, nullptr) == LORANK_OK);
  REQUIRE(lorank_model_open(&saved, image.as(), 4096, 0, nullptr) == LORANK_OK);

  CHECK(log.add_text("2", "pine with") == LORANK_OK);
  options = sized<lorank_view_options>();
  options.start = &saved;
  options.add = 1;
  CHECK(View(log, options).columns() == Ids{"moss", "pine", "the", "with"});
  options.stop_words = text(list);
  CHECK(View(log, options).columns() == Ids{"fern", "moss", "the"});

  options.stop_words = {};
  saved.stop_words = {"\xFF", 1};  // As in a damaged image.
  CHECK(support::says(View(log, options).error, "not UTF-8"));
}

TEST_CASE("a log that has little to do with its start is refused") {
  Log log;
  CHECK(log.add_text("1", "fern moss") == LORANK_OK);
  const auto view_from = [&](const Saved& start) {
    auto options = sized<lorank_view_options>();
    options.start = &start.model;
    return View(log, options).error;
  };
  CHECK(support::says(view_from({LORANK_BPR, {"tent"}}), "no item of the start"));
  CHECK(support::says(view_from({LORANK_PLSA, {"fern", "oak"}}), "too few for its 2 topics"));
  const Ids documents = {"1", "2", "3", "4", "5", "6", "7", "8"};
  CHECK(support::says(view_from({LORANK_PLSA, {"fern", "moss"}, documents}), "8 documents with 1"));
}

TEST_CASE("a stream's batch adds its words to all the terms of a start") {
  const Saved start(LORANK_PLSA, {"oak", "fern"}, {"1", "2", "3", "4", "5", "6", "7", "8"});
  Log log;
  CHECK(log.add_text("1", "fern moss") == LORANK_OK);
  auto options = sized<lorank_view_options>();
  options.start = &start.model;
  options.add = options.min_documents = 1;
  const View view(log, options);
  REQUIRE(view.columns() == Ids{"fern", "moss", "oak"});
  const lorank_table& terms = view.start->items;
  const auto* const rows = static_cast<const float*>(terms.rows);
  CHECK(std::vector{rows[0], rows[terms.stride], rows[2 * terms.stride]} ==
        std::vector<float>{2, 0, 1});
}

TEST_CASE("a view refuses memory that is short or that overlaps its log") {
  Log log;
  CHECK(log.add("u", "i") == LORANK_OK);
  View view(log);
  const uint64_t size = view.memory.size();
  CHECK(lorank_log_view(log.handle(), nullptr, &view, view.memory.as(), size - 1, nullptr) ==
        LORANK_SHORT_BUFFER);
  CHECK(lorank_log_view(log.handle(), nullptr, &view, log.handle(), size, nullptr) ==
        LORANK_BAD_ARGUMENT);
}
