// Every number that decides how good PLSA's topics are (docs/plsa.md). They were chosen by the
// perplexity of validation documents, on corpora of sentences, abstracts and articles.
#pragma once

#include <cstdint>

#include "kernels/em.hpp"
#include "lorank.h"

namespace lorank::plsa_defaults {

constexpr lorank_plsa_options options = {sizeof(lorank_plsa_options),
                                         /*topic_count=*/10,
                                         /*seed=*/0,
                                         /*pass_limit=*/200,
                                         /*tolerance=*/LORANK_AUTO,
                                         /*document_prior=*/LORANK_AUTO,
                                         /*term_prior=*/LORANK_AUTO,
                                         /*accelerate=*/1,
                                         /*block_count=*/0,
                                         LORANK_ISA_BEST,
                                         /*unused=*/0};

// ---- Tokens ----

// Both pseudo-counts, in tokens.
constexpr float prior = 0.1F;

// In a corpus of a few sentences, a token that is left out takes most of the evidence with it, and
// the topics would never part. So it takes this many.
constexpr double toy_tokens = 500;

// The median count is taken for at most this many tokens.
constexpr uint32_t most_typical_tokens = 16;

// In a table of fewer entries, whole numbers may well share a factor by chance.
constexpr uint32_t telling_entries = 100;

// ---- The start ----

// A topic's seed is the best of this many documents, and weighs this much beside the corpus.
constexpr uint32_t seed_candidates = 16;
constexpr float seed_weight = 1;

// A stream has fewer steps in which to be rid of a poor seed.
constexpr float stream_seed_weight = 0.25F;

// ---- The passes ----

constexpr Momentum momentum = {/*least_ratio=*/0.75F, /*most_ratio=*/4, /*curve=*/0.1F,
                               /*overshoot=*/0.8F};

// Young topics drop terms that they later need, and which would take many passes to grow back. So
// momentum leaves none below a share of an even probability, which fades with each pass.
constexpr float first_lift = 0.1F;
constexpr float lift_fade = 0.85F;

// ---- The end ----

// In nats a token. A pass with momentum goes as far as several without.
constexpr float plain_tolerance = 1e-4F;
constexpr float momentum_tolerance = 1.5e-3F;

// Where a model leads the term frequencies by less than this, in nats a token, the tolerance
// shrinks with the lead, or it would swallow faint topics.
constexpr float clear_lead = 0.05F;

// With less than this, the topics may still be parting, and the fit gets at least so many passes.
constexpr float least_lead = 1e-3F;
constexpr uint32_t patient_passes = 100;

// ---- New documents ----

// Fold-in ends when a mixture moves by less than this, in L1. In a stream, closer mixtures gave no
// better topics.
constexpr float fold_in_tolerance = 2e-4F;
constexpr float stream_tolerance = 0.01F;
constexpr uint32_t fold_in_steps = 200;

// ---- The information curve ----

constexpr float held_fraction = 0.1F;
constexpr uint32_t highest_rank = 128;

// A poor local optimum at the true rank would make the next rank look better. That happens at small
// ranks, where another start also costs little.
constexpr uint32_t attempts_at(uint32_t rank) { return rank > 1 && rank <= 16 ? 3 : 1; }

// The suggested rank is the least that gets this share of the best held-out gain.
constexpr double enough_gain = 0.98;

}  // namespace lorank::plsa_defaults
