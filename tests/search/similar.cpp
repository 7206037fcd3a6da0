// Similar items that allow for how little is known of a rare one.
#include "model/served.hpp"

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
