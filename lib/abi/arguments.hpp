// Checks that the exported functions share.
#pragma once

#include <algorithm>
#include <cstring>

#include "core/status.hpp"

namespace lorank {

template <class... Pointers>
[[nodiscard]] Status require_all(lorank_error* error, Pointers... pointers) {
  return require(((pointers != nullptr) && ...), "a required argument is NULL", error);
}

// For structs that start with their size. None has grown yet, so each has one size; when one does,
// its older sizes are accepted here and the new fields take their defaults.
template <class Sized>
[[nodiscard]] Status check_sized(const Sized* object, lorank_error* error) {
  LORANK_TRY(require_all(error, object));
  return require(object->size == sizeof(Sized), "a struct's size field is not its sizeof", error);
}

template <class Options>
[[nodiscard]] Status write_defaults(const Options& defaults, Options* options, uint32_t size,
                                    lorank_error* error) {
  LORANK_TRY(require_all(error, options));
  LORANK_TRY(require(size == sizeof(Options), "size must be the options' sizeof", error));
  *options = defaults;
  options->size = size;
  return LORANK_OK;
}

// A null workspace is an empty one, which is how a caller measures.
[[nodiscard]] inline Status read_workspace(const lorank_workspace* given,
                                           lorank_workspace& workspace, lorank_error* error) {
  workspace = given == nullptr ? lorank_workspace{} : *given;
  const lorank_executor* executor = workspace.executor;
  return require(executor == nullptr || (executor->run != nullptr && executor->worker_count > 0),
                 "an executor needs a function and a worker", error);
}

// A handle is the caller's buffer, and its object starts with a `signature` that init wrote.
template <class Object, class Handle>
[[nodiscard]] Status open_handle(Handle* handle, Object*& object, lorank_error* error) {
  LORANK_TRY(
      require(handle != nullptr && reinterpret_cast<uintptr_t>(handle) % alignof(Object) == 0,
              "a handle is NULL or misaligned", error));
  object = reinterpret_cast<Object*>(handle);
  return require(object->signature == Object::expected_signature, "a handle is not initialised",
                 error);
}

}  // namespace lorank
