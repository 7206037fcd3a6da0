// Building the index of an image's ids, which also shows whether any is repeated.
#pragma once

#include "core/schedule.hpp"
#include "core/steps.hpp"
#include "model/ids.hpp"

namespace lorank {

// Gives a row's id, which it may spell in the digits.
using Digits = char[10];
using IdAt = FunctionRef<lorank_text(uint32_t row, Digits& digits)>;

// Sorting brings equal ids together. Any number may be empty.
[[nodiscard]] Status index_ids(Steps& steps, IdAt id_at, Range rows, IndexEntry* index,
                               lorank_error* error);
[[nodiscard]] Status index_ids(const lorank_strings& ids, Range rows, IndexEntry* index,
                               lorank_error* error);

// That no id of a model's first `side_count` sides is repeated. It works in the first `room` bytes
// of a buffer, and on a refusal any image that the buffer held is whole.
[[nodiscard]] Status check_ids_differ(const Model& model, uint32_t side_count, void* buffer,
                                      uint64_t buffer_size, size_t room, lorank_error* error);

}  // namespace lorank
