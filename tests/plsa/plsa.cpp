#include "plsa/plsa.hpp"

#include "plsa/fits.hpp"

using namespace fits;
using support::near;
using support::says;

namespace {

const Matrix& corpus() {
  static const Matrix counts = support::planted(48, 40, 4, 0.6F, 0.08F);
  return counts;
}

bool are_distributions(const Fit& fit) {
  const Reference found(fit);
  Reference normalised = found;
  normalised.normalise();
  return all_near(found.topics, normalised.topics, 1e-6) &&
         all_near(found.mixtures, normalised.mixtures, 1e-6);
}

}  // namespace

TEST_CASE("one textbook step gives the known answer") {
  const Example example;
  const lorank_model start = topic_model(2, example.topics, example.mixtures);
  Fit fit(textbook(2), example.counts.view(), &start);
  CHECK(near(fit.step().progress.objective * 17, -22.585357, 1e-6));
  const Floats topics = fit.topics();
  CHECK(all_near(fit.mixtures(), {.726559, .273441, .208587, .791413, .65, .35}, 1e-6));
  CHECK(all_near(Floats{topics[0], topics[2], topics[4], topics[6]},
                 {.652153, .198706, .074593, .074549}, 1e-6));
  CHECK(near(fit.step().progress.objective * 17, -19.886634, 1e-6));
  CHECK(fit.progress.update_count == 16);
}

TEST_CASE("textbook EM never lowers the likelihood, and momentum gets further in as many passes") {
  Fit plain(textbook(6, 60), corpus().view());
  double last = plain.step().progress.objective;
  while (plain.progress.finished == 0) {
    CHECK(plain.step().progress.objective >= last - 1e-6);
    last = plain.progress.objective;
  }
  CHECK((plain.progress.pass_count == 60 && plain.progress.converged == 0));
  CHECK(score(plain.model(), plain.counts).log_likelihood >= last - 1e-6);

  lorank_plsa_options options = textbook(6, 60);
  options.accelerate = 1;
  Fit pushed(options, corpus().view());
  CHECK(pushed.finish().progress.objective > last);
  CHECK(score(pushed.model(), pushed.counts).log_likelihood >= pushed.progress.objective - 1e-6);
  CHECK((are_distributions(plain) && are_distributions(pushed)));
}

TEST_CASE("a pass whose likelihood falls ends on its plain EM result") {
  lorank_plsa_options options = textbook(4, 200);
  options.accelerate = 1;
  Fit fit(options, corpus().view());
  fit.step();
  int falls = 0;
  for (int pass = 0; pass < 150; ++pass) {
    Reference result(fit);
    result.step(corpus(), 0, 0);
    const double before = fit.progress.objective;
    if (fit.step().progress.objective > before - 1e-6) continue;
    ++falls;
    CHECK(all_near(fit.topics(), result.topics, 1e-6));
    CHECK(all_near(fit.mixtures(), result.mixtures, 1e-6));
  }
  CHECK(falls > 0);
}

TEST_CASE("the default fit converges, and from most seeds separates planted groups") {
  lorank_plsa_options options = defaults(4);
  int separated = 0;
  for (options.seed = 0; options.seed < 20; ++options.seed) {
    Fit fit(options, corpus().view());
    CHECK(fit.finish().progress.converged == 1);
    CHECK(are_distributions(fit));
    const Floats mixtures = fit.mixtures();
    float shares[4][4] = {};  // Of each group, in each topic.
    for (size_t i = 0; i < mixtures.size(); ++i) shares[i / 4 % 4][i % 4] += mixtures[i] / 12;
    int owned = 0;
    for (size_t i = 0; i < 16; ++i) owned |= shares[i / 4][i % 4] > 0.6F ? 1 << i % 4 : 0;
    separated += owned == 15 ? 1 : 0;
  }
  CHECK(separated >= 18);
}

