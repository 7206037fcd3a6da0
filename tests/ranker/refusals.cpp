#include <functional>

#include "ranker/trainer.hpp"

using support::Matrix;
using support::says;
using trainer::Trainer;

TEST_CASE("options out of range are refused by name") {
  const Matrix data = {{1, 0}, {0, 1}};
  using Options = lorank_ranker_options;
  const std::pair<const char*, std::function<void(Options&)>> cases[] = {
      {"size", [](Options& options) { options.size = 4; }},
      {"loss", [](Options& options) { options.loss = LORANK_PLSA; }},
      {"rank", [](Options& options) { options.rank = 0; }},
      {"rank", [](Options& options) { options.rank = 1025; }},
      {"candidates", [](Options& options) { options.candidates = 1025; }},
      {"blocks", [](Options& options) { options.block_count = 65; }},
      {"step size", [](Options& options) { options.step_size = 0; }},
      {"step size", [](Options& options) { options.step_size = NAN; }},
      {"weight decay", [](Options& options) { options.weight_decay = -2; }},
      {"graph weight", [](Options& options) { options.graph_weight = INFINITY; }},
      {"mix", [](Options& options) { options.mix = 3; }},
      {"instruction set", [](Options& options) { options.isa = 99; }}};
  for (const auto& [cause, spoil] : cases) {
    Trainer trainer(trainer::options(4, 1), data);
    spoil(trainer.options);
    CHECK(trainer.init() != LORANK_OK);
    CHECK(says(trainer.error, cause));
  }
}

TEST_CASE("2^25 users at rank 128 fit in 64 bits and overflow 32") {
  Trainer trainer(trainer::options(128, 1), Matrix{});
  trainer.data = {1U << 25, 10, 100, nullptr, nullptr, nullptr};
  lorank_sizes sizes = {};
  if (sizeof(size_t) == 4) {
    CHECK(trainer.measure(sizes) == LORANK_TOO_LARGE);
  } else {
    REQUIRE(trainer.measure(sizes) == LORANK_OK);
    CHECK(support::near(static_cast<double>(sizes.state), 129 * 4 * 0x1p25));
  }
}

TEST_CASE("a refused call leaves a ranker as it was") {
  const Matrix data = {{1, 0, 1}, {0, 1, 0}};
  Trainer trainer(trainer::options(4, 3), data);
  REQUIRE(trainer.init() == LORANK_OK);
  REQUIRE(trainer.step(LORANK_ONE_PASS) == LORANK_OK);
  const Trainer before = trainer;
  lorank_error& error = trainer.error;
  const auto init = [&](const Matrix& matrix, const Matrix* graph, const lorank_model* start,
                        uint64_t state_short, uint64_t scratch_short) {
    const Trainer other(trainer.options, matrix, graph);
    const lorank_ranker_input input = other.input();
    lorank_workspace workspace = trainer.scratch.workspace();
    workspace.scratch_size -= scratch_short;
    return lorank_ranker_init(trainer.handle(), trainer.state.size() - state_short,
                              &trainer.options, &input, start, &workspace, &error);
  };

  CHECK(init(data, nullptr, nullptr, 1, 0) == LORANK_SHORT_BUFFER);
  CHECK(error.needed == trainer.state.size());
  CHECK(init(data, nullptr, nullptr, 0, 1) == LORANK_SHORT_BUFFER);
  CHECK(init({{1, 0, 1}, {0, -1, 0}}, nullptr, nullptr, 0, 0) == LORANK_BAD_MATRIX);
  CHECK(error.index == 1);
  CHECK(init(data, &data, nullptr, 0, 0) == LORANK_SHAPE_MISMATCH);

  const served::Floats rows(4 * 4, 0.5F);
  lorank_model start = served::import(4, rows, {});
  CHECK(init(data, nullptr, &start, 0, 0) == LORANK_SHAPE_MISMATCH);
  CHECK(says(error, "2 x 3 and the model already 0 x 4"));
  start = served::import(8, rows, {});
  CHECK(init(data, nullptr, &start, 0, 0) == LORANK_SHAPE_MISMATCH);
  start.kind = LORANK_PLSA;
  CHECK(init(data, nullptr, &start, 0, 0) == LORANK_WRONG_MODEL);

  const Matrix turned = {{1, 0}, {0, 1}, {1, 0}};
  trainer.data = turned.view();
  CHECK(trainer.step() == LORANK_SHAPE_MISMATCH);
  CHECK(says(error, "3 x 2 where 2 x 3"));
  CHECK(trainer.scratch == before.scratch);
  trainer.data = data.view();
  trainer.scratch = support::Buffer(8);
  CHECK(trainer.step() == LORANK_SHORT_BUFFER);
  CHECK(trainer.state == before.state);

  trainer.state = support::Buffer(64);
  CHECK(trainer.step() == LORANK_BAD_ARGUMENT);
  CHECK(says(error, "not initialised"));
}
