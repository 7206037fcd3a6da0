// Images, and the names and rows of a model.
#include "model/model.hpp"

#include "abi/arguments.hpp"
#include "model/ids.hpp"
#include "model/image.hpp"
#include "simd/isa.hpp"

using namespace lorank;

int32_t lorank_image_write(const lorank_model* model, const lorank_image_options* options,
                           void* image, uint64_t image_size, lorank_error* error) {
  LORANK_TRY(check_readable(model, error));
  if (options != nullptr) LORANK_TRY(check_sized(options, error));
  return write_image(*model, options == nullptr ? lorank_image_options{} : *options, image,
                     image_size, error);
}

int32_t lorank_model_open(lorank_model* model, const void* image, uint64_t image_size, uint32_t isa,
                          lorank_error* error) {
  LORANK_TRY(check_sized(model, error));
  LORANK_TRY(choose_isa(isa, error));
  lorank_model opened;
  LORANK_TRY(open_image(image, image_size, opened, error));
  opened.size = sizeof opened;
  opened.isa = isa;
  *model = opened;
  return LORANK_OK;
}

int32_t lorank_image_verify(const void* image, uint64_t image_size, lorank_error* error) {
  return verify_image(image, image_size, error);
}

int32_t lorank_model_name(const lorank_model* model, uint32_t side, uint32_t row, lorank_text* id,
                          lorank_text* label, lorank_error* error) {
  LORANK_TRY(check_servable(model, error));
  LORANK_TRY(check_side(side, error));
  LORANK_TRY(check_in_range(*model, side, row, error));
  const lorank_table table = table_holding(*model, side, row);
  if (id != nullptr) *id = text_of(table.ids, row);
  if (label != nullptr) *label = text_of(table.labels, row);
  return LORANK_OK;
}

int32_t lorank_model_find(const lorank_model* model, uint32_t side, lorank_text id, uint32_t* row,
                          lorank_error* error) {
  LORANK_TRY(check_servable(model, error));
  LORANK_TRY(check_side(side, error));
  LORANK_TRY(require_all(error, row, id.size == 0 ? "" : id.bytes));
  const uint32_t found = find_row(*model, side, key_of(id), &id);
  if (found == LORANK_NONE) return fail(error, LORANK_NOT_FOUND, "no row has that id");
  *row = found;
  return LORANK_OK;
}

int32_t lorank_model_read(const lorank_model* model, uint32_t side, uint32_t first, uint32_t count,
                          float* vectors, lorank_error* error) {
  LORANK_TRY(check_servable(model, error));
  LORANK_TRY(check_side(side, error));
  if (count == 0) return LORANK_OK;
  LORANK_TRY(require_all(error, vectors));
  LORANK_TRY(check_in_range(*model, side, first, error));
  LORANK_TRY(
      check_in_range(*model, side, first + std::min<uint32_t>(count - 1, LORANK_MAX_ROWS), error));
  const Rows<float> out{vectors, model->rank};
  for (uint32_t row = 0; row < count; ++row) copy_row(*model, side, first + row, out[row]);
  return LORANK_OK;
}
