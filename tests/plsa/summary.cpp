#include "plsa/fits.hpp"

using namespace fits;
using served::Ids;
using served::Lists;

namespace {

struct Summary {
  Floats sizes;
  Floats coherences;
  Lists terms;
  Lists documents;

  Summary(const lorank_model& model, const lorank_matrix* counts, uint32_t length)
      : sizes(model.rank),
        coherences(model.rank),
        terms(model.rank, length),
        documents(model.rank, length) {
    const lorank_list lists[] = {terms.view(), documents.view()};
    const lorank_topic_summary summary = {
        sizeof summary, 0,         sizes.data(),
        lists,          lists + 1, counts == nullptr ? nullptr : coherences.data(),
        nullptr};
    with_scratch([&](auto* work, auto* error) {
      return lorank_model_summarise(&model, counts, &summary, work, error);
    });
  }
};

}  // namespace

TEST_CASE("a summary has known answers, and a common term leads no topic") {
  // Term 0 is the likeliest in both topics.
  const Floats topics = {.4F, .4F, .35F, 0, .25F, 0, 0, .31F, 0, .29F};
  const Floats mixtures = {.9F, .1F, 1, 0, .2F, .8F, .7F, .3F};
  const Matrix counts = {
      {1, 2, 1, 0, 0}, {1, 1, 0, 0, 0}, {1, 0, 0, 1, 0}, {0, 0, 0, 0, 0}, {1, 0, 0, 0, 3}};
  const lorank_matrix view = counts.view();
  const Summary summary(served::Model(topic_model(2, topics, mixtures)), &view, 2);
  CHECK(summary.terms.rows == Ids{1, 2, 3, 4});
  CHECK(summary.terms.scores == Floats{.35F, .25F, .31F, .29F});
  CHECK(summary.documents.rows == Ids{1, 0, 2, 3});
  CHECK(all_near(summary.sizes, {.7, .3}));
  // Terms 1 and 2 are in 2 and 1 of 4 documents, and together in 1: log(2) / log(4).
  CHECK(all_near(summary.coherences, {.5, -1}));
}

TEST_CASE("a fit's topics are in order of size, which an export keeps") {
  Matrix counts;
  for (uint32_t document = 0; document < 60; ++document) {
    const uint32_t subject = document < 10 ? 0 : document < 40 ? 1 : 2;
    for (uint32_t term = 0; term < 12; ++term) counts.add(12 * subject + term);
    counts.end_row();
  }
  counts.column_count = 36;
  Fit fit(defaults(3), counts.view());
  const Summary summary(fit.finish().model(), &fit.counts, 12);
  CHECK(all_near(summary.sizes, {3. / 6, 2. / 6, 1. / 6}, 0.01));
  CHECK(all_near(summary.coherences, {1, 1, 1}));
  CHECK(Ids{summary.terms[0][0] / 12, summary.terms[1][0] / 12, summary.terms[2][0] / 12} ==
        Ids{1, 2, 0});
  CHECK(summary.documents[2][0] < 10);
  CHECK(Summary(served::Model(fit.model(), true), nullptr, 3).sizes == summary.sizes);
}

TEST_CASE("a topic's documents are different texts") {
  const Matrix counts = {{3, 2, 0, 0}, {1, 1, 0, 0}, {3, 2, 0, 0}, {0, 0, 2, 2},
                         {3, 2, 0, 0}, {0, 0, 1, 0}, {1, 0, 0, 0}, {0, 0, 2, 2}};
  Fit fit(defaults(2), counts.view());
  const Summary summary(fit.finish().model(), nullptr, 3);
  CHECK(summary.documents[0] == Ids{0, 1, 6});
  CHECK(Ids{summary.documents[1][0], summary.documents[1][1]} == Ids{3, 5});
}

TEST_CASE("coherence needs documents and a list of terms") {
  const Example example;
  const served::Model model(topic_model(2, example.topics, example.mixtures));
  const lorank_matrix counts = example.counts.view();
  float coherences[2];
  const lorank_topic_summary summary = {sizeof summary, 0,          nullptr, nullptr,
                                        nullptr,        coherences, nullptr};
  CHECK(lorank_model_summarise(&model, nullptr, &summary, nullptr, nullptr) == LORANK_BAD_ARGUMENT);
  CHECK(lorank_model_summarise(&model, &counts, &summary, nullptr, nullptr) == LORANK_BAD_ARGUMENT);
}
