// The life cycle that every long job shares: measure, init, step and view.
//
// A job is a struct at the start of the caller's state buffer. It derives from Job, and supplies:
//
//     Options, defaults, options   Its sized struct, the default values, and a member for them.
//     Input                        What a call is given. Its matrices() lists those to read.
//                                  The first is required, and others may be null.
//     expected_signature           Tells its handles from others.
//     check(input)                 Refuses bad options and shapes. It reads only counts.
//     lay_out(input, state, scratch)   Takes its arrays. It reads only counts.
//     inspect(input, buffers)      Optional. Refuses bad data, and may note what lay_out can use to
//                                  take less.
//     start(input, workspace)      Fills its arrays in. It cannot fail.
//     step(input, workspace)       Its algorithm, in loops from `steps`. It updates `progress`.
//
// The driver owns the rest. It checks sizes, matrices and overlaps before anything is written, that
// each step has the data that init had, and that a finished job does no more.
#pragma once

#include <new>

#include "core/arguments.hpp"
#include "core/histories.hpp"
#include "core/matrix.hpp"
#include "core/schedule.hpp"

namespace lorank {

struct Matrices {
  const lorank_matrix* list[3];
};

// The input of a job that reads nothing else.
struct OneMatrix {
  const lorank_matrix* matrix;

  Matrices matrices() const { return {{matrix}}; }
};

class Buffers;

struct Job {
  uint32_t signature;
  uint32_t worker_count;    // Of the executor at init.
  bool has_worker_scratch;  // lay_out sets this if a step can use no more workers than that.
  Extent state_extent;
  Extent scratch_extent;
  uint32_t row_count;  // These three are of the first matrix.
  uint32_t column_count;
  uint32_t entry_count;
  uint64_t fingerprint;  // Of all the matrices.
  lorank_progress progress;
  Schedule steps;

  // What a job may leave out.
  static Status check_entries(const lorank_matrix& matrix, lorank_error* error) {
    return check_matrix(&matrix, error);
  }
  template <class Input>
  Status inspect(const Input& /*input*/, const Buffers& /*buffers*/, lorank_error* /*error*/) {
    return LORANK_OK;
  }
};

// A job's state and scratch, for the length of one call.
class Buffers {
 public:
  // Checks that both hold the job's layout, and lie apart from each other and from the matrices.
  [[nodiscard]] Status claim(const Job& job, const void* state, uint64_t state_size,
                             const lorank_workspace& workspace, const Matrices& matrices,
                             lorank_error* error);

  template <class Input>
  [[nodiscard]] Status check_apart_from(const Input& input, lorank_error* error) const {
    LORANK_TRY(check_apart(state_.region(), input, error));
    return check_apart(scratch_.region(), input, error);
  }

