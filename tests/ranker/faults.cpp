// What must not sway a model or a size.
#include "core/compiler.hpp"
#include "ranker/trainer.hpp"

using support::Matrix;
using trainer::Trainer;

namespace {

// Row r becomes row 3 r + 1, and column c becomes column 7 c + 2.
Matrix spread_out(const Matrix& data) {
  Matrix wide;
  wide.column_count = 7 * data.column_count;
  for (uint32_t row = 0; row < data.row_count(); ++row) {
    wide.end_row();
    for (uint32_t entry = data.offsets[row]; entry < data.offsets[row + 1]; ++entry) {
      wide.add(7 * data.columns[entry] + 2, data.values[entry]);
    }
    wide.end_row();
    wide.add(0, 0);  // A stored zero leaves both empty.
    wide.end_row();
  }
  return wide;
}

// With histories, each entry is an event.
lorank_sizes sizes_for(const lorank_ranker_options& options, const lorank_matrix& counts,
                       bool has_histories = false) {
  const uint32_t unread = 0;
  const lorank_histories events = {counts.row_count, counts.entry_count, &unread, {}, {}, {}, 0};
  const lorank_ranker_input input = {&counts, nullptr, has_histories ? &events : nullptr};
  lorank_sizes sizes;
  REQUIRE(lorank_ranker_measure(&options, &input, 1, &sizes, nullptr) == LORANK_OK);
  return sizes;
}

}  // namespace

TEST_CASE("empty rows and columns change no bit of the other rows, and are in no list") {
  const Matrix data = support::planted(90, 60, 3, 0.4F, 0.01F);
  const Matrix wide = spread_out(data);
  for (const uint32_t loss : {LORANK_BPR, LORANK_CLIMF, LORANK_CLIMF_PUBLISHED}) {
    for (const uint32_t block_count : {0, 3}) {
      Trainer compact(trainer::options(5, block_count, loss), data);
      compact.options.block_count = block_count;
      Trainer padded(compact.options, wide);
      const lorank_model expected = compact.fit();
      const lorank_model model = padded.fit();
      for (uint32_t row = 0; row < 60; ++row) {
        CHECK(served::read(model, LORANK_ITEMS, 1, 7 * row + 2) ==
              served::read(expected, LORANK_ITEMS, 1, row));
        CHECK(served::read(model, LORANK_USERS, 1, 3 * row + 1) ==
              served::read(expected, LORANK_USERS, 1, row));
      }
      const served::Lists lists = served::top(model, served::for_users({0, 1}), 420);
      CHECK(lists[0].size() == 60);
      CHECK(lists[1].size() == 60);
    }
  }
}

TEST_CASE("one huge weight, or weights that span many powers of ten, leave the groups found") {
  Matrix huge = support::planted(90, 60, 3, 0.4F, 0.01F);
  Matrix plays = huge;
  huge.values[100] = LORANK_MAX_VALUE;
  lorank::Random random(1);
  for (float& value : plays.values) value = std::exp(14 * random.unit() * random.unit());
  for (const Matrix& data : {huge, plays}) {
    Trainer trainer(trainer::options(7, 30), data);
    trainer.options.weighted = 1;
    trainer.options.mix = LORANK_NO_MIX;
    CHECK(trainer::group_precision(trainer.fit(), 3) > 0.95);
  }
}

TEST_CASE("the sizes for a shape, and the header's constants, bound those of every smaller one") {
  const lorank_ranker_options at_16 = trainer::options(16, 0);
  CHECK(sizes_for(at_16, {582, 2065, 102163, nullptr, nullptr, nullptr}).scratch >=
        sizes_for(at_16, {173, 1958, 102163, nullptr, nullptr, nullptr}).scratch);

  lorank::Random random(1);
  const auto up_to_bits = [&](uint32_t bits) { return random.below(2U << random.below(bits)); };
  for (int trial = 0; trial < 2000; ++trial) {
    const uint32_t rank = 1 + up_to_bits(10);
    lorank_ranker_options options = trainer::options(rank, 0, LORANK_BPR + random.below(3));
    options.candidates = random.below(3);
    const uint32_t users = up_to_bits(16), items = up_to_bits(16), entries = up_to_bits(25);
    const auto less = [&](uint32_t count) { return count - random.below(count / 8 + 1); };
    const lorank_sizes large =
        sizes_for(options, {users, items, entries, nullptr, nullptr, nullptr}, trial % 2 != 0);
    const lorank_sizes small =
        sizes_for(options, {less(users), less(items), less(entries), nullptr, nullptr, nullptr},
                  trial % 4 == 1);
    CHECK(small.state <= large.state);
    CHECK(small.scratch <= large.scratch);
    CHECK(large.state <= LORANK_RANKER_STATE(rank, users, items));
    CHECK(large.scratch <= LORANK_RANKER_SCRATCH(rank, users, items, entries));
  }
}

TEST_CASE("init from the ranker's own view is refused, and changes nothing") {
  const Matrix data = {{1, 0, 1}, {0, 1, 0}};
  Trainer trainer(trainer::options(4, 3), data);
  const lorank_model own = trainer.fit();
  const support::Buffer before = trainer.state;
  const lorank_ranker_input input = trainer.input();
  const lorank_workspace workspace = trainer.scratch.workspace();
  CHECK(lorank_ranker_init(trainer.handle(), trainer.state.size(), &trainer.options, &input, &own,
                           &workspace, &trainer.error) == LORANK_BAD_ARGUMENT);
  CHECK(support::says(trainer.error, "overlaps"));
  CHECK(trainer.state == before);
}

TEST_CASE("a warm start keeps no count of the start's, and no row that has no entry") {
  const Matrix past = {{1, 1, 0, 0}, {1, 0, 1, 0}, {1, 0, 1, 0}};
  const Matrix today = {{1, 1, 0, 0}, {0, 1, 0, 1}, {0, 0, 0, 0}};
  Trainer first(trainer::options(4, 5), past);
  const served::Model start(first.fit(), false);
  Trainer warm(first.options, today);
  const lorank_model model = warm.fit(&start);
  CHECK(served::Floats(model.popularity, model.popularity + 4) == served::Floats{1, 2, 0, 1});
  CHECK(served::read(model, LORANK_ITEMS, 1, 2) == served::Floats(4));
  CHECK(served::read(model, LORANK_USERS, 1, 2) == served::Floats(4));
  CHECK(served::read(model, LORANK_ITEMS, 1, 3) != served::Floats(4));
}

TEST_CASE("no step of the smallest budget writes more as the data grows") {
  Matrix data;
  Matrix graph;
  data.column_count = graph.column_count = 3000;
  for (uint32_t row = 0; row < 3000; ++row) {
    data.add(row);
    data.end_row();
    graph.add((row + 1) % 3000);
    graph.end_row();
  }
  Trainer trainer(trainer::options(2, 1), data, &graph);
  trainer.options.block_count = 2;
  trainer.options.neighbour_weight = 1;
  // A mix has many more units of work, each too small to be worth a copy of the scratch.
  for (const auto& [mix, budget] : {std::pair(LORANK_NO_MIX, 1), {LORANK_MIX, 16}}) {
    if (lorank::is_microcontroller && mix == LORANK_MIX) break;  // The board's 4 MB are too few.
    trainer.options.mix = mix;
    REQUIRE(trainer.init() == LORANK_OK);
    CHECK(support::most_written_by_a_step(trainer.scratch, [&trainer, work = budget] {
            REQUIRE(trainer.step(work) == LORANK_OK);
            return trainer.progress.finished == 0;
          }) < 1500);
  }
}
