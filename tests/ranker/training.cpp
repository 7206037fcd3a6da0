#include <utility>

#include "ranker/trainer.hpp"

#if defined(LORANK_TEST_THREADS) && !defined(_WIN32)
#include <sys/wait.h>
#include <unistd.h>
#endif

using support::Matrix;
using trainer::group_precision;
using trainer::Trainer;

namespace {

constexpr uint32_t losses[] = {LORANK_BPR, LORANK_CLIMF, LORANK_CLIMF_PUBLISHED};

Matrix three_groups() { return support::planted(90, 60, 3, 0.4F, 0.01F); }

// Joins each item to the next of its group.
Matrix group_graph(uint32_t item_count) {
  Matrix graph;
  graph.column_count = item_count;
  for (uint32_t item = 0; item < item_count; ++item) {
    graph.add((item + 3) % item_count);
    graph.end_row();
  }
  return graph;
}

double score(const lorank_model& model, uint32_t user, uint32_t item) {
  return served::dot(served::read(model, LORANK_USERS, 1, user).data(),
                     served::read(model, LORANK_ITEMS, 1, item).data(), model.rank);
}

}  // namespace

TEST_CASE("BPR and default CLiMF find planted groups on every instruction set") {
  const Matrix data = three_groups();
  for (const uint32_t isa : support::isas()) {
    for (const uint32_t loss : {LORANK_BPR, LORANK_CLIMF}) {
      Trainer trainer(trainer::options(7, 15, loss), data);
      trainer.options.isa = isa;
      trainer.options.mix = LORANK_NO_MIX;
      trainer.options.candidates = loss == LORANK_BPR ? 1 : 0;
      const lorank_model model = trainer.fit();
      CHECK(model.isa == isa);
      CHECK(model.kind == loss);
      CHECK(group_precision(model, 3) > 0.95);
      CHECK(trainer.progress.update_count == 15 * data.columns.size());
      CHECK(trainer.progress.objective < 0.5);
    }
  }
}

TEST_CASE("published CLiMF lowers its loss") {
  const Matrix data = three_groups();
  Trainer trainer(trainer::options(7, 10, LORANK_CLIMF_PUBLISHED), data);
  trainer.options.step_size = 0.9F;  // The default suits a hundred epochs.
  REQUIRE(trainer.init() == LORANK_OK);
  REQUIRE(trainer.step(LORANK_ONE_PASS) == LORANK_OK);
  CHECK(trainer.progress.pass_count == 1);
  CHECK(support::near(trainer.progress.objective, std::log(2.0)));
  REQUIRE(trainer.step() == LORANK_OK);
  CHECK(trainer.progress.objective < 0.3);
}

TEST_CASE("threads, budgets and moving the state change no bit") {
  const Matrix data = support::planted(200, 60, 3, 0.3F, 0.01F);
  const Matrix graph = group_graph(60);
  for (const uint32_t loss : losses) {
    Trainer plain(trainer::options(7, 3, loss), data, &graph);
    plain.options.block_count = 3;
    plain.options.neighbour_weight = loss == LORANK_CLIMF ? 0 : 1;
    plain.fit();
    for (const uint32_t workers : {1, 2, 5}) {
      const lorank_executor executor = support::executor(workers);
      Trainer other(plain.options, data, &graph);
      REQUIRE(other.init() == LORANK_OK);
      uint32_t step_count = 0;
      for (; other.progress.finished == 0; ++step_count) {
        REQUIRE(other.step(workers == 5 ? 700 : workers, &executor) == LORANK_OK);
        if (step_count != 4) continue;
        Trainer moved = other;
        REQUIRE(moved.step() == LORANK_OK);
        CHECK(moved.factors() == plain.factors());
      }
      CHECK(step_count > 4);
      CHECK(other.factors() == plain.factors());
      CHECK(other.progress.objective == plain.progress.objective);
    }
  }
}

