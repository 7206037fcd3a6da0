#include "plsa/documents.hpp"

#include <algorithm>

#include "core/arguments.hpp"
#include "core/schedule.hpp"
#include "core/top_k.hpp"
#include "model/model.hpp"
#include "simd/isa.hpp"

namespace lorank {
namespace {

// As in read_row: only the library's own float tables are sure to be padded with zeros.
bool is_read_in_place(const Model& model) {
  return model.items.scales == nullptr && !model.imported && model.overlay == nullptr;
}

}  // namespace

Status check_is_topic_model(const Model& model, lorank_error* error) {
  if (model.kind == LORANK_PLSA) return LORANK_OK;
  return fail(error, LORANK_WRONG_MODEL, "the model is not a topic model");
}

Status read_documents(const lorank_model* given, const lorank_matrix* counts, Model& model,
                      lorank_error* error) {
  LORANK_TRY(read_model(given, model, error));
  LORANK_TRY(check_is_topic_model(model, error));
  LORANK_TRY(check_matrix(counts, error));
  return check_shape(*counts, counts->row_count, row_count(model, LORANK_ITEMS), error);
}

// A document that fits is gathered once for all its steps. One document alone must do with
// LORANK_SERVING_SCRATCH, which has room for four rows. Capacities are whole groups of the kernel,
// so they do not alter a mixture's bits.
Desks::Desks(Arena& arena, const Model& model, const lorank_matrix& counts, uint32_t count) {
  const bool in_place = is_read_in_place(model);
  const uint32_t width = padded(model.rank);
  capacity_ = counts.row_count > 1 ? std::min<uint32_t>(512, padded(counts.entry_count + 1))
              : in_place           ? 2 * width + 64
                                   : 4;
  size_ = round_up(2 * width + capacity_ * (in_place ? 2 : 2 + width), cache_line / sizeof(float));
  words_ = arena.take<float>(counts.row_count > 1 ? count : 1, size_);
}

Reader::Reader(const Model& model, const Desks& desks, void* scratch, uint32_t worker)
    : model_(model),
      kernels_(kernels<EmKernels>(model.isa)),
      capacity_(desks.capacity_),
      mixture_(desks.words_.in(scratch) + worker * desks.size_),
      sums_(mixture_ + padded(model.rank)),
      counts_(sums_ + padded(model.rank)),
      columns_(reinterpret_cast<uint32_t*>(counts_ + capacity_)),
      rows_(is_read_in_place(model) ? nullptr : counts_ + 2 * capacity_),
      visit_(visit_of(columns_, counts_, gathered_, padded(model.rank), mixture_,
                      rows_ == nullptr ? static_cast<const float*>(model.items.rows) : rows_)) {
  std::fill(mixture_, counts_, 0.0F);
}

// Takes entries from `first` on while there is room, and returns the first that it left.
uint32_t Reader::gather(SparseRow document, uint32_t first) {
  uint32_t size = 0;
  for (; first < document.size && size < capacity_; ++first) {
    const uint32_t term = document.columns[first];
    if (!document.holds(first) || !knows_term(model_, term)) continue;
    if (rows_ != nullptr) read_row(model_, LORANK_ITEMS, term, rows_ + size * visit_.width);
    columns_[size] = rows_ == nullptr ? term : size;
    counts_[size++] = document.value(first);
  }
  gathered_[1] = size;
  return first;
}

void Reader::infer(SparseRow document) {
  constexpr float tolerance = 2e-4F;
  visit_.mixture_sums = sums_;
  const bool fits = gather(document, 0) == document.size;
  fold_in(mixture_, model_.rank, tolerance, [&] {
    for (uint32_t next = 0; next < document.size;) {
      next = fits ? document.size : gather(document, next);
      kernels_.visit(visit_);
    }
    return kernels_.update_mixture(mixture_, sums_, visit_.width, model_.settings.document_prior);
  });
}

double Reader::log_likelihood(SparseRow document) {
  visit_.mixture_sums = nullptr;
  double total = 0;
  for (uint32_t next = 0; next < document.size;) {
    next = gather(document, next);
    total += static_cast<double>(kernels_.visit(visit_));
  }
  return total;
}

namespace {

Status infer_mixtures(const Model& model, const lorank_matrix& counts, float* mixtures,
                      const lorank_workspace& workspace, lorank_error* error) {
  Arena arena(workspace.scratch);
  const Desks desks(arena, model, counts, worker_count(workspace.executor));
  LORANK_TRY(arena.check(workspace.scratch_size, error));
  const uint32_t task_count = task_count_for(counts, {0, counts.row_count});
  for_each_task(workspace.executor, task_count, [&](uint32_t task, uint32_t worker) {
    Reader reader(model, desks, workspace.scratch, worker);
    const Range documents = balanced_part(counts.offsets, {0, counts.row_count}, task, task_count);
    for (uint32_t document = documents.begin; document < documents.end; ++document) {
      reader.infer(row_of(counts, document));
      std::copy_n(reader.mixture(), model.rank, mixtures + size_t{document} * model.rank);
    }
  });
  return LORANK_OK;
}

// Several topics share each sweep of the table, so that its cache lines are read once.
void list_terms(const Model& model, const lorank_list& list) {
  const lorank_table& table = model.items;
  for (uint32_t first = 0; first < model.rank; first += row_granule) {
    const uint32_t count = std::min(row_granule, model.rank - first);
    TopK best[row_granule];
    for (uint32_t i = 0; i < count; ++i) best[i] = TopK(list, first + i);
    for (uint32_t term = 0; term < table.count; ++term) {
      if (!knows_term(model, term) || is_retired(model, term)) continue;
      const size_t place = size_t{term} * table.stride + first;
      for (uint32_t i = 0; i < count; ++i) {
        const float probability =
            table.scales == nullptr
                ? static_cast<const float*>(table.rows)[place + i]
                : table.scales[term] * static_cast<const int8_t*>(table.rows)[place + i];
        if (probability >= best[i].threshold()) best[i].offer(term, probability);
      }
    }
    for (uint32_t i = 0; i < count; ++i) list.counts[first + i] = best[i].finish();
  }
}

}  // namespace
}  // namespace lorank

using namespace lorank;

int32_t lorank_model_infer(const lorank_model* given, const lorank_matrix* counts, float* mixtures,
                           const lorank_workspace* workspace, lorank_error* error) {
  Model model;
  lorank_workspace work;
  LORANK_TRY(read_documents(given, counts, model, error));
  if (counts->row_count > 0) LORANK_TRY(require_all(error, mixtures));
  LORANK_TRY(read_workspace(workspace, work, error));
  return infer_mixtures(model, *counts, mixtures, work, error);
}

int32_t lorank_model_terms(const lorank_model* given, const lorank_list* list,
                           lorank_error* error) {
  Model model;
  LORANK_TRY(read_model(given, model, error));
  LORANK_TRY(check_is_topic_model(model, error));
  LORANK_TRY(check_list(list, error));
  list_terms(model, *list);
  return LORANK_OK;
}
