#include "plsa/fits.hpp"

using namespace fits;

namespace {

lorank_model open(const Buffer& image) {
  auto model = served::sized<lorank_model>();
  REQUIRE(lorank_model_open(&model, image.as(), image.size(), LORANK_ISA_BEST, nullptr) == 0);
  return model;
}

}  // namespace

TEST_CASE("one document is inferred within the serving scratch, as in a batch, at each precision") {
  const Matrix counts = support::planted(8, 300, 2, 0.8F, 0.1F);
  for (const uint32_t rank : {2, 16, 50}) {
    lorank_plsa_options options = defaults(rank);
    options.pass_limit = 40;  // Until the topics have parted, rounding can pick between twins.
    Fit fit(options, counts.view());
    const Matrix pair = slice(counts, 0, 2);
    const Floats exact = infer(fit.finish().model(), pair.view());
    for (const bool int8 : {false, true}) {
      const Buffer image = served::write(fit.model(), int8, true);
      const lorank_model model = open(image);
      const Floats batch = infer(model, pair.view());
      CHECK(all_near(batch, exact, int8 ? 0.002 : 0));

      const Matrix first = slice(counts, 0, 1);
      const lorank_matrix one = first.view();
      const Buffer scratch(LORANK_SERVING_SCRATCH(rank));
      const lorank_workspace work = scratch.workspace();
      Floats mixture(rank);
      lorank_fit scored;
      CHECK(lorank_model_infer(&model, &one, mixture.data(), &work, nullptr) == LORANK_OK);
      CHECK(std::equal(mixture.begin(), mixture.end(), batch.begin()));
      CHECK(lorank_model_score(&model, &one, mixture.data(), &scored, &work, nullptr) == LORANK_OK);
      CHECK((scored.perplexity > 100 && scored.perplexity < 300 && scored.explained == 1));
    }
  }
}

TEST_CASE("empty documents and unknown words get the prior, and unknown words are counted") {
  const Matrix seen = {{2, 1, 0, 0}, {0, 0, 3, 0}};
  const Matrix fresh = {{0, 0, 0, 0}, {0, 0, 0, 5}, {0, 0, 2, 4}, {0, 0, 2, 0}};
  for (const lorank_plsa_options& options : {defaults(2), textbook(2)}) {
    Fit fit(options, seen.view());
    const lorank_model model = fit.finish().model();
    const Floats mixtures = infer(model, fresh.view());
    CHECK(all_near(Floats(mixtures.begin(), mixtures.begin() + 4), {.5, .5, .5, .5}));
    CHECK(mixtures[4] == mixtures[6]);
    const lorank_fit scored = score(model, fresh.view(), mixtures.data());
    CHECK((scored.token_count == 4 && scored.unknown_count == 9));
    CHECK(scored.perplexity < 1.2);
    CHECK(score(model, slice(fresh, 0, 2).view(), mixtures.data()).perplexity == 1);
  }
}

TEST_CASE("each topic's terms are those of a full sort, without unknown ones") {
  Matrix counts = support::planted(20, 30, 3, 0.7F, 0.2F);
  ++counts.column_count;
  Fit fit(defaults(11), counts.view());
  fit.finish();
  for (const bool int8 : {false, true}) {
    const Buffer image = served::write(fit.model(), int8);
    const lorank_model model = open(image);
    Floats topics(31 * 11);
    REQUIRE(lorank_model_read(&model, LORANK_ITEMS, 0, 31, topics.data(), nullptr) == LORANK_OK);
    for (const uint32_t capacity : {5, 40}) {
      served::Ids terms(11 * capacity);
      Floats scores(terms.size());
      uint32_t sizes[11];
      const lorank_list list{capacity, terms.data(), scores.data(), sizes};
      auto summary = served::sized<lorank_topic_summary>();
      summary.likeliest = &list;
      const Buffer scratch(1024);  // A microcontroller needs none.
      const lorank_workspace work = scratch.workspace();
      REQUIRE(lorank_model_summarise(&model, nullptr, &summary, &work, nullptr) == LORANK_OK);
      for (uint32_t topic = 0; topic < 11; ++topic) {
        std::vector<std::pair<float, uint32_t>> sorted;
        for (uint32_t term = 0; term < 30; ++term)
          sorted.emplace_back(-topics[term * 11 + topic], term);
        std::sort(sorted.begin(), sorted.end());
        REQUIRE(sizes[topic] == std::min<uint32_t>(capacity, 30));
        for (uint32_t place = 0; place < sizes[topic]; ++place) {
          const size_t index = topic * capacity + place;
          CHECK(std::make_pair(-scores[index], terms[index]) == sorted[place]);
        }
      }
    }
  }
}

