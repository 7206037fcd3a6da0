#include "plsa/curve.hpp"

#include <algorithm>

#include "core/doubles.hpp"
#include "evaluation/split.hpp"
#include "plsa/documents.hpp"
#include "plsa/information.hpp"
#include "plsa/plsa.hpp"

namespace lorank {
namespace {

constexpr float held_fraction = 0.1F;

// A poor local optimum at the true rank would make the next rank look better. That happens at small
// ranks, where another start also costs little.
uint32_t attempt_limit(uint32_t rank) { return rank > 1 && rank <= 16 ? 3 : 1; }

// Powers of 2, as far as the shape could tell them apart.
uint32_t default_rank_count(const lorank_matrix& counts) {
  const uint32_t limit = std::min<uint32_t>({counts.row_count, counts.column_count, 128});
  uint32_t count = 1;
  while (1U << count <= limit) ++count;
  return count;
}

uint32_t rank_at(const lorank_curve_input& input, uint32_t point) {
  return input.ranks == nullptr ? 1U << point : input.ranks[point];
}

Status lay_out(Curve& curve, const lorank_curve_input& input, Arena& state, Arena& scratch,
               lorank_error* error) {
  LORANK_TRY(check_counts(input.counts, error));
  curve.ranks_are_given = input.ranks != nullptr;
  const uint32_t point_count = curve.progress.pass_limit =
      curve.ranks_are_given ? input.rank_count : default_rank_count(*input.counts);
  LORANK_TRY(require(point_count >= 1 && point_count <= LORANK_MAX_CURVE_POINTS,
                     "a curve has from 1 to 32 ranks", error));
  for (uint32_t point = 0; point < point_count; ++point) {
    lorank_sizes sizes;
    curve.options.topic_count = rank_at(input, point);
    LORANK_TRY(measure_plsa(curve.options, input.counts, sizes, error));
    const size_t scoring = scoring_size(*input.counts, curve.options.topic_count);
    curve.trainer_size = std::max(curve.trainer_size, static_cast<size_t>(sizes.state));
    curve.work_size = std::max({curve.work_size, static_cast<size_t>(sizes.scratch), scoring});
  }
  curve.points = state.take<lorank_curve_point>(point_count);
  curve.kept = scratch.take<float>(input.counts->entry_count);
  curve.held = scratch.take<float>(input.counts->entry_count);
  curve.trainer = scratch.take<char>(curve.trainer_size);
  curve.work = scratch.take<char>(curve.work_size);
  curve.scratch_size = scratch.size();
  return LORANK_OK;
}

// The likelihood of the known tokens, under the term frequencies that the model was trained on.
double frequency_likelihood(const Plsa& plsa, const lorank_matrix& counts) {
  const float* popularity = plsa.popularity.in(&plsa);
  double likelihood = 0;
  for (uint32_t entry = 0; entry < counts.entry_count; ++entry) {
    const auto seen = static_cast<double>(popularity[counts.columns[entry]]);
    if (counts.values[entry] == 0 || seen == 0) continue;
    likelihood += static_cast<double>(counts.values[entry]) * logarithm(seen / plsa.token_count);
  }
  return likelihood;
}

// The held-out part is so thin that its own mutual information is mostly noise, and large. So its
// figures come from what the model gains there over the term frequencies, which has no such bias.
Status score_point(Curve& curve, const Plsa& plsa, const lorank_matrix& kept,
                   const lorank_matrix& held, const lorank_workspace& work, lorank_error* error) {
  lorank_curve_point& point = curve.points.in(&curve)[curve.progress.pass_count];
  const lorank_model model = model_of(plsa);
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

}  // namespace

Status measure_curve(const lorank_plsa_options& options, const lorank_curve_input& input,
                     lorank_sizes& sizes, lorank_error* error) {
  Curve curve{};
  curve.options = options;
  Arenas arenas(sizeof curve);
  LORANK_TRY(lay_out(curve, input, arenas.state, arenas.scratch, error));
  return arenas.measure(sizes, error);
}

Status init_curve(void* buffer, uint64_t state_size, const lorank_plsa_options& options,
                  const lorank_curve_input& input, const lorank_workspace& workspace,
                  lorank_error* error) {
  Curve curve{};
  curve.options = options;
  Arenas arenas(buffer, sizeof curve, workspace);
  LORANK_TRY(lay_out(curve, input, arenas.state, arenas.scratch, error));
  LORANK_TRY(arenas.check(state_size, workspace, error));
  LORANK_TRY(check_matrix(input.counts, error));
  lorank_fit margins;
  const lorank_workspace work{curve.work.in(workspace.scratch), curve.work_size, nullptr, nullptr};
  LORANK_TRY(score_factors(*input.counts, 0, nullptr, nullptr, margins, work, error));
  split_matrix(*input.counts, LORANK_SPLIT_TOKENS, held_fraction, options.seed,
               curve.kept.in(workspace.scratch), curve.held.in(workspace.scratch));
  curve.signature = Curve::expected_signature;
  curve.tag = MatrixTag(*input.counts);
  curve.mutual_information = margins.mutual_information;
  *static_cast<Curve*>(buffer) = curve;
  for (uint32_t point = 0; point < curve.progress.pass_limit; ++point) {
    curve.points.in(buffer)[point] = {rank_at(input, point), {}, {}};
  }
  return LORANK_OK;
}

Status step_curve(Curve& curve, const lorank_matrix* counts, uint64_t work_limit,
                  const lorank_workspace& workspace, lorank_error* error) {
  LORANK_TRY(curve.tag.check(counts, error));
  void* scratch = workspace.scratch;
  LORANK_TRY(check_scratch(workspace, curve.scratch_size, error));
  lorank_matrix kept = *counts;
  lorank_matrix held = *counts;
  kept.values = curve.kept.in(scratch);
  held.values = curve.held.in(scratch);
  const lorank_workspace work{curve.work.in(scratch), curve.work_size, workspace.executor, nullptr};
  Plsa& plsa = *Slot<Plsa>{curve.trainer.offset}.in(scratch);
  lorank_progress& progress = curve.progress;
  Budget budget(work_limit == LORANK_ONE_PASS ? LORANK_UNTIL_FINISHED : work_limit);
  while (progress.finished == 0 && !budget.exhausted()) {
    if (!curve.fitting) {
      curve.options.topic_count = curve.points.in(&curve)[progress.pass_count].rank;
      ++curve.options.seed;
      LORANK_TRY(init_plsa(&plsa, curve.trainer_size, curve.options, &kept, nullptr, work, error));
      progress.block_count = plsa.progress.block_count;
      progress.skipped_rows = plsa.progress.skipped_rows;
      curve.fitting = true;
      budget.spend(kept.entry_count);
    }
    Trainer(plsa, kept, work).step(budget);
    if (plsa.progress.finished == 0) break;

    // Scoring is a small part of the work, and on one thread needs no scratch for each worker.
    LORANK_TRY(score_point(curve, plsa, kept, held,
                           {work.scratch, work.scratch_size, nullptr, nullptr}, error));
    progress.update_count += plsa.progress.update_count;
    budget.spend(kept.entry_count);
    curve.fitting = false;
    if (++curve.attempt < attempt_limit(curve.options.topic_count)) continue;
    end_point(curve);
    if (work_limit == LORANK_ONE_PASS) break;
  }
  return LORANK_OK;
}

// The suggestion is the least rank that gets nearly all of the best held-out gain.
lorank_curve_result result_of(const Curve& curve) {
  constexpr double nearly_all = 0.98;
  lorank_curve_result result{curve.points.in(&curve), curve.progress.pass_count, 0,
                             curve.mutual_information};
  if (result.point_count == 0) return result;
  const lorank_curve_point& best = *best_point(curve);
  const double gain = std::max(best.held_out.log_likelihood - curve.held_margin, 0.0);
  result.suggested_rank = best.rank;
  for (uint32_t index = 0; index < result.point_count; ++index) {
    const lorank_curve_point& point = result.points[index];
    if (point.held_out.log_likelihood >= best.held_out.log_likelihood - (1 - nearly_all) * gain) {
      result.suggested_rank = std::min(result.suggested_rank, point.rank);
    }
  }
  return result;
}

}  // namespace lorank
