#include "model/image.hpp"

#include "model/ids.hpp"
#include "model/model.hpp"
#include "model/served.hpp"

using namespace served;

namespace {

// A small model with every optional section.
struct Catalogue : lorank_model {
  Floats item_rows = support::random_rows(4, 3, 3, 1);
  Floats user_rows = support::random_rows(2, 3, 3, 2);
  Floats counts = {2, 0, 1, 1};
  Strings item_ids = {"0002844", "2844", "", "caf\xC3\xA9"};
  Strings labels = {"One", "", "Three", "Four"};
  Strings user_ids = {"ann", "0"};
  support::Matrix history = {{1, 0, 1, 0}, {1, 0, 0, 1}};

  Catalogue() : lorank_model() {
    static_cast<lorank_model&>(*this) = import(3, item_rows, user_rows);
    items.ids = item_ids.view();
    items.labels = labels.view();
    users.ids = user_ids.view();
    popularity = counts.data();
    seen = history.view();
    user_counts = counts.data();
  }
};

// Every section is read, through each call that reads it.
void use(const lorank_model& model) {
  for (const uint32_t side : {LORANK_ITEMS, LORANK_USERS}) {
    const uint32_t count = lorank::row_count(model, side);
    read(model, side, count);
    for (uint32_t row = 0; row < count; ++row) {
      lorank_text id;
      lorank_text label;
      CHECK(lorank_model_name(&model, side, row, &id, &label, nullptr) == LORANK_OK);
      CHECK(string(label).size() <= 12);
      const uint32_t found = find(model, side, string(id));
      CHECK((found < count || found == LORANK_NONE));
      if (side == LORANK_USERS)
        CHECK(top(model, for_users({row}), 9).counts[0] <= model.items.count);
    }
  }
}

}  // namespace

TEST_CASE("an image keeps the factors, names and settings") {
  const Catalogue source;
  const Model model(source);
  CHECK(lorank_image_verify(model.image.as(), model.image.size(), nullptr) == LORANK_OK);
  CHECK(read(model, LORANK_ITEMS, 4) == source.item_rows);
  CHECK(read(model, LORANK_USERS, 1, 1) == Floats(&source.user_rows[3], &source.user_rows[3] + 3));
  CHECK(Floats(model.popularity, model.popularity + 4) == source.counts);
  CHECK(Ids(model.seen.columns, model.seen.columns + 4) == source.history.columns);
  CHECK(Floats(model.user_counts, model.user_counts + 4) == source.counts);
  CHECK(model.isa == support::isas()[0]);
  lorank_text id;
  lorank_text label;
  REQUIRE(lorank_model_name(&model, LORANK_ITEMS, 0, &id, &label, nullptr) == LORANK_OK);
  CHECK(string(id) == "0002844");
  CHECK(string(label) == "One");
  REQUIRE(lorank_model_name(&model, LORANK_USERS, 1, nullptr, &label, nullptr) == LORANK_OK);
  CHECK(label.size == 0);
}

TEST_CASE("save, load and memcpy change nothing") {
  for (const bool int8 : {false, true}) {
    const Model model(Catalogue(), int8);
    CHECK(write(model, int8) == model.image);
    // A copy that is aligned to 4 bytes and no more, in a larger partition.
    const support::Buffer moved(model.image.size() + 100);
    std::memcpy(moved.as<char>() + 4, model.image.as(), model.image.size());
    auto copy = sized<lorank_model>();
    REQUIRE(lorank_model_open(&copy, moved.as<char>() + 4, moved.size() - 4, 0, nullptr) == 0);
    CHECK(lorank_image_verify(moved.as<char>() + 4, moved.size() - 4, nullptr) == LORANK_OK);
    CHECK(top(copy, for_users({0, 1}), 3) == top(model, for_users({0, 1}), 3));
  }
}

TEST_CASE("a trainer's view, its import and every export have one model id") {
  const Floats padded = support::random_rows(6, 3, 8);
  Floats norms(6);
  lorank_model view = import(3, {}, {});
  view.isa = support::isas()[0];
  view.items.count = 4;
  view.items.rows = padded.data();
  view.users.count = 2;
  view.users.rows = &padded[32];
  lorank::finish_view(view, norms.data());
  const Floats items = read(view, LORANK_ITEMS, 4);
  const Model model(view);
  CHECK(top(view, for_users({0, 1}), 4) == top(model, for_users({0, 1}), 4));
  CHECK(model.id == view.id);
  CHECK(Model(import(3, items, {}), true).id == view.id);
  CHECK(Model(Model(view, true), false).id == view.id);
  Floats other = items;
  other.back() = std::nextafter(other.back(), 2.0F);
  CHECK(Model(import(3, other, {})).id != view.id);

  const Strings ids = {"d", "c", "b", "a"};
  view.items.ids = ids.view();
  CHECK(find(view, LORANK_ITEMS, "b") == 2);
  CHECK(find(view, LORANK_ITEMS, "e") == LORANK_NONE);
}

