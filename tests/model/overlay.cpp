#include "model/checksum.hpp"
#include "model/served.hpp"

using namespace served;

namespace {

const Floats own_items = {1, 0, 0, 1, -1, 0};
const Floats own_users = {1, 0.5F};

// Three items and a user of the model's own, two items and a user added, and two items retired.
struct Grown : Model {
  explicit Grown(bool int8 = false) : Model(import(2, own_items, own_users), int8) {
    REQUIRE(attach(2, 1, 2) == LORANK_OK);
    CHECK(add(LORANK_ITEMS, "new", {2, 2}) == 3);
    CHECK(add(LORANK_ITEMS, std::string(LORANK_OVERLAY_ID_BYTES, 'x'), {9, 9}) == 4);
    CHECK(add(LORANK_USERS, "new", {-1, 0}) == 1);
    for (const uint32_t item : {4, 1, 4}) CHECK(lorank_overlay_retire(this, item, nullptr) == 0);
  }
};

void check_grown(const lorank_model& model) {
  const Lists lists = top(model, for_users({0, 1}), 5);
  CHECK(lists[0] == Ids{3, 0, 2});
  CHECK(lists[1] == Ids{2, 0, 3});
  CHECK(find(model, LORANK_ITEMS, "2") == 2);
  CHECK(find(model, LORANK_ITEMS, "new") == 3);
  CHECK(find(model, LORANK_ITEMS, "3") == LORANK_NONE);
  CHECK(find(model, LORANK_USERS, "new") == 1);
  lorank_text id;
  REQUIRE(lorank_model_name(&model, LORANK_ITEMS, 3, &id, nullptr, nullptr) == LORANK_OK);
  CHECK(string(id) == "new");
  CHECK(read(model, LORANK_ITEMS, 2, 2) == Floats{-1, 0, 2, 2});
}

}  // namespace

TEST_CASE("every call sees added rows, and no list has a retired item") {
  for (const bool int8 : {false, true}) {
    Grown model(int8);
    check_grown(model);
    const Ids users = {0};
    const Ids allow = {1, 3, 4};
    lorank_query query = for_users(users);
    query.allow = allow.data();
    query.allow_count = 3;
    CHECK(top(model, query, 5)[0] == Ids{3});

    CHECK(model.add(LORANK_USERS, "new", {0, 0}) == 1);
    CHECK(top(model, for_users({1}), 5)[0] == Ids{0, 2, 3});
  }
}

TEST_CASE("added rows rank as the model's own do, alone and in a batch") {
  for (const uint32_t rank : support::ranks) {
    const Floats items = uneven_rows(150, rank, 1);
    const Floats users = uneven_rows(20, rank, 2);
    Model model(import(rank, Floats(items.begin(), items.begin() + 70 * rank), users));
    REQUIRE(model.attach(80, 0, 0) == LORANK_OK);
    for (uint32_t row = 70; row < 150; ++row) {
      const float* vector = &items[row * rank];
      model.add(LORANK_ITEMS, std::to_string(row), {vector, vector + rank});
    }
    const Model whole(import(rank, items, users));
    CHECK(top(model, for_users(up_to(20)), 10) == top(whole, for_users(up_to(20)), 10));
    CHECK(top(model, for_users({3}), 10) == top(whole, for_users({3}), 10));
    CHECK(Model(model, false).items.ids.offsets == nullptr);
  }
}

TEST_CASE("an overlay survives saving, moving and export") {
  Grown grown;
  const std::string saved = grown.save_overlay();
  Model rebooted(import(2, own_items, own_users), true);
  REQUIRE(rebooted.attach(5, 5, 5, saved + "the rest of a flash page") == LORANK_OK);
  check_grown(rebooted);
  CHECK(rebooted.save_overlay() == saved);

  const support::Buffer moved = grown.overlay_memory;
  grown.overlay_memory = support::Buffer(moved.size());
  grown.overlay = moved.as<lorank_overlay>();
  check_grown(grown);

  const support::Matrix seen = {{0, 0, 0}};
  grown.seen = seen.view();
  for (const bool int8 : {false, true}) {
    Model exported(grown, int8);
    check_grown(exported);
    check_grown(Model(exported, int8));
    CHECK(exported.id == grown.id);
    CHECK(exported.attach(5, 5, 5, saved) == LORANK_WRONG_MODEL);
  }
}