TEST_CASE("faint structure is not taken for convergence") {
  Matrix counts;
  for (uint32_t row = 0; row < 20; ++row) {
    Floats values(30, 1000);
    for (uint32_t term = row % 2; term < 30; term += 2) values[term] = 1150;
    counts.add_row(values);
  }
  lorank_plsa_options options = defaults(2);
  for (const uint32_t isa : support::isas()) {
    options.isa = isa;
    for (options.seed = 0; options.seed < 4; ++options.seed) {
      Fit fit(options, counts.view());
      CHECK(score(fit.finish().model(), fit.counts).explained > 0.9);
    }
  }
}

TEST_CASE("threads, budgets and memcpy change no bit; the seed does") {
  lorank_plsa_options options = defaults(9);
  options.block_count = 5;
  options.pass_limit = 4;
  Fit alone(options, corpus().view());
  alone.finish();
  for (const uint32_t workers : {2, 5}) {
    const lorank_executor executor = support::executor(workers);
    Fit first(options, corpus().view(), nullptr, &executor);
    CHECK(first.step(50).progress.pass_count == 0);
    Fit moved = first;
    std::memset(first.state.as(), 0, first.state.size());
    moved.finish(workers == 2 ? 1 : 700);
    CHECK((moved.topics() == alone.topics() && moved.mixtures() == alone.mixtures()));
    CHECK(moved.progress.objective == alone.progress.objective);
  }
  ++options.seed;
  CHECK(Fit(options, corpus().view()).finish().topics() != alone.topics());
}

TEST_CASE("a step stops inside a long document, and a view between steps changes nothing") {
  Matrix counts;
  for (uint32_t row = 0; row < 3; ++row) {
    for (uint32_t term = row; term < 12000; term += row + 1) counts.add(term, 1 + term % 3);
    counts.end_row();
  }
  counts.column_count = 12000;
  Fit fit(textbook(2, 2), counts.view());
  const lorank::Plsa& plsa = *fit.state.as<lorank::Plsa>();
  Reference expected(Fit(fit).begin());
  uint32_t steps[2] = {};  // Of the reading of the counts, and of the first E-step.
  double last_sum = 0;
  for (uint32_t step = 0; fit.progress.finished == 0; ++step) {
    const double sum = plsa.tallies.in(fit.scratch.as())->likelihood;
    steps[0] += plsa.survey.document < 3 ? 1 : 0;
    steps[1] += fit.progress.pass_count == 0 && sum != std::exchange(last_sum, sum) ? 1 : 0;
    if (step % 97 == 0) CHECK(fit.model().items.count == 12000);
    fit.step(1);
  }
  CHECK(steps[0] >= 2 * counts.columns.size() / 2048);
  CHECK(steps[1] >= counts.columns.size() / 2048);
  Fit whole(textbook(2, 2), counts.view());
  CHECK((whole.finish().topics() == fit.topics() && whole.model().id == fit.model().id));
  expected.step(counts, 0, 0);
  CHECK(near(fit.progress.objective, expected.step(counts, 0, 0), 1e-6));
  expected.sort_topics();
  CHECK(all_near(fit.mixtures(), expected.mixtures));
  // The steps have done the view's work, so it writes nothing.
  const Fit before = fit;
  const lorank_model model = fit.model();
  CHECK(fit.state == before.state);
  const Floats mixtures = fit.mixtures();
  CHECK(near(lorank::rows_of(model, LORANK_USERS).norms[2], std::hypot(mixtures[4], mixtures[5])));
}