TEST_CASE("int8 is within half a unit of each value") {
  for (const uint32_t rank : support::ranks) {
    Floats items = uneven_rows(9, rank, rank);
    std::fill_n(items.begin(), rank, 0);
    const Model model(import(rank, items, {}), true);
    const Floats stored = read(model, LORANK_ITEMS, 9);
    for (size_t i = 0; i < items.size(); ++i) {
      const float scale = model.items.scales[i / rank];
      REQUIRE(std::abs(stored[i] - items[i]) <= 0.5001F * scale);
      REQUIRE(scale <= 1.0F / 127);
    }
    const float* last = &stored[8 * rank];
    CHECK(support::near(lorank::rows_of(model, LORANK_ITEMS).norms[8],
                        std::sqrt(dot(last, last, rank))));
    CHECK(read(Model(model, false), LORANK_ITEMS, 9) == stored);
  }
}

TEST_CASE("an items-only image has no users and no histories") {
  const support::Buffer image = write(Catalogue(), true, true);
  auto model = sized<lorank_model>();
  REQUIRE(lorank_model_open(&model, image.as(), image.size(), 0, nullptr) == LORANK_OK);
  CHECK(model.items.count == 4);
  CHECK(model.users.count == 0);
  CHECK(model.seen.offsets == nullptr);
  CHECK(std::string(image.as<char>(), image.size()).find("ann") == std::string::npos);
}

TEST_CASE("ids are found by their exact spelling, and by key") {
  const Model model((Catalogue()));
  CHECK(find(model, LORANK_ITEMS, "0002844") == 0);
  CHECK(find(model, LORANK_ITEMS, "2844") == 1);
  CHECK(find(model, LORANK_ITEMS, "") == 2);
  CHECK(find(model, LORANK_ITEMS, "1") == LORANK_NONE);
  CHECK(find(model, LORANK_USERS, "0") == 1);

  const Floats rows(3000, 1);
  lorank_model source = import(1, rows, rows);
  Strings ids;
  for (uint32_t row = 0; row < 3000; ++row)
    ids.add((row % 2 ? "id" : "") + std::to_string(row ^ 2));
  source.items.ids = ids.view();
  const Model large(source);
  for (uint32_t row = 0; row < 3000; row += 7) {
    CHECK(find(large, LORANK_ITEMS, string(lorank::text_of(ids.view(), row))) == row);
    CHECK(lorank::find_row(large, LORANK_ITEMS, lorank::key_of(large, LORANK_ITEMS, row)) == row);
  }
  // Without ids a row's id is its number, and so is its key.
  CHECK(find(large, LORANK_USERS, "2999") == 2999);
  for (const char* id : {"3000", "07", "-1", "1 ", "", "4294967297"}) {
    CHECK(find(large, LORANK_USERS, id) == LORANK_NONE);
  }
  CHECK(lorank::find_row(large, LORANK_ITEMS, lorank::key_of(large, LORANK_USERS, 8)) == 10);
}

