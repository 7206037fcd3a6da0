// The job that scores a model beside the simple rules (docs/evaluation.md).
#include <algorithm>
#include <cmath>
#include <functional>

#include "core/one_call.hpp"
#include "core/random.hpp"
#include "counts/item_counts.hpp"
#include "counts/links.hpp"
#include "evaluation/examiner.hpp"
#include "evaluation/metrics.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

constexpr uint32_t default_cutoff = 20;

// Fewer would not repay a thread.
constexpr uint32_t users_per_block = 4 * questions_per_strip;

constexpr lorank_metrics lorank_evaluation::*rankings[] = {&lorank_evaluation::model,
                                                           &lorank_evaluation::popularity,
                                                           &lorank_evaluation::recent_popularity,
                                                           &lorank_evaluation::most_recent,
                                                           &lorank_evaluation::most_used,
                                                           &lorank_evaluation::follow_counts};

// A model that was fitted on the test part would be flattered. It gives itself away by holding most
// of the test entries that `train` lacks. What it holds as only seen, it has not learnt from.
Status check_test_is_unseen(const Model& model, const lorank_matrix& train,
                            const lorank_matrix& test, lorank_error* error) {
  uint32_t new_count = 0;
  uint32_t learnt_count = 0;
  for (uint32_t user = 0; user < test.row_count; ++user) {
    const SparseRow wanted = row_of(test, user);
    const SparseRow seen = seen_by(model, user);
    const Events events = events_by(model, user, seen);
    for (uint32_t entry = 0; entry < wanted.size; ++entry) {
      const uint32_t item = wanted.columns[entry];
      if (!wanted.holds(entry) || contains(row_of(train, user), item)) continue;
      ++new_count;
      if (!contains(seen, item)) continue;
      const uint32_t last = events.last_of(model, item);
      if (last != LORANK_NONE && events.is_liked(last)) ++learnt_count;
    }
  }
  if (learnt_count <= new_count / 2) return LORANK_OK;
  return fail(error, LORANK_WRONG_MODEL,
              "the model has learnt from {} of the {} test entries that the training part lacks",
              learnt_count, new_count);
}

struct Evaluator : Job {
  static constexpr uint32_t expected_signature = 0x4C415645;  // "EVAL"

  using Options = lorank_evaluation_options;
  static constexpr Options defaults = {};

  struct Input : lorank_evaluation_input {
    Matrices matrices() const { return {{train, test}}; }
  };

  Options options;
  uint64_t other_inputs;  // A fingerprint of the model and the histories.
  uint32_t item_count;
  uint32_t offered_count;
  uint32_t widest_count;  // Of the columns of either matrix.
  uint32_t block_count;
  bool is_ordered;
  ItemCounts counts;
  LinkCounter links;
  Slot<lorank_evaluation> sums;  // In the state, for each block.
  Slot<bool> is_followed;        // Whether a user who is asked has the item. Only those need links.
  Slot<Mix> follow_counts;
  Slot<float> panels;
  Slot<float> shared_scores;  // Popularity and recent popularity by item, and then both falling.
  Slot<float> row;
  Slot<char> workers;

  static uint64_t fingerprint_beside_matrices(const Input& input) {
    const Model& model = *input.model;
    return mix(mix(model.id + lorank::row_count(model, LORANK_ITEMS)) +
               fingerprint_of(input.train_histories)) +
           fingerprint_of(input.test_histories);
  }

  Status check(const Input& input, lorank_error* error) {
    LORANK_TRY((options.each_basket != 0 ? check_ranking_model : check_model)(input.model, error));
    const Model& model = *input.model;
    LORANK_TRY(check_counts(input.test, error));
    for (const lorank_histories* histories : {input.train_histories, input.test_histories}) {
      const lorank_matrix arrays = as_matrix(or_none(histories));
      LORANK_TRY(check_counts(&arrays, error));
    }
    LORANK_TRY(require(options.each_basket == 0 || is_present(input.test_histories),
                       "asking for each basket needs test events in order", error));
    item_count = lorank::row_count(model, LORANK_ITEMS);
    widest_count = std::max(column_count, input.test->column_count);
    // A topic model has no visitors.
    const uint32_t most_rows =
        model.kind == LORANK_PLSA ? lorank::row_count(model, LORANK_USERS) : LORANK_NONE;
    LORANK_TRY(check_shape(*input.train, std::min(row_count, most_rows),
                           std::max(column_count, item_count), error));
    return check_shape(*input.test, row_count, std::max(input.test->column_count, item_count),
                       error);
  }