TEST_CASE("a start lends a fit only its topics") {
  const Matrix first = {{3, 1, 2, 0}, {1, 4, 1, 0}, {0, 0, 1, 5}, {0, 1, 0, 2}};
  const Matrix later = {{3, 1, 0, 0}, {0, 0, 0, 5}, {0, 1, 0, 2}};
  Fit old(defaults(2), first.view());
  const lorank_model start = old.finish().model();
  Fit warm(defaults(2), later.view(), &start);
  Fit cold(defaults(2), later.view());
  const lorank_model models[] = {warm.finish().model(), cold.finish().model()};
  CHECK(std::equal(models[0].popularity, models[0].popularity + 4, models[1].popularity));
  CHECK(std::equal(lorank::own_of(models[0]).term_sources,
                   lorank::own_of(models[0]).term_sources + 4,
                   lorank::own_of(models[1]).term_sources));
  CHECK(warm.topics()[2 * 2] + warm.topics()[2 * 2 + 1] < 1e-9);
}

TEST_CASE("a stream that starts from its own model at every batch goes on as if it had not") {
  const Matrix counts = support::planted(120, 200, 4, 0.15F, 0.01F);
  const Matrix first = slice(counts, 0, 3);
  Fit unbroken(defaults(8), first.view());
  unbroken.stream(first.view());
  Fit broken = unbroken;
  for (uint32_t row = 3; row < 120; row += 3) {
    const Matrix batch = slice(counts, row, row + 3);
    const lorank_model start = broken.model();
    Fit next(defaults(8), batch.view(), &start);
    next.stream(batch.view());
    std::swap(broken, next);
    unbroken.stream(batch.view());
  }
  CHECK(all_near(broken.topics(), unbroken.topics(), 1e-3));
  const lorank_model model = broken.model();
  CHECK(std::equal(model.popularity, model.popularity + 200, unbroken.model().popularity));
}

TEST_CASE("small fits have exact answers") {
  const auto topic_of = [](const lorank_matrix& counts) {
    return Fit(textbook(1, 2), counts).finish().topics();
  };
  CHECK(all_near(topic_of(Matrix{{9, 0}, {0, 1}}.view()), {.9, .1}));
  Matrix zeros = {{7, 2, 1}, {3, 0, 0}};
  zeros.values[0] = 0;
  lorank_matrix counts = zeros.view();
  CHECK(all_near(topic_of(counts), {1. / 2, 1. / 3, 1. / 6}));
  counts.values = nullptr;
  CHECK(all_near(topic_of(counts), {.5, .25, .25}));

  const Matrix apart = {{2, 1, 0}, {0, 0, 3}};
  lorank_plsa_options options = defaults(2);
  options.document_prior = options.term_prior = 0;
  for (options.seed = 0; options.seed < 8; ++options.seed) {
    Fit fit(options, apart.view());
    const Floats topics = fit.finish().topics();
    CHECK((all_near(topics, {2. / 3, 0, 1. / 3, 0, 0, 1}, 1e-3) ||
           all_near(topics, {0, 2. / 3, 0, 1. / 3, 1, 0}, 1e-3)));
    CHECK(near(score(fit.model(), fit.counts).log_likelihood * 6, -1.9095, 1e-4));
    CHECK(all_near(infer(fit.model(), fit.counts), fit.mixtures(), 1e-3));
  }
}

TEST_CASE("degenerate and extreme counts give distributions") {
  const std::vector<float> none = {0, 0, 0};
  const Matrix cases[] = {{{1, 0}, {0, 1}},         {none, none, none},
                          {none, {0, 1, 0}, none},  {{1e-45F, 0}, {0, 1e-45F}},
                          {{1e9F, 1}, {1e-45F, 2}}, {{1e15F, 1e15F}, {1e15F, 1e-30F}}};
  for (const Matrix& counts : cases) {
    for (const lorank_plsa_options& options : {defaults(16), textbook(16, 5)}) {
      Fit fit(options, counts.view());
      CHECK(std::isfinite(fit.finish().progress.objective));
      CHECK(are_distributions(fit));
      CHECK(std::isfinite(score(fit.model(), fit.counts).perplexity));
    }
  }
  Fit fit(textbook(4, 3), cases[2].view());
  CHECK(fit.finish().progress.skipped_rows == 2);
  CHECK(fit.mixtures()[0] == doctest::Approx(0.25));
}