TEST_CASE("a model that cannot be written is refused with the cause") {
  const support::Buffer image(write(Catalogue()).size());
  const auto refused = [&](auto spoil, int32_t status, const char* words) {
    Catalogue model;
    spoil(model);
    lorank_error error;
    CHECK(lorank_image_write(&model, nullptr, image.as(), image.size(), &error) == status);
    CHECK_MESSAGE(support::says(error, words), std::string(error.reason));
  };
  refused([](Catalogue& m) { m.size = 0; }, LORANK_BAD_ARGUMENT, "size");
  refused([](Catalogue& m) { m.kind = 0; }, LORANK_BAD_ARGUMENT, "kind");
  refused([](Catalogue& m) { m.rank = 1025; }, LORANK_BAD_ARGUMENT, "rank");
  refused([](Catalogue& m) { m.items.stride = 2; }, LORANK_BAD_ARGUMENT, "stride");
  refused([](Catalogue& m) { m.users.count = ~0U; }, LORANK_TOO_LARGE, "limit");
  refused([](Catalogue& m) { m.item_rows[7] = NAN; }, LORANK_BAD_ARGUMENT, "vector 2");
  refused([](Catalogue& m) { m.kind = LORANK_PLSA; }, LORANK_BAD_ARGUMENT, "negative");
  refused([](Catalogue& m) { m.counts[1] = INFINITY; }, LORANK_BAD_ARGUMENT, "popularity");
  refused([](Catalogue& m) { m.labels.offsets[4] = 99; }, LORANK_BAD_ARGUMENT, "row 3");
  refused([](Catalogue& m) { m.history.columns[3] = 4; }, LORANK_BAD_MATRIX, "row 1");
  refused([](Catalogue& m) { m.seen.column_count = 5; }, LORANK_SHAPE_MISMATCH, "2 x 5");
  lorank_error error;
  const Catalogue sound;
  CHECK(lorank_image_write(&sound, nullptr, image.as(), image.size() - 1, &error) ==
        LORANK_SHORT_BUFFER);
  CHECK(error.needed == image.size());
  CHECK(image == support::Buffer(image.size()));

  const Strings twice = {"a", "b", "c", "b"};
  refused([&](Catalogue& m) { m.items.ids = twice.view(); }, LORANK_BAD_ARGUMENT,
          "row 3 has the same id as row 1");
  CHECK(image == support::Buffer(image.size()));
}

TEST_CASE("a misaligned, short or newer image is refused, and the model is untouched") {
  const support::Buffer image = write(Catalogue());
  auto model = sized<lorank_model>();
  lorank_error error;
  CHECK(lorank_model_open(&model, image.as<char>() + 2, 99, 0, &error) == LORANK_BAD_ARGUMENT);
  CHECK(lorank_model_open(&model, nullptr, 99, 0, &error) == LORANK_BAD_ARGUMENT);
  CHECK(lorank_model_open(&model, image.as(), image.size(), 99, &error) == LORANK_UNSUPPORTED);
  for (size_t size = 1; size < image.size(); ++size) {
    // An allocation of its own, so that a sanitizer sees any read past it.
    const std::vector<char> cut(image.as<char>(), image.as<char>() + size);
    REQUIRE(lorank_model_open(&model, cut.data(), size, 0, &error) == LORANK_CORRUPT);
    REQUIRE(lorank_image_verify(cut.data(), size, &error) == LORANK_CORRUPT);
  }
  CHECK(support::says(error, "cut short"));
  image.as<lorank::ImageHeader>()->version = 7;
  CHECK(lorank_model_open(&model, image.as(), image.size(), 0, &error) == LORANK_UNSUPPORTED);
  CHECK(support::says(error, "format 7 and this library reads"));
  CHECK(model.rank == 0);
}

TEST_CASE("any changed byte fails verification, and an image that still opens is safe") {
  for (const bool int8 : {false, true}) {
    const support::Buffer image = write(Catalogue(), int8);
    std::vector<char> bytes(image.as<char>(), image.as<char>() + image.size());
    for (char& byte : bytes) {
      for (const char flip : {'\x01', '\xFF'}) {
        byte ^= flip;
        REQUIRE(lorank_image_verify(bytes.data(), bytes.size(), nullptr) != LORANK_OK);
        auto model = sized<lorank_model>();
        if (lorank_model_open(&model, bytes.data(), bytes.size(), 0, nullptr) == 0) use(model);
        byte ^= flip;
      }
    }
  }
}

TEST_CASE("rows and names are given only for rows that exist") {
  const Model model((Catalogue()));
  Floats vectors(12, 7);
  lorank_error error;
  CHECK(lorank_model_read(&model, LORANK_ITEMS, 1, 4, vectors.data(), &error) != LORANK_OK);
  CHECK(support::says(error, "item 4 is not among the model's 4"));
  CHECK(lorank_model_read(&model, LORANK_ITEMS, 2, ~0U, vectors.data(), &error) != LORANK_OK);
  CHECK(lorank_model_read(&model, LORANK_ITEMS, ~0U, 2, vectors.data(), &error) != LORANK_OK);
  CHECK(lorank_model_read(&model, 2, 0, 1, vectors.data(), &error) != LORANK_OK);
  CHECK(vectors == Floats(12, 7));
  CHECK(lorank_model_name(&model, LORANK_USERS, 2, nullptr, nullptr, &error) != LORANK_OK);
  CHECK(lorank_model_find(&model, LORANK_USERS, {"ann", 3}, nullptr, &error) != LORANK_OK);
}
