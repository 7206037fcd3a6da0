#include "model/overlay.hpp"

#include "abi/arguments.hpp"
#include "model/model.hpp"

using namespace lorank;

namespace {

Status check_attached(const lorank_model* model, lorank_error* error) {
  LORANK_TRY(check_servable(model, error));
  return require(model->overlay != nullptr, "the model has no overlay", error);
}

}  // namespace

int32_t lorank_overlay_open(lorank_overlay* overlay, uint64_t overlay_size, lorank_model* model,
                            const lorank_overlay_options* options, const void* saved,
                            uint64_t saved_size, lorank_error* error) {
  LORANK_TRY(check_sized(model, error));
  LORANK_TRY(check_sized(options, error));
  lorank_model bare = *model;  // An earlier overlay may be gone.
  bare.overlay = nullptr;
  LORANK_TRY(check_servable(&bare, error));
  LORANK_TRY(open_overlay(overlay, overlay_size, bare, *options, saved, saved_size, error));
  model->overlay = overlay;
  return LORANK_OK;
}

int32_t lorank_overlay_add(lorank_model* model, uint32_t side, lorank_text id, const float* vector,
                           uint32_t* row, lorank_error* error) {
  LORANK_TRY(check_attached(model, error));
  LORANK_TRY(check_side(side, error));
  LORANK_TRY(require_all(error, id.bytes, vector));
  uint32_t unwanted = 0;
  return add_row(*model, side, id, vector, row == nullptr ? unwanted : *row, error);
}

int32_t lorank_overlay_retire(lorank_model* model, uint32_t item, lorank_error* error) {
  LORANK_TRY(check_attached(model, error));
  return retire_item(*model, item, error);
}

int32_t lorank_overlay_save(const lorank_overlay* handle, void* bytes, uint64_t size,
                            uint64_t* written, lorank_error* error) {
  const Overlay* overlay = nullptr;
  LORANK_TRY(open_handle(handle, overlay, error));
  LORANK_TRY(require_all(error, written));
  return save_overlay(*overlay, bytes, size, *written, error);
}