  void lay_out(const Input& input, Arena& state, Arena& scratch) {
    const Model& model = *input.model;
    const lorank_histories histories = or_none(input.train_histories);
    has_worker_scratch = true;
    block_count = std::min<uint32_t>(row_count / users_per_block + 1, LORANK_MAX_BLOCKS);
    sums = state.take<lorank_evaluation>(block_count);
    counts.lay_out(item_count, histories, scratch);
    links.lay_out(*input.train, histories, item_count, worker_count, scratch);
    is_followed = scratch.take<bool>(item_count);
    follow_counts = take_mix(scratch, item_count, 0, link_room(item_count, most_links));
    panels = scratch.take<float>(round_up(item_count, max_panel_width), model.rank + 1);
    shared_scores = scratch.take<float>(4, item_count);
    row = scratch.take<float>(padded(model.rank));
    workers = scratch.take<char>(worker_count, examiner_size(model, widest_count));
  }

  Status inspect(const Input& input, const Buffers& buffers, lorank_error* error) const {
    for (const lorank_histories* histories : {input.train_histories, input.test_histories}) {
      if (!is_present(histories)) continue;
      LORANK_TRY(buffers.check_apart_from(*histories, error));
      LORANK_TRY(check_histories(*histories, row_count, widest_count, error));
    }
    const Model& model = *input.model;
    LORANK_TRY(buffers.check_apart_from(model, error));
    return check_test_is_unseen(model, *input.train, *input.test, error);
  }

  void start(const Input& input, const lorank_workspace& workspace) {
    const lorank_histories histories = or_none(input.train_histories);
    other_inputs = fingerprint_beside_matrices(input);
    if (options.cutoff == 0) options.cutoff = default_cutoff;
    is_ordered = has_order(histories);
    *follow_counts.in(workspace.scratch) =
        Mix::of_links(item_count, link_room(item_count, most_links), true);
    std::fill_n(is_followed.in(workspace.scratch), item_count, false);
    std::fill_n(sums.in(this), block_count, lorank_evaluation{});
    progress.pass_limit = 1;
    progress.block_count = block_count;
  }

  Rows<float> shared(void* scratch) const { return {shared_scores.in(scratch), item_count}; }

  size_t mark(const Exam& exam, uint32_t user, void* scratch) const {
    const Events test = exam.test.events_by(user);
    if (test.size == 0) return 1;
    const Events train = exam.train.events_by(user);
    for (const Events& events : {train, test}) {
      for (const uint32_t* word = events.words; word != events.words + events.size; ++word) {
        if (item_of(*word) < item_count) is_followed.in(scratch)[item_of(*word)] = true;
      }
    }
    return train.size + test.size;
  }

  void pack(const Exam& exam, uint32_t item, void* scratch) {
    const uint32_t lanes = kernels<TileKernels>(exam.model.isa).panel_width();
    const size_t rank = exam.model.rank;
    const bool offered = exam.is_offered(item);
    const float* const vector =
        offered ? read_row(exam.model, LORANK_ITEMS, item, row.in(scratch)) : nullptr;
    float* const column = panels.in(scratch) + (item - item % lanes) * (rank + 1) + item % lanes;
    for (size_t k = 0; k < rank; ++k) column[k * lanes] = offered ? vector[k] : 0;
    column[rank * lanes] = offered ? 0 : -HUGE_VALF;
    if (!offered) return;
    // So few users that they only order what has had none of late.
    constexpr float old_share = 1e-6F;
    const ItemCount& count = counts.counts(scratch)[item];
    const auto users = static_cast<float>(count.user_count);
    const float recent = exam.train.histories.times == nullptr
                             ? users
                             : count.trend.sum / 5 + count.latest_trend.sum + old_share * users;
    shared(scratch)[0][item] = shared(scratch)[2][offered_count] = users;
    shared(scratch)[1][item] = shared(scratch)[3][offered_count++] = recent;
  }

