// From raw text to its topic mixture, in one call.
#include <cstring>

#include "core/arguments.hpp"
#include "recommender/recommender.hpp"

namespace lorank {
namespace {

Status find_topics(const void* image, uint64_t image_size, lorank_text text, float* mixture,
                   uint32_t topic_count, void* memory, uint64_t memory_size, lorank_error* error) {
  lorank_model model = {};
  model.size = sizeof model;
  LORANK_TRY(lorank_model_open(&model, image, image_size, LORANK_ISA_BEST, error));
  if (model.kind == LORANK_PLSA && model.rank != topic_count) {
    return fail(error, LORANK_SHAPE_MISMATCH, "the model has {} topics, and the mixture {}",
                model.rank, topic_count);
  }
  const uint64_t needed = LORANK_TEXT_TOPICS_SIZE(model.rank, text.size);
  LORANK_TRY(check_buffer(memory, memory_size,
                          static_cast<size_t>(std::min<uint64_t>(needed, SIZE_MAX)),
                          buffer_alignment, error));
  const lorank_workspace workspace = {memory, LORANK_SERVING_SCRATCH(model.rank), nullptr, nullptr};
  lorank_matrix counts;
  LORANK_TRY(lorank_model_count(&model, &text, 1, &counts, nullptr,
                                static_cast<char*>(memory) + workspace.scratch_size,
                                needed - workspace.scratch_size, error));
  return lorank_model_infer(&model, &counts, mixture, &workspace, error);
}

}  // namespace
}  // namespace lorank

using namespace lorank;

int32_t lorank_text_topics(const void* image, uint64_t image_size, const char* text, float* mixture,
                           uint32_t topic_count, void* memory, uint64_t memory_size) {
  const lorank_text words = text_from(text);
  const Region region = {memory, static_cast<size_t>(std::min<uint64_t>(memory_size, SIZE_MAX))};
  LORANK_TRY(check_apart(region, Region{image, static_cast<size_t>(image_size)}, nullptr));
  LORANK_TRY(check_apart(region, Region{text, words.size}, nullptr));
  lorank_error error = {};
  const Status status =
      find_topics(image, image_size, words, mixture, topic_count, memory, memory_size, &error);
  if (status != LORANK_OK && memory != nullptr && memory_size >= sizeof error.reason)
    std::memcpy(memory, error.reason, sizeof error.reason);
  return status;
}
