// The information curve: PLSA at each of several ranks, scored on tokens that it did not see.
#include <algorithm>
#include <cmath>

#include "core/one_call.hpp"
#include "evaluation/split.hpp"
#include "plsa/documents.hpp"
#include "plsa/information.hpp"
#include "plsa/plsa.hpp"

namespace lorank {
namespace {

// Powers of 2, as far as the shape could tell them apart.
uint32_t default_rank_count(const lorank_matrix& counts) {
  const uint32_t limit =
      std::min<uint32_t>({counts.row_count, counts.column_count, plsa_defaults::highest_rank});
  uint32_t count = 1;
  while (1U << count <= limit) ++count;
  return count;
}

uint32_t rank_at(const lorank_curve_input& input, uint32_t point) {
  return input.ranks == nullptr ? 1U << point : input.ranks[point];
}

struct Curve : Job {
  static constexpr uint32_t expected_signature = 0x5543524C;  // "LRCU"

  using Options = lorank_plsa_options;
  static constexpr Options defaults = Plsa::defaults;

  struct Input : lorank_curve_input {
    Matrices matrices() const { return {{counts}}; }
  };

  Status check(const Input& input, lorank_error* error);
  void lay_out(const Input& input, Arena& state, Arena& scratch);
  void start(const Input& input, const lorank_workspace& workspace);
  Status step(const Input& input, const lorank_workspace& workspace, lorank_error* error);
  lorank_curve_result view() const;

  Options options;
  bool ranks_are_given;
  bool fitting;      // The scratch holds a trainer for the next point.
  uint32_t attempt;  // At the next point; the best on the kept tokens counts.
  double mutual_information;
  double held_margin;  // The held-out likelihood per token under the kept term frequencies.

  Slot<lorank_curve_point> points;  // In the state.

