// The default fit where data is thin, padded, scaled or sorted.
#include "plsa/fits.hpp"

using namespace fits;

namespace {

constexpr uint32_t terms_each = 30;

// Document d has `length` tokens, of the terms of topic subject(d).
template <class Subject>
Matrix documents(uint32_t count, uint32_t length, uint32_t topic_count, Subject subject) {
  lorank::Random random(count);
  Matrix counts;
  for (uint32_t document = 0; document < count; ++document) {
    Floats row(topic_count * terms_each);
    for (uint32_t token = 0; token < length; ++token) {
      const uint32_t topic = random.below(10) == 0 ? random.below(topic_count) : subject(document);
      ++row[topic * terms_each + random.below(terms_each)];
    }
    counts.add_row(row);
  }
  return counts;
}

const Matrix& headlines() {
  static const Matrix counts = documents(600, 5, 4, [](uint32_t document) { return document % 4; });
  return counts;
}

// The least share of a planted topic's terms that any one fitted topic gives them.
double purity(const Fit& fit) {
  const uint32_t rank = fit.model().rank;
  const Floats topics = fit.topics();
  Floats shares(rank * rank);
  for (uint32_t i = 0; i < rank * terms_each * rank; ++i) {
    shares[i / rank / terms_each * rank + i % rank] += topics[i];
  }
  float least = 1;
  for (auto row = shares.begin(); row != shares.end(); row += rank) {
    least = std::min(least, *std::max_element(row, row + rank));
  }
  return least;
}

double explained(const Matrix& counts) {
  Fit fit(defaults(4), counts.view());
  return score(fit.finish().model(), fit.counts).explained;
}

}  // namespace

TEST_CASE("documents of five tokens give their topics back") {
  lorank_plsa_options options = defaults(4);
  for (options.seed = 0; options.seed < 3; ++options.seed) {
    CHECK(purity(Fit(options, headlines().view()).finish()) > 0.9);
  }
}

TEST_CASE("the unit of the counts changes neither the topics nor a new document's mixture") {
  Fit whole(defaults(4), headlines().view());
  const Floats mixtures = infer(whole.finish().model(), headlines().view());
  for (const float unit : {1.0F / 3000, 0.37F, 1000.0F}) {
    Matrix scaled = headlines();
    for (float& value : scaled.values) value *= unit;
    Fit fit(defaults(4), scaled.view());
    CHECK(fit.finish().model().count_unit == unit);
    CHECK(all_near(fit.topics(), whole.topics(), 1e-3));
    CHECK(all_near(infer(fit.model(), scaled.view()), mixtures, 1e-2));
  }
}

TEST_CASE("a few odd counts do not change what a token is worth") {
  for (const float odd : {0.01F, 0.5F, 1e-30F, 1.37F, 900.0F}) {
    for (const size_t spacing : {size_t{40}, headlines().values.size()}) {
      Matrix counts = headlines();
      for (size_t entry = 0; entry < counts.values.size(); entry += spacing) {
        counts.values[entry] = odd;
      }
      CHECK(Fit(defaults(4), counts.view()).step().model().count_unit == 1);
    }
  }
}

TEST_CASE("weights that are no multiples of a unit still give the topics") {
  Matrix weights = headlines();
  for (size_t entry = 0; entry < weights.values.size(); ++entry) {
    weights.values[entry] *=
        1e-4F * std::log(3.0F + static_cast<float>(weights.columns[entry] % 7));
  }
  // About one seed in twenty ends in a local optimum, as it does with whole counts.
  lorank_plsa_options options = defaults(4);
  int found = 0;
  for (options.seed = 0; options.seed < 20; ++options.seed) {
    found += purity(Fit(options, weights.view()).finish()) > 0.9 ? 1 : 0;
  }
  CHECK(found >= 17);
}

TEST_CASE("topics part from a start that knows only one of the terms") {
  Floats topics(4 * 4 * terms_each);
  std::fill_n(topics.begin(), 4, 1.0F);
  const lorank_model start = topic_model(4, topics, {});
  Fit fit(defaults(4), headlines().view(), &start);
  CHECK(score(fit.finish().model(), fit.counts).explained > 0.7 * explained(headlines()));
}

TEST_CASE("a small or a full table is not smoothed away") {
  const Matrix tables[] = {{{400, 100}, {100, 400}}, {{.41F, .13F}, {.07F, .39F}}};
  for (const Matrix& table : tables) CHECK(explained(table) > 0.99);
}

TEST_CASE("the topics of a few sentences part") {
  const Matrix toy = {{1, 1, 1, 0, 0, 0, 0, 0, 0, 0},
                      {1, 0, 0, 1, 1, 0, 0, 0, 0, 0},
                      {0, 0, 0, 0, 0, 1, 1, 1, 0, 0},
                      {0, 0, 0, 0, 0, 1, 0, 0, 1, 1}};
  Fit fit(defaults(2), toy.view());
  CHECK(score(fit.finish().model(), fit.counts).explained > 0.3);  // Equal topics explain 0.
}

TEST_CASE("empty rows and columns take nothing from the topics") {
  Matrix padded = headlines();
  padded.column_count = 20000;
  for (int row = 0; row < 300; ++row) padded.end_row();
  CHECK(support::near(explained(padded), explained(headlines()), 1e-3));
}

TEST_CASE("a stream's batch may be sorted by subject") {
  const Matrix sorted = documents(900, 25, 3, [](uint32_t document) { return document / 300; });
  Fit fit(defaults(3), sorted.view());
  fit.stream(sorted.view());
  CHECK(purity(fit) > 0.85);
}

TEST_CASE("a stream keeps the topic of a subject that it has left") {
  const Matrix mixed = documents(60, 25, 3, [](uint32_t document) { return document % 3; });
  const Matrix later = documents(1500, 25, 3, [](uint32_t document) { return document % 2; });
  Fit whole(defaults(3), mixed.view());
  const lorank_model start = whole.finish().model();
  Matrix batch;  // With no stray token of the third subject.
  batch.column_count = later.column_count;
  for (uint32_t row = 0; row < later.row_count(); ++row) {
    for (uint32_t entry = later.offsets[row]; entry < later.offsets[row + 1]; ++entry) {
      if (later.columns[entry] < 2 * terms_each)
        batch.add(later.columns[entry], later.values[entry]);
    }
    batch.end_row();
  }
  Fit fit(defaults(3), batch.view(), &start);
  fit.stream(batch.view());
  CHECK(purity(fit) > 0.5);
}
