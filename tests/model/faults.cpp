// Leaks, and writes over their own input.
#include "model/mixed.hpp"
#include "plsa/fits.hpp"

using namespace served;

TEST_CASE("an items-only image has nothing of an item of one user but its row and id") {
  const Floats items = {1, 2, 3, 4, 5, 6};
  const Floats users = {1, 1};
  const Floats popularity = {2, 1, 7};
  const Strings ids = {"a", "b", "c"};
  lorank_model source = import(2, items, users);
  source.popularity = source.user_counts = popularity.data();
  source.items.ids = ids.view();
  const Model safe(write(source, false, /*items_only=*/true));
  CHECK(read(safe, LORANK_ITEMS, 3) == Floats{1, 2, 0, 0, 5, 6});
  CHECK(safe.popularity[1] == 0);
  CHECK(find(safe, LORANK_ITEMS, "b") == 1);
  auto query = sized<lorank_query>();
  query.count = 1;
  query.vectors = users.data();
  CHECK(top(safe, query, 3)[0] == Ids{2, 0});
  CHECK(read(Model(write(source, false, true, /*keep_rare=*/true)), LORANK_ITEMS, 3) == items);
}

TEST_CASE("an items-only image names no term of one document, however often that has it") {
  const support::Matrix counts = {{1, 9, 0, 1}, {1, 0, 2, 1}, {2, 0, 1, 0}};
  const Strings ids = {"common", "secret", "shared", "usual"};
  fits::Fit fit(fits::defaults(2), counts.view());
  lorank_model source = fit.finish().model();
  source.items.ids = source.items.labels = ids.view();
  const Model safe(write(source, false, true));
  CHECK((!safe.has_bytes("secret") && safe.has_bytes("shared")));
  CHECK(read(safe, LORANK_ITEMS, 1, 1) == Floats{0, 0});
  CHECK(Model(write(source, false, true, true)).has_bytes("secret"));
}

TEST_CASE("an image is not written over its own model, or over another by a repeated id") {
  const Floats items = {1, 2, 3, 4};
  const Model model(write(import(2, items, items)));
  const support::Buffer before = model.image;
  CHECK(lorank_image_write(&model, nullptr, model.image.as(), before.size(), nullptr) ==
        LORANK_BAD_ARGUMENT);
  CHECK(model.image == before);

  const Strings twice = {"a", "a"};
  lorank_model repeated = import(2, items, {});
  repeated.items.ids = twice.view();
  const support::Buffer old = write(import(2, Floats(200, 1), {}));
  const support::Buffer target = write(import(2, Floats(200, 1), {}));
  lorank_error error;
  CHECK(lorank_image_write(&repeated, nullptr, target.as(), target.size(), &error) ==
        LORANK_BAD_ARGUMENT);
  CHECK((support::says(error, "same id") && target == old));
}

TEST_CASE("a retired added item is listed when it is added again, and gives its place to another") {
  const Floats items = {1, 0};
  const Floats users = {1, 1};
  Model model(import(2, items, users));
  REQUIRE(model.attach(1, 0, 1) == LORANK_OK);
  for (const char* id : {"new", "new", "other"}) {
    CHECK(model.add(LORANK_ITEMS, id, {2, 2}) == 1);
    CHECK(top(model, for_users({0}), 2)[0] == Ids{1, 0});
    REQUIRE(lorank_overlay_retire(&model, 1, nullptr) == LORANK_OK);
    CHECK(top(model, for_users({0}), 2)[0] == Ids{0});
  }
  CHECK(find(model, LORANK_ITEMS, "new") == LORANK_NONE);
}

TEST_CASE("an instruction set that this CPU lacks is refused") {
  const Floats items = {1, 0};
  Model model(import(2, items, items));
  const Ids available = support::isas();
  for (model.isa = LORANK_ISA_SSE2; model.isa <= LORANK_ISA_WASM; ++model.isa) {
    if (std::count(available.begin(), available.end(), model.isa) != 0) continue;
    float vector[2];
    CHECK(lorank_model_read(&model, LORANK_ITEMS, 0, 1, vector, nullptr) == LORANK_UNSUPPORTED);
  }
}

TEST_CASE("an item comes first among its twins") {
  const Floats twins(2 * 30, 1);
  const Model model(import(2, twins, {}));
  const Ids item = {25};
  lorank_query query = for_users(item);
  std::swap(query.users, query.items);
  query.metric = LORANK_COSINE;
  CHECK(top(model, query, 3)[0] == Ids{25, 0, 1});
}

TEST_CASE("a mix is refused unless it is the model's own") {
  Model model(Mixed(30, 3));
  const lorank_mix copy = *model.mix;
  model.mix = &copy;
  lorank_error error;
  CHECK(lorank_model_read(&model, LORANK_ITEMS, 0, 0, nullptr, &error) == LORANK_BAD_ARGUMENT);
  CHECK(support::says(error, "not this model's"));
}

TEST_CASE("ids that are set in an open model are found, and checked for repeats") {
  const Floats items = {1, 2, 3};
  const Strings old_ids = {"a", "b", "c"}, new_ids = {"c", "x", "a"}, twice = {"a", "b", "a"};
  lorank_model source = import(1, items, {});
  source.items.ids = old_ids.view();
  Model model(source);
  model.items.ids = new_ids.view();
  CHECK(Ids{find(model, LORANK_ITEMS, "a"), find(model, LORANK_ITEMS, "x")} == Ids{2, 1});
  model.items.ids = twice.view();
  const support::Buffer target = model.image;
  CHECK(lorank_image_write(&model, nullptr, target.as(), target.size(), nullptr) ==
        LORANK_BAD_ARGUMENT);
  CHECK(target == model.image);
}

TEST_CASE("an item that is in no list yet can be retired, and an export keeps it retired") {
  const Floats items = {1, 0, 0, 1};
  const Floats user_counts = {2, 1};
  lorank_model source = import(2, items, {});
  source.user_counts = user_counts.data();
  Model model(write(source, false, /*items_only=*/true));
  REQUIRE(model.attach(0, 0, 1) == LORANK_OK);
  REQUIRE(!lorank::is_listed(model, 1));
  REQUIRE(lorank_overlay_retire(&model, 1, nullptr) == LORANK_OK);
  CHECK(lorank::is_retired(Model(model, false), 1));
}

TEST_CASE("an overlay has room to retire all of its own items, and as many others as it was told") {
  const Floats items = {1, 0, 0, 1, 1, 1};
  Model model(import(2, items, items));
  REQUIRE(model.attach(3, 1, 2) == LORANK_OK);
  model.add(LORANK_USERS, "ann", {3, 4});
  for (const char* id : {"a", "b", "c"}) model.add(LORANK_ITEMS, id, {1, 2});
  for (const uint32_t item : {3, 0, 4, 1, 5})
    REQUIRE(lorank_overlay_retire(&model, item, nullptr) == LORANK_OK);
  CHECK(lorank_overlay_retire(&model, 2, nullptr) == LORANK_FULL);
  REQUIRE(model.attach(3, 1, 2, model.save_overlay()) == LORANK_OK);
  CHECK(top(model, for_users({3}), 6)[0] == Ids{2});
  CHECK(find(model, LORANK_ITEMS, "a") == 3);
  CHECK(read(model, LORANK_USERS, 1, 3) == Floats{3, 4});
}
