// The ranking metrics of docs/evaluation.md, for a model and for the popularity baseline.
#include <algorithm>
#include <cmath>

#include "core/job.hpp"
#include "evaluation/ranks.hpp"
#include "model/checksum.hpp"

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

double gain_at(uint32_t position) { return 1 / std::log(static_cast<double>(position + 1)); }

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
      : trial_(trial), scores_(scores), reaching_(reaching) {}

  void count_users() const {
    const lorank_matrix& train = trial_.train;
    const SparseRow all = entries_of(train, {0, train.entry_count});
    std::fill_n(scores_, trial_.item_count, 0.0F);
    for (uint32_t entry = 0; entry < all.size; ++entry) {
      if (all.holds(entry)) scores_[all.columns[entry]] += 1;
    }
    std::fill_n(reaching_, most_users(train) + 1, 0);
    for (uint32_t item = 0; item < trial_.item_count; ++item) {
      if (trial_.is_offered(item)) ++reaching_[static_cast<uint32_t>(scores_[item])];
    }
    for (uint32_t score = most_users(train); score > 0; --score) {
      reaching_[score - 1] += reaching_[score];
    }
  }

  // Takes room for the user's test entries.
  Standing standing_of(uint32_t user, float* thresholds, uint32_t* above) const {
    const lorank_matrix& test = trial_.test;
    Standing standing{0, 0, reaching_[0], above};
    for (uint32_t entry = test.offsets[user]; entry < test.offsets[user + 1]; ++entry) {
      standing.relevant_count += trial_.is_relevant(user, entry) ? 1 : 0;
      if (trial_.is_ranked(user, entry))
        thresholds[standing.ranked_count++] = scores_[test.columns[entry]];
    }
    const uint32_t count = standing.ranked_count;
    sort_thresholds(thresholds, count);

    // Of the items that reach a threshold, the user's own, in either matrix, are not "others".
    std::fill_n(above, count, 0);
    const auto leave_out = [&](float score) {
      tally(score, thresholds, count, above);
      --standing.other_count;
    };
    std::for_each(thresholds, thresholds + count, leave_out);
    const SparseRow had = row_of(trial_.train, user);
    for (uint32_t entry = 0; entry < had.size; ++entry) {
      const uint32_t item = had.columns[entry];
      if (had.holds(entry) && trial_.is_offered(item)) leave_out(scores_[item]);
    }
    uint32_t own_count = 0;
    for (uint32_t threshold = 0; threshold < count; ++threshold) {
      own_count += above[threshold];
      above[threshold] = reaching_[static_cast<uint32_t>(thresholds[threshold])] - own_count;
    }
    return standing;
  }

 private:
  const Trial& trial_;
  float* scores_;
  uint32_t* reaching_;
};

struct Evaluator : Job {
  static constexpr uint32_t expected_signature = 0x4C415645;  // "EVAL"

  using Options = lorank_evaluation;  // It is also the result so far.
  static constexpr Options defaults = {};

  struct Input {
    const Model& model;
    const lorank_matrix* train;
    const lorank_matrix* test;

    Matrices matrices() const { return {{train, test}}; }
  };

  Options options;
  uint64_t model_id;
  Slot<float> popularity;
  Slot<uint32_t> reaching;
  Slot<float> thresholds;
  Slot<uint32_t> above;
  Slot<uint32_t> baseline_above;
  Slot<char> workers;
  uint64_t own_checksum;  // Of all that is above, as the last step left it.

  Status check(const Input& input, lorank_error* error) const {
    const auto& [model, train, test] = input;
    LORANK_TRY(check_counts(test, error));
    const uint32_t item_count = lorank::row_count(model, LORANK_ITEMS);
    // A topic model has no users to fold in.
    const uint32_t most_rows =
        model.kind == LORANK_PLSA ? lorank::row_count(model, LORANK_USERS) : LORANK_NONE;
    LORANK_TRY(check_shape(*train, std::min(train->row_count, most_rows), item_count, error));
    LORANK_TRY(
        check_shape(*test, train->row_count, std::max(test->column_count, item_count), error));
    return require(options.next_row <= test->row_count, "next_row is past the data", error);
  }

  void lay_out(const Input& input, Arena& /*state*/, Arena& scratch) {
    const lorank_matrix& test = *input.test;
    has_worker_scratch = true;
    popularity = scratch.take<float>(input.train->column_count);
    reaching = scratch.take<uint32_t>(Popularity::most_users(*input.train) + 1);
    thresholds = scratch.take<float>(test.entry_count);
    above = scratch.take<uint32_t>(test.entry_count);
    baseline_above = scratch.take<uint32_t>(std::min(test.entry_count, test.column_count));
    workers = scratch.take<char>(worker_count, rank_scratch_size(input.model));
  }

