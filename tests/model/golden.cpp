#include "model/golden.h"

#include "model/checksum.hpp"
#include "model/image.hpp"
#include "model/served.hpp"

using namespace served;

namespace {

const Floats golden_items = {1, 0, 0.5F, -0.25F, 2, 0, 0.75F, 0.75F, -1, 0, 0, 0};

template <size_t size>
lorank_model open_golden(const uint32_t (&words)[size], uint32_t isa = LORANK_ISA_BEST) {
  auto model = sized<lorank_model>();
  REQUIRE(lorank_image_verify(words, sizeof words, nullptr) == LORANK_OK);
  REQUIRE(lorank_model_open(&model, words, sizeof words, isa, nullptr) == LORANK_OK);
  return model;
}

// Writing gives the newest format, which differs from format 1 in its header and adds sections.
template <size_t size>
bool same_sections(const support::Buffer& bytes, const uint32_t (&words)[size], size_t added = 0) {
  constexpr size_t header = sizeof(lorank::ImageHeader);
  return bytes.size() == sizeof words + added &&
         std::memcmp(bytes.as<char>() + header, words + header / 4, sizeof words - header) == 0;
}

}  // namespace

TEST_CASE("the checksum has the known answer of docs/format.md") {
  CHECK(lorank::checksum("lorank model", 12) == 0xAE68D8AEF45C4BBAU);
}

TEST_CASE("the golden float32 image opens, and is written again whole") {
  const lorank_model model = open_golden(golden_float32);
  CHECK(model.kind == LORANK_BPR);
  CHECK(read(model, LORANK_ITEMS, 4) == golden_items);
  CHECK(find(model, LORANK_ITEMS, "17") == 1);
  CHECK(find(model, LORANK_USERS, "bob") == 1);
  lorank_text label;
  REQUIRE(lorank_model_name(&model, LORANK_ITEMS, 2, nullptr, &label, nullptr) == LORANK_OK);
  CHECK(string(label) == "Two");
  const Lists lists = top(model, for_users({0, 1}), 2);
  CHECK(lists.rows == Ids{2, 0, 3, 1});
  CHECK(lists.scores == Floats{1.5F, 1, 0, -2});
  CHECK(same_sections(write(model), golden_float32, lorank::cache_line));  // For user_counts.
  CHECK(std::equal(model.popularity, model.popularity + 4, Model(model, false).user_counts));
  CHECK(Model(import(3, golden_items, {})).id == model.id);
}

TEST_CASE("the golden int8 image opens, and its sketch is read on every instruction set") {
  for (const uint32_t isa : support::isas()) {
    const lorank_model model = open_golden(golden_int8, isa);
    const lorank_model full = open_golden(golden_float32);
    CHECK(model.id == full.id);
    CHECK(write(model, true) == write(full, true, true, true));
    CHECK(find(model, LORANK_ITEMS, "caf\xC3\xA9") == 2);
    const Floats vector = {1, 1, 0};
    auto query = sized<lorank_query>();
    query.count = 1;
    query.vectors = vector.data();
    const Lists lists = top(model, query, 3);
    CHECK(lists[0] == Ids{1, 2, 0});
    CHECK(support::near(lists.scores[0], 1.75, 0.01));
  }
}

TEST_CASE("the golden topic model opens") {
  const lorank_model model = open_golden(golden_topics);
  CHECK(model.kind == LORANK_PLSA);
  CHECK(model.document_prior == 0.125F);
  CHECK(read(model, LORANK_USERS, 1) == Floats{0.75F, 0.25F});
  CHECK(read(model, LORANK_ITEMS, 4) == Floats{0.5F, 0, 0.25F, 0.125F, 0.25F, 0.125F, 0, 0.75F});
  CHECK(same_sections(write(model), golden_topics));
}

TEST_CASE("the golden overlay and profile open") {
  Model model(open_golden(golden_float32));
  const std::string saved(reinterpret_cast<const char*>(golden_overlay), sizeof golden_overlay);
  REQUIRE(model.attach(1, 1, 1, saved) == LORANK_OK);
  CHECK(find(model, LORANK_USERS, "cy") == 2);
  CHECK(top(model, for_users({0}), 4)[0] == Ids{4, 0, 3});
  CHECK(model.save_overlay().size() == saved.size() + 2 * 4);  // Each row's count of users.

  const support::Buffer profile(LORANK_PROFILE_SIZE(3, 8));
  REQUIRE(lorank_profile_open(profile.as<lorank_profile>(), profile.size(), &model, 8, 0,
                              golden_profile, sizeof golden_profile, nullptr,
                              nullptr) == LORANK_OK);
  auto query = sized<lorank_query>();
  query.count = 1;
  query.profile = profile.as<lorank_profile>();
  CHECK(top(model, query, 4)[0] == Ids{4, 3});
}
