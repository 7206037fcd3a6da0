#include "core/job.hpp"

#include "core/random.hpp"

namespace lorank {
namespace {

// Enough that another matrix of the same shape is all but sure to differ in one of them.
constexpr uint32_t sample_count = 16;

// Takes evenly spaced elements of an array of 4-byte numbers into a hash.
uint64_t hash_samples(const void* array, uint32_t count, uint64_t hash) {
  hash = mix(hash + count);
  for (uint32_t sample = 0; array != nullptr && count > 0 && sample < sample_count; ++sample) {
    const size_t place = even_part(count - 1, sample, sample_count).end;
    uint32_t bits = 0;
    std::memcpy(&bits, static_cast<const char*>(array) + place * sizeof bits, sizeof bits);
    hash = mix(hash + bits);
  }
  return hash;
}

}  // namespace

Status Buffers::claim(const Job& job, const void* state, uint64_t state_size,
                      const lorank_workspace& workspace, const Matrices& matrices,
                      lorank_error* error) {
  LORANK_TRY(state_.open(state, state_size, job.state_extent, error));
  LORANK_TRY(scratch_.open(workspace.scratch, workspace.scratch_size, job.scratch_extent, error));
  LORANK_TRY(require(!overlaps(state_.region(), scratch_.region()),
                     "the state overlaps the scratch", error));
  for (const lorank_matrix* matrix : matrices.list) {
    if (matrix != nullptr) LORANK_TRY(check_apart_from(*matrix, error));
  }
  return LORANK_OK;
}

Status check_counts(const Matrices& matrices, lorank_error* error) {
  LORANK_TRY(check_counts(matrices.list[0], error));  // Every job needs its first.
  for (const lorank_matrix* matrix : matrices.list) {
    if (matrix != nullptr) LORANK_TRY(check_counts(matrix, error));
  }
  return LORANK_OK;
}

uint64_t fingerprint_of(const Matrices& matrices) {
  uint64_t hash = 0;
  for (const lorank_matrix* matrix : matrices.list) {
    hash = mix(hash + 1);
    if (matrix == nullptr) continue;
    hash = hash_samples(matrix->offsets, matrix->row_count + 1, hash + matrix->column_count);
    hash = hash_samples(matrix->columns, matrix->entry_count, hash);
    hash = hash_samples(matrix->values, matrix->entry_count, hash);
  }
  return hash;
}

uint64_t fingerprint_of(const lorank_histories* histories) {
  const lorank_matrix arrays = is_present(histories) ? as_matrix(*histories) : lorank_matrix{};
  return fingerprint_of(Matrices{{&arrays}});
}

Status resume_job(const Job& job, const Matrices& matrices, const lorank_workspace& workspace,
                  Buffers& buffers, lorank_error* error) {
  LORANK_TRY(check_counts(matrices, error));
  LORANK_TRY(check_shape(*matrices.list[0], job.row_count, job.column_count, error));
  LORANK_TRY(require(matrices.list[0]->entry_count == job.entry_count &&
                         fingerprint_of(matrices) == job.fingerprint,
                     "a step needs the same matrix, or matrices, that the job began with", error));
  LORANK_TRY(
      require(!job.has_worker_scratch || worker_count(workspace.executor) <= job.worker_count,
              "a step can have no more workers than init had", error));
  return buffers.claim(job, &job, job.state_extent.size, workspace, matrices, error);
}

}  // namespace lorank
