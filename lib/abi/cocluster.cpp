#include "cocluster/cocluster.hpp"

#include <new>

#include "abi/arguments.hpp"
#include "simd/isa.hpp"

using namespace lorank;

namespace {

// Reads only the matrix's counts. Each comparison fails for a NaN.
Status check_request(const lorank_cocluster_options* options, const lorank_matrix* matrix,
                     lorank_error* error) {
  LORANK_TRY(check_sized(options, error));
  LORANK_TRY(require(options->cluster_count - 1 < LORANK_MAX_CLUSTERS,
                     "cluster_count must be 1 to 256", error));
  LORANK_TRY(require(options->membership_limit > 0 && options->pass_limit > 0,
                     "membership_limit and pass_limit must be above 0", error));
  LORANK_TRY(
      require(options->tolerance >= 0 && options->smoothing >= 0 && options->smoothing <= 100,
              "tolerance must be 0 or more, and smoothing 0 to 100", error));
  LORANK_TRY(require(
      options->fuzzifier == LORANK_AUTO || (options->fuzzifier > 1 && options->fuzzifier <= 4),
      "fuzzifier must be above 1, up to 4", error));
  LORANK_TRY(check_counts(matrix, error));
  const uint32_t kept = std::min(options->membership_limit, options->cluster_count);
  if (std::max(matrix->row_count, matrix->column_count) <= LORANK_MAX_ENTRIES / kept) {
    return LORANK_OK;
  }
  return fail(error, LORANK_TOO_LARGE, "the limit is {} memberships", LORANK_MAX_ENTRIES);
}

}  // namespace

int32_t lorank_cocluster_defaults(lorank_cocluster_options* options, uint32_t size,
                                  lorank_error* error) {
  return write_defaults(cocluster_defaults, options, size, error);
}

int32_t lorank_cocluster_measure(const lorank_cocluster_options* options,
                                 const lorank_matrix* matrix, uint32_t /*worker_count*/,
                                 lorank_sizes* sizes, lorank_error* error) {
  LORANK_TRY(check_request(options, matrix, error));
  LORANK_TRY(require_all(error, sizes));
  Arenas arenas(sizeof(Coclusterer));
  const CoclusterLayout layout(*options, *matrix, arenas.state, arenas.scratch);
  return arenas.measure(*sizes, error);
}

int32_t lorank_cocluster_init(lorank_cocluster* cocluster, uint64_t state_size,
                              const lorank_cocluster_options* options, const lorank_matrix* matrix,
                              const lorank_workspace* workspace, lorank_error* error) {
  LORANK_TRY(check_request(options, matrix, error));
  lorank_cocluster_options chosen = *options;
  LORANK_TRY(choose_isa(chosen.isa, error));
  lorank_workspace work;
  LORANK_TRY(read_workspace(workspace, work, error));
  LORANK_TRY(check_matrix(matrix, error));
  Arenas arenas(cocluster, sizeof(Coclusterer), work);
  const CoclusterLayout layout(chosen, *matrix, arenas.state, arenas.scratch);
  LORANK_TRY(arenas.check(state_size, work, error));
  new (cocluster) Coclusterer(layout, chosen, *matrix, work.scratch);
  return LORANK_OK;
}

int32_t lorank_cocluster_step(lorank_cocluster* cocluster, const lorank_matrix* matrix,
                              uint64_t budget, const lorank_workspace* workspace,
                              lorank_progress* progress, lorank_error* error) {
  Coclusterer* job = nullptr;
  LORANK_TRY(open_handle(cocluster, job, error));
  lorank_workspace work;
  LORANK_TRY(read_workspace(workspace, work, error));
  LORANK_TRY(job->step(matrix, Budget(budget), work, error));
  if (progress != nullptr) *progress = job->progress();
  return LORANK_OK;
}

int32_t lorank_cocluster_view(const lorank_cocluster* cocluster, lorank_clusters* clusters,
                              lorank_error* error) {
  const Coclusterer* job = nullptr;
  LORANK_TRY(open_handle(cocluster, job, error));
  LORANK_TRY(require_all(error, clusters));
  LORANK_TRY(require(job->finished(), "the job has not finished", error));
  *clusters = job->clusters();
  return LORANK_OK;
}
