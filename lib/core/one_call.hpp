// A job whose result is small has no handle, and one call that is repeated until it has finished.
// Its state lies at the start of the scratch, so its `inspect` must not change its layout.
#pragma once

#include "core/job.hpp"

namespace lorank {

template <class Kind, class Result>
[[nodiscard]] Status step_in_scratch(const typename Kind::Options* options,
                                     const typename Kind::Input& input, uint64_t budget,
                                     lorank_progress* progress, Result* result,
                                     const lorank_workspace* given_workspace, lorank_error* error) {
  lorank_workspace whole;
  LORANK_TRY(require_all(error, progress, result));
  LORANK_TRY(read_workspace(given_workspace, whole, error));
  const bool begins = progress->pass_limit == 0;
  Kind planned{};
  Kind* job = &planned;
  if (begins) {
    LORANK_TRY(plan_job(planned, options, input, worker_count(whole.executor), error));
  } else {
    LORANK_TRY(check_buffer(whole.scratch, whole.scratch_size, sizeof *job, 1, error));
    LORANK_TRY(open_handle(whole.scratch, job, error));
  }
  const size_t state_size = job->state_extent.size;
  size_t needed = state_size;
  if (!increase_by(needed, job->scratch_extent.size))
    return fail(error, LORANK_TOO_LARGE, "the size overflows the address space");
  LORANK_TRY(check_buffer(whole.scratch, whole.scratch_size, needed, buffer_alignment, error));
  const lorank_workspace rest = {static_cast<char*>(whole.scratch) + state_size,
                                 whole.scratch_size - state_size, whole.executor, nullptr};
  if (begins) LORANK_TRY(init_job<Kind>(whole.scratch, state_size, options, input, &rest, error));
  LORANK_TRY(step_job<Kind>(whole.scratch, input, budget, &rest, progress, error));
  *result = static_cast<const Kind*>(whole.scratch)->view();
  return LORANK_OK;
}

}  // namespace lorank