  // In the scratch. The work area serves the trainer, and between fits the scores.
  size_t trainer_size;
  size_t work_size;
  Slot<float> kept;
  Slot<float> held;
  Slot<char> trainer;
  Slot<char> work;
};

// The likelihood of the known tokens, under the term frequencies that the model was trained on.
double frequency_likelihood(const Plsa& plsa, const lorank_matrix& counts) {
  const float* popularity = plsa.popularity.in(&plsa);
  double likelihood = 0;
  for (uint32_t entry = 0; entry < counts.entry_count; ++entry) {
    const auto seen = static_cast<double>(popularity[counts.columns[entry]]);
    if (counts.values[entry] == 0 || seen == 0) continue;
    likelihood += static_cast<double>(counts.values[entry]) * std::log(seen / plsa.token_count);
  }
  return likelihood;
}

// The held-out part is so thin that its own mutual information is mostly noise, and large. So its
// figures come from what the model gains there over the term frequencies, which has no such bias.
Status score_point(Curve& curve, const Plsa& plsa, const lorank_matrix& kept,
                   const lorank_matrix& held, const lorank_workspace& work, lorank_error* error) {
  lorank_curve_point& point = curve.points.in(&curve)[curve.progress.pass_count];
  const Model model = model_of(plsa);
  lorank_fit training;
  LORANK_TRY(score_model(model, kept, nullptr, training, work, error));
  if (curve.attempt > 0 && training.log_likelihood <= point.training.log_likelihood)
    return LORANK_OK;
  point.training = training;
  LORANK_TRY(score_model(model, held, nullptr, point.held_out, work, error));
  const double tokens = point.held_out.token_count;
  if (curve.progress.pass_count == 0 && tokens > 0) {
    curve.held_margin = frequency_likelihood(plsa, held) / tokens;
  }
  const double mutual = point.training.mutual_information;
  set_information(point.held_out, mutual,
                  mutual - (point.held_out.log_likelihood - curve.held_margin));
  return LORANK_OK;
}

// The point that fits the held-out counts best. There must be one.
const lorank_curve_point* best_point(const Curve& curve) {
  const lorank_curve_point* points = curve.points.in(&curve);
  return std::max_element(points, points + curve.progress.pass_count, [](auto& a, auto& b) {
    return a.held_out.log_likelihood < b.held_out.log_likelihood;
  });
}

void end_point(Curve& curve) {
  lorank_progress& progress = curve.progress;
  const lorank_curve_point* last = curve.points.in(&curve) + progress.pass_count++;
  progress.objective = last->held_out.log_likelihood;
  // One rank that loses may be a poor local optimum. Two are overfitting.
  progress.converged = !curve.ranks_are_given && last - best_point(curve) >= 2 ? 1 : 0;
  progress.finished = progress.pass_count == progress.pass_limit ? 1 : progress.converged;
  curve.attempt = 0;
}

Status Curve::check(const Input& input, lorank_error* error) {
  ranks_are_given = input.ranks != nullptr;
  const uint32_t point_count = progress.pass_limit =
      ranks_are_given ? input.rank_count : default_rank_count(*input.counts);
  LORANK_TRY(require(point_count >= 1 && point_count <= LORANK_MAX_CURVE_POINTS,
                     "a curve has from 1 to 32 ranks", error));
  for (uint32_t point = 0; point < point_count; ++point) {
    lorank_sizes sizes;
    options.topic_count = rank_at(input, point);
    LORANK_TRY(measure_job<Plsa>(&options, {{input.counts}}, 1, &sizes, error));
    const size_t scoring = scoring_size(*input.counts, options.topic_count);
    trainer_size = std::max(trainer_size, static_cast<size_t>(sizes.state));
    work_size = std::max({work_size, static_cast<size_t>(sizes.scratch), scoring});
  }
  return LORANK_OK;
}

void Curve::lay_out(const Input& /*input*/, Arena& state, Arena& scratch) {
  points = state.take<lorank_curve_point>(progress.pass_limit);
  kept = scratch.take<float>(entry_count);
  held = scratch.take<float>(entry_count);
  trainer = scratch.take<char>(trainer_size);
  work = scratch.take<char>(work_size);
}

void Curve::start(const Input& input, const lorank_workspace& workspace) {
  void* scratch = workspace.scratch;
  lorank_fit margins;
  static_cast<void>(score_factors(*input.counts, 0, nullptr, nullptr, margins,
                                  {work.in(scratch), work_size, nullptr, nullptr}, nullptr));
  mutual_information = margins.mutual_information;
  split_matrix(*input.counts, LORANK_SPLIT_TOKENS, plsa_defaults::held_fraction, options.seed,
               kept.in(scratch), held.in(scratch));
  for (uint32_t point = 0; point < progress.pass_limit; ++point) {
    points.in(this)[point] = {rank_at(input, point), {}, {}};
  }
}

Status Curve::step(const Input& input, const lorank_workspace& workspace, lorank_error* error) {
  void* scratch = workspace.scratch;
  lorank_matrix kept_part = *input.counts;
  lorank_matrix held_part = *input.counts;
  kept_part.values = kept.in(scratch);
  held_part.values = held.in(scratch);
  const lorank_workspace inner{work.in(scratch), work_size, workspace.executor, nullptr};
  Plsa& plsa = *Slot<Plsa>{trainer.offset}.in(scratch);
  while (progress.finished == 0 && steps.left() > 0) {
    if (!fitting) {
      options.topic_count = points.in(this)[progress.pass_count].rank;
      ++options.seed;
      LORANK_TRY(init_job<Plsa>(&plsa, trainer_size, &options, {{&kept_part}}, &inner, error));
      progress.block_count = plsa.progress.block_count;
      fitting = true;
      steps.spend(kept_part.entry_count);
      continue;
    }
    // A pass of the curve is a rank, so a pass of its fit ends nothing.
    LORANK_TRY(run_job(plsa, {{&kept_part}}, steps.left(), inner, error));
    steps.spend(steps.left() - plsa.steps.left());
    if (plsa.progress.finished == 0) break;

    // Scoring is a small part of the work, and on one thread needs no scratch for each worker.
    LORANK_TRY(score_point(*this, plsa, kept_part, held_part,
                           {inner.scratch, inner.scratch_size, nullptr, nullptr}, error));
    progress.skipped_rows = plsa.progress.skipped_rows;
    progress.update_count += plsa.progress.update_count;
    steps.spend(kept_part.entry_count);
    fitting = false;
    if (++attempt < plsa_defaults::attempts_at(options.topic_count)) continue;
    end_point(*this);
    steps.end_pass();
  }
  return LORANK_OK;
}

// The suggestion is the least rank that gets nearly all of the best held-out gain.
lorank_curve_result Curve::view() const {
  lorank_curve_result result{points.in(this), progress.pass_count, 0, mutual_information};
  if (result.point_count == 0) return result;
  const lorank_curve_point& best = *best_point(*this);
  const double gain = std::max(best.held_out.log_likelihood - held_margin, 0.0);
  result.suggested_rank = best.rank;
  for (uint32_t index = 0; index < result.point_count; ++index) {
    const lorank_curve_point& point = result.points[index];
    if (point.held_out.log_likelihood >=
        best.held_out.log_likelihood - (1 - plsa_defaults::enough_gain) * gain) {
      result.suggested_rank = std::min(result.suggested_rank, point.rank);
    }
  }
  return result;
}

}  // namespace
}  // namespace lorank

using namespace lorank;

int32_t lorank_curve_step(const lorank_plsa_options* options, const lorank_curve_input* input,
                          uint64_t budget, lorank_progress* progress, lorank_curve_result* result,
                          const lorank_workspace* workspace, lorank_error* error) {
  return step_in_scratch<Curve>(options, {or_empty(input)}, budget, progress, result, workspace,
                                error);
}
