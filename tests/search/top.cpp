#include "model/served.hpp"

using namespace served;

namespace {

const Ids first_user = {0};
const Floats one = {1};

void restrict(lorank_query& query, const Ids* allow, const Ids& deny) {
  query.allow = allow == nullptr ? nullptr : allow->data();
  query.allow_count = allow == nullptr ? 0 : static_cast<uint32_t>(allow->size());
  query.deny = deny.data();
  query.deny_count = static_cast<uint32_t>(deny.size());
}

}  // namespace

TEST_CASE("a short list is padded with no real id, and a full user does not upset a batch") {
  const Floats items = {3, 2, 1};
  const Floats users = {1, 1, 1};
  const support::Matrix seen = {{1, 1, 0}, {1, 1, 1}, {0, 0, 0}};
  lorank_model source = import(1, items, users);
  source.seen = seen.view();
  const Model model(source);
  const Ids all = {0, 1, 2};
  lorank_query query = for_users(all);
  const Lists lists = top(model, query, 5);
  CHECK(lists[0] == Ids{2});
  CHECK(lists[1].empty());
  CHECK(lists[2] == all);
  CHECK(lists.scores[0] == 1);
  for (size_t place = 1; place < 10; ++place) {
    CHECK(lists.rows[place] == LORANK_NONE);
    CHECK(lists.scores[place] == -INFINITY);
  }
  CHECK(top(model, query, 0)[2].empty());
  query.keep_seen = 1;
  CHECK(top(model, query, 5)[1] == all);
}

TEST_CASE("filters combine") {
  const Model model(import(1, {5, 4, 3, 2, 1}, one));
  lorank_query query = for_users(first_user);
  const Ids deny = {0, 4};
  restrict(query, nullptr, deny);
  CHECK(top(model, query, 2)[0] == Ids{1, 2});

  const Ids allow = {1, 3, 4};
  support::Matrix seen = {{0, 1, 0, 1, 0}};
  seen.values[1] = 0;  // A stored zero is no entry.
  const lorank_matrix view = seen.view();
  restrict(query, &allow, deny);
  query.seen = &view;
  CHECK(top(model, query, 4)[0] == Ids{3});
  query.allow_count = 0;
  CHECK(top(model, query, 4)[0].empty());
}

TEST_CASE("of equal scores the lower row comes first") {
  Floats items(300, 1);
  items[250] = 2;
  const Model model(import(1, items, Floats(40, 1)));
  CHECK(top(model, for_users(first_user), 4)[0] == Ids{250, 0, 1, 2});
  CHECK(top(model, for_users(up_to(40)), 4)[39] == Ids{250, 0, 1, 2});
}

TEST_CASE("similarity is the cosine, and 0 for a zero vector") {
  const Floats vectors = {3, 4, 6, 8, 0, 0, -4, 3, -3, -4};
  const Model model(import(2, vectors, vectors));
  for (const uint32_t side : {LORANK_ITEMS, LORANK_USERS}) {
    const Ids rows = {0, 2};
    lorank_query query = for_users(rows);
    if (side == LORANK_ITEMS) std::swap(query.users, query.items);
    query.side = side;
    query.metric = LORANK_COSINE;
    const Lists lists = top(model, query, 5);
    const Floats expected = {1, 1, 0, 0, -1};
    for (size_t place = 0; place < 5; ++place) {
      CHECK(support::near(lists.scores[place], expected[lists.rows[place]], 1e-7));
      CHECK(lists.scores[5 + place] == 0);
    }
    CHECK(lists[1] == Ids{2, 0, 1, 3, 4});  // The query comes first.
  }
}

TEST_CASE("a query of zeros gives the popularity order") {
  const Floats items = {9, 1, 0, 3};
  const Floats users = {0};
  const Floats popularity = {1, 7, 9, 7};
  lorank_model source = import(1, items, users);
  source.popularity = popularity.data();
  for (const bool int8 : {false, true}) {
    const Lists lists = top(Model(source, int8), for_users(first_user), 3);
    CHECK(lists[0] == Ids{2, 1, 3});
    CHECK(lists.scores == Floats{9, 7, 7});
  }
}