TEST_CASE("a full overlay or a bad row is refused, and nothing changes") {
  Grown model;
  REQUIRE(lorank_overlay_retire(&model, 2, nullptr) == LORANK_OK);  // The last place for those.
  const support::Buffer before = model.overlay_memory;
  lorank_error error;
  const auto add = [&](uint32_t side, const std::string& id, float value) {
    const Floats vector = {1, value};
    return lorank_overlay_add(&model, side, text(id), vector.data(), 0, nullptr, &error);
  };
  CHECK(add(LORANK_USERS, "more", 1) == LORANK_FULL);
  CHECK(lorank_overlay_retire(&model, 0, &error) == LORANK_FULL);
  CHECK(lorank_overlay_retire(&model, 5, &error) == LORANK_BAD_ARGUMENT);
  CHECK(add(LORANK_ITEMS, "new", NAN) == LORANK_BAD_ARGUMENT);
  CHECK(add(LORANK_ITEMS, "", 1) == LORANK_BAD_ARGUMENT);
  CHECK(add(LORANK_ITEMS, std::string(41, 'x'), 1) == LORANK_BAD_ARGUMENT);
  CHECK(add(LORANK_USERS, "0", 1) == LORANK_FULL);  // A row of the model's own needs a place too.

  lorank_overlay_options options = {sizeof options, 2, 1, 2};
  const auto open = [&](uint64_t size) {
    return lorank_overlay_open(model.overlay, size, &model, &options, nullptr, 0, &error);
  };
  CHECK(open(before.size() - 1) == LORANK_SHORT_BUFFER);
  CHECK(error.needed == before.size());
  options.user_capacity = LORANK_MAX_OVERLAY_ROWS + 1;
  CHECK(open(before.size()) == LORANK_TOO_LARGE);
  CHECK(model.overlay_memory == before);

  Model other(import(2, {1, 2}, {}));
  CHECK(lorank_overlay_retire(&other, 0, &error) == LORANK_BAD_ARGUMENT);
  other.overlay = model.overlay;
  CHECK(lorank_overlay_retire(&other, 0, &error) == LORANK_BAD_ARGUMENT);
  CHECK(support::says(error, "not this model's"));
}

TEST_CASE("a saved overlay is refused if it is damaged, too large or another model's") {
  const std::string saved = Grown().save_overlay();
  Model model(import(2, own_items, own_users));
  lorank_error error;
  for (size_t place = 1; place < saved.size(); ++place) {
    REQUIRE(model.attach(2, 1, 2, saved.substr(0, place)) == LORANK_CORRUPT);
    std::string changed = saved;
    changed[place] ^= 0x40;
    REQUIRE(model.attach(2, 1, 2, changed) != LORANK_OK);
  }
  CHECK(model.attach(1, 1, 2, saved, &error) == LORANK_FULL);
  CHECK(support::says(error, "2 items, 1 users and 2 retired"));
  CHECK(Model(import(2, {1, 0, 0, 1, -1, 1}, {})).attach(2, 1, 2, saved) == LORANK_WRONG_MODEL);

  // With a checksum to match: the version, a retired item, an id's size and a factor.
  for (const size_t place : {16, 48, 56, 100}) {
    std::string forged = saved;
    std::memset(&forged[place], 0xFF, 4);
    const uint64_t sum = lorank::checksum(&forged[16], forged.size() - 16);
    std::memcpy(&forged[8], &sum, sizeof sum);
    CHECK(model.attach(2, 1, 2, forged) != LORANK_OK);
    CHECK(model.overlay == nullptr);
    CHECK(model.overlay_memory == support::Buffer(model.overlay_memory.size()));
  }
}

TEST_CASE("a query can list the retired items, and none that are only unknown or hidden") {
  const Floats items = {1, 0, 0, 1, 1, 1, 2, 1};
  const Floats user_counts = {2, 1, 2, 2};
  lorank_model source = import(2, items, {});
  source.user_counts = user_counts.data();
  Model model(write(source, false, /*items_only=*/true));
  REQUIRE(model.attach(2, 0, 1) == LORANK_OK);
  model.add(LORANK_ITEMS, "kept", {1, 1});
  for (const uint32_t item : {model.add(LORANK_ITEMS, "gone", {1, 1}), uint32_t{2}})
    REQUIRE(lorank_overlay_retire(&model, item, nullptr) == LORANK_OK);
  const Floats anyone(2 * 8, 1);
  auto query = sized<lorank_query>();
  query.vectors = anyone.data();
  query.retired = 1;
  for (const uint32_t count : {1, 8}) {
    query.count = count;
    CHECK(top(model, query, 6)[count - 1] == Ids{2, 5});
    CHECK(top(Model(model, false), query, 6)[count - 1] == Ids{2, 5});
  }
}
