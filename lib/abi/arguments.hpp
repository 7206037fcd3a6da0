// Checks that the exported functions share.
#pragma once

#include <algorithm>
#include <cstddef>

#include "core/arena.hpp"
#include "core/status.hpp"

namespace lorank {

[[gnu::cold, gnu::noinline]] void describe_null(lorank_error* error);

template <class... Pointers>
[[nodiscard, gnu::always_inline]] inline Status require_all(lorank_error* error,
                                                            Pointers... pointers) {
  if (((pointers != nullptr) && ...)) return LORANK_OK;
  describe_null(error);
  return LORANK_BAD_ARGUMENT;
}

// For structs that start with their size. None has grown yet, so each has one size; when one does,
// its older sizes are accepted here and the new fields take their defaults.
[[nodiscard]] Status check_size_field(const void* object, size_t size, lorank_error* error);

template <class Sized>
[[nodiscard]] Status check_sized(const Sized* object, lorank_error* error) {
  static_assert(offsetof(Sized, size) == 0 && sizeof object->size == sizeof(uint32_t));
  return check_size_field(object, sizeof(Sized), error);
}

// Copies `own_size` bytes of defaults, and sets the size field that they start with.
[[nodiscard]] Status copy_defaults(void* options, uint32_t size, lorank_error* error,
                                   const void* defaults, size_t own_size);

template <class Options>
[[nodiscard]] Status write_defaults(const Options& defaults, Options* options, uint32_t size,
                                    lorank_error* error) {
  return copy_defaults(options, size, error, &defaults, sizeof defaults);
}

// A null workspace is an empty one, which is how a caller measures.
[[nodiscard]] Status read_workspace(const lorank_workspace* given, lorank_workspace& workspace,
                                    lorank_error* error);

// A handle is the caller's buffer, and its object starts with a signature that init wrote.
[[nodiscard]] Status check_handle(const void* handle, uint32_t signature, lorank_error* error);

template <class Object, class Handle>
[[nodiscard, gnu::always_inline]] inline Status open_handle(Handle* handle, Object*& object,
                                                            lorank_error* error) {
  static_assert(alignof(Object) <= buffer_alignment);
  object = reinterpret_cast<Object*>(handle);
  return check_handle(handle, Object::expected_signature, error);
}

}  // namespace lorank
