// Documents against a finished topic model of any precision: fold-in and likelihood.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/arena.hpp"
#include "core/matrix.hpp"
#include "core/rows.hpp"
#include "kernels/em.hpp"
#include "model/model.hpp"
#include "plsa/defaults.hpp"

namespace lorank {

[[nodiscard]] Status check_is_topic_model(const Model& model, lorank_error* error);

// That it is a sound topic model, and that the counts are sound and of its terms.
[[nodiscard]] Status check_documents(const Model* model, const lorank_matrix* counts,
                                     lorank_error* error);

inline bool knows_term(const Model& model, uint32_t term) {
  return term < model.items.count && (model.popularity == nullptr || model.popularity[term] > 0);
}

// 1 / (a document's tokens + its pseudo-counts), for LeaveOut.
float document_scale(float tokens, uint32_t topic_count, float prior);

// How many tasks are worth making of these documents' fold-in. One document is one task.
inline uint32_t task_count_for(uint32_t document_count, uint32_t entry_count) {
  constexpr uint32_t least_task = 2048;  // Entries.
  return std::min<uint32_t>({entry_count / least_task + 1, document_count, LORANK_MAX_BLOCKS});
}

// Each worker's memory for one document at a time.
class WorkerScratch {
 public:
  WorkerScratch(Arena& arena, const Model& model, const lorank_matrix& counts, uint32_t count);

 private:
  friend class Inference;

  uint32_t capacity_;  // Entries that are gathered at once.
  size_t size_;        // Of one worker's, in 4-byte words.
  Slot<float> words_;
};

// Gathers a document's known terms, with their rows if the kernel cannot read those in place.
class Inference {
 public:
  Inference(const Model& model, const WorkerScratch& memory, void* scratch, uint32_t worker);

  // padded(rank) floats, with the padding zero.
  float* mixture() const { return mixture_; }

  // Finds the document's mixture.
  void infer(SparseRow document);

  // Of the document's known terms, under the mixture.
  double log_likelihood(SparseRow document);

 private:
  uint32_t gather(SparseRow document, uint32_t first);

  const Model& model_;
  const EmKernels& kernels_;
  const uint32_t capacity_;
  float* const mixture_;
  float* const sums_;
  float* const counts_;
  uint32_t* const columns_;
  float* const rows_;          // Null if the model's are read in place.
  uint32_t gathered_[2] = {};  // From 0 to their number.
  float scale_ = 0;
  EmVisit visit_;
};

// Runs update(), which is one EM step of a mixture and returns how far it moved, until it is still.
template <class Update>
void fold_in(float* mixture, uint32_t topic_count, float tolerance, Update update) {
  for (uint32_t topic = 0; topic < padded(topic_count); ++topic) {
    mixture[topic] = topic < topic_count ? 1 / static_cast<float>(topic_count) : 0;
  }
  for (uint32_t step = 0; step < plsa_defaults::fold_in_steps && update() > tolerance;) ++step;
}

}  // namespace lorank
