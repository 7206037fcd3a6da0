// Gives a trained model what its dataset knows: the names, and the histories or the rules for
// words.
#include "core/arguments.hpp"
#include "model/model.hpp"

using namespace lorank;

int32_t lorank_dataset_apply(const lorank_dataset* given_dataset, lorank_model* given,
                             void* /*memory*/, uint64_t /*memory_size*/, lorank_error* error) {
  lorank_dataset dataset = {};
  LORANK_TRY(read_sized(given_dataset, dataset, error));
  LORANK_TRY(check_model(given, error));
  Model& model = *given;
  LORANK_TRY(check_shape(dataset.matrix, model.users.count, model.items.count, error));
  model.users.ids = dataset.row_ids;
  model.items.ids = dataset.column_ids;
  model.items.labels = dataset.labels;
  if (model.kind == LORANK_PLSA) {
    model.tokens = dataset.tokens;
    model.stop_words = dataset.stop_words;
    model.keep_english = dataset.keep_english;
  } else {
    model.seen = dataset.seen;
    model.histories = dataset.histories;
  }
  return LORANK_OK;
}
