#include "evaluation/metrics.hpp"

#include <algorithm>

#include "core/arena.hpp"
#include "core/doubles.hpp"
#include "core/schedule.hpp"
#include "evaluation/ranks.hpp"
#include "model/model.hpp"

namespace lorank {
namespace {

constexpr uint32_t default_cutoff = 20;

// One user's ranking.
struct Standing {
  uint32_t relevant_count;
  uint32_t ranked_count;  // Of the relevant items.
  uint32_t other_count;   // Candidates that are not relevant.
  const uint32_t* above;  // For each ranked item from the best down, the others that are above it.
};

[[gnu::noinline]] double gain_at(uint32_t position) {
  return 1 / logarithm(static_cast<double>(position + 1));
}

lorank_metrics metrics_of(const Standing& standing, uint32_t cutoff) {
  uint32_t hits = 0;
  uint64_t pairs_in_order = 0;
  double precisions = 0;
  double gain = 0;
  // With no other candidate, each ranked item counts as one pair in order.
  const uint32_t other_count = std::max(standing.other_count, uint32_t{1});
  for (uint32_t place = 0; place < standing.ranked_count; ++place) {
    pairs_in_order += other_count - standing.above[place];
    const uint32_t position = place + 1 + standing.above[place];
    if (position > cutoff) continue;
    precisions += static_cast<double>(++hits) / position;
    gain += gain_at(position);
  }
  const uint32_t best_hits = std::min(standing.relevant_count, cutoff);
  double best_gain = 0;
  for (uint32_t position = 1; position <= best_hits; ++position) best_gain += gain_at(position);
  const auto hit_count = static_cast<double>(hits);
  const auto relevant_count = static_cast<double>(standing.relevant_count);
  return {hit_count / cutoff,
          hit_count / relevant_count,
          precisions / best_hits,
          gain / best_gain,
          standing.ranked_count == 0 ? 0 : 1.0 / (1 + standing.above[0]),
          static_cast<double>(pairs_in_order) / other_count / relevant_count};
}

// A running mean, taken user by user in order, so that neither budget nor threads alter it.
void add_to_mean(lorank_metrics& mean, const lorank_metrics& user, uint32_t user_count) {
  using Metrics = lorank_metrics;
  static constexpr double Metrics::*all[] = {&Metrics::precision, &Metrics::recall, &Metrics::map,
                                             &Metrics::ndcg,      &Metrics::mrr,    &Metrics::auc};
  for (const auto metric : all) {
    mean.*metric += (user.*metric - mean.*metric) / user_count;
  }
}

// The baseline gives everyone the same scores, so one table says how many items reach any score.
class Popularity {
 public:
  // Scores are floats, which count exactly only this far.
  static uint32_t most_users(const lorank_matrix& train) {
    return std::min(train.row_count, uint32_t{1} << 24);
  }

  // Takes room for a score for each item, and for most_users + 1 counts.
  Popularity(const Trial& trial, float* scores, uint32_t* reaching)
      : trial_(trial), scores_(scores), reaching_(reaching) {
    const SparseRow all = entries_of(trial.train, {0, trial.train.entry_count});
    std::fill_n(scores, trial.item_count, 0.0F);
    for (uint32_t entry = 0; entry < all.size; ++entry) {
      if (all.holds(entry)) scores[all.columns[entry]] += 1;
    }
    std::fill_n(reaching, most_users(trial.train) + 1, 0);
    for (uint32_t item = 0; item < trial.item_count; ++item) {
      if (trial.is_offered(item)) ++reaching[static_cast<uint32_t>(scores[item])];
    }
    for (uint32_t score = most_users(trial.train); score > 0; --score) {
      reaching[score - 1] += reaching[score];
    }
  }

  // Takes room for the user's test entries.
  Standing standing_of(uint32_t user, float* bars, uint32_t* above) const {
    const lorank_matrix& test = trial_.test;
    Standing standing{0, 0, reaching_[0], above};
    for (uint32_t entry = test.offsets[user]; entry < test.offsets[user + 1]; ++entry) {
      standing.relevant_count += trial_.is_relevant(user, entry) ? 1 : 0;
      if (trial_.is_ranked(user, entry))
        bars[standing.ranked_count++] = scores_[test.columns[entry]];
    }
    const uint32_t count = standing.ranked_count;
    sort_bars(bars, count);

    // Of the items that reach a bar, the user's own, in either matrix, are not "others".
    std::fill_n(above, count, 0);
    const auto leave_out = [&](float score) {
      tally(score, bars, count, above);
      --standing.other_count;
    };
    std::for_each(bars, bars + count, leave_out);
    const SparseRow had = row_of(trial_.train, user);
    for (uint32_t entry = 0; entry < had.size; ++entry) {
      const uint32_t item = had.columns[entry];
      if (had.holds(entry) && trial_.is_offered(item)) leave_out(scores_[item]);
    }
    uint32_t own_count = 0;
    for (uint32_t bar = 0; bar < count; ++bar) {
      own_count += above[bar];
      above[bar] = reaching_[static_cast<uint32_t>(bars[bar])] - own_count;
    }
    return standing;
  }

 private:
  const Trial& trial_;
  const float* scores_;
  const uint32_t* reaching_;
};

}  // namespace

Status evaluate(lorank_evaluation& evaluation, const lorank_model& model,
                const lorank_matrix& train, const lorank_matrix& test, uint64_t budget,
                const lorank_workspace& workspace, lorank_error* error) {
  void* scratch = workspace.scratch;
  const size_t worker_size = rank_scratch_size(model);
  Arena arena(scratch);
  const auto bars = arena.take<float>(test.entry_count);
  const auto above = arena.take<uint32_t>(test.entry_count);
  const auto scores = arena.take<float>(train.column_count);
  const auto reaching = arena.take<uint32_t>(Popularity::most_users(train) + 1);
  const auto baseline_above = arena.take<uint32_t>(std::min(test.entry_count, test.column_count));
  const auto workers = arena.take<char>(worker_count(workspace.executor), worker_size);
  LORANK_TRY(arena.check(workspace.scratch_size, error));

  const uint32_t first = evaluation.next_row;
  const bool to_end = budget == LORANK_ONE_PASS || budget >= test.row_count - first;
  const Range users{first, to_end ? test.row_count : first + static_cast<uint32_t>(budget)};
  const Trial trial{model, train, test, train.column_count, bars.in(scratch), above.in(scratch)};
  for_each_task(workspace.executor, divide_up(users.size(), users_per_task),
                [&](uint32_t task, uint32_t worker) {
                  const uint32_t begin = first + task * users_per_task;
                  rank_users(trial, {begin, std::min(begin + users_per_task, users.end)},
                             workers.in(scratch) + worker * worker_size);
                });

  if (evaluation.cutoff == 0) evaluation.cutoff = default_cutoff;
  const Popularity popularity(trial, scores.in(scratch), reaching.in(scratch));
  for (uint32_t user = users.begin; user < users.end; ++user) {
    const uint32_t offset = test.offsets[user];
    Standing standing =
        popularity.standing_of(user, trial.bars + offset, baseline_above.in(scratch));
    if (standing.relevant_count == 0) continue;
    const uint32_t user_count = ++evaluation.user_count;
    add_to_mean(evaluation.popularity, metrics_of(standing, evaluation.cutoff), user_count);
    standing.above = trial.above + offset;
    add_to_mean(evaluation.model, metrics_of(standing, evaluation.cutoff), user_count);
  }
  evaluation.next_row = users.end;
  evaluation.finished = to_end ? 1 : 0;
  return LORANK_OK;
}

}  // namespace lorank