TEST_CASE("neighbours by their users find the groups in data too thin for two epochs alone") {
  const Matrix data = support::planted(400, 200, 4, 0.08F, 0);
  Trainer plain(trainer::options(16, 2), data);
  plain.options.candidates = 1;  // Which has no spectral start.
  Trainer helped(plain.options, data);
  helped.options.neighbour_weight = 2;
  CHECK(group_precision(helped.fit(), 4) > group_precision(plain.fit(), 4) + 0.1);

  Trainer pattern(helped.options, data);
  pattern.data.values = nullptr;
  CHECK(pattern.fit().id == helped.view().id);
}

TEST_CASE("the spectral start finds the groups before any step, on every instruction set") {
  const Matrix data = support::planted(400, 200, 4, 0.16F, 0);
  for (const uint32_t isa : support::isas()) {
    for (const uint32_t rank : {4, 13}) {
      Trainer trainer(trainer::options(rank, 1), data);
      trainer.options.isa = isa;
      trainer.options.mix = LORANK_NO_MIX;
      trainer.options.step_size = 1e-9F;
      const lorank_model model = trainer.fit();
      CHECK(group_precision(model, 4) > 0.9);
      // The users' columns are orthogonal, and their rows have a mean square of 0.7.
      const served::Floats users = served::read(model, LORANK_USERS, 400);
      for (uint32_t pair = 0; pair < rank * rank; ++pair) {
        double sum = 0;
        for (size_t user = 0; user < 400; ++user)
          sum += double{users[user * rank + pair / rank]} * users[user * rank + pair % rank];
        CHECK(std::abs(sum * rank / 400 - (pair / rank == pair % rank ? 0.7 : 0)) < 0.005);
      }
    }
  }
}

TEST_CASE("data of a lower rank than the model leaves none of its dimensions dead") {
  const Matrix data = support::planted(60, 60, 2, 1, 0);
  Trainer trainer(trainer::options(8, 10), data);
  const lorank_model model = trainer.fit();
  CHECK(group_precision(model, 2) == 1);
  for (const float value : served::read(model, LORANK_USERS, 1)) CHECK(value != 0);
}

TEST_CASE("a step with a budget of 1 stops inside a long history") {
  const Matrix data = support::planted(3, 1200, 3, 1, 0);
  Trainer trainer(trainer::options(4, 1), data);
  trainer.options.mix = LORANK_NO_MIX;
  REQUIRE(trainer.init() == LORANK_OK);
  // A view for each step would be slow on a board, and the rows stay where they are.
  const lorank_table items = trainer.view().items;
  const auto* const rows = static_cast<const float*>(items.rows);
  served::Floats last(rows, rows + items.count * items.stride);
  uint32_t most_moved = 0;
  while (trainer.progress.finished == 0) {
    REQUIRE(trainer.step(trainer.progress.pass_count == 0 ? 1 : LORANK_UNTIL_FINISHED) ==
            LORANK_OK);
    uint32_t moved = 0;
    for (size_t at = 0; at < last.size(); at += items.stride)
      moved += std::exchange(last[at], rows[at]) != rows[at] ? 1 : 0;
    most_moved = std::max(most_moved, moved);
  }
  CHECK(trainer.progress.update_count == 1200);
  CHECK(most_moved > 0);
  CHECK(most_moved < 200);  // Of a user's 400 items, and their negatives.
}

TEST_CASE("a seed decides the result") {
  const Matrix data = three_groups();
  Trainer first(trainer::options(4, 2), data);
  Trainer second(first.options, data);
  second.options.seed = 1;
  CHECK(first.fit().id != second.fit().id);
}

TEST_CASE("a graph of weight 0 is plain BPR, and a graph is used as its symmetric part") {
  const Matrix data = three_groups();
  const Matrix graph = group_graph(60);
  Trainer plain(trainer::options(7, 4), data);
  Trainer idle(plain.options, data, &graph);
  idle.options.graph_weight = 0;
  CHECK(plain.fit().id == idle.fit().id);

  Matrix turned;
  turned.column_count = 60;
  for (uint32_t item = 0; item < 60; ++item) {
    turned.add((item + 57) % 60, 8);  // Auto allows for the scale.
    turned.end_row();
  }
  Trainer forth(plain.options, data, &graph);
  Trainer back(plain.options, data, &turned);
  CHECK(forth.fit().id != plain.view().id);
  back.fit();
  const served::Floats expected = forth.factors();
  const served::Floats actual = back.factors();
  for (size_t i = 0; i < expected.size(); i += 50)
    CHECK(support::near(actual[i], expected[i], 1e-3));
}

