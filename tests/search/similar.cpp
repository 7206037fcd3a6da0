// Similar items that allow for how little is known of a rare one.
#include "model/mixed.hpp"

using namespace served;

namespace {

lorank_query like(const Ids& items, uint32_t metric) {
  lorank_query query = for_users(items);
  std::swap(query.users, query.items);
  query.metric = metric;
  return query;
}

}  // namespace

TEST_CASE("a well known neighbour beats a nearer one of one user, and the query stays first") {
  const Floats items = {1, 0, 1, 0, 4, 3};
  const Floats user_counts = {1, 1, 27};
  lorank_model source = import(2, items, {});
  source.user_counts = user_counts.data();
  const Lists lists = top(Model(source), like({1}, LORANK_SIMILAR), 3);
  CHECK(lists[0] == Ids{1, 2, 0});
  CHECK(lists.scores[0] == 1);
  CHECK(support::near(lists.scores[1], 0.8 * 0.9));
  CHECK(support::near(lists.scores[2], 0.25));
}

TEST_CASE("factors whose users no one counted keep their cosine") {
  const Model model(import(8, uneven_rows(50, 8, 1), {}));
  CHECK(top(model, like({3}, LORANK_SIMILAR), 9) == top(model, like({3}, LORANK_COSINE), 9));
}

TEST_CASE("pruning loses no similar item, alone or in a batch, down to negative scores") {
  constexpr uint32_t count = 60;
  const Floats items = uneven_rows(count, 3, 1);
  Floats user_counts(count);
  for (uint32_t item = 0; item < count; ++item)
    user_counts[item] = static_cast<float>(1 + item % 9);
  lorank_model source = import(3, items, {});
  source.user_counts = user_counts.data();
  const Model model(source);
  for (const uint32_t capacity : {5, 45}) {
    const Lists batch = top(model, like(up_to(count), LORANK_SIMILAR), capacity);
    for (uint32_t item = 0; item < count; ++item) {
      Ids whole = top(model, like({item}, LORANK_SIMILAR), count)[0];
      whole.resize(capacity);
      CHECK(batch[item] == whole);
    }
  }
}

TEST_CASE("where no item has two users, similar items are those that links lead to") {
  Mixed source(100, 3);
  std::fill(source.counts.begin(), source.counts.end(), 1.0F);
  const Model model(source);
  const Ids deny = {source.parts().links_from(1).begin()->item()};
  const Ids items = up_to(100);
  lorank_query query = like(items, LORANK_SIMILAR);
  query.deny = deny.data();
  query.deny_count = 1;
  const Lists lists = top(model, query, 30);
  for (const uint32_t item : items) {
    std::vector<std::pair<float, uint32_t>> links = {{-2, item}};
    for (const lorank::Link& link : source.parts().links_from(item)) {
      if (link.item() != item) links.emplace_back(-std::sqrt(link.closeness()), link.item());
    }
    std::sort(links.begin(), links.end());
    Ids expected;
    for (const auto& link : links) {
      if (link.second != deny[0]) expected.push_back(link.second);
    }
    CHECK(lists[item] == expected);
  }

  source.counts[99] = 2;
  CHECK(top(Model(source), like({1}, LORANK_SIMILAR), 100)[0].size() == 100);
}

TEST_CASE("with no links either, similar items are refused, and the cosine is not") {
  Mixed source(100, 3);
  std::fill(source.counts.begin(), source.counts.end(), 1.0F);
  for (lorank::Weights& weights : source.parts().weights) weights = {{1}};
  const Model model(source);
  const Ids items = {1};
  const lorank_query query = like(items, LORANK_SIMILAR);
  Lists lists(1, 5);
  const lorank_list list = lists.view();
  lorank_error error;
  CHECK(lorank_model_top(&model, &query, &list, nullptr, &error) == LORANK_BAD_ARGUMENT);
  CHECK(support::says(error, "no item has two users"));
  CHECK(top(model, like(items, LORANK_COSINE), 5)[0].size() == 5);
}