TEST_CASE("a matrix with no documents gives even topics") {
  Matrix counts;
  counts.column_count = 20;
  Fit fit(defaults(3), counts.view());
  CHECK(fit.finish().progress.finished == 1);
  CHECK(fit.topics()[0] == doctest::Approx(0.05));
}

TEST_CASE("memory is within its constant bounds, and a larger shape holds a smaller") {
  lorank::Random random(1);
  const auto up_to = [&](uint32_t most) {
    return 1 + random.below(1 + (most - 1) / (1U << random.below(8)));
  };
  for (int trial = 0; trial < 2000; ++trial) {
    const uint32_t topics = up_to(64);
    const lorank_plsa_options options = trial % 2 == 0 ? textbook(topics) : defaults(topics);
    const lorank_matrix large{up_to(200000), up_to(100000), up_to(50000000),
                              nullptr,       nullptr,       nullptr};
    const auto nearly = [&](uint32_t count) { return count + 1 - up_to(count); };
    const lorank_matrix small{nearly(large.row_count),
                              nearly(large.column_count),
                              nearly(large.entry_count),
                              nullptr,
                              nullptr,
                              nullptr};
    const lorank_sizes sizes = sizes_of(options, large);
    REQUIRE(sizes.state <= LORANK_PLSA_STATE(topics, large.row_count, large.column_count));
    REQUIRE(sizes.scratch <=
            LORANK_PLSA_SCRATCH(topics, large.row_count, large.column_count, large.entry_count));
    REQUIRE(sizes_of(options, small).state <= sizes.state);
    REQUIRE(sizes_of(options, small).scratch <= sizes.scratch);
    lorank_sizes threaded;
    lorank_plsa_measure(&options, &large, 64, &threaded, nullptr);
    REQUIRE(threaded.scratch == sizes.scratch);
  }
  // 200 documents of 1000 terms at 8 topics, with their 8000 entries, fit a microcontroller.
  const lorank_sizes small = sizes_of(defaults(8), {200, 1000, 8000, nullptr, nullptr, nullptr});
  CHECK(small.state + small.scratch + 8 * 8000 + 4 * 201 <= 200 * 1024);

  const lorank_sizes tiny = sizes_of(defaults(2), {3, 5, 15, nullptr, nullptr, nullptr});
  CHECK((tiny.state <= 3072 && tiny.scratch <= 2048));

  const lorank_plsa_options options = defaults(128);
  const lorank_matrix huge{1U << 25, 1, 0, nullptr, nullptr, nullptr};
  lorank_sizes sizes{};
  const int32_t status = lorank_plsa_measure(&options, &huge, 1, &sizes, nullptr);
  CHECK((sizeof(size_t) == 4 ? status == LORANK_TOO_LARGE : sizes.state > uint64_t{1} << 34));
}