TEST_CASE("an item that no one has stays low, unless a graph ties it to a group") {
  Matrix data = three_groups();
  data.column_count = 63;
  const Matrix graph = group_graph(63);
  Trainer plain(trainer::options(7, 30), data);
  const lorank_model model = plain.fit();
  const served::Ids users = {0, 1, 2, 3, 4, 5};
  for (const uint32_t item : served::top(model, served::for_users(users), 8).rows) CHECK(item < 60);

  Trainer tied(plain.options, data, &graph);
  tied.options.graph_weight = 10;
  const lorank_model tied_model = tied.fit();
  CHECK(score(tied_model, 0, 60) > score(tied_model, 0, 61) + 1);
}

TEST_CASE("every item meets every other, in any number of blocks") {
  // Only item 0 is ever a positive. Loops in a graph make the others take part, and pull nothing,
  // so each moves only as item 0's negative.
  Matrix data;
  Matrix loops;
  data.column_count = loops.column_count = 13;
  data.add(0);
  data.end_row();
  for (uint32_t item = 0; item < 13; ++item) {
    loops.add(item);
    loops.end_row();
  }
  for (const uint32_t block_count : {1, 4, 6, 64}) {
    for (const uint32_t candidates : {1, 2}) {
      Trainer trainer(trainer::options(2, 400), data, &loops);
      trainer.options.block_count = block_count;
      trainer.options.candidates = candidates;
      REQUIRE(trainer.init() == LORANK_OK);
      const served::Floats before = trainer.factors();
      REQUIRE(trainer.step() == LORANK_OK);
      const served::Floats after = trainer.factors();
      CHECK(trainer.progress.block_count == std::min<uint32_t>(block_count, 6));
      for (size_t item = 0; item < 13; ++item) CHECK(before[2 * item] != after[2 * item]);
    }
  }
}

TEST_CASE("a user who lacks one item of 1000 learns that it is the worst, from a loss of ln 2") {
  std::vector<float> row(1000, 1);
  row[999] = 0;
  std::vector<float> other(1000);
  other[999] = 1;
  const Matrix data = {row, other};
  for (const uint32_t candidates : {1, 8}) {
    Trainer trainer(trainer::options(4, 3), data);
    trainer.options.candidates = candidates;
    CHECK(served::top(trainer.fit(), served::for_users({0}), 1000)[0].back() == 999);
    trainer.options.step_size = 1e-9F;
    trainer.fit();
    CHECK(support::near(trainer.progress.objective, std::log(2)));
  }
}

TEST_CASE("a user who has every item is skipped and counted") {
  const Matrix data = {{1, 1, 1}, {1, 0, 0}};
  Trainer trainer(trainer::options(4, 5), data);
  const lorank_model model = trainer.fit();
  CHECK(trainer.progress.skipped_rows == 1);
  CHECK(trainer.progress.update_count == 5);
  CHECK(served::read(model, LORANK_USERS, 1) == served::Floats(4));
}

TEST_CASE("tiny and empty data give finite factors") {
  for (const Matrix& data : {Matrix{{1, 0}, {0, 1}}, Matrix{{0, 0, 0}, {0, 0, 0}, {0, 0, 0}},
                             Matrix{{0, 0, 0}, {0, 1, 0}, {0, 0, 0}}, Matrix{}}) {
    for (const uint32_t loss : losses) {
      for (const uint32_t block_count : {0, 5}) {
        Trainer trainer(trainer::options(16, 0, loss), data);
        trainer.options.block_count = block_count;
        trainer.options.epoch_count = block_count;
        CHECK(trainer.fit().items.count == data.column_count);  // A view checks every factor.
      }
    }
  }
}