TEST_CASE("top-N equals a full sort of float64 scores") {
  constexpr uint32_t item_count = 211;
  for (const uint32_t rank : support::ranks) {
    const Floats items = uneven_rows(item_count, rank, rank);
    const Floats users = uneven_rows(2, rank, 99);
    for (const uint32_t isa : support::isas()) {
      for (const bool int8 : {false, true}) {
        const Model model(import(rank, items, users), int8, isa);
        const Floats stored = read(model, LORANK_ITEMS, item_count);
        const Floats user = read(model, LORANK_USERS, 1);
        for (const uint32_t metric : {LORANK_DOT, LORANK_COSINE}) {
          lorank_query query = for_users(first_user);
          query.metric = metric;
          const Lists all = top(model, query, item_count);
          Ids sorted = all[0];
          std::sort(sorted.begin(), sorted.end());
          REQUIRE(sorted == up_to(item_count));
          CHECK(std::is_sorted(all.scores.rbegin(), all.scores.rend()));
          double worst = 0;
          for (uint32_t place = 0; place < item_count; ++place) {
            const float* item = &stored[all.rows[place] * rank];
            const double lengths = std::sqrt(dot(item, item, rank) * dot(&user[0], &user[0], rank));
            const double cosine = all.scores[place] / (metric == LORANK_DOT ? lengths : 1);
            worst = std::max(worst, std::abs(cosine - dot(item, &user[0], rank) / lengths));
          }
          CHECK(worst < (int8 ? 2e-4 : 1e-6));
          // Pruning changes nothing.
          CHECK(top(model, query, 10)[0] == Ids(all.rows.begin(), all.rows.begin() + 10));
        }
      }
    }
  }
}

TEST_CASE("pruning is exact for rows parallel to the query, at any magnitude") {
  constexpr uint32_t rank = 50;
  const Floats direction = support::random_rows(1, rank, rank);
  for (const float magnitude : {1e-41F, 1e-22F, 1.0F, 1e14F}) {
    Floats items;
    for (uint32_t item = 0; item < 400; ++item) {
      const float length = magnitude * (1 + static_cast<float>(item) * 3e-9F);
      for (const float value : direction) items.push_back(value * length);
    }
    Floats users;
    for (uint32_t user = 0; user < 20; ++user) {
      for (const float value : direction) users.push_back(value * std::pow(0.01F, user) * 1e14F);
    }
    const Model model(import(rank, items, users));
    const Lists batch = top(model, for_users(up_to(20)), 3);
    for (uint32_t user = 0; user < 20; user += 3) {
      const Ids all = top(model, for_users({user}), 400)[0];
      CHECK(top(model, for_users({user}), 3)[0] == Ids(all.begin(), all.begin() + 3));
      CHECK(batch[user] == Ids(all.begin(), all.begin() + 3));
    }
  }
}

TEST_CASE("a batch gives each query's own list, on any threads and in any ranges") {
  constexpr uint32_t item_count = 333;
  const Ids users = up_to(37);
  const support::Matrix seen = support::planted(37, item_count, 3, 0.3F, 0.02F);
  const Ids allow = up_to(item_count, 2);
  const Ids deny = up_to(item_count, 5);
  const lorank_executor executor = support::executor(3);
  uint32_t variant = 0;
  for (const uint32_t rank : support::ranks) {
    const Floats items = uneven_rows(item_count, rank, 1);
    Floats vectors = uneven_rows(37, rank, 2);
    std::fill_n(&vectors[5 * rank], rank, 0);
    lorank_model source = import(rank, items, vectors);
    source.seen = seen.view();
    for (const uint32_t isa : support::isas()) {
      for (const bool int8 : {false, true}) {
        const Model model(source, int8, isa);
        lorank_query query = for_users(users);
        query.metric = ++variant % 3 == 0 ? LORANK_COSINE : LORANK_DOT;
        restrict(query, variant % 5 == 0 ? &allow : nullptr, deny);
        const Lists batch = top(model, query, 7, &executor);

        Lists alone(37, 7);
        for (const uint32_t user : users) {
          lorank_query single = query;
          single.count = 1;
          single.users = &user;
          const Lists list = top(model, single, 7);
          std::copy_n(list.rows.begin(), 7, &alone.rows[7 * user]);
          std::copy_n(list.scores.begin(), 7, &alone.scores[7 * user]);
          alone.counts[user] = list.counts[0];
        }
        CHECK(batch == alone);

        Lists merged(37, 7);
        for (query.row_count = 4; query.first_row < item_count; query.row_count *= 8) {
          merged.fill(model, query);
          query.first_row += query.row_count;
        }
        CHECK(batch == merged);
      }
    }
  }
}

