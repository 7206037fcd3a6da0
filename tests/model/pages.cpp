// An image by pages, against the whole.
#include "support/pages.hpp"

#include "counts/links.hpp"
#include "model/mixed.hpp"

using namespace served;

namespace {

std::string string_of(const support::Buffer& image) {
  return {image.as<char>(), static_cast<size_t>(image.size())};
}

int32_t verify_pages(std::string image, uint32_t page_size) {
  support::Pages pages(page_size, 0);
  do {
    const auto next = static_cast<size_t>(pages.offset + pages.count);
    pages.page = &image[next];
    pages.page_size = static_cast<uint32_t>(std::min<size_t>(page_size, image.size() - next));
    pages.status = lorank_image_verify(static_cast<lorank_pages*>(&pages), LORANK_PAGED, nullptr);
  } while (pages.unfinished != 0);
  return pages.status;
}

}  // namespace

TEST_CASE("an image's pages are the whole image, in every form") {
  constexpr uint32_t item_count = 150, rank = 37;
  Mixed source(item_count, rank);
  Strings ids, labels;
  for (uint32_t item = 0; item < item_count; ++item) {
    ids.add((item % 3 == 0 ? "" : "item ") + std::to_string(item * 77 % item_count));
    labels.add(std::string(item % 50 == 0 ? 300 : item % 5, 'x'));
    if (item % 11 == 0) source.counts[item] = 1;
  }
  source.items.ids = ids.view();
  source.items.labels = labels.view();
  Model small(source, true);
  REQUIRE(small.attach(2, 2, 2) == LORANK_OK);
  small.add(LORANK_ITEMS, "added", Floats(rank, 0.5F), 3);
  small.add(LORANK_USERS, "ann", Floats(rank, 2));
  REQUIRE(lorank_overlay_retire(&small, 4, nullptr) == LORANK_OK);

  for (const lorank_model* model :
       {static_cast<lorank_model*>(&source), static_cast<lorank_model*>(&small)}) {
    for (uint32_t form = 0; form < 8; ++form) {
      CAPTURE(form);
      const lorank_image_options options = {sizeof options, form % 2, form >= 2, form / 2 == 2,
                                            form >= 4};
      const std::string whole =
          string_of(write(*model, form % 2 != 0, form >= 2, form / 2 == 2, form >= 4));
      for (const auto& [page_size, budget] : {std::pair(128, 0), {136, 1}, {4096, 1}}) {
        support::Pages pages(page_size, budget, item_count + 1, Mixed::user_count + 1);
        CHECK((whole == pages.all([&](lorank_pages* given) {
          return lorank_image_write(model, &options, given, LORANK_PAGED, nullptr);
        })));
        const size_t page_count = (whole.size() + page_size - 1) / page_size;
        CHECK((pages.call_count == page_count) == (budget == 0));
      }
    }
  }
}

TEST_CASE("an image holds all the links that a trainer may give an item") {
  Mixed source(lorank::most_links, 3);
  lorank::Mix& mix = source.parts();
  for (uint32_t item = 0; item < mix.item_count; ++item) {
    mix.links().in(&mix)[item] = lorank::Link::of(item, false, 1, 1);
    mix.link_offsets().in(&mix)[item + 1] = mix.item_count;
  }
  CHECK(mix_of(Model(source)).link_count == lorank::most_links);
}

TEST_CASE("a repeated id is refused before the first page") {
  const Floats items = {1, 2, 3};
  const Strings twice = {"a", "b", "a"};
  lorank_model model = import(1, items, {});
  model.items.ids = twice.view();
  lorank_error error;
  support::Pages pages(128, 1, 3, 0);
  const auto write_page = [&](lorank_pages* given) {
    return lorank_image_write(&model, nullptr, given, LORANK_PAGED, &error);
  };
  CHECK(pages.all(write_page).empty());
  CHECK(support::says(error, "same id"));
  pages.scratch_size = 0;
  CHECK(pages.all(write_page).empty());
  CHECK((pages.status == LORANK_SHORT_BUFFER && error.needed <= LORANK_PAGES_SCRATCH(3, 0)));
}

TEST_CASE("pages verify as the whole does, and any damage or cut is found") {
  const Floats items(40, 1);
  const std::string image = string_of(write(import(4, items, items)));
  for (const uint32_t page_size : {128, 200, 4096}) {
    CHECK(verify_pages(image, page_size) == LORANK_OK);
    CHECK(verify_pages(image + "what follows", page_size) == LORANK_OK);
    for (size_t place = 0; place < image.size(); ++place) {
      std::string changed = image;
      changed[place] ^= 4;
      REQUIRE(verify_pages(changed, page_size) != LORANK_OK);
      REQUIRE(verify_pages(image.substr(0, place), page_size) == LORANK_CORRUPT);
    }
  }
}
