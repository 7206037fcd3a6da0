#include "plsa/documents.hpp"

#include <algorithm>
#include <cfloat>

#include "core/arguments.hpp"
#include "core/schedule.hpp"
#include "model/model.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

// As in read_row: only the library's own float tables are sure to be padded with zeros.
bool is_read_in_place(const Model& model) {
  return model.items.scales == nullptr && !is_imported(model) && model.overlay == nullptr;
}

}  // namespace

float document_scale(float tokens, uint32_t topic_count, float prior) {
  return 1 / std::max(tokens + prior * static_cast<float>(topic_count), FLT_MIN);
}

Status check_is_topic_model(const Model& model, lorank_error* error) {
  if (model.kind == LORANK_PLSA) return LORANK_OK;
  return fail(error, LORANK_WRONG_MODEL, "the model is not a topic model");
}

Status check_documents(const Model* model, const lorank_matrix* counts, lorank_error* error) {
  LORANK_TRY(check_model(model, error));
  LORANK_TRY(check_is_topic_model(*model, error));
  LORANK_TRY(check_matrix(counts, error));
  return check_shape(*counts, counts->row_count,
                     expected_count(*model, LORANK_ITEMS, counts->column_count), error);
}

// A document that fits is gathered once for all its steps. One document alone must do with
// LORANK_SERVING_SCRATCH, which has room for four rows. Capacities are whole groups of the kernel,
// so they do not alter a mixture's bits.
WorkerScratch::WorkerScratch(Arena& arena, const Model& model, const lorank_matrix& counts,
                             uint32_t count) {
  const bool in_place = is_read_in_place(model);
  const uint32_t width = padded(model.rank);
  capacity_ = counts.row_count > 1 ? std::min<uint32_t>(512, padded(counts.entry_count + 1))
              : in_place           ? 2 * width + 64
                                   : 4;
  size_ = round_up(2 * width + capacity_ * (in_place ? 2 : 2 + width), cache_line / sizeof(float));
  words_ = arena.take<float>(counts.row_count > 1 ? count : 1, size_);
}

Inference::Inference(const Model& model, const WorkerScratch& memory, void* scratch,
                     uint32_t worker)
    : model_(model),
      kernels_(row_kernels<EmKernels>(model.isa, model.rank)),
      capacity_(memory.capacity_),
      mixture_(memory.words_.in(scratch) + worker * memory.size_),
      sums_(mixture_ + padded(model.rank)),
      counts_(sums_ + padded(model.rank)),
      columns_(reinterpret_cast<uint32_t*>(counts_ + capacity_)),
      rows_(is_read_in_place(model) ? nullptr : counts_ + 2 * capacity_),
      visit_{columns_,
             counts_,
             0,
             gathered_,
             gathered_ + 1,
             1,
             1,
             padded(model.rank),
             mixture_,
             rows_ == nullptr ? static_cast<const float*>(model.items.rows) : rows_,
             nullptr,
             nullptr,
             {0, model.document_prior, 0, &scale_, nullptr}} {
  std::fill(mixture_, counts_, 0.0F);
}

// Takes entries from `first` on while there is room, and returns the first that it left.
uint32_t Inference::gather(SparseRow document, uint32_t first) {
  uint32_t size = 0;
  for (; first < document.size && size < capacity_; ++first) {
    const uint32_t term = document.columns[first];
    if (!document.holds(first) || !knows_term(model_, term)) continue;
    if (rows_ != nullptr) read_row(model_, LORANK_ITEMS, term, rows_ + size * visit_.width);
    columns_[size] = rows_ == nullptr ? term : size;
    counts_[size++] = document.value(first);
  }
  visit_.entry_count = gathered_[1] = size;
  return first;
}

void Inference::infer(SparseRow document) {
  float tokens = 0;
  for (uint32_t entry = 0; entry < document.size; ++entry) {
    if (knows_term(model_, document.columns[entry])) tokens += document.value(entry);
  }
  scale_ = document_scale(tokens, model_.rank, model_.document_prior);
  visit_.mixture_sums = sums_;
  visit_.leave_out.count_unit = model_.count_unit;
  const bool fits = gather(document, 0) == document.size;
  fold_in(mixture_, model_.rank, plsa_defaults::fold_in_tolerance, [&] {
    for (uint32_t next = 0; next < document.size;) {
      next = fits ? document.size : gather(document, next);
      kernels_.visit(visit_);
    }
    return kernels_.update_mixture(mixture_, sums_, visit_.width, model_.document_prior);
  });
}

double Inference::log_likelihood(SparseRow document) {
  visit_.mixture_sums = nullptr;
  visit_.leave_out.count_unit = 0;
  double total = 0;
  for (uint32_t next = 0; next < document.size;) {
    next = gather(document, next);
    total += kernels_.visit(visit_);
  }
  return total;
}

}  // namespace lorank

using namespace lorank;

int32_t lorank_model_infer(const lorank_model* model, const lorank_matrix* counts, float* mixtures,
                           const lorank_workspace* given, lorank_error* error) {
  lorank_workspace workspace;
  LORANK_TRY(check_documents(model, counts, error));
  if (counts->row_count > 0) LORANK_TRY(require_all(error, mixtures));
  LORANK_TRY(read_workspace(given, workspace, error));
  Arena arena(workspace.scratch);
  const WorkerScratch memory(arena, *model, *counts, worker_count(workspace.executor));
  LORANK_TRY(arena.check(workspace.scratch_size, error));
  for (const Region output :
       {arena.region(), region_of(mixtures, size_t{counts->row_count} * model->rank)}) {
    LORANK_TRY(check_apart(output, *model, error));
    LORANK_TRY(check_apart(output, *counts, error));
  }
  const uint32_t task_count = task_count_for(counts->row_count, counts->entry_count);
  for_each_task(workspace.executor, task_count, [&](uint32_t task, uint32_t worker) {
    Inference inference(*model, memory, workspace.scratch, worker);
    const Range documents =
        balanced_part(counts->offsets, {0, counts->row_count}, task, task_count);
    for (uint32_t document = documents.begin; document < documents.end; ++document) {
      inference.infer(row_of(*counts, document));
      std::copy_n(inference.mixture(), model->rank, mixtures + size_t{document} * model->rank);
    }
  });
  return LORANK_OK;
}