TEST_CASE("documents of another shape and models of another kind are refused") {
  const Matrix counts = {{2, 1, 0}, {0, 0, 3}};
  Fit fit(defaults(2), counts.view());
  lorank_model model = fit.model();
  const Matrix wide = {{1, 0, 0, 1}, {1, 0, 0, 0}};
  const Matrix tall = {{1, 0, 0}, {1, 0, 0}, {0, 1, 0}};
  lorank_matrix view = wide.view();
  float mixtures[6] = {-1};
  lorank_fit scored;
  lorank_error error;
  CHECK(lorank_model_infer(&model, &view, mixtures, nullptr, &error) == LORANK_SHAPE_MISMATCH);
  CHECK(support::says(error, "2 x 4 where 2 x 3"));
  view = tall.view();
  CHECK(lorank_model_score(&model, &view, nullptr, &scored, nullptr, &error) != LORANK_OK);
  CHECK(support::says(error, "3 x 3 where 2 x 3"));
  CHECK(lorank_model_score(&model, &view, mixtures, &scored, nullptr, &error) != LORANK_OK);
  CHECK(support::says(error, "negative"));
  CHECK(lorank_model_infer(&model, &view, nullptr, nullptr, &error) == LORANK_BAD_ARGUMENT);
  model.kind = LORANK_BPR;
  CHECK(lorank_model_infer(&model, &view, mixtures, nullptr, &error) == LORANK_WRONG_MODEL);
  const auto summary = served::sized<lorank_topic_summary>();
  CHECK(lorank_model_summarise(&model, nullptr, &summary, nullptr, &error) == LORANK_WRONG_MODEL);
}

TEST_CASE("text is matched to the terms' ids, and their labels are only shown") {
  const Floats topics = {0.9F, 0.1F, 0.1F, 0.9F};
  const served::Strings ids = {"fern", "moss"};
  const served::Strings labels = {"moss", "Bryophyta"};
  lorank_model source = topic_model(2, topics, {});
  source.items.ids = ids.view();
  source.items.labels = labels.view();
  const served::Model model(source);
  const lorank_text text = {"moss", 4};
  const Buffer memory(LORANK_COUNT_SIZE(1, text.size));
  lorank_matrix counts;
  REQUIRE(lorank_model_count(&model, &text, 1, &counts, nullptr, memory.as(), memory.size(),
                             nullptr) == LORANK_OK);
  REQUIRE(counts.entry_count == 1);
  CHECK(counts.columns[0] == 1);
}

TEST_CASE("the counts of a text can be inferred after an overlay has added a term") {
  const Floats topics = {0.9F, 0.1F, 0.1F, 0.9F};
  const served::Strings ids = {"fern", "moss"};
  lorank_model source = topic_model(2, topics, {});
  source.items.ids = ids.view();
  served::Model model(source);
  REQUIRE(model.attach(1, 0, 0) == LORANK_OK);
  model.add(LORANK_ITEMS, "lichen", {0.1F, 0.1F});
  const lorank_text text = {"moss", 4};
  const Buffer memory(LORANK_COUNT_SIZE(1, text.size)), scratch(LORANK_SERVING_SCRATCH(2));
  const lorank_workspace workspace = scratch.workspace();
  lorank_matrix counts;
  float mixture[2];
  REQUIRE(lorank_model_count(&model, &text, 1, &counts, nullptr, memory.as(), memory.size(),
                             nullptr) == LORANK_OK);
  REQUIRE(lorank_model_infer(&model, &counts, mixture, &workspace, nullptr) == LORANK_OK);
  CHECK(mixture[1] > mixture[0]);
  counts.column_count = 4;
  CHECK(lorank_model_infer(&model, &counts, mixture, &workspace, nullptr) == LORANK_SHAPE_MISMATCH);
}
