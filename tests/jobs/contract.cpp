// What the header promises of every long job.
#include "jobs/kinds.hpp"

using kinds::Bytes;
using kinds::Kind;
using support::Buffer;
using support::Matrix;

namespace {

Matrix planted(uint64_t seed = 1) {
  return support::planted(kinds::row_count, kinds::column_count, 3, 0.4F, 0.03F, seed);
}

// A job in buffers of exactly the measured sizes.
struct Run {
  const Kind* kind;
  lorank_matrix data;
  lorank_executor executor;
  Buffer state;
  Buffer scratch;
  lorank_progress progress = {};

  Run(const Kind& of, const Matrix& matrix, uint32_t workers = 1)
      : kind(&of), data(matrix.view()), executor(support::executor(workers)) {
    lorank_sizes sizes;
    REQUIRE(kind->measure(data, workers, sizes) == LORANK_OK);
    state = Buffer(sizes.state);
    scratch = Buffer(sizes.scratch);
    REQUIRE(kind->init(state.as(), state.size(), data, workspace()) == LORANK_OK);
  }

  lorank_workspace workspace() const { return scratch.workspace(&executor); }
  int32_t step(uint64_t budget) {
    return kind->step(state.as(), data, budget, workspace(), progress);
  }
  Bytes finish(uint64_t budget = LORANK_UNTIL_FINISHED) {
    while (progress.finished == 0) REQUIRE(step(budget) == LORANK_OK);
    return kind->result(state.as(), data, workspace());
  }
  bool is_unchanged_from(const Run& before) const {
    return state == before.state && scratch == before.scratch;
  }
};

template <class Test>
void for_each_kind(Test test) {
  const Matrix data = planted();
  for (const Kind& kind : kinds::all()) {
    INFO(std::string(kind.name));
    test(kind, data);
  }
}

}  // namespace

TEST_CASE("no budget and no number of threads changes a result, and other data does") {
  for_each_kind([](const Kind& kind, const Matrix& data) {
    const Bytes whole = Run(kind, data).finish();
    for (const uint64_t budget : {uint64_t{1}, uint64_t{777}, LORANK_ONE_PASS}) {
      CHECK(Run(kind, data, budget == 1 ? 1 : budget == 777 ? 2 : 5).finish(budget) == whole);
    }
    CHECK(Run(kind, planted(2)).finish() != whole);
  });
}

TEST_CASE("memcpy moves a job between any two steps") {
  for_each_kind([](const Kind& kind, const Matrix& data) {
    const Bytes whole = Run(kind, data).finish();
    Run run(kind, data);
    uint32_t step_count = 0;
    for (uint64_t budget = 5; run.progress.finished == 0; budget += budget / 2, ++step_count) {
      REQUIRE(run.step(budget) == LORANK_OK);
      Run moved = run;
      std::memset(run.state.as(), 0, static_cast<size_t>(run.state.size()));
      std::memset(run.scratch.as(), 0, static_cast<size_t>(run.scratch.size()));
      std::swap(run, moved);
    }
    CHECK(step_count > 2);
    CHECK(run.finish() == whole);
  });
}

TEST_CASE("a short buffer is refused, and nothing changes") {
  for_each_kind([](const Kind& kind, const Matrix& data) {
    Run run(kind, data);
    const Run before = run;
    lorank_workspace work = run.workspace();
    if (kind.has_handle)
      CHECK(kind.init(run.state.as(), run.state.size() - 1, run.data, work) == LORANK_SHORT_BUFFER);
    --work.scratch_size;
    CHECK(kind.init(run.state.as(), run.state.size(), run.data, work) == LORANK_SHORT_BUFFER);
    // Init may find that the job needs less than was measured.
    work.scratch_size = 8;
    CHECK(kind.step(run.state.as(), run.data, 1, work, run.progress) == LORANK_SHORT_BUFFER);
    CHECK(run.is_unchanged_from(before));
  });
}

TEST_CASE("bad data, and a step on other data, are refused, and nothing changes") {
  for_each_kind([](const Kind& kind, const Matrix& data) {
    Run run(kind, data);
    const Run before = run;
    Matrix other = data;
    other.values.back() = NAN;
    CHECK(kind.init(run.state.as(), run.state.size(), other.view(), run.workspace()) ==
          LORANK_BAD_MATRIX);
    other.values.back() = 9;
    CHECK(kind.step(run.state.as(), other.view(), 1, run.workspace(), run.progress) ==
          LORANK_BAD_ARGUMENT);
    other = data;
    other.end_row();
    CHECK(kind.step(run.state.as(), other.view(), 1, run.workspace(), run.progress) ==
          LORANK_SHAPE_MISMATCH);
    CHECK(run.is_unchanged_from(before));
  });
}

TEST_CASE("a job is safe where a row changes between steps to another that is sound") {
  for_each_kind([](const Kind& kind, const Matrix& data) {
    for (uint32_t row = 1; row < kinds::row_count; row += 17) {
      Matrix changing = data;
      Run run(kind, changing);
      REQUIRE(run.step(40 * row) == LORANK_OK);
      for (uint32_t entry = data.offsets[row]; entry < data.offsets[row + 1]; ++entry) {
        changing.columns[entry] = entry - data.offsets[row];
      }
      const int32_t status = run.step(LORANK_UNTIL_FINISHED);
      CHECK((status == LORANK_OK || status == LORANK_BAD_ARGUMENT));
      if (status == LORANK_OK) CHECK(!run.finish().empty());
    }
  });
}

TEST_CASE("a buffer that overlaps the input is refused, and nothing changes") {
  for_each_kind([](const Kind& kind, const Matrix& data) {
    for (const bool in_state : {false, true}) {
      if (in_state && !kind.has_handle) continue;
      Run run(kind, data);
      // The input begins in the buffer's first bytes, and runs on past it if it must.
      Buffer& buffer = in_state ? run.state : run.scratch;
      buffer = Buffer(buffer.size() + 4 * data.values.size());
      std::copy(data.values.begin(), data.values.end(), buffer.as<float>());
      run.data.values = buffer.as<float>();
      const Run before = run;
      CHECK(kind.init(run.state.as(), run.state.size(), run.data, run.workspace()) ==
            LORANK_BAD_ARGUMENT);
      CHECK(run.is_unchanged_from(before));
    }
  });
}

TEST_CASE("a step after the end changes nothing, and with a handle needs no scratch") {
  for_each_kind([](const Kind& kind, const Matrix& data) {
    Run run(kind, data);
    run.finish();
    const Run before = run;
    lorank_progress progress = {};
    const lorank_workspace work = kind.has_handle ? lorank_workspace{} : run.workspace();
    CHECK(kind.step(run.state.as(), run.data, 1, work, progress) == LORANK_OK);
    CHECK(progress.finished == 1);
    CHECK(run.is_unchanged_from(before));
  });
}