TEST_CASE("many users with no entries, and so no arrays, train to nothing") {
  Matrix data;
  for (int user = 0; user < 20; ++user) data.add_row({0, 0, 0});
  Trainer trainer(trainer::options(4, 2), data);
  CHECK(served::read(trainer.fit(), LORANK_USERS, 20) == served::Floats(80));
  CHECK(trainer.progress.update_count == 0);
}

TEST_CASE("a wild step size never gives success with NaN") {
  const Matrix data = three_groups();
  for (const uint32_t loss : losses) {
    Trainer trainer(trainer::options(7, 5, loss), data);
    trainer.options.step_size = 1e30F;
    trainer.options.weight_decay = 0;
    REQUIRE(trainer.init() == LORANK_OK);
    CHECK(trainer.step() == LORANK_DIVERGED);
    CHECK(support::says(trainer.error, "step size"));
    auto model = served::sized<lorank_model>();
    CHECK(lorank_ranker_view(trainer.handle(), &model, nullptr) == LORANK_DIVERGED);
    CHECK(model.rank == 0);
  }
}

TEST_CASE("stored zeros and the scale of weights change nothing, and weights count when asked") {
  const Matrix clean = {{1, 0, 3, 0}, {0, 2, 0, 2}};
  Matrix stored = {{4, 9, 12, 0}, {0, 8, 0, 8}};
  stored.values[1] = 0;
  Trainer plain(trainer::options(4, 20), clean);
  Trainer other(plain.options, stored);
  Trainer pattern(plain.options, clean);
  pattern.data.values = nullptr;
  const uint64_t unweighted = plain.fit().id;
  CHECK(other.fit().id == unweighted);
  CHECK(pattern.fit().id == unweighted);
  CHECK(other.view().popularity[1] == 1);

  plain.options.weighted = other.options.weighted = 1;
  const lorank_model model = plain.fit();
  CHECK(other.fit().id == model.id);
  CHECK(score(model, 0, 2) > score(model, 0, 0));
}

TEST_CASE("a warm start keeps what was learned, and learns new rows") {
  const Matrix data = three_groups();
  const Matrix grown = support::planted(105, 60, 3, 0.4F, 0.01F);
  Trainer first(trainer::options(7, 20), data);
  const served::Model start(first.fit(), true);

  Trainer warm(trainer::options(7, 1), grown);
  REQUIRE(warm.init(&start) == LORANK_OK);
  CHECK(served::read(warm.view(), LORANK_ITEMS, 60) == served::read(start, LORANK_ITEMS, 60));
  REQUIRE(warm.step() == LORANK_OK);
  CHECK(group_precision(warm.view(), 3) > 0.95);

  warm.options.epoch_count = 2;
  CHECK(group_precision(warm.fit(&start), 3, 90) > 0.9);
}

#if defined(LORANK_TEST_THREADS)

TEST_CASE("CLiMF finishes for a user with 100,000 items") {
  Matrix data;
  data.column_count = 120000;
  for (uint32_t item = 0; item < 100000; ++item) data.add(item);
  data.end_row();
  for (uint32_t item = 100000; item < 120000; ++item) data.add(item);
  data.end_row();
  for (const uint32_t loss : {LORANK_CLIMF, LORANK_CLIMF_PUBLISHED}) {
    Trainer trainer(trainer::options(2, 1, loss), data);
    trainer.fit();
    CHECK(trainer.progress.update_count > 99000);
  }
}

TEST_CASE("large data gets several blocks, and trains on threads before and after a fork") {
  const Matrix data = support::planted(1500, 2400, 4, 0.2F, 0);
  const lorank_executor executor = support::executor(2);
  Trainer trainer(trainer::options(8, 4), data);
  const auto train = [&] {
    return trainer.init() == LORANK_OK &&
           trainer.step(LORANK_UNTIL_FINISHED, &executor) == LORANK_OK;
  };
  REQUIRE(train());
  CHECK(trainer.progress.block_count == 2);
  lorank_model model = trainer.view();
  CHECK(group_precision(model, 4) > 0.9);  // By the vectors alone.
  model.seen = data.view();
  CHECK(group_precision(model, 4) > 0.9);
#if !defined(_WIN32)
  const pid_t child = fork();
  if (child == 0) _exit(train() ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
#endif
}

#endif