  static Status inspect(const Input& input, const Buffers& buffers, lorank_error* error) {
    return buffers.check_apart_from(input.model, error);
  }

  Trial trial_of(const Input& input, void* scratch) const {
    return {input.model,  *input.train,           *input.test,
            column_count, thresholds.in(scratch), above.in(scratch)};
  }

  void start(const Input& input, const lorank_workspace& workspace) {
    void* scratch = workspace.scratch;
    model_id = input.model.id;
    if (options.cutoff == 0) options.cutoff = default_cutoff;
    Popularity(trial_of(input, scratch), popularity.in(scratch), reaching.in(scratch))
        .count_users();
  }

  // The budget counts users.
  Status step(const Input& input, Budget& budget, const lorank_workspace& workspace,
              lorank_error* error) {
    LORANK_TRY(check(input, error));
    LORANK_TRY(require(input.model.id == model_id, "a step needs the model of the first", error));
    void* scratch = workspace.scratch;
    const uint32_t first = options.next_row;
    const Range users{
        first, first + static_cast<uint32_t>(std::min<uint64_t>(budget.left(), row_count - first))};
    const Trial trial = trial_of(input, scratch);
    const size_t worker_size = rank_scratch_size(input.model);
    for_each_task(workspace.executor, divide_up(users.size(), users_per_task),
                  [&](uint32_t task, uint32_t worker) {
                    const uint32_t begin = first + task * users_per_task;
                    rank_users(trial, {begin, std::min(begin + users_per_task, users.end)},
                               workers.in(scratch) + worker * worker_size);
                  });

    const Popularity baseline(trial, popularity.in(scratch), reaching.in(scratch));
    for (uint32_t user = users.begin; user < users.end; ++user) {
      const uint32_t offset = input.test->offsets[user];
      Standing standing =
          baseline.standing_of(user, trial.thresholds + offset, baseline_above.in(scratch));
      if (standing.relevant_count == 0) continue;
      const uint32_t user_count = ++options.user_count;
      add_to_mean(options.popularity, metrics_of(standing, options.cutoff), user_count);
      standing.above = trial.above + offset;
      add_to_mean(options.model, metrics_of(standing, options.cutoff), user_count);
    }
    options.next_row = users.end;
    options.finished = progress.finished = users.end == row_count ? 1 : 0;
    own_checksum = checksum_now();
    return LORANK_OK;
  }

  uint64_t checksum_now() const {
    const auto* start = reinterpret_cast<const char*>(this);
    return checksum(start,
                    static_cast<size_t>(reinterpret_cast<const char*>(&own_checksum) - start));
  }

  // Whether this is memory in which the step that gave `result` left its job.
  bool is_left_by(const lorank_evaluation& result, uint32_t workers_now) const {
    return result.next_row > 0 && own_checksum == checksum_now() &&
           options.next_row == result.next_row && options.cutoff == result.cutoff &&
           options.user_count == result.user_count && options.model.auc == result.model.auc &&
           workers_now <= worker_count;
  }
};

}  // namespace
}  // namespace lorank

using namespace lorank;

// The caller keeps only the result so far, so the job's state lies at the front of the scratch. If
// it is no longer there, the job starts again from that result.
int32_t lorank_evaluation_step(lorank_evaluation* given, const lorank_model* given_model,
                               const lorank_matrix* train, const lorank_matrix* test,
                               uint64_t budget, const lorank_workspace* given_workspace,
                               lorank_error* error) {
  lorank_evaluation result{};
  Model model;
  lorank_workspace whole;
  LORANK_TRY(read_sized(given, result, error));
  LORANK_TRY(read_model(given_model, model, error));
  LORANK_TRY(read_workspace(given_workspace, whole, error));
  const Evaluator::Input input = {model, train, test};
  const uint32_t workers = worker_count(whole.executor);
  lorank_sizes sizes;
  LORANK_TRY(measure_job<Evaluator>(&result, input, workers, &sizes, error));
  if (result.finished != 0 && result.next_row == train->row_count) return LORANK_OK;
  Arena arena(whole.scratch);
  const auto state_size = static_cast<size_t>(sizes.state);
  const auto state = arena.take<char>(state_size);
  const auto scratch = arena.take<char>(static_cast<size_t>(sizes.scratch));
  LORANK_TRY(arena.check(whole.scratch_size, error));

  const lorank_workspace workspace = {scratch.in(whole.scratch),
                                      whole.scratch_size - scratch.offset, whole.executor, nullptr};
  auto* job = Slot<Evaluator>{state.offset}.in(whole.scratch);
  if (!job->is_left_by(result, workers)) {
    LORANK_TRY(init_job<Evaluator>(job, state_size, &result, input, &workspace, error));
  }
  LORANK_TRY(step_job<Evaluator>(job, input, budget, &workspace, nullptr, error));
  return write_sized(job->options, given, error);
}