  // All that the users' questions share.
  void prepare(const Exam& exam, const lorank_workspace& workspace) {
    void* const scratch = workspace.scratch;
    counts.start(steps, exam.train.histories, scratch);
    counts.run(steps, exam.train, scratch);
    steps.for_each(row_count, [&](uint32_t user) { return mark(exam, user, scratch); });
    if (item_count > 0)
      links.run(steps, exam.train, *follow_counts.in(scratch), workspace, is_followed.in(scratch));
    steps.for_each(round_up(item_count, max_panel_width), 1,
                   [&](uint32_t item) { pack(exam, item, scratch); });
    for (const uint32_t falling : {2, 3})
      heap_sort(steps, shared(scratch)[falling], offered_count, 1, std::greater<>());
  }

  void ask(const Exam& exam, const lorank_workspace& workspace) {
    const size_t worker_size = examiner_size(exam.model, widest_count);
    const uint32_t strip_count = divide_up(row_count, questions_per_strip);
    steps.evenly(workspace.executor, block_count, strip_count, 1, [&](const Unit& unit) {
      const uint32_t first = unit.rows.begin * questions_per_strip;
      return examine(exam, {first, std::min(first + questions_per_strip, row_count)}, widest_count,
                     workers.in(workspace.scratch) + unit.worker * worker_size,
                     sums.in(this)[unit.block]);
    });
  }

  Status step(const Input& input, const lorank_workspace& workspace, lorank_error* error) {
    LORANK_TRY(check_model(input.model, error));
    const Model& model = *input.model;
    LORANK_TRY(require(fingerprint_beside_matrices(input) == other_inputs,
                       "a step needs the model and the histories that the job began with", error));
    void* const scratch = workspace.scratch;
    const Rows<float> scores = shared(scratch);
    Exam exam = {model,
                 options,
                 {*input.train, or_none(input.train_histories), nullptr, is_ordered},
                 {*input.test, or_none(input.test_histories), nullptr, false},
                 item_count,
                 0,
                 panels.in(scratch),
                 {scores[0], scores[2]},
                 {scores[1], scores[3]},
                 follow_counts.in(scratch)};
    prepare(exam, workspace);
    exam.offered_count = offered_count;
    ask(exam, workspace);
    progress.update_count = view().question_count;
    progress.finished = progress.converged = progress.pass_count = steps.are_done() ? 1 : 0;
    return LORANK_OK;
  }

  lorank_evaluation view() const {
    lorank_evaluation total = {};
    for (const lorank_evaluation* block = sums.in(this); block != sums.in(this) + block_count;
         ++block) {
      total.question_count += block->question_count;
      total.user_count += block->user_count;
      total.repeat_count += block->repeat_count;
      for (const auto ranking : rankings) add_to(total.*ranking, block->*ranking);
    }
    total.cutoff = options.cutoff;
    const double share = 1.0 / std::max<uint32_t>(total.question_count, 1);
    for (const auto ranking : rankings) {
      lorank_metrics mean = {};
      add_to(mean, total.*ranking, share);
      total.*ranking = mean;
    }
    return total;
  }
};

}  // namespace
}  // namespace lorank

using namespace lorank;

int32_t lorank_evaluation_step(const lorank_evaluation_options* options,
                               const lorank_evaluation_input* input, uint64_t budget,
                               lorank_progress* progress, lorank_evaluation* result,
                               const lorank_workspace* workspace, lorank_error* error) {
  return step_in_scratch<Evaluator>(options, {or_empty(input)}, budget, progress, result, workspace,
                                    error);
}
