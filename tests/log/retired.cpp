// A retirement outlasts the item's events.
#include "logs.hpp"

using namespace logs;

namespace {

// One night's model: trained on a view, and saved.
struct Night {
  Night(const Log& log, const lorank_model* start, const std::string& retired = "") {
    auto view_options = sized<lorank_view_options>();
    view_options.start = start;
    const View view(log, view_options);
    REQUIRE(view.status == LORANK_OK);

    lorank_ranker_options options;
    lorank_sizes sizes;
    lorank_progress progress;
    const lorank_ranker_input input = {&view.matrix, nullptr, &view.histories};
    REQUIRE(lorank_ranker_defaults(&options, sizeof options, nullptr) == LORANK_OK);
    options.rank = 4;
    REQUIRE(lorank_ranker_measure(&options, &input, 1, &sizes, nullptr) == LORANK_OK);
    const Buffer state(sizes.state), scratch(sizes.scratch);
    const lorank_workspace workspace = {scratch.as(), scratch.size(), nullptr, nullptr};
    auto* const ranker = state.as<lorank_ranker>();
    auto trained = sized<lorank_model>();
    REQUIRE(lorank_ranker_init(ranker, state.size(), &options, &input, view.start, &workspace,
                               nullptr) == LORANK_OK);
    REQUIRE(lorank_ranker_step(ranker, &input, LORANK_UNTIL_FINISHED, &workspace, &progress,
                               nullptr) == LORANK_OK);
    REQUIRE(lorank_ranker_view(ranker, &trained, nullptr) == LORANK_OK);
    REQUIRE(lorank_dataset_apply(&view, &trained, nullptr, 0, nullptr) == LORANK_OK);

    const lorank_overlay_options room = {sizeof room, 0, 0, 1};
    const Buffer overlay(LORANK_OVERLAY_SIZE(4, 0, 0, 1));
    if (!retired.empty()) {
      uint32_t item = 0;
      REQUIRE(lorank_overlay_open(overlay.as<lorank_overlay>(), overlay.size(), &trained, &room,
                                  nullptr, 0, nullptr) == LORANK_OK);
      REQUIRE(lorank_model_find(&trained, LORANK_ITEMS, text(retired), &item, nullptr) == 0);
      REQUIRE(lorank_overlay_retire(&trained, item, nullptr) == LORANK_OK);
    }
    lorank_error error;
    REQUIRE(lorank_image_write(&trained, nullptr, nullptr, 0, &error) == LORANK_SHORT_BUFFER);
    image = Buffer(error.needed);
    REQUIRE(lorank_image_write(&trained, nullptr, image.as(), image.size(), nullptr) == LORANK_OK);
    REQUIRE(lorank_model_open(&model, image.as(), image.size(), 0, nullptr) == LORANK_OK);
  }

  // What someone with no history is offered.
  Ids listed() const {
    uint32_t items[8], count = 0;
    float scores[8];
    auto query = sized<lorank_query>();
    const uint32_t offsets[] = {0, 0};
    const lorank_histories nothing = {1, 0, offsets, nullptr, nullptr, nullptr, 0};
    query.count = 1;
    query.histories = &nothing;
    const Buffer scratch(LORANK_SERVING_SCRATCH(4));
    const lorank_workspace workspace = {scratch.as(), scratch.size(), nullptr, nullptr};
    const lorank_list list = {8, items, scores, &count};
    REQUIRE(lorank_model_top(&model, &query, &list, &workspace, nullptr) == LORANK_OK);
    std::sort(items, items + count);
    const Ids all = ids_of(model.items.ids, model.items.count);
    Ids names;
    for (uint32_t place = 0; place < count; ++place) names.push_back(all[items[place]]);
    return names;
  }

  Buffer image;
  lorank_model model = sized<lorank_model>();
};

void add_for_all(Log& log, const Ids& items) {
  for (const char* user : {"ann", "bob", "cy"}) {
    for (const std::string& item : items) REQUIRE(log.add(user, item) == LORANK_OK);
  }
}

}  // namespace

TEST_CASE("a retired item stays out after a night without it, and a removed one leaves no trace") {
  Log all, fewer;
  add_for_all(all, {"axe", "diary", "mat", "stove", "tent"});
  add_for_all(fewer, {"axe", "mat", "stove"});
  const Night first(all, nullptr, "tent");
  const Night second(fewer, &first.model);
  CHECK(second.listed() == Ids{"axe", "mat", "stove"});
  REQUIRE(ids_of(second.model.items.ids, second.model.items.count) ==
          Ids{"axe", "mat", "stove", "tent"});
  std::vector<float> vector(4);
  REQUIRE(lorank_model_read(&second.model, LORANK_ITEMS, 3, 1, vector.data(), nullptr) == 0);
  CHECK(vector == std::vector<float>(4));
  CHECK(second.model.popularity[3] == 0);

  const Night third(fewer, &second.model);
  CHECK(Night(all, &third.model).listed() == Ids{"axe", "diary", "mat", "stove"});
}
