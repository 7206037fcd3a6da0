// With N tokens, row totals R and column totals C, and q(x,y) = q(x) P(y|x):
//
//     N MI     = sum X log(X / R) - sum C log(C / N)
//     N I_LRMA = sum X log(X / R) - sum X log P(y|x) + sum R log(R / (N q(x)))
//
// The last sum is 0 for a topic model, whose q(x) is R / N.
#include "plsa/information.hpp"

#include <algorithm>
#include <cmath>

#include "core/arguments.hpp"
#include "core/schedule.hpp"
#include "model/model.hpp"
#include "plsa/documents.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

// Most counts are 1.
double x_log_x(double x) { return x == 0 || x == 1 ? 0 : x * std::log(x); }

double x_log_ratio(double x, double y) { return x > 0 && y > 0 ? x * std::log(x / y) : 0; }

// What the rows of one task add up to.
struct Sums {
  double tokens;
  double unknown_tokens;
  double best_likelihood;  // sum X log(X / R).
  double likelihood;       // sum X log P(y|x).
  double row_excess;       // sum R log(R / the row's mass).
  double mass;             // Of the factors' product.
};

constexpr double Sums::*sum_fields[] = {&Sums::tokens,          &Sums::unknown_tokens,
                                        &Sums::best_likelihood, &Sums::likelihood,
                                        &Sums::row_excess,      &Sums::mass};

struct Layout {
  Layout(Arena& arena, const Model& model, const lorank_matrix& counts, uint32_t workers)
      : one_row(counts.row_count <= 1),
        task_count(task_count_for(counts.row_count, counts.entry_count)),
        memory(arena, model, counts, workers),
        task_sums(arena.take<Sums>(task_count)),
        column_totals(arena.take<double>(one_row ? 0 : counts.column_count)),
        factor_totals(arena.take<double>(model.rank)) {}

  bool one_row;  // It is its own margin, and needs no table.
  uint32_t task_count;
  WorkerScratch memory;
  Slot<Sums> task_sums;
  Slot<double> column_totals;
  Slot<double> factor_totals;
};

struct Scorer {
  const Model& model;  // Its items are the column factors, and there are none at rank 0.
  const lorank_matrix& counts;
  const float* row_factors;  // Null: the model's users.
  bool is_normalised;        // Whether the product of the factors is P(y|x) as it stands.
  double* factor_totals;     // Otherwise, the sum of each column of the column factors.

  // Scales a row's factors so that their product with the columns' sums to 1. Returns what it was.
  double normalise(float* factors) const {
    double mass = 0;
    for (uint32_t k = 0; k < model.rank; ++k) {
      mass += static_cast<double>(factors[k]) * factor_totals[k];
    }
    for (uint32_t k = 0; k < model.rank && mass > 0; ++k) {
      factors[k] = static_cast<float>(std::min(static_cast<double>(factors[k]) / mass, 1e38));
    }
    return mass;
  }

  void add_row(Inference& inference, uint32_t row, Sums& sums) const {
    const SparseRow entries = row_of(counts, row);
    double tokens = 0;
    for (uint32_t entry = 0; entry < entries.size; ++entry) {
      const auto count = static_cast<double>(entries.value(entry));
      if (knows_term(model, entries.columns[entry])) {
        tokens += count;
        sums.best_likelihood += x_log_x(count);
      } else {
        sums.unknown_tokens += count;
      }
    }
    sums.tokens += tokens;
    sums.best_likelihood -= x_log_x(tokens);
    if (model.rank == 0) return;

    if (row_factors == nullptr) {
      copy_row(model, LORANK_USERS, row, inference.mixture());
    } else {
      std::copy_n(row_factors + size_t{row} * model.rank, model.rank, inference.mixture());
    }
    if (!is_normalised) {
      const double mass = normalise(inference.mixture());
      sums.mass += mass;
      sums.row_excess += x_log_ratio(tokens, mass);
    }
    sums.likelihood += inference.log_likelihood(entries);
  }

  // sum C log(C / N): the likelihood of the column margin alone.
  double margin_likelihood(double* column_totals, double tokens) const {
    std::fill_n(column_totals, counts.column_count, 0);
    sum_of(entries_of(counts, {0, counts.entry_count}), column_totals);
    double likelihood = -x_log_x(tokens);
    for (uint32_t column = 0; column < counts.column_count; ++column) {
      if (knows_term(model, column)) likelihood += x_log_x(column_totals[column]);
    }
    return likelihood;
  }

  void total_factors() const {
    std::fill_n(factor_totals, model.rank, 0);
    const Rows<const float> factors{static_cast<const float*>(model.items.rows), model.rank};
    for (uint32_t column = 0; column < counts.column_count; ++column) {
      for (uint32_t k = 0; k < model.rank; ++k) {
        factor_totals[k] += static_cast<double>(factors[column][k]);
      }
    }
  }

