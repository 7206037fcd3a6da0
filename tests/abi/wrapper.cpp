#include "lorank.hpp"
#include "support/support.hpp"

namespace {

lorank::Storage<1 << 16> state;
lorank::Storage<1 << 17> scratch;

}  // namespace

TEST_CASE("the C++ wrapper trains, exports, serves and personalises in static storage") {
  const support::Matrix data = support::planted(60, 40, 2, 0.5F, 0);
  const lorank_matrix interactions = lorank::matrix(40, data.offsets, data.columns);
  lorank::Ranker ranker({&interactions, nullptr, nullptr});
  ranker.options.rank = 8;
  lorank_sizes sizes;
  REQUIRE(bool(ranker.measure(sizes)));
  CHECK(ranker.init({state, static_cast<size_t>(sizes.state - 1)}, scratch).needed == sizes.state);
  REQUIRE(bool(ranker.init(state, scratch)));
  REQUIRE(bool(ranker.step()));
  CHECK(ranker.progress.finished == 1);

  lorank::Model model;
  REQUIRE(bool(ranker.view(model)));
  CHECK(model.seen.columns == interactions.columns);
  std::vector<uint32_t> image(model.write({}, true).needed / 4);
  REQUIRE(bool(model.write(image, true)));
  REQUIRE(bool(model.open(image)));

  lorank::Scratch<8> small;
  lorank::List<5> list;
  const auto all_odd = [&] {
    return std::count_if(list.begin(), list.end(), [](uint32_t item) { return item % 2; }) == 5;
  };
  REQUIRE(bool(model.recommend(1, list, small)));
  CHECK(all_odd());
  REQUIRE(bool(model.similar(3, list, small)));
  CHECK(list.rows[0] == 3);

  lorank::Profile<8, 4> profile;
  const uint32_t liked[] = {1, 3, 5, 7};
  REQUIRE(bool(profile.open(model, small)));
  REQUIRE(bool(profile.update(model, liked, small)));
  char saved[512];
  uint64_t written = 0;
  REQUIRE(bool(profile.save(saved, written)));
  REQUIRE(bool(profile.open(model, small, 0, saved)));
  REQUIRE(bool(model.recommend(*profile, list, small)));
  CHECK(all_odd());

  lorank::Overlay<8, 1, 0, 1> overlay;
  const uint32_t offsets[] = {0, 4};
  float vector[8];
  uint32_t row = 0;
  REQUIRE(bool(overlay.open(model)));
  REQUIRE(bool(model.fold(LORANK_ITEMS, lorank::matrix(60, offsets, liked), vector, small)));
  CHECK(!model.add(LORANK_ITEMS, "new", {vector, 7}, 4, row));
  REQUIRE(bool(model.add(LORANK_ITEMS, "new", vector, 4, row)));
  REQUIRE(bool(model.retire(0)));
  REQUIRE(bool(overlay.save(saved, written)));
  REQUIRE(bool(overlay.open(model, saved)));
  REQUIRE(bool(model.find(LORANK_ITEMS, "new", row)));
  CHECK(model.id_of(LORANK_ITEMS, row) == "new");
  CHECK(model.label_of(LORANK_ITEMS, row).empty());
}

TEST_CASE("the C++ wrapper learns from histories, and says why an item comes next") {
  // Each user goes four steps round a ring of 12 items.
  support::Matrix data;
  std::vector<uint32_t> events;
  for (uint32_t user = 0; user < 48; ++user) {
    std::vector<float> row(12);
    for (uint32_t step = 0; step < 4; ++step) row[events.emplace_back((user + step) % 12)] = 1;
    data.add_row(row);
  }
  const lorank_matrix interactions = data.view();
  const lorank_histories all = lorank::histories(data.offsets, events);
  lorank::Ranker ranker({&interactions, nullptr, &all});
  ranker.options.rank = 4;
  lorank::Model model;
  REQUIRE(bool(ranker.init(state, scratch)));
  REQUIRE(bool(ranker.step()));
  REQUIRE(bool(ranker.view(model)));
  model.seen = interactions;
  model.histories = all;

  lorank::List<1> list;
  const uint32_t offsets[] = {0, 2};
  const uint32_t clicks[] = {7, 8};
  const lorank_histories lately = lorank::histories(offsets, clicks);
  REQUIRE(bool(model.recommend(lately, list, scratch)));
  CHECK(list.rows[0] == 9);
  REQUIRE(bool(model.explain(lately, 9, list, scratch)));
  CHECK(list.rows[0] == 8);
  REQUIRE(bool(model.explain(0, 4, list, scratch)));
  CHECK(list.rows[0] == 3);
  auto query = lorank::sized<lorank_query>();
  query.histories = &lately;
  REQUIRE(bool(model.explain(0, 9, list, scratch, query)));
  CHECK(list.rows[0] == 8);

  const float one_value[] = {1};
  const lorank_histories uneven = lorank::histories(offsets, clicks, one_value);
  CHECK(!model.recommend(uneven, list, scratch));
  CHECK(!lorank::Ranker({&interactions, nullptr, &uneven}).init(state, scratch));
}

TEST_CASE("the C++ wrapper fits topics, and refuses spans that do not fit") {
  const uint32_t offsets[] = {0, 2, 3};
  const uint32_t columns[] = {0, 1, 2};
  const float values[] = {20, 10, 30};
  const lorank_matrix counts = lorank::matrix(3, offsets, columns, values);
  lorank::Plsa plsa(counts);
  plsa.options.topic_count = 2;
  CHECK(!plsa.step());
  REQUIRE(bool(plsa.init(state, scratch)));
  REQUIRE(bool(plsa.step()));
  lorank::Model model;
  REQUIRE(bool(plsa.view(model)));
  float mixtures[4];
  REQUIRE(bool(model.infer(counts, mixtures, scratch)));
  CHECK(std::abs(mixtures[0] - mixtures[2]) > 0.9F);
  CHECK(!model.infer(counts, {mixtures, 3}, scratch));
  CHECK(!model.infer(lorank::matrix(3, offsets, columns, {values, 2}), mixtures, scratch));
}