TEST_CASE("a refused init or step gives its reason and changes nothing") {
  Example example;
  lorank_plsa_options options = defaults(2);
  Fit fit(options, example.counts.view());
  const Fit before = fit.step();
  lorank_matrix counts = fit.counts;
  lorank_workspace work = fit.workspace();
  lorank_model model = topic_model(2, example.topics, example.mixtures);
  uint64_t state_size = fit.state.size();
  lorank_error error;
  const auto init = [&] {
    return lorank_plsa_init(fit.plsa(), state_size, &options, &counts, &model, &work, &error);
  };
  const auto step = [&] {
    return lorank_plsa_step(fit.plsa(), &counts, 0, &work, nullptr, &error);
  };
  // Makes a call with one thing wrong.
  const auto refuses = [&](auto call, auto& field, auto wrong, int32_t status, const char* words) {
    const auto right = field;
    field = wrong;
    CHECK(call() == status);
    CHECK_MESSAGE(says(error, words), error.reason);
    field = right;
  };
  refuses(init, options.size, 4U, LORANK_BAD_ARGUMENT, "size");
  refuses(init, options.topic_count, 0U, LORANK_BAD_ARGUMENT, "topic count");
  refuses(init, options.topic_count, 1025U, LORANK_BAD_ARGUMENT, "topic count");
  refuses(init, options.pass_limit, 0U, LORANK_BAD_ARGUMENT, "pass limit");
  refuses(init, options.block_count, 65U, LORANK_BAD_ARGUMENT, "block count");
  refuses(init, options.tolerance, NAN, LORANK_BAD_ARGUMENT, "tolerance");
  refuses(init, options.term_prior, -2.0F, LORANK_BAD_ARGUMENT, "priors");
  refuses(init, options.isa, 99U, LORANK_UNSUPPORTED, "");
  refuses(init, state_size, state_size - 1, LORANK_SHORT_BUFFER, "needs");
  refuses(init, work.scratch_size, work.scratch_size - 1, LORANK_SHORT_BUFFER, "needs");
  refuses(init, counts.column_count, 0U, LORANK_BAD_ARGUMENT, "no columns");
  refuses(init, example.counts.values[3], NAN, LORANK_BAD_MATRIX, "row 1");
  refuses(init, example.counts.columns[1], 0U, LORANK_BAD_MATRIX, "repeated");
  refuses(init, model.kind, uint32_t{LORANK_BPR}, LORANK_WRONG_MODEL, "topic model");
  refuses(init, model.items.count, 3U, LORANK_SHAPE_MISMATCH, "2 x 3 where 2 x 4");
  refuses(init, example.topics[2], -1.0F, LORANK_BAD_ARGUMENT, "negative");
  refuses(step, counts.column_count, 5U, LORANK_SHAPE_MISMATCH, "3 x 5 where 3 x 4");
  refuses(step, work.scratch_size, work.scratch_size - 1, LORANK_SHORT_BUFFER, "needs");
  CHECK(lorank_plsa_stream(fit.plsa(), &counts, &work, nullptr, &error) == LORANK_BAD_ARGUMENT);
  CHECK((fit.state == before.state && fit.scratch == before.scratch));
  refuses(init, model, fit.model(), LORANK_BAD_ARGUMENT, "overlaps");
}

TEST_CASE("a stream finds what the batch fit does, in batches of any length") {
  const Matrix counts = support::planted(240, 40, 4, 0.6F, 0.05F);
  const auto perplexity = [&](const Fit& fit) {
    return score(fit.model(), corpus().view(), infer(fit.model(), corpus().view()).data())
        .perplexity;
  };
  Fit whole(defaults(4), counts.view());
  const double bound = 1.05 * perplexity(whole.finish());
  for (const uint32_t length : {1, 40}) {
    const Matrix first = slice(counts, 0, length);
    Fit fit(defaults(4), first.view());
    for (uint32_t row = 0; row < 80; row += length) {
      fit.stream(slice(counts, row, row + length).view());
    }
    fit.stream(slice(counts, 0, 0).view());
    fit.stream(slice(counts, 80, 240).view());
    CHECK(perplexity(fit) < bound);
    CHECK(are_distributions(fit));
    CHECK((fit.model().users.count == 0 && fit.progress.update_count == counts.columns.size()));
    CHECK(
        std::equal(fit.model().popularity, fit.model().popularity + 40, whole.model().popularity));

    const lorank_workspace work = fit.workspace();
    const Matrix other = {{1, 2}};
    const lorank_matrix wrong = other.view();
    CHECK(lorank_plsa_stream(fit.plsa(), &wrong, &work, nullptr, nullptr) == LORANK_SHAPE_MISMATCH);
    CHECK(lorank_plsa_step(fit.plsa(), &fit.counts, 0, &work, nullptr, nullptr) != LORANK_OK);
  }

  // One more document moves a trained model only a little.
  const lorank_model start = whole.model();
  const Matrix one = slice(corpus(), 0, 1);
  Fit continued(defaults(4), one.view(), &start);
  continued.stream(one.view());
  CHECK(all_near(continued.topics(), whole.topics(), 0.01));
  CHECK(continued.topics() != whole.topics());
}

