// The EM kernels against float64, on every instruction set. They are reached through the trainer,
// which is what gives them their padded tables.
#include "kernels/em.hpp"

#include "core/rows.hpp"
#include "plsa/fits.hpp"
#include "simd/isa.hpp"

using namespace fits;

namespace {

constexpr double unit = 0.5;

// Rows from empty to longer than a batch, so that every length of a last group occurs.
Matrix ragged() {
  lorank::Random random(3);
  Matrix counts;
  counts.column_count = 45;
  for (uint32_t row = 0; row < 37; ++row) {
    for (uint32_t column = 0; column < 45; ++column) {
      if (random.below(36) < row) counts.add(column, 0.5F * static_cast<float>(random.below(6)));
    }
    counts.end_row();
  }
  return counts;
}

}  // namespace

TEST_CASE("passes of textbook EM, and of the default that leaves tokens out, match float64") {
  const Matrix counts = ragged();
  for (const uint32_t isa : support::isas()) {
    for (const uint32_t rank : {1, 7, 16, 20, 32, 50, 64, 128, 200}) {
      for (const double pseudo_count : {0.0, unit * prior}) {
        CAPTURE(isa);
        CAPTURE(rank);
        CAPTURE(pseudo_count);
        lorank_plsa_options options = pseudo_count == 0 ? textbook(rank) : defaults(rank);
        options.isa = isa;
        options.accelerate = 0;
        options.block_count = 1 + rank % 3;
        const lorank_executor executor = support::executor(3);
        Fit fit(options, counts.view(), nullptr, &executor);
        Reference expected(fit.begin());
        for (int pass = 0; pass < 3; ++pass) {
          const double likelihood =
              expected.step(counts, pseudo_count, pseudo_count, pseudo_count == 0 ? 0 : unit);
          CHECK(support::near(fit.step().progress.objective, likelihood, 1e-6));
          CHECK(all_near(fit.topics(), expected.topics, 2e-6));
          CHECK(all_near(fit.mixtures(), expected.mixtures, 2e-6));
        }
        const double likelihood = expected.step(counts, 0, 0);
        CHECK(support::near(score(fit.model(), counts.view()).log_likelihood, likelihood, 1e-6));
      }
    }
  }
}

TEST_CASE("however a pass is cut into blocks, it gives the same bits") {
  Matrix counts = ragged();
  for (float& value : counts.values) value *= value;
  for (const uint32_t isa : support::isas()) {
    for (const uint32_t rank : {3, 16, 20, 64, 200}) {
      for (lorank_plsa_options options : {textbook(rank), defaults(rank)}) {
        options.isa = isa;
        options.pass_limit = 3;
        options.block_count = 7;
        Fit alone(options, counts.view());
        alone.finish();
        for (const uint32_t workers : {2, 7}) {
          const lorank_executor executor = support::executor(workers);
          Fit fit(options, counts.view(), nullptr, &executor);
          CHECK(fit.finish().progress.objective == alone.progress.objective);
          CHECK((fit.topics() == alone.topics() && fit.mixtures() == alone.mixtures()));
        }
      }
    }
  }
}

TEST_CASE("a pass with momentum, and a last one that sorts the topics, match float64") {
  const Matrix counts = ragged();
  for (const uint32_t isa : support::isas()) {
    for (const uint32_t rank : {1, 7, 20}) {
      lorank_plsa_options options = textbook(rank, 2);
      options.isa = isa;
      options.accelerate = 1;
      Fit fit(options, counts.view());
      const Reference start(fit.begin());
      Reference expected = start;
      expected.step(counts, 0, 0);
      expected.extrapolate(start);
      CHECK(all_near(fit.step().topics(), expected.topics, 1e-6));
      expected.step(counts, 0, 0);
      expected.sort_topics();
      CHECK(all_near(fit.step().topics(), expected.topics, 1e-6));
      CHECK(all_near(fit.mixtures(), expected.mixtures, 2e-6));
    }
  }
}

TEST_CASE("momentum lifts the terms that a topic has dropped, but not those of no document") {
  Matrix counts = ragged();
  counts.add(counts.column_count, 1e-6F);
  counts.end_row();
  counts.column_count += 2;
  lorank_plsa_options options = defaults(7);
  options.term_prior = 0;
  const Floats topics = Fit(options, counts.view()).step().topics();
  CHECK(topics[45 * 7] > 6e-4);
  CHECK(topics[46 * 7] < 1e-9);
}

TEST_CASE("fold-in ends at a fixed point of the float64 step") {
  const Matrix counts = slice(ragged(), 15, 21);
  for (const uint32_t isa : support::isas()) {
    for (const uint32_t rank : support::ranks) {
      lorank_plsa_options options = defaults(rank);
      options.isa = isa;
      options.pass_limit = 2;
      options.document_prior = 0.5F;
      Fit fit(options, counts.view());
      Reference expected(fit.finish());
      const Floats mixtures = infer(fit.model(), counts.view());
      expected.mixtures.assign(mixtures.begin(), mixtures.end());
      expected.step(counts, 0.5, 1, unit);
      CHECK(all_near(mixtures, expected.mixtures, 2e-4));
    }
  }
}

TEST_CASE("a mixture's update says how far it moved, over all of a wide row") {
  for (const uint32_t isa : support::isas()) {
    Floats mixture(64, 1.0F / 64);
    Floats sums(64, 1);
    std::fill_n(sums.begin(), 32, 3.0F);
    const auto& kernels = lorank::kernels<lorank::EmKernels>(isa);
    CHECK(support::near(kernels.update_mixture(mixture.data(), sums.data(), 64, 0), 0.5));
  }
}

TEST_CASE("draining moves sums") {
  for (const uint32_t isa : support::isas()) {
    Floats from(24, 2);
    Floats to(24, 3);
    lorank::kernels<lorank::EmKernels>(isa).drain(from.data(), to.data(), 24);
    CHECK((from == Floats(24, 0) && to == Floats(24, 5)));
  }
}
