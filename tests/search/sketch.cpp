#include "model/sketch.hpp"

#include "model/served.hpp"

using namespace served;

namespace {

// Gives a model a sketch, however small it is.
struct Sketched : lorank_model {
  Ids memory;

  explicit Sketched(const lorank_model& model)
      : lorank_model(model),
        memory(lorank::sketch_panel_count(items.count) * lorank::sketch_panel_bytes(rank, 0) / 4) {
    lorank::own_of(*this).sketch = memory.data();
    lorank::build_sketch(*this, memory.data());
  }
};

void check_same_lists(const lorank_model& source, uint32_t capacity) {
  Ids crowd(64);  // Enough to be sifted together, sketch or not.
  for (uint32_t i = 0; i < crowd.size(); ++i) crowd[i] = i % source.users.count;
  for (const uint32_t isa : support::isas()) {
    for (const bool int8 : {false, true}) {
      Model model(source, int8, isa);
      lorank::own_of(model).sketch = nullptr;
      const Sketched sketched(model);
      for (const uint32_t metric : {LORANK_DOT, LORANK_COSINE}) {
        lorank_query query = for_users(crowd);
        query.metric = metric;
        const Lists together = top(model, query, capacity);
        CHECK(top(sketched, query, capacity) == together);
        query.count = 1;
        for (uint32_t user = 0; user < source.users.count; ++user) {
          query.users = &user;
          CHECK(top(sketched, query, capacity)[0] == together[user]);
          CHECK(top(model, query, capacity)[0] == together[user]);
        }
      }
    }
  }
}

}  // namespace

TEST_CASE("neither a sketch nor a batch changes a list") {
  const support::Matrix seen = support::planted(7, 400, 3, 0.3F, 0.02F);
  for (const uint32_t rank : support::ranks) {
    const Floats items = uneven_rows(400, rank, 1);
    const Floats users = uneven_rows(7, rank, 2);
    lorank_model source = import(rank, items, users);
    source.seen = seen.view();
    check_same_lists(source, rank % 2 == 0 ? 10 : 300);
  }
}

TEST_CASE("a sketch changes no list where its levels fit worst, at any magnitude") {
  for (const uint32_t rank : {3, 40, 1024}) {
    // Spikes, which are clipped; even rows, whose errors all add up; and zeros.
    Floats shapes(5 * rank);
    shapes[0] = 1;
    shapes[rank] = -1;
    std::fill_n(&shapes[2 * rank], rank, 0.05F);
    std::fill_n(&shapes[3 * rank], rank, -0.05F);
    for (const float magnitude : {1e-40F, 1e-30F, 1.0F, 1e14F}) {
      Floats items;
      for (uint32_t copy = 0; copy < 27; ++copy) {
        for (const float value : shapes) items.push_back(value * magnitude * (1 + copy * 1e-7F));
      }
      if (rank < 1024 || magnitude == 1) check_same_lists(import(rank, items, shapes), 3);
    }
  }
}

TEST_CASE("a batch loses no row whose values, and the query's, all round down by half a unit") {
  constexpr uint32_t rank = 40;
  Floats query(rank, 20.499F);
  query[0] = 127;
  Floats items;
  for (uint32_t item = 0; item < 300; ++item) {
    Floats row(rank, 9.499F);
    row[0] = 63;
    // Each is better than the last by a hair.
    row[1] += 1e-4F * static_cast<float>(item) - 0.03F;
    items.insert(items.end(), row.begin(), row.end());
  }
  check_same_lists(import(rank, items, query), 3);
}

TEST_CASE("a sketch rules out nearly all items") {
  constexpr uint32_t rank = 64;
  const Floats items = support::random_rows(2048, rank, rank, 1);
  const Floats users = support::random_rows(1, rank, rank, 2);
  for (const uint32_t isa : support::isas()) {
    if (lorank::is_microcontroller || isa == LORANK_ISA_SCALAR) continue;
    Model model(import(rank, items, users), false, isa);
    REQUIRE(lorank::own_of(model).sketch != nullptr);
    const Ids best = top(model, for_users({0}), 1024)[0];
    // Rows of the worse half become the best, unknown to the sketch. Only those that are read show.
    auto* rows = static_cast<float*>(const_cast<void*>(model.items.rows));
    const float cut = top(model, for_users({0}), 10).scores[9];
    const auto last_panel = lorank::sketch_of(model, LORANK_NONE).rows + 2048 - 64;
    for (const uint32_t* row = last_panel; row != last_panel + 64; ++row) {
      if (std::count(best.begin(), best.end(), *row) == 0)
        std::copy_n(&users[0], rank, rows + *row * rank);
    }
    CHECK(top(model, for_users({0}), 10).scores[9] == cut);
    lorank::own_of(model).sketch = nullptr;
    CHECK(top(model, for_users({0}), 10).scores[9] > cut);
  }
}

TEST_CASE("a sketch leaves retired items out, and added ones in") {
  Model model(import(2, {1, 0, 0, 1, -1, 0}, {1, 0.5F}));
  REQUIRE(model.attach(1, 0, 1) == LORANK_OK);
  model.add(LORANK_ITEMS, "new", {2, 2});
  REQUIRE(lorank_overlay_retire(&model, 0, nullptr) == LORANK_OK);
  CHECK(top(Sketched(model), for_users({0}), 4)[0] == Ids{3, 1, 2});
  CHECK(top(Sketched(Model(model, true)), for_users({0}), 4)[0] == Ids{3, 1, 2});
}