  Status score(lorank_fit& fit, const lorank_workspace& workspace, lorank_error* error) {
    Arena arena(workspace.scratch);
    const Layout layout(arena, model, counts, worker_count(workspace.executor));
    LORANK_TRY(arena.check(workspace.scratch_size, error));
    LORANK_TRY(check_apart(arena.region(), model, error));
    LORANK_TRY(check_apart(arena.region(), counts, error));

    factor_totals = layout.factor_totals.in(workspace.scratch);
    if (!is_normalised) total_factors();
    for_each_task(workspace.executor, layout.task_count, [&](uint32_t task, uint32_t worker) {
      Inference inference(model, layout.memory, workspace.scratch, worker);
      const Range rows =
          balanced_part(counts.offsets, {0, counts.row_count}, task, layout.task_count);
      Sums sums{};
      for (uint32_t row = rows.begin; row < rows.end; ++row) add_row(inference, row, sums);
      layout.task_sums.in(workspace.scratch)[task] = sums;
    });
    Sums all{};
    for (uint32_t task = 0; task < layout.task_count; ++task) {
      for (double Sums::*field : sum_fields)
        all.*field += layout.task_sums.in(workspace.scratch)[task].*field;
    }
    const double margin =
        layout.one_row ? all.best_likelihood
                       : margin_likelihood(layout.column_totals.in(workspace.scratch), all.tokens);
    if (model.rank == 0) all.likelihood = margin;
    const double per_token = all.tokens > 0 ? 1 / all.tokens : 0;
    all.row_excess -= x_log_ratio(all.tokens, all.mass);
    fit.token_count = all.tokens;
    fit.unknown_count = all.unknown_tokens;
    fit.log_likelihood = all.likelihood * per_token;
    fit.perplexity = std::exp(-fit.log_likelihood);
    set_information(fit, (all.best_likelihood - margin) * per_token,
                    (all.best_likelihood - all.likelihood + all.row_excess) * per_token);
    return LORANK_OK;
  }
};

}  // namespace

Status score_model(const Model& model, const lorank_matrix& counts, const float* mixtures,
                   lorank_fit& fit, const lorank_workspace& workspace, lorank_error* error) {
  return Scorer{model, counts, mixtures, true, nullptr}.score(fit, workspace, error);
}

Status score_factors(const lorank_matrix& counts, uint32_t rank, const float* row_factors,
                     const float* column_factors, lorank_fit& fit,
                     const lorank_workspace& workspace, lorank_error* error) {
  Model model{};
  LORANK_TRY(choose_isa(model.isa, error));
  model.rank = model.items.stride = rank;
  model.items.count = counts.column_count;
  model.items.rows = column_factors;
  return Scorer{model, counts, row_factors, false, nullptr}.score(fit, workspace, error);
}

size_t scoring_size(const lorank_matrix& counts, uint32_t rank) {
  Model model{};
  model.rank = rank;
  Arena arena(nullptr);
  [[maybe_unused]] const Layout layout(arena, model, counts, 1);
  return arena.size();
}

// Neither is ever negative, and independent margins give exactly 0, whatever the rounding.
void set_information(lorank_fit& fit, double mutual, double excess) {
  fit.mutual_information = mutual < 1e-12 ? 0 : mutual;
  fit.excess_information = std::max(excess, 0.0);
  fit.explained = fit.mutual_information == 0 ? 1 : 1 - fit.excess_information / mutual;
}

}  // namespace lorank

using namespace lorank;

namespace {

Status check_table(const float* factors, uint32_t row_count, uint32_t rank, lorank_error* error) {
  for (uint32_t row = 0; row < row_count; ++row, factors += rank) {
    LORANK_TRY(check_amounts(factors, rank, row, error));
  }
  return LORANK_OK;
}

}  // namespace

int32_t lorank_model_score(const lorank_model* model, const lorank_matrix* counts,
                           const float* mixtures, lorank_fit* fit,
                           const lorank_workspace* workspace, lorank_error* error) {
  lorank_workspace work;
  LORANK_TRY(require_all(error, fit));
  LORANK_TRY(check_documents(model, counts, error));
  if (mixtures == nullptr) {
    LORANK_TRY(check_shape(*counts, model->users.count, counts->column_count, error));
  } else {
    LORANK_TRY(check_table(mixtures, counts->row_count, model->rank, error));
  }
  LORANK_TRY(read_workspace(workspace, work, error));
  return score_model(*model, *counts, mixtures, *fit, work, error);
}

int32_t lorank_matrix_score(const lorank_matrix* counts, uint32_t rank, const float* row_factors,
                            const float* column_factors, lorank_fit* fit,
                            const lorank_workspace* workspace, lorank_error* error) {
  lorank_workspace work;
  LORANK_TRY(require_all(error, fit));
  LORANK_TRY(check_matrix(counts, error));
  LORANK_TRY(require(rank <= LORANK_MAX_RANK, "the rank is over 1024", error));
  if (rank > 0) {
    LORANK_TRY(require_all(error, row_factors, column_factors));
    LORANK_TRY(check_table(row_factors, counts->row_count, rank, error));
    LORANK_TRY(check_table(column_factors, counts->column_count, rank, error));
  }
  LORANK_TRY(read_workspace(workspace, work, error));
  return score_factors(*counts, rank, row_factors, column_factors, *fit, work, error);
}