TEST_CASE("one query fits LORANK_SERVING_SCRATCH") {
  for (const uint32_t rank : {1U, 16U, 17U, LORANK_MAX_RANK}) {
    const Floats ones(rank, 1);
    const Model model(import(rank, ones, ones), true);
    const support::Buffer scratch(LORANK_SERVING_SCRATCH(rank));
    const lorank_workspace workspace = scratch.workspace();
    Lists lists(1, 1);
    const lorank_list list = lists.view();
    const lorank_query query = for_users(first_user);
    CHECK(lorank_model_top(&model, &query, &list, &workspace, nullptr) == LORANK_OK);
    CHECK(support::near(lists.scores[0], rank));  // The largest int8 sum that there can be.
  }
}

TEST_CASE("a bad query is refused with its cause, and no list changes") {
  const Floats items = {3, 2, 1};
  const Model model(import(1, items, one));
  const support::Buffer scratch(1 << 16);
  lorank_workspace workspace = scratch.workspace();
  Lists lists(2, 2);
  lorank_list list = lists.view();
  const Ids users = {0, 0};
  lorank_query query = for_users(users);
  const lorank_model* asked = &model;
  lorank_error error;
  const auto refused = [&](int32_t status, const char* words) {
    const Lists before = lists;
    CHECK(lorank_model_top(asked, &query, &list, &workspace, &error) == status);
    CHECK_MESSAGE(support::says(error, words), std::string(error.reason));
    CHECK(lists == before);
    query = for_users(users);
  };

  const Floats vectors = {1, NAN};
  query.vectors = vectors.data();
  refused(LORANK_BAD_ARGUMENT, "set one of");
  query.users = nullptr;
  query.vectors = vectors.data();
  refused(LORANK_BAD_ARGUMENT, "vector 1 has a NaN");
  const Ids rows = {0, 3, 3};
  query.users = rows.data();
  refused(LORANK_BAD_ARGUMENT, "user 3 is not among the model's 1");
  query.users = nullptr;
  query.items = rows.data();
  refused(LORANK_BAD_ARGUMENT, "item 3");
  restrict(query, &rows, {});
  refused(LORANK_BAD_ARGUMENT, "does not rise at place 2");
  query.deny = rows.data();
  query.deny_count = 2;
  refused(LORANK_BAD_ARGUMENT, "item 3");
  query.deny_count = 1;
  refused(LORANK_BAD_ARGUMENT, "NULL");
  query.side = 2;
  refused(LORANK_BAD_ARGUMENT, "side");
  query.metric = 3;
  refused(LORANK_BAD_ARGUMENT, "metric");
  query.size = 8;
  refused(LORANK_BAD_ARGUMENT, "size");
  const support::Matrix seen = {{1, 0, 0, 0}, {0, 0, 0, 1}};
  const lorank_matrix view = seen.view();
  query.seen = &view;
  refused(LORANK_SHAPE_MISMATCH, "2 x 4 where 2 x 3");
  query.first_row = 1;
  lists.counts[1] = 3;
  refused(LORANK_BAD_ARGUMENT, "capacity");
  workspace.scratch_size = 0;
  refused(LORANK_SHORT_BUFFER, "needs");
  workspace.scratch_size = error.needed - 1;
  refused(LORANK_SHORT_BUFFER, "needs");
  list.scores = nullptr;
  refused(LORANK_BAD_ARGUMENT, "list");
  const lorank_model filled = import(1, items, one);
  asked = &filled;
  refused(LORANK_BAD_ARGUMENT, "not from lorank_model_open");
}

TEST_CASE("a batch that is large enough for threads gives the same lists on them") {
  const Model model(import(64, uneven_rows(500, 64, 1), uneven_rows(150, 64, 2)));
  const lorank_executor executor = support::executor(3);
  CHECK(top(model, for_users(up_to(150)), 10, &executor) == top(model, for_users(up_to(150)), 10));
}
