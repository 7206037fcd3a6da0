// Checks of the arguments that many exported functions take.
#pragma once

#include <cstddef>

#include "core/arena.hpp"
#include "core/status.hpp"

namespace lorank {

template <class... Pointers>
[[nodiscard]] Status require_all(lorank_error* error, Pointers... pointers) {
  return require(((pointers != nullptr) && ...), "a required argument is NULL", error);
}

// A null workspace is an empty one, which is how a caller measures.
[[nodiscard]] Status read_workspace(const lorank_workspace* given, lorank_workspace& workspace,
                                    lorank_error* error);

// ---- Structs that start with their size ----
//
// None has grown under this soname, so each has only one size.

template <class Sized>
[[nodiscard]] Status check_size(size_t size, lorank_error* error) {
  static_assert(offsetof(Sized, size) == 0);
  return require(size == sizeof(Sized),
                 "a struct's size field is not its sizeof, or it is from another lorank.h", error);
}

template <class Sized>
[[nodiscard]] Status check_sized(const Sized* given, lorank_error* error) {
  LORANK_TRY(require_all(error, given));
  return check_size<Sized>(given->size, error);
}

template <class Sized>
[[nodiscard]] Status read_sized(const Sized* given, Sized& own, lorank_error* error) {
  LORANK_TRY(check_sized(given, error));
  own = *given;
  return LORANK_OK;
}

template <class Sized>
[[nodiscard]] Status write_sized(const Sized& own, Sized* given, uint32_t size,
                                 lorank_error* error) {
  LORANK_TRY(require_all(error, given));
  LORANK_TRY(check_size<Sized>(size, error));
  *given = own;
  given->size = size;
  return LORANK_OK;
}

// The same where the caller has set the size field.
template <class Sized>
[[nodiscard]] Status write_sized(const Sized& own, Sized* given, lorank_error* error) {
  return write_sized(own, given, given == nullptr ? 0 : given->size, error);
}

// ---- Handles ----
//
// A handle is the caller's buffer, and its object starts with a signature that init wrote.

[[nodiscard]] Status check_handle(const void* handle, uint32_t signature, lorank_error* error);

template <class Object, class Handle>
[[nodiscard]] Status open_handle(Handle* handle, Object*& object, lorank_error* error) {
  static_assert(alignof(Object) <= sizeof(uint64_t));
  object = reinterpret_cast<Object*>(handle);
  return check_handle(handle, Object::expected_signature, error);
}

}  // namespace lorank
