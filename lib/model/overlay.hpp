// Rows added to a read-only model, and the items retired from it.
#pragma once

#include <cstdint>

#include "core/matrix.hpp"
#include "core/status.hpp"

namespace lorank {

// The start of the caller's buffer. The retired items follow it, and then each side's arrays, which
// have the shape of a lorank_table so that the code for a model's own rows serves them too.
struct Overlay {
  static constexpr uint32_t expected_signature = 0x564F524C;  // "LROV"

  struct Side {
    uint32_t count;
    uint32_t capacity;
    size_t offset;
  };

  uint32_t signature;
  uint32_t rank;
  uint64_t model_id;
  uint32_t model_item_count;
  uint32_t retired_count;
  uint32_t retired_capacity;
  Side sides[2];

  lorank_table table(uint32_t side) const;
  // Rising.
  SparseRow retired() const {
    return {reinterpret_cast<const uint32_t*>(this + 1), nullptr, retired_count};
  }
};

// These four are the lorank_overlay calls, for a servable model and arguments that are not null.
// open_overlay takes a model with no overlay, and leaves attaching it to the caller.
[[nodiscard]] Status open_overlay(void* buffer, uint64_t size, const lorank_model& model,
                                  const lorank_overlay_options& options, const void* saved,
                                  uint64_t saved_size, lorank_error* error);
[[nodiscard]] Status add_row(const lorank_model& model, uint32_t side, lorank_text id,
                             const float* vector, uint32_t& row, lorank_error* error);
[[nodiscard]] Status retire_item(const lorank_model& model, uint32_t item, lorank_error* error);
[[nodiscard]] Status save_overlay(const Overlay& overlay, void* buffer, uint64_t size,
                                  uint64_t& written, lorank_error* error);

// Null where there is none.
inline Overlay* overlay_of(const lorank_model& model) {
  return reinterpret_cast<Overlay*>(model.overlay);
}

}  // namespace lorank