TEST_CASE("two shards with the same documents fit as one process with both") {
  const lorank_shards twice{
      [](void*, float* floats, uint64_t float_count, double* doubles, uint64_t double_count) {
        std::for_each(floats, floats + float_count, [](float& x) { x *= 2; });
        std::for_each(doubles, doubles + double_count, [](double& x) { x *= 2; });
      },
      nullptr};
  const Matrix half = slice(corpus(), 0, 24);
  Matrix both = half;
  for (uint32_t row = 0; row < 24; ++row) {
    for (uint32_t entry = half.offsets[row]; entry < half.offsets[row + 1]; ++entry) {
      both.add(half.columns[entry], half.values[entry]);
    }
    both.end_row();
  }
  const Floats seeds = Fit(defaults(4), half.view()).begin().topics();
  CHECK(all_near(Fit(defaults(4), half.view(), nullptr, nullptr, &twice).begin().topics(), seeds));
  const lorank_model start = topic_model(4, seeds, {});
  Fit shard(defaults(4), half.view(), &start, nullptr, &twice);
  Fit whole(defaults(4), both.view(), &start);
  const lorank_workspace alone = shard.scratch.workspace();
  CHECK(lorank_plsa_step(shard.plsa(), &shard.counts, 0, &alone, nullptr, nullptr) != LORANK_OK);
  CHECK(near(shard.finish().progress.objective, whole.finish().progress.objective));
  CHECK(shard.progress.pass_count == whole.progress.pass_count);
  CHECK(all_near(shard.topics(), whole.topics(), 1e-4));
}

#if defined(LORANK_TEST_THREADS)
TEST_CASE("sums keep their accuracy past 2^24 tokens of one word") {
  // Beside the first document's count, a float32 sum would lose every later one.
  Matrix counts = {{0x1p25F, 0x1p25F}};
  constexpr uint32_t later_count = 500000;
  for (uint32_t row = 0; row < later_count; ++row) {
    counts.add(0);
    counts.end_row();
  }
  const lorank_executor executor = support::executor(2);
  lorank_plsa_options options = textbook(1, 1);
  options.block_count = 2;
  Fit fit(options, counts.view(), nullptr, &executor);
  const double tokens = 0x1p25 + later_count;
  CHECK(near(fit.finish().topics()[0], tokens / (tokens + 0x1p25), 1e-4));
  CHECK(near(fit.model().popularity[0], tokens, 1e-7));
}

TEST_CASE("a model that is large enough for every default split is the same on threads") {
  const Matrix counts = support::planted(300, 4200, 4, 0.3F, 0.05F);
  const lorank_executor executor = support::executor(5);
  lorank_plsa_options options = defaults(32);
  options.pass_limit = 2;
  Fit alone(options, counts.view());
  Fit threaded(options, counts.view(), nullptr, &executor);
  CHECK(threaded.finish().topics() == alone.finish().topics());
  CHECK(threaded.progress.block_count == 4);
  CHECK(are_distributions(threaded));
  const Matrix batch = slice(counts, 0, 40);
  CHECK(infer(alone.model(), batch.view(), &executor) == infer(alone.model(), batch.view()));
  CHECK(score(alone.model(), alone.counts, nullptr, &executor).explained ==
        score(alone.model(), alone.counts).explained);
  Fit streams[] = {{options, counts.view()}, {options, counts.view(), nullptr, &executor}};
  for (Fit& stream : streams) stream.stream(batch.view());
  CHECK(streams[0].topics() == streams[1].topics());
}
#endif