 private:
  Claim state_;
  Claim scratch_;
};

[[nodiscard]] Status check_counts(const Matrices& matrices, lorank_error* error);

// From each matrix's counts and a sample of its entries, in constant time.
uint64_t fingerprint_of(const Matrices& matrices);
uint64_t fingerprint_of(const lorank_histories* histories);

// Lays a job out in two buffers, which may be null.
template <class Kind>
[[nodiscard]] Status lay_out_job(Kind& job, const typename Kind::Input& input, const void* state,
                                 const void* scratch, lorank_error* error) {
  Arena state_arena(state, sizeof job);
  Arena scratch_arena(scratch);
  job.lay_out(input, state_arena, scratch_arena);
  job.state_extent = state_arena.extent();
  job.scratch_extent = scratch_arena.extent();
  uint64_t size = 0;
  LORANK_TRY(state_arena.measure(size, error));
  return scratch_arena.measure(size, error);
}

template <class Kind>
[[nodiscard]] Status plan_job(Kind& job, const typename Kind::Options* options,
                              const typename Kind::Input& input, uint32_t workers,
                              lorank_error* error) {
  job.signature = Kind::expected_signature;
  job.worker_count = std::max<uint32_t>(workers, 1);
  job.options = Kind::defaults;
  LORANK_TRY(read_sized(options, job.options, error));
  LORANK_TRY(check_counts(input.matrices(), error));
  const lorank_matrix& first = *input.matrices().list[0];
  job.row_count = first.row_count;
  job.column_count = first.column_count;
  job.entry_count = first.entry_count;
  LORANK_TRY(job.check(input, error));
  return lay_out_job(job, input, nullptr, nullptr, error);
}

template <class Kind>
[[nodiscard]] Status measure_job(const typename Kind::Options* options,
                                 const typename Kind::Input& input, uint32_t workers,
                                 lorank_sizes* sizes, lorank_error* error) {
  Kind job{};
  LORANK_TRY(require_all(error, sizes));
  LORANK_TRY(plan_job(job, options, input, workers, error));
  *sizes = {job.state_extent.size, job.scratch_extent.size};
  return LORANK_OK;
}

// The job is planned on the stack, so a refusal leaves the caller's buffers as they were.
template <class Kind>
[[nodiscard]] Status init_job(void* state, uint64_t state_size,
                              const typename Kind::Options* options,
                              const typename Kind::Input& input,
                              const lorank_workspace* given_workspace, lorank_error* error) {
  Kind job{};
  lorank_workspace workspace;
  LORANK_TRY(read_workspace(given_workspace, workspace, error));
  LORANK_TRY(plan_job(job, options, input, worker_count(workspace.executor), error));
  const Matrices matrices = input.matrices();
  {
    Buffers measured;
    LORANK_TRY(measured.claim(job, state, state_size, workspace, matrices, error));
    for (const lorank_matrix* matrix : matrices.list) {
      if (matrix != nullptr) LORANK_TRY(Kind::check_entries(*matrix, error));
    }
    LORANK_TRY(job.inspect(input, measured, error));
  }
  Buffers buffers;
  LORANK_TRY(lay_out_job(job, input, state, workspace.scratch, error));
  LORANK_TRY(buffers.claim(job, state, state_size, workspace, matrices, error));
  job.fingerprint = fingerprint_of(matrices);
  (new (state) Kind(job))->start(input, workspace);
  return LORANK_OK;
}

// Claims the buffers of a running job, for the same matrices that it began with.
[[nodiscard]] Status resume_job(const Job& job, const Matrices& matrices,
                                const lorank_workspace& workspace, Buffers& buffers,
                                lorank_error* error);

template <class Kind>
[[nodiscard]] Status run_job(Kind& job, const typename Kind::Input& input, uint64_t budget,
                             const lorank_workspace& workspace, lorank_error* error) {
  if (job.progress.finished != 0) return LORANK_OK;
  Buffers buffers;
  LORANK_TRY(resume_job(job, input.matrices(), workspace, buffers, error));
  job.steps.resume(budget);
  return job.step(input, workspace, error);
}

template <class Kind>
[[nodiscard]] Status step_job(void* handle, const typename Kind::Input& input, uint64_t budget,
                              const lorank_workspace* given_workspace, lorank_progress* progress,
                              lorank_error* error) {
  Kind* job = nullptr;
  lorank_workspace workspace;
  LORANK_TRY(open_handle(handle, job, error));
  LORANK_TRY(read_workspace(given_workspace, workspace, error));
  const Status status = run_job(*job, input, budget, workspace, error);
  const bool ran = status == LORANK_OK || status == LORANK_DIVERGED;
  if (ran && progress != nullptr) *progress = job->progress;
  return status;
}

// For a job that has no result until it has finished. It also supplies view(), which returns that.
template <class Kind, class Result>
[[nodiscard]] Status view_finished_job(const void* handle, Result* result, lorank_error* error) {
  const Kind* job = nullptr;
  LORANK_TRY(open_handle(handle, job, error));
  LORANK_TRY(require_all(error, result));
  LORANK_TRY(require(job->progress.finished != 0, "the job has not finished", error));
  *result = job->view();
  return LORANK_OK;
}

// An input struct that is NULL reads as one with no matrices, which its job refuses.
template <class Struct>
Struct or_empty(const Struct* given) {
  return given == nullptr ? Struct{} : *given;
}

}  // namespace lorank
