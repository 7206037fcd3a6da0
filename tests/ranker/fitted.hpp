// A recommender that has been fitted to events, which it holds.
#pragma once

#include "model/mixed.hpp"
#include "ranker/trainer.hpp"

namespace trainer {

// The events are borrowed.
struct Fitted : lorank_model {
  Trainer trainer;

  Fitted(const lorank_ranker_options& options, const served::Stories& stories)
      : lorank_model(), trainer(options, stories.liked) {
    trainer.histories = stories.view();
    static_cast<lorank_model&>(*this) = trainer.fit();
    seen = stories.seen.view();
    histories = stories.view();
  }
  Fitted(const Fitted&) = delete;
};

// One epoch holds nothing out, and so keeps the usual weights, which use every count.
inline lorank_ranker_options counting_only(uint32_t rank = 17) { return options(rank, 1); }

}  // namespace trainer
